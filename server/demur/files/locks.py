"""The former home of this name."""

from demur.files.atomic import hold_lock

__all__ = ["hold_lock"]

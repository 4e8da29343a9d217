"""The former home of this name."""

from demur.files.jsonl import SharedValues

__all__ = ["SharedValues"]

"""TEMPORARY: import these from `demur.api.app`."""

from demur.api.app import logged

__all__ = ["logged"]

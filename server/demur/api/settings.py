"""TEMPORARY: import these from `demur.api.context`."""

from demur.api.context import Settings

__all__ = ["Settings"]

"""TEMPORARY: import these from `demur.api.context`."""

from demur.api.context import PUBLIC

__all__ = ["PUBLIC"]

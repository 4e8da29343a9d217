"""TEMPORARY: import these from `demur.api.responses`."""

from demur.api.responses import script_response

__all__ = ["script_response"]

"""The former home of this name, which is now in `demur.domain.checks`."""

from demur.domain.checks import UNJUDGED

__all__ = ["UNJUDGED"]

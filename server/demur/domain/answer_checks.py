"""The former home of these names, which are now in `demur.domain.checks`."""

from demur.domain.checks import pin_checks, read_checks

__all__ = ["pin_checks", "read_checks"]

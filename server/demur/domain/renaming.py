"""The former home of this name."""

from demur.domain.feature import renamed_direction

__all__ = ["renamed_direction"]

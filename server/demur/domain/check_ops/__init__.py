"""The former home of these names, which are now in `demur.domain.checks`."""

from demur.domain.checks import Check, Items, Op
from demur.domain.evaluator import OPS

__all__ = ["OPS", "Check", "Items", "Op"]

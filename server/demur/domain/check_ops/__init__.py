"""The table of checks: all that each `op` means, in one class for each.

To add a check, write its class, add it to `Op` in `base` and to `OPS` here, and teach it to the adapter that
exports copy, `demur_cli/exporting/targets/adapters/checks.py`. A test compares the two.
"""

from typing import Final

from demur.domain.check_ops import field_ops, prose_ops, verdict_ops
from demur.domain.check_ops.base import Check, Items, Op, Operation

__all__ = ["OPS", "Check", "Items", "Op", "Operation"]

OPS: Final[dict[Op, Operation]] = {
    "verdict": verdict_ops.Verdict(),
    "include": verdict_ops.IncludeOrOmit(),
    "omit": verdict_ops.IncludeOrOmit(),
    "before": verdict_ops.Before(),
    "at_most": verdict_ops.Bound(),
    "at_least": verdict_ops.Bound(),
    "field": field_ops.Field(),
    "has": field_ops.HasOrHasNot(),
    "has_not": field_ops.HasOrHasNot(),
    "must": prose_ops.MustOrMustNot(),
    "must_not": prose_ops.MustOrMustNot(),
    "contains": prose_ops.ContainsOrLacks(),
    "lacks": prose_ops.ContainsOrLacks(),
    "min_length": prose_ops.MinLength(),
}

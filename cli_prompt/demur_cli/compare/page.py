"""A comparison's report as a web page. The template is `html/templates/comparison.html`."""

from demur_cli.compare import differences, messages, outlines, tables
from demur_cli.compare.judgements import OTHER_SIDE
from demur_cli.compare.result import ComparisonResult, PairFigures, PairOutcome
from demur_cli.html import render

# The order of the outcomes in a bar, from the new arm's best to its worst.
_BAR_ORDER: tuple[PairOutcome, ...] = (
    "old_worse",
    "minor",
    "equivalent",
    "deferred",
    "unjudged",
    "new_worse",
)
_AXIS_HEADROOM = 1.15  # keeps the longest interval short of the end of its axis


def render_page(result: ComparisonResult) -> str:
    """Return the page's HTML."""
    groups = tables.change_and_control(result)
    lean_rows = dict(groups)
    for name, domain in result["domains"].items():
        lean_rows[f"in {name}"] = domain
    return render(
        "comparison.html",
        result=result,
        groups=groups,
        lean_rows=lean_rows,
        longest_lean=_longest_lean(lean_rows),
        axis_end=_axis_end(result, groups),
        outcome_names={outcome: tables.OUTCOME_NAMES[outcome] for outcome in _BAR_ORDER},
        other_side=OTHER_SIDE,
        messages=messages,
        tables=tables,
        side_by_side=differences.side_by_side,
        outline=outlines.outline,
    )


def _longest_lean(rows: dict[str, PairFigures]) -> int:
    """Return the number of fixtures that the longest bar of the sign test's chart stands for."""
    longest = 1
    for row in rows.values():
        longest = max(longest, row["fixtures_new_worse"], row["fixtures_old_worse"])
    return longest


def _axis_end(result: ComparisonResult, groups: dict[str, PairFigures]) -> float:
    """Return how far from 0 the axis of net shares must reach, to hold every interval and the margin."""
    furthest = 0.0
    if result["margin"]:
        furthest = result["margin"]["margin"]
    for group in groups.values():
        low, high = group["net_interval"]
        furthest = max(furthest, abs(low), abs(high))
    return min(1.0, _AXIS_HEADROOM * furthest)

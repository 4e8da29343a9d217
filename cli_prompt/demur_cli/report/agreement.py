"""Compares what the model said with what reviewers settled on. A deferred or contested item counts nowhere.

Where a disagreement names no one verdict, its row of the counts has `directions` instead, such as
`5 → at most 2`, `tags: add urgent` or `must say`.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from demur.domain.check_ops import Check
from demur.domain.check_ops.base import UNJUDGED
from demur.domain.checks import allowed_verdicts, expected_text
from demur.domain.kinds import KINDS, OutputSpec
from demur.domain.payloads import ItemCount
from demur_cli.formatting import share
from demur_cli.report.miss_rate import SETTLED
from demur_cli.report.results import Agreement, ErrorDirection, Mistake, ScaleErrors, VerdictFigures


class _Expectation(NamedTuple):
    """What reviewers wanted of an item, in words, and the verdicts that would have done."""

    text: str
    verdicts: tuple[str, ...]


def agreement(rows: list[ItemCount], spec: OutputSpec, declared_verdicts: Sequence[str]) -> Agreement:
    """Work out how far the model matches reviewers. Each of `declared_verdicts` is listed, used or not."""
    confusion: Counter[tuple[str | None, _Expectation]] = Counter()
    settled = right = 0
    for row in rows:
        is_agreed_unjudged = row["outcome"] == "agreed" and row["hidden"] and row["expected"] is None
        if row["outcome"] not in SETTLED or is_agreed_unjudged:
            continue
        settled += row["count"]
        if row["outcome"] != "disagreed":
            right += row["count"]
        if KINDS[spec.kind].has_verdicts:
            confusion[row["verdict"], _expectation(row, spec)] += row["count"]

    verdicts = _verdict_figures(confusion, declared_verdicts)
    directions: list[ErrorDirection] = []
    for (verdict, expected), number in confusion.most_common():
        if verdict not in expected.verdicts:
            directions.append({"verdict": verdict, "expected": expected.text, "count": number})

    majority_verdict = majority_baseline = None
    if confusion and verdicts:
        majority_verdict = max(verdicts, key=lambda name: verdicts[name]["wanted"])
        majority_baseline = verdicts[majority_verdict]["base_rate"]
    return {
        "settled": settled,
        "right": right,
        "accuracy": share(right, settled),
        "majority_verdict": majority_verdict,
        "majority_baseline": majority_baseline,
        "verdicts": verdicts,
        "directions": directions,
        "scale": _scale_errors(confusion, spec),
        "mistakes": _mistakes(rows, spec),
        "fields": _wrong_items_by_field(rows, spec),
    }


def _expectation(row: ItemCount, spec: OutputSpec) -> _Expectation:
    """Read the verdict that a row's items should have had, or else their bounds on the scale."""
    if row["expected"] is not None:
        return _Expectation(row["expected"], (row["expected"],))
    said = f"{row['verdict'] or UNJUDGED} → "
    texts = [direction.removeprefix(said) for direction in row.get("directions", [])]
    allowed: tuple[str, ...] | None = None
    for bound in _every_bound(spec):
        if expected_text(bound, {}) in texts:
            within = allowed_verdicts(bound, spec) or ()
            allowed = tuple(verdict for verdict in allowed or spec.verdicts if verdict in within)
    return _Expectation(", ".join(texts), allowed or ())


def _every_bound(spec: OutputSpec) -> list[Check]:
    bounds: list[Check] = []
    for verdict in spec.verdicts:
        bounds.append({"op": "at_most", "is": verdict})
        bounds.append({"op": "at_least", "is": verdict})
    return bounds


def _verdict_figures(
    confusion: Counter[tuple[str | None, _Expectation]], declared_verdicts: Sequence[str]
) -> dict[str, VerdictFigures]:
    given: Counter[str] = Counter()
    wanted: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for (verdict, expected), number in confusion.items():
        wanted.update(dict.fromkeys(expected.verdicts, number))
        if verdict is None:
            continue
        given[verdict] += number
        if verdict in expected.verdicts:
            right[verdict] += number

    verdicts: dict[str, VerdictFigures] = {}
    for name in [*declared_verdicts, *sorted(given.keys() | wanted.keys())]:
        verdicts[name] = {
            "right": right[name],
            "given": given[name],
            "wanted": wanted[name],
            "precision": share(right[name], given[name]),
            "recall": share(right[name], wanted[name]),
            "base_rate": share(wanted[name], confusion.total()),
        }
    return verdicts


def _scale_errors(
    confusion: Counter[tuple[str | None, _Expectation]], spec: OutputSpec
) -> ScaleErrors | None:
    """Count the scores that were too high and too low, among those that are still on the scale."""
    if not spec.ordered:
        return None
    errors: ScaleErrors = {"too_high": 0, "too_low": 0}
    for (verdict, expected), number in confusion.items():
        places = [spec.verdicts.index(wanted) for wanted in expected.verdicts if wanted in spec.verdicts]
        if verdict not in spec.verdicts or not places:
            continue
        if spec.verdicts.index(verdict) > max(places):
            errors["too_high"] += number
        elif spec.verdicts.index(verdict) < min(places):
            errors["too_low"] += number
    return errors


def _mistakes(rows: list[ItemCount], spec: OutputSpec) -> list[Mistake]:
    """Count the items with each sort of mistake in a field or in prose, the commonest first."""
    counts: Counter[str] = Counter()
    for row in rows:
        if row["outcome"] == "prose" or not KINDS[spec.kind].has_verdicts:
            counts.update(dict.fromkeys(row.get("directions", []), row["count"]))
    return [{"direction": direction, "count": number} for direction, number in counts.most_common()]


def _wrong_items_by_field(rows: list[ItemCount], spec: OutputSpec) -> dict[str, int]:
    counts = {}
    for field in spec.fields:
        counts[field.name] = 0
        for row in rows:
            if any(direction.startswith(f"{field.name}: ") for direction in row.get("directions", [])):
                counts[field.name] += row["count"]
    return counts

"""The figures of a try, as `--json` prints them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NotRequired, TypedDict, cast

from demur_cli.compare.traffic import StartedOnTraffic
from demur_cli.trying.outcomes import OUTCOMES, Outcome, TriedItem


class OutcomeCounts(TypedDict):
    """How many items had each outcome."""

    fixed: int  # reviewers disagreed before
    still_wrong: int
    kept: int  # they agreed before
    broke: int
    changed: int  # they have not settled it
    unchanged: int
    errors: int


class ListedItem(TypedDict):
    """An item that was neither kept nor unchanged. `old` and `new` have only what differs."""

    outcome: Outcome
    decision: str
    item: str
    title: str
    domain: str | None
    old: str
    new: str
    expected: list[str]  # what reviewers asked for, and the new version does not give
    old_reason: str | None
    new_reason: str | None
    error: str | None


class Plan(TypedDict):
    """How much a try replays. All but `calls` count distinct inputs."""

    inputs: int
    answered: int
    calls: int
    left_out: int
    left_out_answered: int


class TryResult(OutcomeCounts, Plan):
    """All that a try found."""

    feature: str
    ok: bool
    unstable: int
    domains: dict[str, OutcomeCounts]  # the items that have no domain are under ""
    directions: dict[str, OutcomeCounts]  # of the items on which the versions differ, largest first
    items: list[ListedItem]
    asked: NotRequired[int]
    comparison: NotRequired[StartedOnTraffic]


def summarize(feature: str, plan: Plan, items: Sequence[TriedItem], allowed_breaks: int) -> TryResult:
    """Count the items in all, by domain and by direction, and decide whether the change passes."""
    by_domain = defaultdict(list)
    by_direction = defaultdict(list)
    for item in items:
        by_domain[item.domain or ""].append(item)
        for difference in item.differences:
            by_direction[difference.direction].append(item)
    directions = sorted(by_direction, key=lambda direction: (-len(by_direction[direction]), direction))
    counts = _count(items)
    return {
        "feature": feature,
        "ok": counts["broke"] <= allowed_breaks and not counts["errors"],
        **counts,
        **plan,  # type: ignore[typeddict-item]  # mypy looks here for the optional keys
        "unstable": sum(item.is_unstable for item in items),
        "domains": {domain: _count(by_domain[domain]) for domain in sorted(by_domain)},
        "directions": {direction: _count(by_direction[direction]) for direction in directions},
        "items": [_listed(item) for item in items if item.outcome not in ("kept", "unchanged")],
    }


def _count(items: Sequence[TriedItem]) -> OutcomeCounts:
    counts = Counter(item.outcome for item in items)
    return cast(OutcomeCounts, {outcome: counts[outcome] for outcome in OUTCOMES})


def _listed(item: TriedItem) -> ListedItem:
    return {
        "outcome": item.outcome,
        "decision": item.decision,
        "item": item.item,
        "title": item.title,
        "domain": item.domain,
        "old": "; ".join(difference.old for difference in item.differences),
        "new": "; ".join(difference.new for difference in item.differences),
        "expected": list(item.unmet),
        "old_reason": item.old_reason,
        "new_reason": item.new_reason,
        "error": item.error,
    }

"""What `demur try` reports: its figures, as `--json` prints them, and its document."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NotRequired, TypedDict, cast, get_args

from demur.domain.jsontext import quote
from demur.domain.payloads import TrafficInput
from demur.replay.engine import CallCounts, Replay
from demur.replay.results import INVALID
from demur_cli.checking.trial import Outcome, TriedItem
from demur_cli.compare.traffic import StartedOnTraffic
from demur_cli.document import Block, Bullets, Entry, Heading, Table, first, section
from demur_cli.formatting import NO_DOMAIN, count, join_names, shorten
from demur_cli.runners.options import describe_call_counts

_OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
_MAX_ROWS = 8  # of each table
_MAX_BROKEN = 5
_MAX_ERRORS = 3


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
    """An item that is unstable, or was neither kept nor unchanged. `old` and `new` have only what differs."""

    outcome: Outcome
    unstable: bool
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
    """How many distinct inputs a try replays, and how many its limit leaves out."""

    inputs: int
    answered: int
    left_out: int
    left_out_answered: int


class TryResult(OutcomeCounts, Plan, CallCounts):
    """All that a try found."""

    feature: str
    ok: bool
    less_reliable: bool  # whether the total has fallen by more than chance
    unstable: int
    domains: dict[str, OutcomeCounts]  # the items that have no domain are under ""
    directions: dict[str, OutcomeCounts]  # of the items on which the versions differ, largest first
    items: list[ListedItem]
    asked: NotRequired[int]
    comparison: NotRequired[StartedOnTraffic]


def plan_of(traffic: Sequence[TrafficInput]) -> Plan:
    """Count what will be replayed, and what the limit has left out."""
    return {
        "inputs": len(traffic),
        "answered": sum(bool(stored["settled"]) for stored in traffic),
        "left_out": traffic[-1]["more"],
        "left_out_answered": traffic[-1]["more_answered"],
    }


def summarize(
    feature: str, plan: Plan, replay: Replay, items: list[TriedItem], allowed_breaks: int
) -> TryResult:
    """Count the items in all, by domain and by direction, and decide whether the change passes."""
    by_domain = defaultdict(list)
    by_direction = defaultdict(list)
    listed = []
    for item in items:
        by_domain[item.stored["domain"] or ""].append(item)
        for direction in {name for difference in item.differences for name in difference.directions}:
            by_direction[direction].append(item)
        if item.outcome not in ("kept", "unchanged") or item.result.is_mixed:
            listed.append(_listed(item))
    directions = sorted(by_direction, key=lambda direction: (-len(by_direction[direction]), direction))
    counts = _count(items)
    answered = [item.result for item in items if item.id in item.stored["settled"]]
    is_less_reliable = replay.gate.find_drop(answered) is not None
    return {
        "feature": feature,
        "ok": counts["broke"] <= allowed_breaks and not counts["errors"] and not is_less_reliable,
        **counts,
        **plan,
        **replay.counts,  # type: ignore[typeddict-item]  # mypy looks here for the optional keys
        "less_reliable": is_less_reliable,
        "unstable": sum(item["unstable"] for item in listed),
        "domains": {domain: _count(by_domain[domain]) for domain in sorted(by_domain)},
        "directions": {direction: _count(by_direction[direction]) for direction in directions},
        "items": listed,
    }


def _count(items: Iterable[TriedItem]) -> OutcomeCounts:
    counts = Counter(item.outcome for item in items)
    return cast(OutcomeCounts, {outcome: counts[outcome] for outcome in _OUTCOMES})


def _listed(item: TriedItem) -> ListedItem:
    failures = item.result.failed_checks
    error = failures[0].got if item.outcome == "errors" else None
    if error and item.result.outcome == INVALID:
        error += " If the change adds a verdict or a choice, declare that first with `demur feature`."
    return {
        "outcome": item.outcome,
        "unstable": item.result.is_mixed and error is None,
        "decision": item.stored["decision"],
        "item": item.id,
        "title": item.title,
        "domain": item.stored["domain"],
        "old": "; ".join(difference.old_text for difference in item.differences),
        "new": "; ".join(difference.new_text for difference in item.differences),
        "expected": [each.expected for each in failures if item.outcome in ("broke", "still_wrong")],
        "old_reason": item.old.reason(item.id),
        "new_reason": item.new.parsed.reason(item.id),
        "error": error,
    }


def describe_plan(plan: Plan) -> str:
    """Say what will be replayed, and what the limit leaves out."""
    text = f"Replaying {count(plan['inputs'], 'distinct input')}, {plan['answered']:,} of them answered."
    if plan["left_out"]:
        text += (
            f" That leaves out {plan['left_out']:,} more, {plan['left_out_answered']:,} of them answered. "
            f"To try all, give --limit {plan['inputs'] + plan['left_out']}."
        )
    return text


def describe(result: TryResult) -> Iterator[Block]:
    """Give the counts, then the tables, then what broke and what failed."""
    yield Heading(f"{result['feature']}: the change on {count(result['inputs'], 'stored input')}", level=1)
    yield f"Disagreed before: {result['fixed']:,} fixed, {result['still_wrong']:,} still wrong"
    yield f"Agreed before: {result['kept']:,} kept, {result['broke']:,} broke"
    yield f"Not answered: {result['changed']:,} changed, {result['unchanged']:,} unchanged"
    yield describe_call_counts(result)
    yield from section("By direction", _table("direction", result["directions"]))
    worst_first = dict(
        sorted(result["domains"].items(), key=lambda each: each[1]["fixed"] - each[1]["broke"])
    )
    if any(worst_first):
        yield from section("By domain", _table("domain", worst_first))
    broken = [_entry(item) for item in result["items"] if item["outcome"] == "broke"]
    yield from section("Broke", *first(broken, _MAX_BROKEN))
    errors = Counter(item["error"] for item in result["items"] if item["error"])
    lines = [f"{count(number, 'item')}: {shorten(error, 350)}" for error, number in errors.most_common()]
    yield from section("Errors", *first(lines, _MAX_ERRORS))
    yield from section("Notes", Bullets(list(_notes(result, worst_first))))


def conclusion(result: TryResult, allowed_breaks: int, *, is_narrowed: bool) -> str:
    """Say whether the change passes, and if not, why. `is_narrowed` says that a flag chose the inputs."""
    causes = []
    if result["broke"] > allowed_breaks:
        causes.append(f"{result['broke']:,} broke, and --allow-breaks is {allowed_breaks:,}")
    if result["errors"]:
        causes.append(f"{count(result['errors'], 'item')} had errors")
    if result["less_reliable"]:
        causes.append("more agreed items failed their first call than chance explains")
    if causes:
        return f"The change fails: {'; '.join(causes)}."
    if not result["kept"] + result["broke"]:
        return "Nothing broke, but nothing could: reviewers have agreed with none of these items."
    figures = f"{result['fixed']:,} fixed, {result['broke']:,} broke."
    if is_narrowed or result["left_out_answered"]:
        return f"Among the inputs tried: {figures} To try all, leave out --limit, --since and --domain."
    return f"The change passes: {figures}"


def _table(label: str, groups: Mapping[str, OutcomeCounts]) -> Table:
    """Make a row for each group, and a column for each outcome that any group has."""
    columns = [outcome for outcome in _OUTCOMES if any(counts[outcome] for counts in groups.values())]
    rows: list[list[str | int]] = []
    for name, counts in groups.items():
        rows.append([name or NO_DOMAIN, *(counts[outcome] for outcome in columns)])
    return Table([label, *(outcome.replace("_", " ") for outcome in columns)], rows, limit=_MAX_ROWS)


def _entry(item: ListedItem) -> Entry:
    where = ", ".join(filter(None, [item["domain"], f"decision {item['decision']}"]))
    facts: dict[str, Sequence[str | None]] = {
        "was": [item["old"], item["old_reason"]],
        "now": [item["new"], item["new_reason"]],
        # An agreed verdict is itself what was asked for, but words and calls that were pinned are not.
        "needs": [text for text in item["expected"] if text.replace('"', "") not in item["old"]],
    }
    texts = {label: shorten(": ".join(filter(None, parts)), 200) for label, parts in facts.items()}
    return Entry(f"{shorten(item['title'], 70)} ({where})", [fact for fact in texts.items() if fact[1]])


def _notes(result: TryResult, domains: Mapping[str, OutcomeCounts]) -> Iterator[str]:
    for name, counts in list(domains.items())[:_MAX_ROWS]:
        if len(domains) > 1 and counts["broke"] > counts["fixed"]:
            figures = f"{counts['broke']:,} broke against {counts['fixed']:,} fixed"
            yield f"{name or NO_DOMAIN} gets worse: {figures}."
    unstable = [quote(item["title"]) for item in result["items"] if item["unstable"]]
    if unstable:
        yield f"Unstable, because some calls passed and others failed: {join_names(unstable)}."
    if result["answered"]:
        yield (
            "Answered items are not a sample of traffic: reviews ask about the doubtful ones first. "
            "Read these counts as examples, and not as accuracy."
        )

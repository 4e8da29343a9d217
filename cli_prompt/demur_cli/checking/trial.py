"""The work of `demur try`: replaying stored inputs as cases, and saying what became of each item.

Each item is one case, and what reviewers said of it is its baseline.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple, NotRequired, TypedDict, cast, get_args

from demur.domain.case import Case
from demur.domain.fields import CALLS
from demur.domain.inputs import items_by_id, title_of
from demur.domain.jsontext import Json, quote
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput
from demur.domain.payloads import SettledItem, TrafficInput
from demur.domain.values import Difference, differences
from demur.replay.baseline import Accepted
from demur.replay.engine import CallCounts, Replay, Round
from demur.replay.gate import Gate
from demur.replay.results import ERROR, FAILED, INVALID, PASSED, CaseResult, group_by
from demur_cli.compare.traffic import StartedOnTraffic
from demur_cli.document import Block, Bullets, Entry, Heading, Table, first, section
from demur_cli.formatting import NO_DOMAIN, count, join_names, shorten

Outcome = Literal["fixed", "still_wrong", "kept", "broke", "in_doubt", "changed", "unchanged", "errors"]

_OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
_AS_BEFORE = ("kept", "unchanged")
_MAX_ROWS = 8  # of each table
_MAX_LISTED = 5  # of the items or the errors under each heading


class OutcomeCounts(TypedDict):
    """How many items had each outcome."""

    fixed: int  # reviewers disagreed before
    still_wrong: int
    kept: int  # they agreed before
    broke: int
    in_doubt: int  # most calls fail and some pass, which may have been so before the change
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


class TryResult(OutcomeCounts, CallCounts):
    """All that a try found."""

    feature: str
    ok: bool
    inputs: int
    left_out: int  # the inputs past the limit
    left_out_answered: int
    less_reliable: bool  # whether the total has fallen by more than chance
    unstable: int
    domains: dict[str, OutcomeCounts]  # the items that have no domain are under ""
    directions: dict[str, OutcomeCounts]  # of the items on which the versions differ, largest first
    items: list[ListedItem]
    asked: NotRequired[int]
    comparison: NotRequired[StartedOnTraffic]


class _Sample(NamedTuple):
    """One output for an input, and how it differs from the stored one, by item."""

    output: Json
    parsed: ParsedOutput
    differences: dict[str | None, list[Difference]]


class TriedItem(NamedTuple):
    """What became of one item."""

    stored: TrafficInput
    id: str
    outcome: Outcome
    result: CaseResult
    old: ParsedOutput
    new: _Sample  # one of the outputs that gave it its outcome

    @property
    def differences(self) -> list[Difference]:
        """What the two versions say differently about the item."""
        return self.new.differences[self.id]


def try_change(
    traffic: Sequence[TrafficInput], call_round: Round, *, samples: int, allowed_breaks: int
) -> tuple[Replay, list[TriedItem]]:
    """Replay stored inputs through a change, and say what became of each item."""
    places: dict[str, tuple[TrafficInput, str]] = {}  # by the id of the case
    cases = []
    baseline = {}
    for stored in traffic:
        for item, case in _cases_of(stored).items():
            cases.append(case)
            places[case.id] = stored, item
            # An item that nobody has agreed with can get worse only by becoming invalid.
            is_agreed = item in stored["settled"] and stored["settled"][item]["agreed"]
            baseline[case.id] = Accepted(PASSED if is_agreed else FAILED)
    replay = Replay(cases, Gate(baseline, samples=samples), call_round)
    replay.check(replay.fixtures, allowed_breaks)

    items = []
    for fixture in replay.fixtures:
        case = fixture.cases[0]
        old = case.parse(case.recorded)
        outputs = [_compare(case, old, output) for output in fixture.outputs]
        for result in fixture.results:
            stored, item = places[result.case.id]
            outcome, shown = _judge(replay.gate, result, stored["settled"].get(item), item, outputs)
            items.append(TriedItem(stored, item, outcome, result, old, shown))
    return replay, items


def _compare(case: Case, old: ParsedOutput, output: Json) -> _Sample:
    """Compare an output with the stored one. Of a replay that stopped at a tool, only the calls are known."""
    sample = _Sample(output, case.parse(output), defaultdict(list))
    for difference in differences(case.spec, old, sample.parsed):
        if sample.parsed.status == "ok" or (sample.parsed.stopped_at and difference.field is CALLS):
            sample.differences[difference.item].append(difference)
    return sample


def _judge(
    gate: Gate, result: CaseResult, settled: SettledItem | None, item: str, samples: list[_Sample]
) -> tuple[Outcome, _Sample]:
    """Name an item's outcome, and choose the sample that shows it."""
    is_kept = settled is not None and settled["agreed"] and not gate.blocks(result)
    wanted = PASSED if is_kept else result.outcome
    alike = [sample for sample, had in zip(samples, result.outcomes, strict=True) if had == wanted]
    # The one in the middle differs from the stored output if most of them do.
    ordered = sorted(alike or samples, key=lambda sample: bool(sample.differences[item]))
    shown = ordered[len(ordered) // 2]
    if settled is None and shown.differences[item]:
        return "changed", shown
    if gate.blocks(result) and result.outcome in (ERROR, INVALID):
        return "errors", shown
    if gate.blocks(result):
        return "in_doubt" if result.is_mixed else "broke", shown
    if settled is None:
        return "unchanged", shown
    if is_kept:
        return "kept", shown
    return "fixed" if result.outcome == PASSED else "still_wrong", shown


def _cases_of(stored: TrafficInput) -> dict[str, Case]:
    """Make a case of each item. One that nobody has answered asks only for a valid output."""
    items = items_by_id(stored["input"])
    line = {"rule_digest": stored["decided_rule_digest"], "recorded": stored["output"]}
    blank = Case("", "", OutputSpec.from_json(stored["spec"]), stored["input"], items, [], line)
    cases = {}
    for item in items:
        checks = stored["settled"][item]["checks"] if item in stored["settled"] else []
        cases[item] = replace(blank, id=repr((stored["decision"], item)), checks=checks)
    return cases


def summarize(
    feature: str, traffic: Sequence[TrafficInput], replay: Replay, items: list[TriedItem], allowed_breaks: int
) -> TryResult:
    """Count the items in all, by domain and by direction, and decide whether the change passes."""
    by_domain = group_by(items, lambda item: item.stored["domain"] or "")
    by_direction = defaultdict(list)
    for item in items:
        for direction in {name for difference in item.differences for name in difference.directions}:
            by_direction[direction].append(item)
    directions = sorted(by_direction, key=lambda direction: (-len(by_direction[direction]), direction))
    listed = [_listed(each) for each in items if each.outcome not in _AS_BEFORE or each.result.is_mixed]
    counts = _count(items)
    drop = replay.gate.find_drop(item.result for item in items if item.id in item.stored["settled"])
    return {
        "feature": feature,
        "ok": counts["broke"] + counts["in_doubt"] <= allowed_breaks and not counts["errors"] and not drop,
        **counts,
        **replay.counts,  # type: ignore[typeddict-item]  # mypy looks here for the optional keys
        "inputs": len(traffic),
        "left_out": traffic[-1]["more"],
        "left_out_answered": traffic[-1]["more_answered"],
        "less_reliable": drop is not None,
        "unstable": sum(item["unstable"] for item in listed),
        "domains": {domain: _count(by_domain[domain]) for domain in sorted(by_domain)},
        "directions": {direction: _count(by_direction[direction]) for direction in directions},
        "items": listed,
    }


def _count(items: Sequence[TriedItem]) -> OutcomeCounts:
    counts = Counter(item.outcome for item in items)
    return cast(OutcomeCounts, {outcome: counts[outcome] for outcome in _OUTCOMES})


def _listed(item: TriedItem) -> ListedItem:
    failures = item.result.failure.failed_checks
    error = failures[0].got if item.outcome == "errors" else None
    if error and item.result.outcome == INVALID:
        error += " If the change adds a verdict or a choice, declare that first with `demur feature`."
    return {
        "outcome": item.outcome,
        "unstable": item.result.is_mixed and error is None,
        "decision": item.stored["decision"],
        "item": item.id,
        "title": title_of(item.result.case.items[item.id], item.stored["input"]),
        "domain": item.stored["domain"],
        "old": "; ".join(difference.old_text for difference in item.differences),
        "new": "; ".join(difference.new_text for difference in item.differences),
        "expected": [each.expected for each in failures if item.result.outcome == FAILED],
        "old_reason": item.old.reason(item.id),
        "new_reason": item.new.parsed.reason(item.id),
        "error": error,
    }


def describe(result: TryResult, calls: str) -> Iterator[Block]:
    """Give the counts and the sentence about the `calls`, then the tables, what broke and what failed."""
    yield Heading(f"{result['feature']}: the change on {count(result['inputs'], 'stored input')}", level=1)
    yield f"Disagreed before: {result['fixed']:,} fixed, {result['still_wrong']:,} still wrong"
    in_doubt = f", {result['in_doubt']:,} in doubt" if result["in_doubt"] else ""
    yield f"Agreed before: {result['kept']:,} kept, {result['broke']:,} broke{in_doubt}"
    yield f"Not answered: {result['changed']:,} changed, {result['unchanged']:,} unchanged"
    yield calls
    yield from section("What changed", _table("change", result["directions"]))
    domains = sorted(result["domains"].items(), key=lambda each: each[1]["fixed"] - each[1]["broke"])
    if any(result["domains"]):
        yield from section("By domain", _table("domain", dict(domains)))
    for outcome, heading in {"broke": "Broke", "in_doubt": "In doubt: a few calls still pass"}.items():
        entries = [_entry(item) for item in result["items"] if item["outcome"] == outcome]
        yield from section(heading, *first(entries, _MAX_LISTED))
    errors = Counter(item["error"] for item in result["items"] if item["error"])
    lines = [f"{count(number, 'item')}: {shorten(error, 350)}" for error, number in errors.most_common()]
    yield from section("Errors", *first(lines, _MAX_LISTED))
    yield from section("Notes", Bullets(list(_notes(result, dict(domains)))))


def conclusion(result: TryResult, allowed_breaks: int, *, is_narrowed: bool) -> str:
    """Say whether the change passes, and if not, why. `is_narrowed` says that a flag chose the inputs."""
    if result["errors"]:
        return f"The change fails: {count(result['errors'], 'item')} had errors."
    if result["broke"] > allowed_breaks:
        return f"The change fails: {result['broke']:,} broke, and --allow-breaks is {allowed_breaks:,}."
    if not result["ok"]:
        return "The change cannot pass, but may not be at fault: the agreed items are too unstable to tell."
    if not result["kept"] + result["broke"] + result["in_doubt"]:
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
        yield (
            f"Unstable, because some calls passed and others failed: {join_names(unstable)}. With such a "
            "model, an agreed output may have been luck. Try the unchanged code to see what fails by itself."
        )
    yield "Reviews ask about doubtful items first, so the answered ones are not a sample of traffic."

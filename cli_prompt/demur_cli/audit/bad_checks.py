"""Finding checks that catch nothing, that contradict each other, or that today's feature cannot meet."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise
from typing import NamedTuple

from demur.domain.case import Case
from demur.domain.checks import Check, can_all_hold, check_error, condition_of, expected_text
from demur.domain.evaluator import Condition
from demur.domain.fields import ORDER
from demur.domain.inputs import title_of
from demur.domain.jsontext import Json, quote
from demur.domain.kinds import OutputSpec
from demur.domain.payloads import FeatureInfo
from demur.replay.results import Fixture
from demur_cli.checking.guards import Finding, Severity, finding
from demur_cli.formatting import count, join_names

_MIN_ITEMS_SHARING_A_VALUE = 3  # what fewer items have in common may be chance
_MIN_CASES_TO_DOMINATE = 10

# By its code, each way in which a case catches little or nothing, and the fix.
_WEAKNESSES = {
    "recorded_passes": (
        "the recorded output passes already: there is no disagreement, and no pin.",
        'Correct the checks, or withdraw the case. If it should hold what works, give it a "shape".',
    ),
    "open_bound": ("a bound takes in the whole scale and cannot fail.", "Tighten it, or withdraw the case."),
    "echo_passes": (
        "a text check is met by echoing the input's field names, its ids, or what every item says.",
        "Look for words that only a right answer would use.",
    ),
    "silence_passes": (
        "no words are required, so silence passes.",
        "Look at each with `demur review --case ID`, and add what a right reply must say.",
    ),
}


def find_weak_cases(cases: Sequence[Case]) -> Iterator[Finding]:
    """Yield one finding for each weakness that any of the cases have."""
    groups: dict[tuple[Severity, str], list[Case]] = defaultdict(list)
    for case in cases:
        for weakness in set(_weaknesses(case)):
            groups[weakness].append(case)
    for (severity, code), group in sorted(groups.items()):
        message, fix = _WEAKNESSES[code]
        yield finding(severity, code, f"In {count(len(group), 'case')}, {message}", fix, group)


def _weaknesses(case: Case) -> Iterator[tuple[Severity, str]]:
    if not case.is_pin and case.passes(case.recorded):
        yield "unsound", "recorded_passes"
    conditions = [condition_of(check, case.spec) for check in case.checks]
    are_open = [_is_open_bound(condition) for condition in conditions]
    if any(are_open):
        yield "unsound" if all(are_open) else "warning", "open_bound"

    on_words = [each for each in conditions if each.relation in ("says", "contains", "length")]
    for condition in on_words:
        if condition.relation != "length" and not condition.negated and _echo_meets(case, [condition]):
            yield "unsound" if condition.relation == "contains" else "warning", "echo_passes"

    lengths = [each for each in on_words if each.relation == "length"]
    bans = [each for each in on_words if each.negated]
    if conditions and len(lengths + bans) == len(conditions):
        severity: Severity = "warning" if bans else "unsound"  # a ban does still catch its words
        if all(length.holds("") for length in lengths):
            yield severity, "silence_passes"
        elif _echo_meets(case, lengths):
            yield severity, "echo_passes"


def _is_open_bound(condition: Condition) -> bool:
    is_bound = condition.relation in ("at_most", "at_least")
    return is_bound and all(map(condition.holds, condition.field.choices or ()))


def _echo_meets(case: Case, conditions: list[Condition]) -> bool:
    """Return whether the input's structure, without its content, would do as a text.

    The structure is the names of the fields, the ids, and any value that every item has.
    """
    items = case.input["items"]
    kept = {"id"}
    if len(items) >= _MIN_ITEMS_SHARING_A_VALUE:
        kept |= {name for name, value in items[0].items() if all(item.get(name) == value for item in items)}
    shown = [_blanked(item) | {name: item.get(name) for name in kept} for item in items]
    echo = json.dumps({"context": _blanked(case.input.get("context")), "items": shown}, ensure_ascii=False)
    return all(condition.holds(echo) for condition in conditions)


def _blanked(value: Json) -> Json:
    """Copy a JSON value, with empty text in place of everything that is not an object or a list."""
    if isinstance(value, dict):
        return {name: _blanked(child) for name, child in value.items()}
    if isinstance(value, list):
        return [_blanked(child) for child in value]
    return ""


def find_dominant_input(fixtures: Sequence[Fixture]) -> Iterator[Finding]:
    """Yield a warning if more than half of many cases are on one input."""
    largest = max(fixtures, key=lambda fixture: len(fixture.cases))
    sharing = len(largest.cases)
    total = sum(len(fixture.cases) for fixture in fixtures)
    if sharing >= _MIN_CASES_TO_DOMINATE and sharing * 2 > total:
        message = f"{sharing:,} of {total:,} cases share one input, so one call decides most of them."
        fix = "Review other days, and take fewer alike with `demur export --per-direction N`."
        yield finding("warning", "one_input", message, fix, largest.cases)


class _Demand(NamedTuple):
    """A check, and the case that makes it."""

    check: Check
    case: Case


def find_contradictions(fixture: Fixture) -> Iterator[Finding]:
    """Yield a finding for each group of the fixture's cases that cannot all be passed."""
    newest = max(fixture.cases, key=lambda case: case.rule_version or 0)
    by_value: dict[tuple[str | None, str, str], list[_Demand]] = defaultdict(list)
    predecessors: dict[str, dict[str, Case]] = defaultdict(dict)  # the items that must come before each
    for case in fixture.cases:
        for check in case.checks:
            if check["op"] != "verdict" and check_error(check, newest.spec, case.items):
                continue  # it is outdated, which is another finding
            field, item, _, operand, _ = condition_of(check)
            checks = [check]
            if field is ORDER:
                predecessors[operand][str(item)] = case
                checks = [{"op": "include", "item": str(each)} for each in (item, operand)]
            for each in checks:
                field, item, *_ = condition_of(each)
                by_value[item, field.part, field.name].append(_Demand(each, case))

    for (item, _, _), demands in by_value.items():
        if conflict := _fewest_in_conflict(demands, newest.spec):
            subject = "the output" if item is None else quote(title_of(newest.items[item]))
            asked = " and also ".join(expected_text(demand.check, newest.items) for demand in conflict)
            yield _contradiction(f"On one input, {subject} needs {asked}.", [each.case for each in conflict])
    try:
        TopologicalSorter(predecessors).prepare()
    except CycleError as error:
        _, circle = error.args  # its first item is repeated at its end
        names = join_names([quote(title_of(newest.items[item])) for item in circle])
        cases = [predecessors[later][earlier] for earlier, later in pairwise(circle)]
        yield _contradiction(f"On one input, the order goes in a circle: {names}.", cases)


def _fewest_in_conflict(demands: list[_Demand], spec: OutputSpec) -> list[_Demand]:
    """Return the demands that conflict, if any do, without those that play no part, as about other tags."""
    if can_all_hold([demand.check for demand in demands], spec):
        return []
    for demand in list(demands):
        others = [other for other in demands if other is not demand]
        if not can_all_hold([other.check for other in others], spec):
            demands = others
    return demands


def _contradiction(message: str, cases: list[Case]) -> Finding:
    fix = (
        "No output can pass them all. Look at each with `demur review --case ID`, change the wrong answer "
        'and export again; withdraw a case written by hand with the line {"withdraws": "ID"}.'
    )
    return finding("unsound", "contradiction", message, fix, cases)


def find_outdated_cases(cases: Sequence[Case], stored: FeatureInfo | None) -> Iterator[Finding]:
    """Yield a finding if any of one feature's cases expect what no output can give today.

    Today's feature is the store's, unless there is none or the file knows a newer version.
    """
    newest = max(reversed(cases), key=lambda case: case.rule_version or 0)
    if stored is not None and stored["version"] >= (newest.rule_version or 0):
        today, source = OutputSpec.from_json(stored), f"rule version {stored['version']} in the store"
    else:
        today, source = newest.spec, "the newest case in the file"
        # A case that was written later may be an old decision, corrected to a verdict that is newer still.
        cases = [case for case in cases[: cases.index(newest)] if case.rule_version is not None]

    lacking: dict[str, list[Case]] = defaultdict(list)
    for case in cases:
        for check in case.checks:
            if check_error(check, today, case.items):
                lacking[expected_text(check, case.items)].append(case)
    if lacking:
        message = f"Some cases expect what {source} does not allow: {join_names(list(lacking))}."
        fix = (
            "Change or retract each answer with `demur review --case ID`, and export again. "
            "If a verdict was renamed, run `demur feature FEATURE --rename OLD=NEW` instead."
        )
        yield finding("unsound", "outdated_check", message, fix, chain(*lacking.values()))

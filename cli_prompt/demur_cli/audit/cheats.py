"""Running cheats against the cases.

A cheat is a stand-in for the feature that reads only the ids of the items, such as "always skip". If a cheat
passes the cases, then passing them does not show that the feature works.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import assert_never

from demur.domain.case import Case
from demur.domain.checks import checked_item, wanted_verdict
from demur.domain.inputs import title_of
from demur.domain.jsontext import JsonObject, quote
from demur.domain.kinds import INCLUDE, Kind
from demur.replay.results import Fixture, evaluate_output
from demur_cli.audit.findings import Finding
from demur_cli.audit.result import CheatScore, FindingDetails, Score, SuggestedPin
from demur_cli.formatting import count, join_names

# A domain with fewer cases is not tested by itself. Five tosses of a coin agree one time in sixteen.
_MIN_DOMAIN_CASES = 5
_NEARLY_ALL = 0.9  # the share of the cases that a cheat must pass to earn a warning
_MAX_SUGGESTED_PINS = 3


@dataclass(frozen=True)
class Cheat:
    """A way to produce an output without reading the input."""

    name: str
    output_for: Callable[[list[str]], JsonObject]  # takes the ids of the input's items
    stopped_by: str  # describes an item whose pin the cheat would fail


def run_cheats(kind: Kind, fixtures: Sequence[Fixture]) -> tuple[list[CheatScore], list[Finding]]:
    """Score each cheat on one feature's cases, and return the scores with the findings that follow."""
    cases = [case for fixture in fixtures for case in fixture.cases]
    domains = _group_by_domain(cases)
    tested_domains = {}
    for domain, domain_cases in domains.items():
        if _MIN_DOMAIN_CASES <= len(domain_cases) < len(cases):
            tested_domains[domain] = domain_cases

    scores: list[CheatScore] = []
    findings = []
    for cheat in _cheats_for(kind, cases, list(tested_domains.values())):
        passed_ids = _passed_case_ids(cheat, fixtures)
        overall = _score(cases, passed_ids)
        by_domain = {domain: _score(domains[domain], passed_ids) for domain in domains}
        scores.append({"cheat": cheat.name, **overall, "domains": by_domain})

        if _is_nearly_all(overall):
            findings.append(_finding(cheat, overall, None, fixtures))
        if overall["passed"] == overall["cases"]:
            continue  # It passes each domain too, which is not worth saying again.
        for domain in tested_domains:
            if _is_nearly_all(by_domain[domain]):
                findings.append(_finding(cheat, by_domain[domain], domain, fixtures))
    return scores, findings


def _group_by_domain(cases: Sequence[Case]) -> dict[str, list[Case]]:
    """Group cases by domain, in alphabetical order. Those without one come under the empty name."""
    domains: dict[str, list[Case]] = {}
    for case in cases:
        domains.setdefault(case.domain or "", []).append(case)
    return dict(sorted(domains.items()))


def _passed_case_ids(cheat: Cheat, fixtures: Sequence[Fixture]) -> set[str]:
    passed_ids = set()
    for fixture in fixtures:
        output = cheat.output_for(list(fixture.cases[0].items))
        for case, result in zip(fixture.cases, evaluate_output(fixture, output), strict=True):
            if result.outcome == "passed":
                passed_ids.add(case.id)
    return passed_ids


def _score(cases: Sequence[Case], passed_ids: set[str]) -> Score:
    return {"passed": sum(case.id in passed_ids for case in cases), "cases": len(cases)}


def _is_nearly_all(score: Score) -> bool:
    return score["passed"] >= _NEARLY_ALL * score["cases"]


def _cheats_for(kind: Kind, cases: list[Case], domains: list[list[Case]]) -> list[Cheat]:
    """List the cheats that apply to a kind of feature. `domains` has the cases of each tested domain."""
    match kind:
        case "verdict":
            verdicts = list(dict.fromkeys(verdict for case in cases for verdict in case.verdicts))
            return [_always(verdict, verdicts) for verdict in verdicts]
        case "selection":
            return _selection_cheats([cases, *domains])
        case _:
            assert_never(kind)


def _always(verdict: str, verdicts: list[str]) -> Cheat:
    """Build the cheat that gives every item one verdict."""
    others = [other for other in verdicts if other != verdict]
    return Cheat(
        name=f"always {verdict}",
        output_for=lambda ids: {"verdicts": dict.fromkeys(ids, verdict)},
        stopped_by=f"an item that rightly got another verdict ({join_names(others)})",
    )


def _selection_cheats(groups: list[list[Case]]) -> list[Cheat]:
    """Build "select all", "select none", and "the first N" with the best N for each group of cases."""
    cheats = [
        Cheat("select all", lambda ids: {"selection": ids}, "an item that was rightly left out"),
        Cheat("select none", lambda ids: {"selection": []}, "an item that was rightly selected"),
    ]
    best_numbers = set()
    for cases in groups:
        number = _best_first_n(cases)
        if number is not None:
            best_numbers.add(number)
    for number in sorted(best_numbers):
        cheats.append(_first_n(number))
    return cheats


def _first_n(number: int) -> Cheat:
    """Build the cheat that selects the first `number` items."""
    return Cheat(
        name=f"the first {number}",
        output_for=lambda ids: {"selection": ids[:number]},
        stopped_by=f"an item rightly selected after place {number:,}, or rightly left out up to that place",
    )


def _best_first_n(cases: list[Case]) -> int | None:
    """Find the N with which "the first N" passes most cases, short of selecting every item.

    Each case is passed by one unbroken range of N. Marking where each range starts and stops, and keeping a
    running total, counts the passes for every N without running the cheat.
    """
    longest = max(len(case.items) for case in cases)
    changes = [0] * (longest + 2)
    for case in cases:
        passing = _passing_range(case, longest)
        if passing:
            changes[passing.start] += 1
            changes[passing.stop] -= 1
    passes = list(accumulate(changes))
    return max(range(1, longest), key=lambda number: passes[number], default=None)


def _passing_range(case: Case, longest: int) -> range:
    """Return the values of N, from 1 to `longest`, with which "the first N" meets a case's item checks."""
    positions = {item: position for position, item in enumerate(case.items, start=1)}
    lowest, highest = 1, longest
    for check in case.checks:
        op = check["op"]
        match op:
            case "verdict" | "include" | "omit":
                position = positions[str(check["item"])]
                if wanted_verdict(check) == INCLUDE:
                    lowest = max(lowest, position)
                else:
                    highest = min(highest, position - 1)
            case "before":
                other_position = positions[str(check["other"])]
                if positions[str(check["item"])] > other_position:
                    return range(0)  # The cheat keeps the order of the input.
                lowest = max(lowest, other_position)
            case "contains" | "lacks" | "min_length":
                pass  # N makes no difference to the prose.
            case _:
                assert_never(op)
    return range(lowest, highest + 1)


def _finding(cheat: Cheat, score: Score, domain: str | None, fixtures: Sequence[Fixture]) -> Finding:
    """Report a cheat that passes all or nearly all of a domain's cases, or of the feature's for None."""
    if domain is None:
        where = ""
    elif domain:
        where = f" in the domain {quote(domain)}"
    else:
        where = " without a domain"

    feature = fixtures[0].cases[0].feature or "FEATURE"
    fix = (
        f"Pin {cheat.stopped_by}{where}: press p on it in `demur review`, or agree with it and run "
        f"`demur pin {feature} DECISION --shape NAME`. Then export again."
    )
    pins = list(islice(_suggested_pins(cheat, fixtures, domain), _MAX_SUGGESTED_PINS))
    if pins:
        names = [f"{quote(pin['title'])} [{pin['item']}] as {pin['verdict']}" for pin in pins]
        fix += f" If the model was right about them, any of these would do: {'; '.join(names)}."

    subject = f"The cheat {quote(cheat.name, 200)}"
    details: FindingDetails = {"cheat": cheat.name, "domain": domain, "pins": pins}
    if score["passed"] == score["cases"]:
        message = f"{subject} passes every case{where} ({score['cases']:,})."
        return Finding("unsound", "cheat_passes", message, fix, details=details)
    message = f"{subject} passes {score['passed']:,} of {count(score['cases'], 'case')}{where}."
    return Finding("warning", "cheat_nearly_passes", message, fix, details=details)


def _suggested_pins(cheat: Cheat, fixtures: Sequence[Fixture], domain: str | None) -> Iterator[SuggestedPin]:
    """Yield the items that no case checks, and on which the recorded output and the cheat differ."""
    for fixture in fixtures:
        cases = fixture.cases
        if domain is not None:
            cases = _group_by_domain(cases).get(domain, [])
        if not cases:
            continue
        case = cases[0]
        checked_items = _checked_items(fixture)
        recorded = case.parse(case.line.get("recorded"))
        cheated = case.parse(cheat.output_for(list(case.items)))
        for item, item_output in recorded.by_item.items():
            if item not in checked_items and item_output.verdict != cheated.verdict(item):
                title = title_of(case.items[item])
                yield {"case": case.id, "item": item, "title": title, "verdict": item_output.verdict}


def _checked_items(fixture: Fixture) -> set[str | None]:
    return {checked_item(check) for case in fixture.cases for check in case.checks}

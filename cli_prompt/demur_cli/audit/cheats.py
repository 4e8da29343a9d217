"""Running cheats against the cases.

If a cheat passes the cases, then passing them does not show that the feature works.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from demur.domain.case import Case
from demur.domain.checks import checked_item
from demur.domain.inputs import title_of
from demur.domain.jsontext import quote
from demur.domain.kinds import Kind
from demur.replay.results import Fixture, evaluate_output
from demur_cli.audit.cheat_outputs import Cheat, cheats_for
from demur_cli.audit.findings import Finding, how_to_pin
from demur_cli.audit.result import CheatScore, FindingDetails, Score, SuggestedPin
from demur_cli.formatting import count

# A domain with fewer cases is not tested by itself. Five tosses of a coin agree one time in sixteen.
_MIN_DOMAIN_CASES = 5
_NEARLY_ALL = 0.9  # the share of the cases that a cheat must pass to earn a warning
_MAX_SUGGESTED_PINS = 3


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
    for cheat in cheats_for(kind, cases, list(tested_domains.values())):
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
        output = cheat.output_for(fixture.cases[0])
        for case, result in zip(fixture.cases, evaluate_output(fixture, output), strict=True):
            if result.outcome == "passed":
                passed_ids.add(case.id)
    return passed_ids


def _score(cases: Sequence[Case], passed_ids: set[str]) -> Score:
    return {"passed": sum(case.id in passed_ids for case in cases), "cases": len(cases)}


def _is_nearly_all(score: Score) -> bool:
    return score["passed"] >= _NEARLY_ALL * score["cases"]


def _finding(cheat: Cheat, score: Score, domain: str | None, fixtures: Sequence[Fixture]) -> Finding:
    """Report a cheat that passes all or nearly all of a domain's cases, or of the feature's for None."""
    if domain is None:
        where = ""
    elif domain:
        where = f" in the domain {quote(domain)}"
    else:
        where = " without a domain"

    case = fixtures[0].cases[0]
    fix = f"Pin {cheat.stopped_by}{where}: {how_to_pin(case.feature)}"
    if case.kind == "text":
        fix = (
            f"Disagree with a wrong reply{where} in `demur review`, and give the words that it "
            f"{cheat.stopped_by}. Then export again."
        )
    pins = list(islice(_suggested_pins(cheat, fixtures, domain), _MAX_SUGGESTED_PINS))
    if pins:
        names = [f"{quote(pin['title'])} [{pin['item']}] as {pin['verdict']}" for pin in pins]
        fix += f" If the model was right about them, any of these would do: {'; '.join(names)}."

    subject = f"The cheat {quote(cheat.name, 200)}"
    details: FindingDetails = {"cheat": cheat.name, "domain": domain, "pins": pins}
    if score["passed"] == score["cases"] and cheat.is_plausible:
        message = f"{subject} passes every case{where} ({score['cases']:,})."
        return Finding("unsound", "cheat_passes", message, fix, details=details)
    message = f"{subject} passes {score['passed']:,} of {count(score['cases'], 'case')}{where}."
    return Finding("warning", "cheat_nearly_passes", message, fix, details=details)


def _suggested_pins(cheat: Cheat, fixtures: Sequence[Fixture], domain: str | None) -> Iterator[SuggestedPin]:
    """Yield the items that no case checks, and to which the cheat gives another verdict than the model."""
    for fixture in fixtures:
        cases = fixture.cases
        if domain is not None:
            cases = _group_by_domain(cases).get(domain, [])
        if not cases:
            continue
        case = cases[0]
        checked_items = _checked_items(fixture)
        recorded = case.parse(case.recorded)
        cheated = case.parse(cheat.output_for(case))
        for item, item_output in recorded.by_item.items():
            if item in checked_items or item_output.verdict is None:
                continue
            if item_output.verdict != cheated.verdict(item):
                title = title_of(case.items[item])
                yield {"case": case.id, "item": item, "title": title, "verdict": item_output.verdict}


def _checked_items(fixture: Fixture) -> set[str | None]:
    return {checked_item(check) for case in fixture.cases for check in case.checks}

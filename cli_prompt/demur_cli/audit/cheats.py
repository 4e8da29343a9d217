"""Running features that read nothing against the cases."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

from demur.domain.case import Case
from demur.domain.checks import checked_item, wanted_verdict
from demur.domain.inputs import items_by_id, title_of
from demur.domain.jsontext import JsonObject, quote
from demur.domain.kinds import INCLUDE
from demur.replay.results import PASSED, Fixture, try_output
from demur_cli.audit.findings import UNSOUND, WARNING, Finding, by_domain
from demur_cli.formatting import count, few

ENOUGH = 5  # cases in a domain. Five tosses of a coin agree one time in sixteen.
NEARLY = 0.9
_EXAMPLES = 3


@dataclass(frozen=True)
class Cheat:
    name: str
    answer: Callable[[list[str]], JsonObject]  # from the ids alone
    stopped_by: str  # the item whose pin it would fail


def run_cheats(fixtures: Sequence[Fixture]) -> tuple[list[JsonObject], list[Finding]]:
    """The score of each cheat on one feature's cases, and the findings that follow."""
    cases = [case for fixture in fixtures for case in fixture.cases]
    domains = by_domain(cases)
    telling = {name: own for name, own in domains.items() if ENOUGH <= len(own) < len(cases)}
    scores, findings = [], []
    for cheat in _cheats(cases, list(telling.values())):
        passing = {
            case.id
            for fixture in fixtures
            for case, trial in zip(
                fixture.cases,
                try_output(fixture, cheat.answer(list(items_by_id(fixture.input)))),
                strict=True,
            )
            if trial.outcome == PASSED
        }
        by_name = {name: _score(own, passing) for name, own in domains.items()}
        scores.append({"cheat": cheat.name, **_score(cases, passing), "domains": by_name})
        # A cheat that passes the file passes each domain too, which is not worth saying again.
        for domain, own in [(None, cases), *(telling.items() if len(passing) < len(cases) else ())]:
            passed = _score(own, passing)["passed"]
            if passed >= NEARLY * len(own):
                findings.append(_finding(cheat, own, passed, domain, fixtures))
    return scores, findings


def _score(cases: Sequence[Case], passing: set[str]) -> dict[str, int]:
    return {"passed": sum(case.id in passing for case in cases), "cases": len(cases)}


def _cheats(cases: list[Case], domains: list[list[Case]]) -> Iterator[Cheat]:
    if cases[0].kind == "selection":
        yield Cheat("select all", lambda ids: {"selection": ids}, "an item that was rightly left out")
        yield Cheat("select none", lambda ids: {"selection": []}, "an item that was rightly selected")
        yield from map(_first, sorted({number for own in (cases, *domains) if (number := _best_first(own))}))
    else:
        verdicts = list(dict.fromkeys(verdict for case in cases for verdict in case.verdicts))
        yield from (_always(verdict, verdicts) for verdict in verdicts)


def _always(verdict: str, verdicts: list[str]) -> Cheat:
    others = few([other for other in verdicts if other != verdict])
    stopped_by = f"an item that rightly got another verdict ({others})"
    return Cheat(f"always {verdict}", lambda ids: {"verdicts": dict.fromkeys(ids, verdict)}, stopped_by)


def _first(number: int) -> Cheat:
    stopped_by = f"an item rightly selected after place {number:,}, or rightly left out up to that place"
    return Cheat(f"the first {number}", lambda ids: {"selection": ids[:number]}, stopped_by)


def _best_first(cases: list[Case]) -> int | None:
    """The N with which "the first N" passes most, short of selecting all. Each case allows one span of N."""
    longest = max(len(case.items) for case in cases)
    changes = [0] * (longest + 2)
    for case in cases:
        places = {item: place for place, item in enumerate(case.items, 1)}
        least, most = 1, longest
        for check in case.checks:
            if (item := checked_item(check)) is None:
                continue
            if check["op"] == "before":
                other = places[str(check["other"])]
                least = max(least, other if places[item] < other else longest + 1)
            elif wanted_verdict(check) == INCLUDE:
                least = max(least, places[item])
            else:
                most = min(most, places[item] - 1)
        if least <= most:
            changes[least] += 1
            changes[most + 1] -= 1
    passes = list(accumulate(changes))
    return max(range(1, longest), key=passes.__getitem__, default=None)


def _finding(
    cheat: Cheat, cases: list[Case], passed: int, domain: str | None, fixtures: Sequence[Fixture]
) -> Finding:
    where = "" if domain is None else f" in the domain {quote(domain)}" if domain else " without a domain"
    whole = passed == len(cases)
    share = (
        f"every case{where} ({len(cases):,})"
        if whole
        else f"{passed:,} of {count(len(cases), 'case')}{where}"
    )
    examples = list(islice(_candidates(cheat, fixtures, domain), _EXAMPLES))
    fix = (
        f"Pin {cheat.stopped_by}{where}: press p on it in `demur review`, or agree with it and run "
        f"`demur pin {cases[0].feature or 'FEATURE'} DECISION --shape NAME`. Then export again."
    )
    if examples:
        named = [f"{quote(each['title'])} [{each['item']}] as {each['verdict']}" for each in examples]
        fix += f" If the model was right about them, any of these would do: {'; '.join(named)}."
    return Finding(
        UNSOUND if whole else WARNING,
        "cheat_passes" if whole else "cheat_nearly_passes",
        f"The cheat {quote(cheat.name, 200)} passes {share}.",
        fix,
        details={"cheat": cheat.name, "domain": domain, "pins": examples},
    )


def _candidates(cheat: Cheat, fixtures: Sequence[Fixture], domain: str | None) -> Iterator[JsonObject]:
    """Items that no case judges, and on which the recorded output and the cheat differ."""
    for fixture in fixtures:
        case = next((case for case in fixture.cases if domain in (None, case.domain or "")), None)
        if case is None:
            continue
        judged = {checked_item(check) for each in fixture.cases for check in each.checks}
        recorded, cheated = case.parse(case.line.get("recorded")), case.parse(cheat.answer(list(case.items)))
        for item, said in recorded.item_verdicts.items():
            if item not in judged and said.verdict != cheated.verdict(item):
                yield {
                    "case": case.id,
                    "item": item,
                    "title": title_of(case.items[item]),
                    "verdict": said.verdict,
                }

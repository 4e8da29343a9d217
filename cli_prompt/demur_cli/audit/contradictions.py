"""Cases that no output can pass together."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from demur.domain.case import Case
from demur.domain.checks import checked_item, wanted_verdict
from demur.domain.inputs import title_of
from demur.domain.jsontext import quote
from demur.replay.results import Fixture
from demur_cli.audit.findings import UNSOUND, Finding
from demur_cli.formatting import few

_FIX = (
    "No output can pass them all. Look at each with `demur review --case ID`, change the wrong answer and "
    'export again; withdraw a case written by hand with the line {"withdraws": "ID"}.'
)


def contradictions(fixture: Fixture) -> Iterator[Finding]:
    for message, cases in (*_verdicts(fixture.cases), *_cycles(fixture.cases), *_texts(fixture.cases)):
        yield Finding.about(cases, UNSOUND, "contradiction", message, _FIX)


def _name(case: Case, item: str) -> str:
    return f"{quote(title_of(case.items[item]))} [{item}]"


def _verdicts(cases: list[Case]) -> Iterator[tuple[str, list[Case]]]:
    wanted: dict[str, dict[str, list[Case]]] = {}  # item -> verdict -> the cases that need it
    ordered: set[str] = set()
    for case in cases:
        for check in case.checks:
            if (item := checked_item(check)) is None:
                continue
            items = [item, str(check["other"])] if check["op"] == "before" else [item]
            ordered.update(items if check["op"] == "before" else ())
            for each in items:
                wanted.setdefault(each, {}).setdefault(wanted_verdict(check), []).append(case)
    for item, verdicts in wanted.items():
        if len(verdicts) > 1:
            message = f"On one input, {_name(cases[0], item)} must be {' and also '.join(verdicts)}."
            message += " An order needs both of its items selected." * (item in ordered)
            yield message, [case for own in verdicts.values() for case in own]


def _cycles(cases: list[Case]) -> Iterator[tuple[str, list[Case]]]:
    earlier: dict[str, dict[str, Case]] = {}  # item -> each item that must come before it -> who says so
    for case in cases:
        for check in case.checks:
            if check["op"] == "before":
                earlier.setdefault(str(check["other"]), {})[str(check["item"])] = case
    while True:
        try:
            TopologicalSorter(earlier).prepare()
        except CycleError as error:
            cycle = error.args[1]
            names = few([_name(cases[0], item) for item in cycle[:-1]], 10)
            # Taking its edges out lets the next round find another cycle.
            involved = [earlier[later].pop(first) for first, later in pairwise(cycle)]
            yield f"On one input, the order goes in a circle: {names}, and the first again.", involved
        else:
            return


def _texts(cases: list[Case]) -> Iterator[tuple[str, list[Case]]]:
    contains, lacks = (
        [(check["text"], case) for case in cases for check in case.checks if check["op"] == op]
        for op in ("contains", "lacks")
    )
    for wanted, first in contains:
        for banned, second in lacks:
            if banned in wanted:
                yield (
                    f"On one input, the prose must contain {quote(wanted)} and lack {quote(banned)}.",
                    [first, second],
                )

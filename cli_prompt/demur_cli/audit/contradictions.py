"""Finding cases on one input that no output can pass together."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import assert_never

from demur.domain.case import Case
from demur.domain.check_ops import Check, Items
from demur.domain.checks import wanted_verdict
from demur.domain.inputs import title_of
from demur.domain.jsontext import quote
from demur.replay.results import Fixture
from demur_cli.audit.findings import Finding
from demur_cli.formatting import join_names

_MAX_NAMES = 10
_FIX = (
    "No output can pass them all. Look at each with `demur review --case ID`, change the wrong answer and "
    'export again; withdraw a case written by hand with the line {"withdraws": "ID"}.'
)


@dataclass
class _Demands:
    """What the cases on one input ask of an output, each with the case that asks for it."""

    # For each item, each verdict that it must have.
    verdicts: dict[str, dict[str, list[Case]]] = field(default_factory=dict)
    # For each item, each item that must come before it.
    predecessors: dict[str, dict[str, Case]] = field(default_factory=dict)
    ordered_items: set[str] = field(default_factory=set)
    required_texts: list[tuple[str, Case]] = field(default_factory=list)
    banned_texts: list[tuple[str, Case]] = field(default_factory=list)

    def add(self, check: Check, case: Case) -> None:
        """Note what one check asks for."""
        op = check["op"]
        match op:
            case "verdict" | "include" | "omit":
                self._add_verdict(str(check["item"]), check, case)
            case "before":
                item, other = str(check["item"]), str(check["other"])
                self._add_verdict(item, check, case)
                self._add_verdict(other, check, case)
                self.ordered_items.update([item, other])
                self.predecessors.setdefault(other, {})[item] = case
            case "contains":
                self.required_texts.append((check["text"], case))
            case "lacks":
                self.banned_texts.append((check["text"], case))
            case "min_length":
                pass  # Prose can always be longer.
            case _:
                assert_never(op)

    def _add_verdict(self, item: str, check: Check, case: Case) -> None:
        verdict = wanted_verdict(check)
        assert verdict is not None
        self.verdicts.setdefault(item, {}).setdefault(verdict, []).append(case)


def find_contradictions(fixture: Fixture) -> Iterator[Finding]:
    """Yield a finding for each group of the fixture's cases that cannot all be passed."""
    demands = _Demands()
    for case in fixture.cases:
        for check in case.checks:
            demands.add(check, case)
    items = fixture.cases[0].items
    yield from _conflicting_verdicts(demands, items)
    yield from _circular_orders(demands, items)
    yield from _conflicting_texts(demands)


def _conflicting_verdicts(demands: _Demands, items: Items) -> Iterator[Finding]:
    for item, cases_by_verdict in demands.verdicts.items():
        if len(cases_by_verdict) == 1:
            continue
        message = f"On one input, {_item_name(items, item)} must be {' and also '.join(cases_by_verdict)}."
        if item in demands.ordered_items:
            message += " An order needs both of its items selected."
        involved = []
        for cases in cases_by_verdict.values():
            involved += cases
        yield _contradiction(message, involved)


def _circular_orders(demands: _Demands, items: Items) -> Iterator[Finding]:
    """Yield a finding for each circle in the order. Each is removed from `demands`, to uncover the next."""
    while True:
        circle = _find_circle(demands.predecessors)
        if circle is None:
            return
        names = []
        involved = []
        for earlier, later in pairwise(circle):
            names.append(_item_name(items, earlier))
            involved.append(demands.predecessors[later].pop(earlier))
        listed = join_names(names, _MAX_NAMES)
        message = f"On one input, the order goes in a circle: {listed}, and the first again."
        yield _contradiction(message, involved)


def _find_circle(predecessors: dict[str, dict[str, Case]]) -> list[str] | None:
    """Return the items of one circle, with the first repeated at the end, or None if there is no circle."""
    try:
        TopologicalSorter(predecessors).prepare()
    except CycleError as error:
        _, circle = error.args
        return list(circle)
    return None


def _conflicting_texts(demands: _Demands) -> Iterator[Finding]:
    for required, requiring_case in demands.required_texts:
        for banned, banning_case in demands.banned_texts:
            if banned in required:
                message = f"On one input, the prose must contain {quote(required)} and lack {quote(banned)}."
                yield _contradiction(message, [requiring_case, banning_case])


def _contradiction(message: str, cases: list[Case]) -> Finding:
    return Finding("unsound", "contradiction", message, _FIX, cases)


def _item_name(items: Items, item: str) -> str:
    return f"{quote(title_of(items[item]))} [{item}]"

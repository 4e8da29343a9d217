"""Finding cases on one input that no output can pass together."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple, assert_never

from demur.domain.case import Case
from demur.domain.check_ops import Check, Items
from demur.domain.checks import can_all_hold, check_error, expected_text
from demur.domain.inputs import title_of
from demur.domain.jsontext import quote
from demur.domain.kinds import OutputSpec
from demur.replay.results import Fixture
from demur_cli.audit.findings import Finding
from demur_cli.formatting import join_names

_MAX_NAMES = 10
_FIX = (
    "No output can pass them all. Look at each with `demur review --case ID`, change the wrong answer and "
    'export again; withdraw a case written by hand with the line {"withdraws": "ID"}.'
)


class _Subject(NamedTuple):
    """What a check is about: an item's verdict, one of its fields or, with neither, the prose."""

    item: str | None = None
    field: str | None = None


class _Demand(NamedTuple):
    """A check, and the case that makes it."""

    check: Check
    case: Case


@dataclass
class _Demands:
    """What the cases on one input ask of an output."""

    by_subject: dict[_Subject, list[_Demand]] = field(default_factory=dict)
    # For each item, each item that must come before it.
    predecessors: dict[str, dict[str, Case]] = field(default_factory=dict)
    ordered_items: set[str] = field(default_factory=set)
    required_texts: list[tuple[str, Case]] = field(default_factory=list)
    banned_texts: list[tuple[str, Case]] = field(default_factory=list)

    def add(self, check: Check, case: Case) -> None:
        """Note what one check asks for."""
        op = check["op"]
        match op:
            case "verdict" | "include" | "omit" | "at_most" | "at_least":
                self._add(_Subject(str(check["item"])), check, case)
            case "field" | "has" | "has_not":
                self._add(_Subject(str(check["item"]), check["name"]), check, case)
            case "must" | "must_not":
                self._add(_Subject(), check, case)
            case "before":
                item, other = str(check["item"]), str(check["other"])
                self.add({"op": "include", "item": item}, case)
                self.add({"op": "include", "item": other}, case)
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

    def _add(self, subject: _Subject, check: Check, case: Case) -> None:
        self.by_subject.setdefault(subject, []).append(_Demand(check, case))


def find_contradictions(fixture: Fixture) -> Iterator[Finding]:
    """Yield a finding for each group of the fixture's cases that cannot all be passed."""
    newest = max(fixture.cases, key=lambda case: case.rule_version or 0)
    demands = _Demands()
    for case in fixture.cases:
        for check in case.checks:
            # `outdated` reports the checks that mean nothing to the newest version.
            if check["op"] == "verdict" or not check_error(check, newest.spec, case.items):
                demands.add(check, case)
    yield from _conflicting_checks(demands, newest.spec, newest.items)
    yield from _circular_orders(demands, newest.items)
    yield from _conflicting_texts(demands)


def _conflicting_checks(demands: _Demands, spec: OutputSpec, items: Items) -> Iterator[Finding]:
    for subject, all_demands in demands.by_subject.items():
        if _can_all_hold(all_demands, spec):
            continue
        conflicting = all_demands
        if subject.item is None or subject.field is not None:
            conflicting = _fewest_in_conflict(all_demands, spec)
        asked = dict.fromkeys(expected_text(demand.check, items) for demand in conflicting)
        if subject.item is None:
            must = "the output must have"
        elif subject.field is None:
            must = f"{_item_name(items, subject.item)} must be"
        else:
            must = f"{_item_name(items, subject.item)} must have"
        message = f"On one input, {must} {' and also '.join(asked)}."
        if subject.item in demands.ordered_items:
            message += " An order needs both of its items selected."
        yield _contradiction(message, [demand.case for demand in conflicting])


def _can_all_hold(demands: list[_Demand], spec: OutputSpec) -> bool:
    return can_all_hold([demand.check for demand in demands], spec)


def _fewest_in_conflict(demands: list[_Demand], spec: OutputSpec) -> list[_Demand]:
    """Drop each demand without which the others still conflict, such as those about other tags."""
    for demand in list(demands):
        others = [other for other in demands if other is not demand]
        if not _can_all_hold(others, spec):
            demands = others
    return demands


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

"""The cheats of each kind of feature.

A cheat is a stand-in for the feature that understands nothing of its input, such as "always skip".
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import assert_never

from demur.domain.case import Case
from demur.domain.checks import wanted_verdict
from demur.domain.fields import FieldSpec, value_text
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import INCLUDE, Kind
from demur_cli.audit.constant_fields import best_constants, every_tag
from demur_cli.formatting import join_names


@dataclass(frozen=True)
class Cheat:
    """A way to produce an output without understanding the input."""

    name: str
    output_for: Callable[[Case], JsonObject]
    stopped_by: str  # describes an item whose pin the cheat would fail or, for text, the check that it would
    # False for a cheat that is made from the checks, and that no broken feature would come upon by itself.
    is_plausible: bool = True


def cheats_for(kind: Kind, cases: list[Case], domains: list[list[Case]]) -> list[Cheat]:
    """List the cheats that apply to a kind of feature. `domains` has the cases of each tested domain."""
    match kind:
        case "verdict":
            verdicts = list(dict.fromkeys(verdict for case in cases for verdict in case.verdicts))
            return [_always(verdict, verdicts) for verdict in verdicts]
        case "selection":
            return _selection_cheats([cases, *domains])
        case "fields":
            return _field_cheats([cases, *domains])
        case "text":
            return _text_cheats(cases)
        case _:
            assert_never(kind)


def _always(verdict: str, verdicts: list[str]) -> Cheat:
    """Build the cheat that gives every item one verdict. On a scale, the middle one meets most bounds."""
    others = [other for other in verdicts if other != verdict]
    return Cheat(
        name=f"always {verdict}",
        output_for=lambda case: {"verdicts": dict.fromkeys(case.items, verdict)},
        stopped_by=f"an item that rightly got another verdict ({join_names(others)})",
    )


def _field_cheats(groups: list[list[Case]]) -> list[Cheat]:
    """Build the cheats that fill in nothing, every tag, and the best constants for each group of cases."""
    cases = groups[0]
    fields: set[FieldSpec] = set()
    for case in cases:
        fields.update(case.spec.fields)
    has_tags = any(field.many for field in fields)
    name = "null fields"
    if all(field.many for field in fields):
        name = "no tags"
    elif has_tags:
        name = "null fields and no tags"
    cheats = [_constant_fields(name, {}, "an item whose fields were rightly filled in")]

    tried: list[JsonObject] = [{}]
    if has_tags:
        tried.append(every_tag(cases))
        cheats.append(_constant_fields("all tags", tried[-1], "an item that rightly lacks a tag"))
    for group in groups:
        values = best_constants(group)
        if values not in tried:
            tried.append(values)
            name = f"always {_values_text(values)}"
            cheats.append(_constant_fields(name, values, "an item that rightly got other values"))
    return cheats


def _values_text(values: JsonObject) -> str:
    """Write some fields for a cheat's name, such as `team=tech, tags=[urgent, bug]`."""
    parts = []
    for name, value in values.items():
        if isinstance(value, list):
            parts.append(f"{name}=[{join_names([value_text(tag) for tag in value])}]")
        else:
            parts.append(f"{name}={value_text(value)}")
    return join_names(parts)


def _constant_fields(name: str, values: JsonObject, stopped_by: str) -> Cheat:
    """Build a cheat that gives every item these values, and leaves the other fields null."""
    return Cheat(name, lambda case: {"fields": dict.fromkeys(case.items, values)}, stopped_by)


def _text_cheats(cases: list[Case]) -> list[Cheat]:
    """Build the empty reply, the echo, and one reply for every input that lists what any case requires."""
    cheats = [
        Cheat("an empty reply", lambda case: {"prose": ""}, "must say"),
        Cheat("the input echoed", lambda case: {"prose": "\n".join(_texts_in(case.input))}, "must not say"),
    ]
    phrases: dict[str, None] = {}  # a set that keeps its order
    for case in cases:
        for check in case.checks:
            if check["op"] == "must":
                phrases[check["any"][0]] = None
    if phrases:
        output = {"prose": "; ".join(phrases)}
        cheats.append(Cheat("every required phrase", lambda case: output, "must not say", is_plausible=False))
    return cheats


def _texts_in(value: Json) -> Iterator[str]:
    """Yield each string and number in a JSON value, other than the ids."""
    if isinstance(value, dict):
        for name, child in value.items():
            if name != "id":
                yield from _texts_in(child)
    elif isinstance(value, list):
        for child in value:
            yield from _texts_in(child)
    elif value is not None:
        yield str(value)


def _selection_cheats(groups: list[list[Case]]) -> list[Cheat]:
    """Build "select all", "select none", and "the first N" with the best N for each group of cases."""
    cheats = [
        Cheat(
            "select all", lambda case: {"selection": list(case.items)}, "an item that was rightly left out"
        ),
        Cheat("select none", lambda case: {"selection": []}, "an item that was rightly selected"),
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
        output_for=lambda case: {"selection": list(case.items)[:number]},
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
            case "must" | "must_not" | "contains" | "lacks" | "min_length":
                pass  # N makes no difference to the prose.
            case "at_most" | "at_least" | "field" | "has" | "has_not":
                pass  # A selection has none of these.
            case _:
                assert_never(op)
    return range(lowest, highest + 1)

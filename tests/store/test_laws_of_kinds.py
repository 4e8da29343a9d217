"""The laws for scales, fields, text and tools, held against random histories by a model that shares no code.

The model knows a small world of outputs. An answer is the set of those that the person would accept, so two
answers are contested exactly when their sets have nothing in common.
"""

import itertools
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from demur import Client, InputError
from demur.domain.case import Case
from demur.files.case_file import read_cases
from demur_cli.exporting.case_export import export_cases
from support.api import in_force, items, widget


class World(NamedTuple):
    declaration: dict
    values: list  # all that the model could say about the one item
    twins: dict  # what it did say, by decision id
    output: Callable
    checks: list  # each with a function that tells whether a value meets it
    binding: Callable  # the part of a value that two agreements must share


def on_field(op, name, value, meets):
    return {"op": op, "name": name, "is" if op == "field" else "value": value}, meets


SCALE = World(
    {"verdicts": list("1234"), "ordered": True},
    list("1234"),
    {"mon": "4", "tue": "4", "wed": "2"},
    lambda value: {"verdicts": {"a": value}},
    [
        ({"op": "at_most", "is": "2"}, lambda value: value <= "2"),
        ({"op": "at_most", "is": "3"}, lambda value: value <= "3"),
        ({"op": "at_least", "is": "3"}, lambda value: value >= "3"),
        ({"op": "verdict", "is": "1"}, lambda value: value == "1"),
    ],
    lambda value: value,
)
FIELDS = World(
    {"fields": {"team": {"choices": ["x", "y"]}, "tags": {"choices": ["t"], "many": True}, "total": {}}},
    list(itertools.product("xy", [(), ("t",)], [1, 2, 3])),
    {"mon": ("x", (), 1), "tue": ("x", (), 2), "wed": ("y", ("t",), 1)},
    lambda value: {"fields": {"a": {"team": value[0], "tags": list(value[1]), "total": value[2]}}},
    [
        on_field("field", "team", "y", lambda value: value[0] == "y"),
        on_field("field", "total", 2, lambda value: value[2] == 2),
        on_field("field", "total", 3, lambda value: value[2] == 3),
        on_field("has", "tags", "t", lambda value: "t" in value[1]),
        on_field("has_not", "tags", "t", lambda value: "t" not in value[1]),
    ],
    lambda value: value[:2],
)
TEXT = World(
    {"kind": "text"},
    ["Hello.", "Sorry.", "Refund.", "Sorry. Refund."],
    {"mon": "Sorry.", "tue": "Hello.", "wed": "Refund."},
    lambda value: {"prose": value},
    [
        ({"op": "must", "any": ["refund"]}, lambda value: "Refund" in value),
        ({"op": "must", "any": ["sorry"]}, lambda value: "Sorry" in value),
        ({"op": "must_not", "any": ["sorry"]}, lambda value: "Sorry" not in value),
    ],
    lambda value: None,
)
AGENT = World(
    {"kind": "text", "tools": {"refund": [], "cancel": []}},
    [(), ("refund",), ("cancel",), ("cancel", "refund")],
    {"mon": ("cancel",), "tue": (), "wed": ("refund",)},
    lambda value: {"prose": "Done.", "calls": [{"tool": tool, "arguments": {}} for tool in value]},
    [
        ({"op": "called", "tool": "refund"}, lambda value: "refund" in value),
        ({"op": "called", "tool": "cancel"}, lambda value: "cancel" in value),
        ({"op": "not_called", "tool": "cancel"}, lambda value: "cancel" not in value),
    ],
    lambda value: None,
)

ids = st.sampled_from(["mon", "mon", "tue", "wed"])
people = st.sampled_from(["ada", "bo"])
# An answer is a set of indexes into the world's checks. The empty set is an agreement.
sayings = st.frozensets(st.integers(0, 4), max_size=2)


class Laws(RuleBasedStateMachine):
    def __init__(self, feature, world):
        super().__init__()
        self.feature, self.world, self.folder = feature, world, tempfile.TemporaryDirectory()
        self.file = Path(self.folder.name, "cases.jsonl")
        self.reviewed = {}  # (decision, person) -> saying
        self.reported = {}  # (output, viewer) -> saying
        self.pins = set()

    def teardown(self):
        self.folder.cleanup()

    def in_world(self, saying):
        return frozenset(index % len(self.world.checks) for index in saying)

    def accepted(self, id, saying):
        if not saying:
            return {self.world.twins[id]}
        tests = [self.world.checks[index][1] for index in saying]
        return {value for value in self.world.values if all(meets(value) for meets in tests)}

    def is_real(self, id, saying):
        """Law 4: some output could meet the checks, and the recorded one meets none."""
        already_met = [index for index in saying if self.world.checks[index][1](self.world.twins[id])]
        return bool(self.accepted(id, saying)) and not already_met

    def fields(self, saying):
        if not saying:
            return {"answer": "agreed"}
        return {"answer": "disagreed", "checks": [self.world.checks[index][0] for index in saying]}

    def clash(self, first, second):
        """Each is a decision's id and a saying."""
        if not first[1] and not second[1]:
            return len({self.world.binding(self.world.twins[id]) for id, _ in (first, second)}) > 1
        return not self.accepted(*first) & self.accepted(*second)

    def standing(self):
        """Nobody contests herself: of one person's answers that clash, the later stands."""
        kept = []
        for (id, person), saying in reversed(self.reviewed.items()):
            if not any(who == person and self.clash(later, (id, saying)) for who, later in kept):
                kept.append((person, (id, saying)))
        return [answer for _, answer in kept]

    def is_contested(self):
        return any(self.clash(*pair) for pair in itertools.combinations(self.standing(), 2))

    def expected_cases(self):
        if self.is_contested():
            return set()
        return {saying for _, saying in self.standing() if saying}

    def stated(self, lines):
        """Return the sayings of the lines that are no pins, after checking law 4 on every line."""
        known = [{**check, "item": "a"} for check, _ in self.world.checks]
        found = set()
        for line in lines:
            case = Case.from_json(json.loads(json.dumps(line)))
            assert case.passes(line["recorded"]) == case.is_pin
            if not case.is_pin:
                found.add(frozenset(map(known.index, case.checks)))
        return found

    def agreed_ids(self):
        return {id for (id, _), saying in self.reviewed.items() if not saying}

    @initialize()
    def record(self):
        for id, value in self.world.twins.items():
            assert self.feature.record(items("a"), self.world.output(value), id=id).status == "ok"

    @rule(id=ids, person=people, saying=sayings)
    def answer(self, id, person, saying):
        saying = self.in_world(saying)
        if not self.is_real(id, saying):
            with pytest.raises(InputError):
                self.feature.answer(id, "a", **self.fields(saying), reviewer=person)
            return
        result = self.feature.answer(id, "a", **self.fields(saying), reviewer=person)
        self.reviewed.pop((id, person), None)  # the dict is in the order of answering
        self.reviewed[id, person] = saying
        self.pins &= self.agreed_ids()
        assert result["contested"] == self.is_contested()

    @rule(id=ids, person=people)
    def retract(self, id, person):
        self.feature.retract(id, "a", reviewer=person)
        self.reviewed.pop((id, person), None)
        self.pins &= self.agreed_ids()

    @rule(id=ids, person=people, saying=sayings, note_only=st.booleans())
    def view(self, id, person, saying, note_only):
        saying = self.in_world(saying)
        fields, is_valid = self.fields(saying), self.is_real(id, saying)
        if saying and self.world is AGENT:
            is_valid = False  # only a reviewer sees the calls
        if note_only:
            saying = frozenset()
            fields, is_valid = {"answer": "disagreed", "note": "Wrong."}, self.world is not SCALE
        ticket = self.feature.ticket(id, viewer=person)
        status = widget(self.feature.client, "answers", ticket, item="a", **fields).status
        assert status == (200 if is_valid else 422)
        if is_valid:
            self.reported[self.world.twins[id], person] = saying

    @rule(id=ids, person=people)
    def say_nothing(self, id, person):
        """Law 1: none of this may change a case."""
        self.feature.answer(id, "a", reviewer=person)
        for waiting in self.feature.queue(reviewer=person)["waiting"]["directions"]:
            assert self.feature.defer_reports(waiting["direction"], reviewer=person) == waiting["count"] == 1
        assert all(entry["why"] != "reported" for entry in self.feature.queue(reviewer=person)["items"])

    @rule(id=ids)
    def pin(self, id):
        if (id, frozenset()) in self.standing() and not self.is_contested():
            self.feature.pin(id, "a")
            self.pins.add(id)
        else:
            with pytest.raises(InputError):
                self.feature.pin(id, "a")

    @rule()
    def prune(self):
        """Law 4: pruning changes no case in force."""
        before = in_force(self.feature)
        self.feature.prune()
        assert in_force(self.feature) == before
        for id, value in self.world.twins.items():
            if not self.feature.record(items("a"), self.world.output(value), id=id).repeat:
                self.reviewed = {key: saying for key, saying in self.reviewed.items() if key[0] != id}

    @rule()
    def export(self):
        """Law 7: the file only grows, and then holds the cases in force."""
        before = self.file.read_bytes() if self.file.exists() else b""
        export_cases(self.file, self.feature.cases)
        assert self.file.read_bytes().startswith(before)
        assert self.stated(case.line for case in read_cases(self.file)) == self.expected_cases()

    @invariant()
    def the_cases_are_the_real_disagreements_and_pins(self):
        lines = in_force(self.feature)
        assert self.stated(lines) == self.expected_cases()
        if self.is_contested() or not any((id, frozenset()) in self.standing() for id in self.pins):
            assert not any(line["shape"] for line in lines)
        else:
            assert lines
        only_reported = self.stated(in_force(self.feature, unconfirmed=True)) - self.expected_cases()
        assert only_reported <= set(self.reported.values()) - {frozenset()}
        status, summary = self.feature.status(), self.feature.case_summary()
        assert (status["reports"], status["contested"]) == (summary["unconfirmed"], self.is_contested())
        assert bool(status["directions"]) == bool(status["reports"])


@pytest.mark.system
@pytest.mark.parametrize("world", [SCALE, FIELDS, TEXT, AGENT], ids=["scale", "fields", "text", "agent"])
def test_the_laws_hold(world):
    with Client() as client:

        def machine():
            name = f"f{len(client.features())}"
            return Laws(client.feature(name, **world.declaration, rule="Be right.", keep_days=0), world)

        # Shrinking a failure would take minutes, and its history is short enough to read.
        quick = settings(max_examples=12, stateful_step_count=25, phases=[Phase.generate])
        run_state_machine_as_test(machine, settings=quick)

"""The return annotation gives the feature, and each result gives an output in Demur's form."""

import enum
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, NotRequired, Optional, TypedDict

import numpy as np
import pytest
from pydantic import BaseModel, Field

import demur
from support.watched import call_and_read


class Action(enum.Enum):
    READ = "read"
    SKIP = "skip"


class Stars(enum.IntEnum):
    one = 1
    two = 2


class Triage(BaseModel):
    action: Action
    why: str = Field(alias="Why")
    sure: float | None = None


class Grade(BaseModel):
    score: int = Field(ge=1, le=3)

    @property
    def passed(self) -> bool:
        return self.score > 1


class Refusal(BaseModel):
    action: Literal["skip", "refuse"]
    why: str


@dataclass
class Invoice:
    total: Decimal
    due: date | None
    paid: bool
    tags: set[Action]
    names: list[str]
    lines: list[dict]


class Route(TypedDict):
    team: Literal["billing", "sso"]
    count: NotRequired[int]


TRIAGE = Triage(action=Action.SKIP, Why="Old.", sure=0.5)
ACTIONS = ["read", "skip"]
STARS = ["one", "two"]


def watched(annotation, result=None, **options):
    def function(text: str, client=None) -> annotation:
        return result

    return demur.watch("f", **{"rule": "A rule.", **options})(function)


@pytest.mark.parametrize(
    ("annotation", "options", "result", "verdicts", "entry"),
    [
        (Action, {"hidden": [Action.SKIP]}, Action.READ, ACTIONS, "read"),
        ("Optional[Action]", {}, Action.READ, ACTIONS, "read"),
        (Stars, {"ordered": True, "hidden": [Stars.two]}, Stars.two, ["1", "2"], "2"),
        (Stars, {"hidden": [Stars.two]}, Stars.one, STARS, "one"),
        (Stars, {}, 2, STARS, "two"),
        (Stars, {"verdicts": [1, 2], "hidden": [Stars.two]}, Stars.one, ["1", "2"], "1"),
        (Annotated[Literal[1, 2] | Literal["n/a"], "doc"], {}, 2, ["1", "2", "n/a"], "2"),
        (bool, {"hidden": [False]}, np.True_, ["true", "false"], "true"),
        (int, {"verdicts": range(3)}, np.int64(0), ["0", "1", "2"], "0"),
        (str, {"verdicts": Action}, "skip", ACTIONS, "skip"),
        ("NotDefined", {"verdicts": [0.5, 1]}, 1.0, ["0.5", "1"], "1"),
        (Grade, {"verdict": "score"}, Grade(score=3), ["1", "2", "3"], "3"),
        (Grade, {"verdict": "passed"}, Grade(score=3), ["true", "false"], "true"),
        (Literal[3, 1, 2], {"ordered": True}, 3, ["1", "2", "3"], "3"),
        (Triage | Refusal, {"verdict": "action"}, TRIAGE, [*ACTIONS, "refuse"], "skip"),
        (Action | None, {"verdicts": [*Action, None]}, None, [*ACTIONS, "null"], "null"),
        (Route, {"verdict": "count", "verdicts": [1, None], "hidden": [None]}, {}, ["1", "null"], "null"),
        (Route, {"verdict": "team"}, {"team": "sso"}, ["billing", "sso"], "sso"),
        (dict, {"verdict": "ok", "verdicts": bool}, {"ok": False}, ["true", "false"], "false"),
        (
            Optional[Triage],  # noqa: UP045
            {"verdict": "action", "reason": "why", "confidence": "sure"},
            TRIAGE,
            ACTIONS,
            {"verdict": "skip", "reason": "Old.", "confidence": 0.5},
        ),
    ],
)
def test_verdicts(annotation, options, result, verdicts, entry):
    function = watched(annotation, result, **options)
    decision = call_and_read(function, "a")
    assert (decision["status"], decision["output"]) == ("ok", {"verdicts": {"1": entry}})
    assert function.replay(decision["input"]) == decision["output"]
    feature = function.feature.describe()
    assert (feature["kind"], feature["verdicts"]) == ("verdict", verdicts)
    assert bool(feature.get("ordered")) == ("ordered" in options)
    assert feature["hidden"] == (verdicts[1:] if "hidden" in options else [])


@pytest.mark.parametrize(
    ("annotation", "options", "result", "fields", "output"),
    [
        (
            Invoice,
            {},
            Invoice(Decimal("14.50"), None, True, {Action.READ}, ["Ann"], [{"n": 1}]),
            {
                "total": {"type": "decimal"},
                "due": {"type": "date"},
                "paid": {"type": "boolean"},
                "tags": {"choices": ACTIONS, "many": True},
                "names": {},
                "lines": {},
            },
            {
                "total": "14.50",
                "due": None,
                "paid": True,
                "tags": ["read"],
                "names": ["Ann"],
                "lines": [{"n": 1}],
            },
        ),
        (
            Route,
            {},
            {"team": "sso"},
            {"team": {"choices": ["billing", "sso"]}, "count": {"type": "integer"}},
            {"team": "sso", "count": None},
        ),
        (list[Stars], {}, [], {"tags": {"choices": STARS, "many": True}}, {"tags": []}),
        (Iterable[Stars], {}, np.array([2]), {"tags": {"choices": STARS, "many": True}}, {"tags": ["two"]}),
        (list[str], {"kind": "fields"}, ["a"], {"tags": {"type": "string", "many": True}}, {"tags": ["a"]}),
        (date, {"fields": {"day": {}}}, date(2020, 1, 2), {"day": {}}, {"day": "2020-01-02"}),
        (
            Triage | Refusal,
            {},
            Refusal(action="refuse", why="No."),
            {
                "action": {"choices": [*ACTIONS, "refuse"]},
                "why": {"type": "string"},
                "sure": {"type": "number"},
            },
            {"action": "refuse", "why": "No.", "sure": None},
        ),
        (float, {"fields": {"count": {}}}, 1.5, {"count": {}}, {"count": 1.5}),
        (
            dict,
            {"fields": {"do": {"choices": Action}}},
            {"do": "read", "more": 1},
            {"do": {"choices": ACTIONS}},
            {"do": "read"},
        ),
    ],
)
def test_fields(annotation, options, result, fields, output):
    function = watched(annotation, result, **options)
    decision = call_and_read(function, "a")
    assert (decision["status"], decision["output"]) == ("ok", {"fields": {"1": output}})
    assert function.feature.describe()["fields"] == fields


def test_the_reason_and_the_confidence_are_not_fields():
    decision = call_and_read(watched(Triage, TRIAGE, reason="why", confidence="sure"), "a")
    assert decision["status"] == "ok"
    assert decision["output"] == {
        "fields": {"1": {"action": "skip"}},
        "reasons": {"1": "Old."},
        "confidences": {"1": 0.5},
    }


@pytest.mark.parametrize(
    ("annotation", "options", "result"),
    [(str, {}, "Old."), (str | Iterator[str], {}, "Old."), (Triage, {"prose": "why"}, TRIAGE)],
)
def test_text(annotation, options, result):
    decision = call_and_read(watched(annotation, result, **options), "a")
    assert (decision["status"], decision["output"]) == ("ok", {"prose": "Old."})


@pytest.mark.parametrize(
    ("annotation", "result", "status"),
    [
        (Action, "banana", "invalid"),
        (Action, object(), "invalid"),
        (Action, {"verdict": "read"}, "invalid"),
        (Route, "sso", "invalid"),
        (Route, {"error": "busy"}, "invalid"),
        (str, 4, "invalid"),
        (Triage, None, "failed"),
    ],
)
def test_a_wrong_result_is_returned_and_recorded_as_such(annotation, result, status):
    with demur.recording() as decisions:
        assert watched(annotation, result)("a") is result
    assert (decisions[0].status, decisions[0].stored) == (status, True)


@pytest.mark.parametrize(
    ("annotation", "options", "message"),
    [
        (None, {}, "does not say what the model decides"),
        (list[str], {}, 'Pass kind="fields"'),
        (Triage, {"fields": {"actoin": {}}}, "no field 'actoin'"),
        ("Later", {}, "'Later' is not defined"),
        (Triage, {"verdict": "actoin"}, "no field 'actoin'. It has: action, why, sure"),
        (Triage, {"verdict": "why"}, "cannot be read from the verdict's type, str"),
        (Triage, {"verdicts": Action}, "verdict: is needed"),
        (Triage, {"kind": "text"}, "prose: is needed"),
        (Triage, {"ordered": True}, "ordered: is for the kind verdict"),
        (Action, {"verdict": ACTIONS}, "Did you mean verdicts="),
        (Action, {"reason": "why"}, "Action has none"),
        (Action, {"hidden": ["later"]}, "not one of the verdicts"),
        (Action, {"hidden": Action.SKIP}, "hidden: must be a list"),
        (Action, {"kind": "selection"}, "items: is needed"),
        (Action, {"rule": ""}, "rule: is empty"),
        (Action, {"keep_days": "7"}, "keep_days"),
        (Action, {"report_days": -1}, "report_days"),
        (Action, {"ignore": ["clinet"]}, "Is it 'client'"),
        (Action, {"context": ["more"]}, "no argument 'more'. It has: text, client"),
        (Action, {"live": {"client": "a client"}}, "needs a function that returns client"),
        (Action, {"output": lambda result, state: state}, "takes state, which is no argument"),
        (tuple[str, float], {}, r"output=lambda result: result\[0\]"),
        (str, {"verdict": "action", "verdicts": Action}, "output=json.loads"),
        (Triage, {"text": ["reply"]}, "text: Triage has no field 'reply'"),
        (Action, {"title": "client", "ignore": ["client"]}, "Keep one"),
        (Action, {"client": object()}, "must be a demur.Client"),
    ],
)
def test_a_mistake_in_the_options_is_an_error_when_decorating(annotation, options, message):
    with pytest.raises(demur.InputError, match=message):
        watched(annotation, **options)

"""A call's arguments are frozen whole, and a replay gets them back in their own types."""

from __future__ import annotations

import enum
import io
import json
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NewType, NotRequired, TypedDict, TypeVar, Union

import numpy as np
import pytest
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, computed_field
from typing_extensions import TypeAliasType

import demur
from support.watched import call_and_read, losses, status_counts

if TYPE_CHECKING:
    from fractions import Fraction

watch = demur.watch("f", rule="A rule.")
NO_LIMIT = object()


class Tone(enum.Enum):
    calm = 1
    angry = 2


class Customer(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    full_name: str = Field(validation_alias="fullName", serialization_alias="NAME")
    since: date

    @computed_field
    def initial(self) -> str:
        return self.full_name[0]


@dataclass(frozen=True)
class Line:
    price: Decimal
    tone: Tone


class Message(TypedDict):
    text: str
    sent: NotRequired[date]


class Holder(BaseModel):
    anything: Any


class Photo(BaseModel):
    data: bytes
    taken: date
    labels: set[str] = set()


class Album(BaseModel):
    photos: list[Photo]


class Swapped(BaseModel):
    a: int = Field(alias="b")
    b: int = Field(alias="a")


class Embedded(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    vector: np.ndarray


@dataclass
class Reply:
    subject: str
    message: Message
    scan: bytes = b""
    weight: float = 1
    tries: int = field(init=False, default=0)

    def __post_init__(self):
        self.subject = f"Re: {self.subject}"


@dataclass
class Upload:
    path: str | Path

    def __post_init__(self):
        self.path = Path(self.path)


@dataclass
class Approve:
    kind: Literal["approve"]


@dataclass
class Reject:
    kind: Literal["reject"]


class Turn(TypedDict):
    role: str
    parts: Iterable[str]


Tree = Union[Tone, list["Tree"]]  # noqa: UP007
Nested = Union[float, list["Nested"], dict[str, "Nested"]]  # noqa: UP007
Key, Value = TypeVar("Key"), TypeVar("Value")
ByKey = TypeAliasType("ByKey", dict[Key, Value], type_params=(Value, Key))
UserId = NewType("UserId", int)

BINARY = "data:application/octet-stream;base64,/w=="
DAY = date(2020, 1, 2)
ANN = Customer(fullName="Ann", since=date(2020, 1, 2))


@pytest.mark.parametrize(
    ("annotation", "value", "frozen"),
    [
        ("Customer", ANN, {"full_name": "Ann", "since": "2020-01-02"}),
        ("Sequence[Line] | None", [Line(Decimal("1.50"), Tone.calm)], [{"price": "1.50", "tone": "calm"}]),
        (Annotated[Tone, "how"], Tone.angry, "angry"),
        (Literal[Tone.calm], Tone.calm, "calm"),
        ("uuid.UUID", uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        ("datetime", datetime(2026, 1, 2, 3, tzinfo=UTC), "2026-01-02T03:00:00Z"),
        ("Path", Path("a.txt"), "a.txt"),
        ("dict[int, str]", {1: "a"}, {"1": "a"}),
        ("dict[date, Tone]", {date(2020, 1, 2): Tone.calm}, {"2020-01-02": "calm"}),
        ("tuple[int, str]", (1, "a"), [1, "a"]),
        ("frozenset[str]", frozenset("cab"), ["a", "b", "c"]),
        ("list[Message]", [{"sent": date(2020, 1, 2), "more": 1}], [{"sent": "2020-01-02", "more": 1}]),
        ("Iterable[str]", ["a"], ["a"]),
        ("bytes", "é".encode(), "é"),
        ("list[bytes]", [b"\xff"], ["data:application/octet-stream;base64,/w=="]),
        ("np.int64", np.int64(3), 3),
        (NDArray[np.float32], np.array([0.5], dtype=np.float32), [0.5]),
        ("np.datetime64", np.datetime64("2020-01-02T00:00:00.000000001"), "2020-01-02T00:00:00.000000001"),
        ("tuple[bytes, ...]", (b"\xff", b"a"), [BINARY, "a"]),
        ("str | bytes", b"\xff", BINARY),
        ("bytes | str", "a", "a"),
        ("np.ndarray | str", np.array([1]), [1]),
        ("np.ndarray | str", "a", "a"),
        ("np.floating", np.float64(0.5), 0.5),
        ("dict[UserId, str]", {1: "a"}, {"1": "a"}),
        ("dict[float, str]", {0.5: "a"}, {"0.5": "a"}),
        ("Tree", [[Tone.calm], Tone.angry], [["calm"], "angry"]),
        ("ByKey[bytes, str]", {"a": b"\xff"}, {"a": BINARY}),
        ("Swapped", Swapped(a=1, b=2), {"a": 2, "b": 1}),
        ("Embedded | None", Embedded(vector=np.array([0.5])), {"vector": [0.5]}),
        (
            "Album",
            Album(photos=[Photo(data=b"\xff", taken=DAY, labels=set("hgfedcba"))]),
            {"photos": [{"data": BINARY, "taken": "2020-01-02", "labels": list("abcdefgh")}]},
        ),
        (
            "Line | Reply",
            Reply("Hi", {"sent": DAY}, b"\xff"),
            {"subject": "Re: Hi", "message": {"sent": "2020-01-02"}, "scan": BINARY, "weight": 1, "tries": 0},
        ),
        ("Upload", Upload("a.txt"), {"path": "a.txt"}),
        ("Approve | Reject", Reject("reject"), {"kind": "reject"}),
        (
            "list[Turn | Customer]",
            [{"parts": ["a"], "role": "user"}, ANN],
            [{"parts": ["a"], "role": "user"}, {"full_name": "Ann", "since": "2020-01-02"}],
        ),
        # Plain JSON is never coerced, whatever the annotation says.
        ("float", 1, 1),
        ("str", None, None),
        ("Nested", {"z": [1.0, {"a": True}]}, {"z": [1.0, {"a": True}]}),
        ("LiteralString", "a", "a"),
        ("dict[str, str]", {"z": 1.0, "a": "\ud83d"}, {"z": 1.0, "a": "\ud83d"}),
    ],
)
def test_a_replay_gets_the_argument_that_the_call_got(annotation, value, frozen):
    seen = []

    def judge(value) -> bool:
        seen.append(value)
        return True

    judge.__annotations__["value"] = annotation
    judge = watch(judge)
    input = call_and_read(judge, value)["input"]
    assert json.dumps(input["items"]) == json.dumps([{"id": "1", "value": frozen}])
    assert judge.replay(input) == {"verdicts": {"1": "true"}}
    assert seen[0] is value
    assert type(seen[1]) is type(value)
    assert seen[1] == value
    assert getattr(seen[1], "dtype", None) == getattr(value, "dtype", None)
    assert status_counts(judge) == {"ok": 1}


def test_a_view_of_a_dict_is_frozen_as_a_list():
    @watch
    def judge(names: Iterable[str], counts: Iterable[int]) -> bool:
        return True

    counts = {"b": 2, "a": 1}
    (item,) = call_and_read(judge, counts.keys(), counts.values())["input"]["items"]
    assert item == {"id": "1", "names": ["b", "a"], "counts": [2, 1]}


def test_an_imported_value_of_a_union_may_leave_out_defaults():
    @watch
    def judge(photo: Photo | str) -> bool:
        return photo.labels == set()

    input = {"items": [{"id": "1", "photo": {"data": "a", "taken": "2020-01-02"}}]}
    assert judge.replay(input) == {"verdicts": {"1": "true"}}


def test_types_may_be_local_to_any_scope_around_the_function():
    class Mood(enum.Enum):
        good = "good"
        bad = "bad"

    @dataclass
    class Reading:
        mood: Mood

    class Reader:
        @watch
        def read(self, mood: Mood) -> Reading:
            assert isinstance(mood, Mood)
            return Reading(mood)

    decision = call_and_read(Reader().read, Mood.bad)
    assert Reader.read.feature.describe()["fields"] == {"mood": {"choices": ["good", "bad"]}}
    assert Reader().read.replay(decision["input"]) == {"fields": {"1": {"mood": "bad"}}}


def test_a_name_in_the_methods_class_does_not_hide_a_type_that_another_class_uses():
    class Inbox:
        def date(self):
            return DAY

        @watch
        def read(self) -> Message:
            return {"text": "Hi", "sent": self.date()}

    Inbox().read()
    assert Inbox.read.feature.describe()["fields"]["sent"] == {"type": "date"}


def test_every_kind_of_parameter_is_frozen_before_the_function_changes_it():
    seen = []

    @demur.watch("f", rule="A rule.", ignore=["session"])
    def judge(words: list[str], /, *days: date, tone: Tone = Tone.calm, **more: Decimal) -> bool:
        seen.append((list(words), days, tone, more))
        words.clear()
        return True

    input = call_and_read(judge, ["a"], date(2020, 1, 2), words=Decimal(1), session=io.StringIO())["input"]
    assert input["items"] == [{"id": "1", "words": ["a"], "days": ["2020-01-02"], "more": {"words": "1"}}]
    judge.replay(input, session="another")
    assert seen[1] == (["a"], (date(2020, 1, 2),), Tone.calm, {"words": Decimal(1), "session": "another"})
    assert input["items"][0]["words"] == ["a"]


@pytest.mark.parametrize(
    ("id", "item_id", "context"),
    [(17, 17, {}), ("t1", "t1", {}), (None, "1", {"id": None}), ("", "1", {"id": ""})],
)
def test_id_title_and_context_have_their_places_and_still_replay(id, item_id, context):
    seen = []

    @demur.watch("f", rule="A rule.", title="subject", context="profile")
    def judge(id, title, subject, profile) -> bool:
        seen.append((id, title, subject, profile))
        return False

    input = call_and_read(judge, id, "Dr", "Refund", {"plan": "pro"})["input"]
    assert input == {
        "context": {**context, "title": "Dr", "profile": {"plan": "pro"}},
        "items": [{"id": item_id, "title": "Refund", "subject": "Refund"}],
    }
    assert judge.replay(input) == {"verdicts": {str(item_id): "false"}}
    assert seen[0] == seen[1]


def test_an_imported_input_is_replayed_item_by_item():
    @watch
    def is_long(text: str, limit: int = 2) -> bool:
        return len(text) > limit

    input = {"items": [{"id": "a", "text": "long"}, {"id": "b", "text": "x"}]}
    assert is_long.replay(input) == {"verdicts": {"a": "true", "b": "false"}}


@pytest.mark.parametrize(
    "make",
    [
        lambda pieces: pieces,
        lambda pieces: {"private key": [pieces]},
        lambda pieces: Holder(anything=[pieces]),
        lambda pieces: Line(pieces, Tone.calm),
        lambda pieces: object(),
        lambda pieces: print,
    ],
)
def test_an_argument_that_cannot_be_frozen_is_named_once_and_is_no_failure_of_the_model(make, caplog):
    @watch
    def judge(text: str, thing) -> bool:
        return True

    pieces = (letter for letter in "ab")
    with demur.recording() as decisions:
        assert judge("private", make(pieces)) is True
        assert judge("private", make(pieces)) is True
    assert list(pieces) == ["a", "b"]
    (message,) = caplog.messages
    assert "The argument thing " in message
    assert 'live={"thing": ' in message
    assert [(decision.stored, decision.problems) for decision in decisions] == [(False, [message])] * 2
    assert losses(judge) == {"unrecorded": [message.partition("not recorded. ")[2]] * 2}
    assert status_counts(judge) == {}
    assert "private" not in message


def test_a_default_that_cannot_be_frozen_is_left_to_the_function(caplog):
    @watch
    def judge(text: str, limit: int | object = NO_LIMIT) -> bool:
        return limit is NO_LIMIT

    input = call_and_read(judge, "a", NO_LIMIT)["input"]
    assert (input, caplog.text) == ({"items": [{"id": "1", "text": "a"}]}, "")
    assert judge.replay(input) == {"verdicts": {"1": "true"}}


def test_a_replay_that_lacks_an_argument_says_what_to_do():
    @demur.watch("f", rule="A rule.", ignore=["client"])
    def judge(client: Fraction, share: Fraction | None = None, day: date | None = None) -> bool:
        return client == "mine"

    input = {"items": [{"id": "1"}]}
    with pytest.raises(demur.InputError, match=r'is ignored.*live={"client"'):
        judge.replay(input)
    assert judge.replay(input, client="mine") == {"verdicts": {"1": "true"}}
    with pytest.raises(demur.InputError, match=r"share .*'Fraction' is not defined.*TYPE_CHECKING"):
        judge.replay({"items": [{"id": "1", "share": "1/2"}]}, client="mine")
    with pytest.raises(demur.InputError, match=r"day .* does not fit"):
        judge.replay({"items": [{"id": "1", "day": "soon"}]}, client="mine")

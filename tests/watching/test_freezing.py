"""One rule for replays: the function gets an equal value of the same class, or there is an error."""

import argparse
import collections
import dataclasses
import enum
import json
import math
import sqlite3
import subprocess
import sys
import types
from collections.abc import Iterable
from contextlib import closing
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypedDict, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pydantic
import pytest
import sqlalchemy
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, PrivateAttr, RootModel, field_serializer, field_validator
from sqlalchemy import orm

import demur
from support.watched import call_and_read, losses

T = TypeVar("T")


class Level(enum.Enum):
    low = enum.auto()
    high = enum.auto()


class Colour(enum.StrEnum):
    red = "r"


class Access(enum.Flag):
    read = 1
    write = 2


class Pair(NamedTuple):
    left: Any
    right: Any = 0


class Name(str):
    pass


class Scores(dict):
    pass


@dataclasses.dataclass(frozen=True, slots=True)
class Slotted:
    value: Any


@dataclasses.dataclass
class Doubling:
    value: Any

    def __post_init__(self):
        self.value = [self.value, self.value]
        self.undeclared = "set later"


class Message(BaseModel):
    value: Any
    hidden: str = Field("default", exclude=True)
    _private: Any = PrivateAttr(None)

    @field_validator("value")
    @classmethod
    def wrap(cls, value):
        return (value,)

    @field_serializer("value")
    def show(self, value):
        return "for display"

    @cached_property
    def summary(self):
        return object()


class ToolMessage(Message, extra="allow"):
    result: int = 0


class Box(BaseModel, Generic[T]):
    value: T


class Root(RootModel[Any]):
    pass


@pydantic.dataclasses.dataclass
class Checked:
    value: Any
    count: int = Field(default=1)


def message(value):
    made = ToolMessage(value=value, hidden="seen", more=value)
    made._private = value
    assert made.summary
    return made


HASHABLE = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(max_size=4),
    st.binary(max_size=4),
    st.sampled_from(
        [b"%PDF-1.4", b"data:a/b;base64,AA==", "(the rule)", "A rule.", Name("Ann"), Path("a/b")]
    ),
    st.sampled_from([*Level, Colour.red, Access.read | Access.write, Message, int, range(1, 9, 2)]),
    st.dates(),
    st.times(),
    st.timedeltas(),
    st.datetimes(
        min_value=datetime(1971, 1, 1),  # noqa: DTZ001
        max_value=datetime(2099, 1, 1),  # noqa: DTZ001
        timezones=st.sampled_from([None, UTC, ZoneInfo("Asia/Tokyo")]),
    ),
    st.decimals(allow_nan=False, places=2, min_value=-9, max_value=9),
    st.uuids(),
)
NUMERIC = st.sampled_from(
    [
        math.nan,
        pd.NA,
        pd.NaT,
        np.float32(0.1),
        np.float64("nan"),
        np.str_("a"),
        np.bool_(True),
        np.array([[1.5, math.nan]], dtype="float32"),
        np.zeros((0, 3)),
        pd.Timestamp("2026-01-02 03:04:05.000000006", tz="Asia/Tokyo"),
        pd.Timedelta("1h"),
        pd.Series({"text": "a", "empty": math.nan, "count": np.int64(2)}, name=3),
        pd.DataFrame(
            {"text": ["a", None], "day": pd.to_datetime(["2026-01-02", None]), 3: [1, 2]}, index=[5, 7]
        ),
        pydantic.HttpUrl("https://example.org/a"),
    ]
)
HOLDERS = [
    *(Pair, Slotted, Doubling, Checked, Root, message),
    lambda value: Message(value=value),
    lambda value: Box[Any](value=value),
    lambda value: Scores(a=value),
    lambda value: argparse.Namespace(value=value),
    lambda value: types.SimpleNamespace(value=value),
    lambda value: collections.deque([value], maxlen=3),
    lambda value: collections.OrderedDict(b=value, a=1),
    lambda value: collections.defaultdict(list, a=value),
]
VALUES = st.recursive(
    HASHABLE | NUMERIC | st.frozensets(st.integers() | st.text(max_size=1), max_size=3),
    lambda values: st.one_of(
        st.lists(values, max_size=3),
        st.tuples(values, values),
        st.dictionaries(st.text("ab", max_size=2), values, max_size=3),
        st.dictionaries(st.integers(0, 3) | st.dates() | st.tuples(st.booleans()), values, max_size=2),
        st.builds(lambda hold, value: hold(value), st.sampled_from(HOLDERS), values),
    ),
    max_leaves=6,
)


def exactly(value):
    """Describe a value so that two descriptions are equal only if every part has the same class and state."""
    if isinstance(value, pd.Series | pd.DataFrame):
        state = [str(value.dtypes), exactly(value.to_dict()), getattr(value, "name", None)]
    elif isinstance(value, BaseModel):
        fields = {name: part for name, part in value if name != "summary"}
        state = exactly([fields, value.model_fields_set, value.__pydantic_private__])
    elif isinstance(value, dict):
        state = [(exactly(key), exactly(part)) for key, part in value.items()]
    elif isinstance(value, list | tuple | collections.deque):
        state = [*map(exactly, value), getattr(value, "maxlen", None)]
    elif isinstance(value, set | frozenset):
        state = sorted(map(repr, value))
    elif isinstance(value, Slotted):
        state = exactly(value.value)
    elif isinstance(value, Doubling | Checked | argparse.Namespace | types.SimpleNamespace):
        state = exactly(vars(value))
    else:
        state = repr(value).replace(", fold=1", "")
    return type(value), state


def replayed(value, **options):
    """Call a function with a value and replay that call. Return what the replay got, and the input."""
    seen = []

    @demur.watch("f", rule="A rule.", **options)
    def judge(value, text="") -> bool:
        seen.append(value)
        return True

    input = json.loads(json.dumps(call_and_read(judge, value, "Some text.")["input"]))
    judge.replay(input)
    assert losses(judge) == {}
    return seen[1], input


def test_what_the_replay_receives_equals_what_the_call_received():
    seen = []

    @demur.watch("f", rule="A rule.")
    def judge(value, text) -> bool:
        seen.append(exactly(value))
        return True

    @settings(max_examples=100, derandomize=True, deadline=None, database=None)
    @given(VALUES)
    def holds(value):
        before = exactly(value)
        judge.replay(call_and_read(judge, value, "Some text.")["input"])
        assert seen[-1] == seen[-2] == before

    holds()
    assert losses(judge) == {}


def test_a_reviewer_reads_real_values_by_name():
    row = pd.Series({"text": "The roof leaks", "floor": math.nan})
    _, input = replayed([message(Level.high), Pair(Decimal("1.50"), date(2026, 1, 2)), row, b"\x89PNG"])
    assert input["items"][0]["value"] == [
        {"value": ["high"], "hidden": "seen", "result": 0, "more": "high", "_private": "high"},
        {"left": "1.50", "right": "2026-01-02"},
        {"text": "The roof leaks", "floor": None},
        "data:image/png;base64,iVBORw==",
    ]


def test_rows_of_tables_and_of_queries():
    frame = pd.DataFrame({"text": ["Hi"], "two words": [1]})
    got, _ = replayed(next(frame.itertuples()))
    assert (got.Index, got.text, got._2) == (0, "Hi", 1)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = sqlite3.Row
        row = connection.execute("SELECT 'Hi' AS text").fetchone()
    assert replayed(row)[0] == row
    engine = sqlalchemy.create_engine("sqlite://")
    with engine.connect() as connection:
        row = connection.execute(sqlalchemy.text("SELECT 'Hi' AS text")).one()
    engine.dispose()
    assert (replayed(row)[0].text, replayed(row._mapping)[0]["text"]) == ("Hi", "Hi")


@pytest.mark.system
def test_the_histories_of_four_sdks():
    from anthropic.types import TextBlock
    from langchain_core.messages import AIMessage, HumanMessage
    from openai.types.responses import ResponseReasoningItem
    from pydantic_ai.messages import BinaryContent, ModelRequest, ModelResponse, TextPart, UserPromptPart

    reasoning = ResponseReasoningItem.construct(id="r1", type="reasoning", summary=[], new_field=1)
    picture = BinaryContent(b"\x89PNG\xff", media_type="image/png")
    history = [
        reasoning,
        TextBlock(type="text", text="Hi"),
        HumanMessage("Hi"),
        AIMessage("", tool_calls=[{"name": "refund", "args": {"id": 1}, "id": "c1"}]),
        ModelRequest([UserPromptPart(["What is this?", picture])]),
        ModelResponse([TextPart("A roof.")]),
    ]
    got, _ = replayed(history)
    assert got == history
    assert got[0].to_dict() == {"id": "r1", "type": "reasoning", "summary": [], "new_field": 1}


class Base(orm.DeclarativeBase):
    pass


class Letter(Base):
    __tablename__ = "letters"
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
    text: orm.Mapped[str]
    day: orm.Mapped[date | None]
    label: orm.Mapped[str | None]
    scan: orm.Mapped[str | None] = orm.mapped_column(deferred=True)


@pytest.fixture
def session():
    engine = sqlalchemy.create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        session.add(Letter(text="The roof leaks", day=date(2026, 1, 2), scan="large"))
        session.commit()
        yield session
    engine.dispose()


def test_an_orm_object_gives_its_loaded_columns_and_causes_no_query(session):
    letter = session.get(Letter, 1)
    queries = []
    sqlalchemy.event.listen(session.bind, "before_cursor_execute", lambda *details: queries.append(details))
    got, input = replayed(letter)
    assert input["items"][0]["value"] == {
        "id": 1,
        "text": "The roof leaks",
        "day": "2026-01-02",
        "label": None,
    }
    assert (type(got), got.day, queries) == (Letter, date(2026, 1, 2), [])
    with pytest.raises(orm.exc.DetachedInstanceError):
        assert got.scan
    assert replayed(Letter(text="Not saved"))[0].day is None


def test_an_orm_object_that_a_commit_emptied_gives_what_the_function_then_loaded(session):
    @demur.watch("f", rule="A rule.")
    def judge(letter) -> bool:
        is_new = letter.label is None and letter.day.year == 2026
        letter.label = "urgent"
        return is_new

    letter = session.get(Letter, 1)
    session.commit()
    decision = call_and_read(judge, letter)
    assert decision["input"]["items"][0]["letter"]["text"] == "The roof leaks"
    assert judge.replay(decision["input"]) == decision["output"] == {"verdicts": {"1": "true"}}


DJANGO_APP = """
import django, django.conf, demur
database = {"ENGINE": "django.db.backends.sqlite3", "NAME": "app.db"}
django.conf.settings.configure(DATABASES={"default": database})
django.setup()
from django.db import connection, models

class Note(models.Model):
    text = models.TextField()
    parent = models.ForeignKey("self", models.CASCADE, null=True)
    class Meta:
        app_label = "app"

@demur.watch("f", rule="A rule.")
def read(note, of_parent) -> str:
    return note.parent.text if of_parent else note.text

with connection.schema_editor() as editor:
    editor.create_model(Note)
note = Note.objects.create(text="Child", parent=Note.objects.create(text="Parent"))
with demur.recording() as decisions:
    read(note, False), read(note, True)
for decision in decisions:
    print(read.replay(read.feature.decision(decision.id)["input"]))
"""


@pytest.mark.system
def test_a_django_object_gives_its_columns_and_a_replay_reads_no_other_row():
    result = subprocess.run([sys.executable, "-c", DJANGO_APP], capture_output=True, text=True)
    assert result.stdout == "{'prose': 'Child'}\n"
    assert "read with demur.keep" in result.stderr.splitlines()[-1]


class Mail:
    def __init__(self, text):
        self.text = text


def test_an_object_of_attributes_is_data_and_what_cannot_be_rebuilt_is_found_at_the_first_call():
    @demur.watch("g", rule="A rule.")
    def judge(mail) -> bool:
        return True

    mail = Mail("Hi")
    assert vars(replayed(mail)[0]) == {"text": "Hi"}
    mail.added_later = 1
    input = call_and_read(judge, mail)["input"]
    assert input["items"][0]["mail"] == {"text": "Hi", "added_later": 1}
    with pytest.raises(demur.InputError, match="Use a dataclass") as raised:
        judge.replay(input)
    assert losses(judge) == {"unreplayable": [str(raised.value)]}


def test_a_class_with_methods_is_data_if_an_annotation_names_it_and_it_is_no_client():
    class Email(Mail):
        def shout(self):
            return self.text.upper()

    class MailClient(Email):
        pass

    @demur.watch("f", rule="A rule.")
    def judge(mails: list[Email], client: MailClient | None = None) -> str:
        return mails[0].shout()

    assert judge.replay(call_and_read(judge, [Email("Hi")])["input"]) == {"prose": "HI"}
    judge([Email("Hi")], MailClient("an invented token"))
    assert list(losses(judge)) == ["unrecorded"]


@dataclasses.dataclass
class Cleaner:
    path: str

    def __del__(self):
        Path(self.path).unlink()


@pytest.mark.parametrize(
    "name",
    [
        "this:Zen",
        "pathlib:Path.touch",
        "subprocess:Popen",
        "os.system",
        f"{__name__}:Cleaner",
        f"{__name__}:Mail",
    ],
)
def test_a_stored_name_is_never_imported_or_called(name):
    @demur.watch("f", rule="A rule.")
    def judge(value) -> bool:
        return True

    Path("mine.txt").touch()
    types = {"arguments": {"value": {"type": name, "undeclared": ["path"]}}}
    with pytest.raises(demur.InputError, match="cannot be rebuilt"):
        judge.replay({"items": [{"id": "1", "value": {"path": "mine.txt"}}], "types": types})
    assert "this" not in sys.modules
    assert Path("mine.txt").exists()


def test_a_class_may_move_or_gain_a_field_but_a_renamed_field_is_an_error():
    @dataclasses.dataclass
    class Ticket:
        body: str = ""
        tier: str = "free"

    def judge(ticket: Ticket) -> bool:
        return ticket == Ticket("Hi")

    def replay(stored, type="__main__:Ticket", **options):
        input = {"items": [{"id": "1", "ticket": stored}], "types": {"arguments": {"ticket": {"type": type}}}}
        return demur.watch("f", rule="A rule.", **options)(judge).replay(input)["verdicts"]["1"]

    assert replay({"body": "Hi"}) == replay({"body": "Hi", "tier": "free", "gone": 1}) == "true"
    with pytest.raises(demur.InputError, match=r'renamed={"text": "body"}'):
        replay({"text": "Hi", "tier": "free"})
    with pytest.raises(demur.InputError, match="Issue of app is not loaded"):
        replay({"text": "Hi"}, "app:Issue")
    assert replay({"text": "Hi"}, "app:Issue", renamed={"text": "body", "Issue": "Ticket"}) == "true"


class Cents(BaseModel):
    price: int
    scan: bytes = b""

    @field_validator("price")
    @classmethod
    def in_cents(cls, price):
        return price * 100


def test_an_input_without_types_is_rebuilt_by_the_annotations_and_never_validated_twice():
    seen = []

    @demur.watch("f", rule="A rule.")
    def judge(lines: list[Cents], level: Level, day: date, vector: np.ndarray, *more: Decimal) -> bool:
        seen.append((lines[0].price, lines[0].scan, level, day, vector.tolist(), more))
        return True

    line = {"price": 300, "scan": "data:application/octet-stream;base64,/w=="}
    item = {"id": "1", "lines": [line], "level": 2, "day": "2026-01-02", "vector": [1], "more": ["1.50"]}
    judge.replay({"items": [item]})
    assert seen == [(300, b"\xff", Level.high, date(2026, 1, 2), [1], (Decimal("1.50"),))]
    with pytest.raises(demur.InputError, match="no field of_a_subclass"):
        judge.replay({"items": [{**item, "lines": [{**line, "of_a_subclass": 1}]}]})


class Turn(TypedDict):
    day: date


def test_a_typed_dict_without_types_is_rebuilt_too():
    @demur.watch("f", rule="A rule.")
    def judge(turns: Iterable[Turn] | None) -> bool:
        return turns == [{"day": date(2026, 1, 2), "more": 1}]

    input = {"items": [{"id": "1", "turns": [{"day": "2026-01-02", "more": 1}]}]}
    assert judge.replay(input) == {"verdicts": {"1": "true"}}


def test_plain_json_stays_plain_whatever_the_annotation_says():
    @demur.watch("f", rule="A rule.")
    def judge(line: Cents, day: date) -> bool:
        return (line, day) == ({"price": 3}, "2026-01-02")

    assert judge.replay(call_and_read(judge, {"price": 3}, "2026-01-02")["input"])["verdicts"] == {
        "1": "true"
    }

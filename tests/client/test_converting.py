"""The client takes ordinary Python values wherever it takes JSON or a verdict."""

import enum
import uuid
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import BaseModel

from demur import Client, InputError
from demur.replay_mode import replaying


class Stars(enum.Enum):
    one = 1
    two = 2
    three = 3


class Paper(BaseModel):
    id: uuid.UUID
    published: date


@dataclass
class Judgement:
    verdict: Stars
    confidence: float


ID = str(uuid.UUID(int=1))
INPUT = {
    "context": {"z": Decimal("1.50"), "a": np.arange(2)},
    "items": [Paper(id=ID, published="2020-01-02")],
}
OUTPUT = {"verdicts": {uuid.UUID(ID): Judgement(Stars.two, np.float32(0.5))}}


@pytest.fixture
def stars():
    with Client() as client:
        yield client.feature("stars", verdicts=Stars, hidden=[1], ordered=True, rule="A rule.")


def test_every_way_to_record_converts(stars, no_retries):
    judge = stars.recorded(lambda input: OUTPUT)
    (many,) = stars.record_many([{"input": INPUT, "output": OUTPUT}])
    for id in (many["id"], stars.record(INPUT, OUTPUT, id=uuid.UUID(int=2)).id, judge.record(INPUT).id):
        decision = stars.decision(id)
        assert decision["status"] == "ok"
        assert list(decision["input"]["context"].items()) == [("z", "1.50"), ("a", [0, 1])]
        assert decision["input"]["items"] == [{"id": ID, "published": "2020-01-02"}]
        assert decision["output"] == {"verdicts": {ID: {"verdict": "2", "confidence": 0.5}}}
    assert stars.seal(INPUT, OUTPUT, viewer=uuid.UUID(int=3))
    with replaying():
        assert stars.record(INPUT, OUTPUT).status == "ok"


def test_numbers_and_enums_are_verdicts_in_answers_and_actions(stars):
    decision = stars.record({"items": [{"id": "a"}, {"id": "b"}]}, {"verdicts": {"a": 2, "b": Stars.two}})
    assert stars.acted(decision.id, "a", did=Stars.one) is True
    assert stars.acted_many([{"decision": decision.id, "item": "b", "did": 2}]) == [{"differs": False}]
    stars.answer(decision.id, "a", "disagreed", expected=Stars.three)
    stars.answer_many([{"decision": decision.id, "item": "b", "answer": "disagreed", "expected": 1}])
    assert sorted(item["expected"] for item in stars.judged()) == ["1", "3"]


def test_an_enum_of_integers_that_is_no_scale_gives_its_names():
    with Client() as client:
        feature = client.feature("named", verdicts=Stars, hidden=[Stars.one], rule="A rule.")
        decision = feature.record({"items": [{"id": "a"}]}, {"verdicts": {"a": Stars.two}})
        feature.answer(decision.id, "a", "disagreed", expected=Stars.three)
        assert feature.describe()["hidden"] == ["one"]
        assert [(item["verdict"], item["expected"]) for item in feature.judged()] == [("two", "three")]


def test_an_object_loses_its_credentials(stars):
    settings = SimpleNamespace(model="small", api_key="invented")
    decision = stars.record({"context": {"settings": settings}, "items": []}, {"verdicts": {}})
    assert stars.decision(decision.id)["input"]["context"] == {"settings": {"model": "small"}}


def test_a_number_that_is_no_verdict_is_kept_as_it_came(stars):
    decision = stars.record({"items": [{"id": "a"}]}, {"verdicts": {"a": 7}})
    assert (decision.status, stars.decision(decision.id)["output"]) == ("invalid", {"verdicts": {"a": 7}})


def test_what_cannot_be_converted_is_named_and_left_unread(stars):
    pieces = iter("ab")
    with pytest.raises(InputError, match=r"input\.context\.pieces: is a str_\w*iterator"):
        stars.record({"context": {"day": date(2020, 1, 2), "pieces": pieces}, "items": []}, {})
    with pytest.raises(InputError, match="as a key"):
        stars.record({"context": {Stars.one: "a", "one": "b"}, "items": []}, {})
    assert list(pieces) == ["a", "b"]

"""Whatever is pressed, the screen fits and the store ends up holding what the screen shows."""

import random

import pytest

from cli.review_ui.scene import (
    cases,
    declare,
    record,
    record_agent,
    record_brief,
    record_invoice,
    record_reply,
    record_rich,
    record_scale,
    report,
)
from demur_cli.review_ui.lists import ReviewQuery
from demur_cli.review_ui.run import run_review

ANSWERING = [*"aaxxxx1233pp0cb45ssst=g-+e<>G"]
HARMLESS = [
    *"dnuuurjkk/?!f éhm",
    "enter",
    "enter",
    "escape",
    "escape",
    "up",
    "down",
    "home",
    "end",
    "backspace",
    "tab",
    "right",
]
SIZES = [(78, 24), (38, 14), (58, 18), (138, 14), (78, 34), (200, 60)]


def press_at_random(feature, keys, seed):
    """Review with random keys and window sizes, and return the state that the screen shows for each item."""
    chance = random.Random(seed)
    states = {}

    def drive(screen):
        for key in chance.choices(keys, k=250):
            screen.press(key)
            width, height = chance.choice(SIZES)
            assert len(screen.draw(width, height)) == height
        assert screen.session.sender.flush(60)
        screen.session.read_results()
        for item in screen.session.listed_items:
            states[item.id] = item.state
        if any(item.deferred_with_group for item in screen.session.listed_items):
            feature.defer_reports(feature.status()["directions"][0]["direction"], undo=True)

    result = run_review(feature, ReviewQuery(), drive=drive)
    assert result.refusals == []
    return states


def scene(store, seed):
    if seed >= 4:
        return [record_scale, record_invoice, record_reply, record_agent, record_rich][seed % 5](store)
    if seed % 2:
        feature = record_brief(store, prose="Ash, then 信.")
        report(feature, "v1", "c", before="a")
    else:
        feature = declare(store)
        record(
            feature,
            4,
            context={"notes": [{"a": [[1, None], {}]}, "信" * 300]},
            a_very_long_field_name="x " * 99,
        )
        feature.record(input={"items": []}, output={"error": "timeout"})
        report(feature, "v1", "t2", expected="skip", note="word " * 200)
    return feature


@pytest.mark.parametrize("seed", range(14))
def test_the_store_holds_what_the_screen_shows(store, seed):
    feature = scene(store, seed)
    states = press_at_random(feature, ANSWERING + HARMLESS, seed)

    def items(answer):
        return {item for item, state in states.items() if state.answer_value == answer}

    assert {row["item"] for row in feature.queue()["items"]} == items(None)
    assert {row["item"] for row in feature.queue(deferred=True)["items"]} == items("deferred")
    shapes = [state.pin.shape for state in states.values() if state.pin]
    assert sorted(shapes) == sorted(case["shape"] for case in cases(feature) if case["shape"])
    shown = [check for item in items("disagreed") for check in states[item].answer.checks]
    held = [check for case in cases(feature) if not case["shape"] for check in case["checks"]]
    assert sorted(map(repr, held)) == sorted(map(repr, shown))


@pytest.mark.parametrize("seed", [0, 1, 4, 5, 6, 7, 8])
def test_without_an_answering_key_nothing_is_asserted(store, seed):
    feature = scene(store, seed)
    press_at_random(feature, [key for key in HARMLESS if key != "/"] + ["x", "x"], seed)
    assert cases(feature) == list(feature.judged()) == []

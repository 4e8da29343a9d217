"""Whatever is pressed, the screen fits and the store ends up holding what the screen shows."""

import random
from pathlib import Path

import pytest

from cli.review_ui.scene import cases, declare, record, record_brief, report
from demur_cli.review_ui.query import Wanted
from demur_cli.review_ui.run import sit

ANSWERING = [*"aaxxxx1233pp0cb"]
HARMLESS = [
    *"dnuuurjkk/?!f é",
    "enter",
    "enter",
    "escape",
    "escape",
    "up",
    "down",
    "home",
    "end",
    "backspace",
]
SIZES = [(78, 24), (38, 14), (58, 18), (138, 14), (78, 34), (200, 60)]


def mash(feature, keys, seed):
    chance, entries = random.Random(seed), []

    def drive(screen, sitting):
        entries.extend(sitting.entries)
        for key in chance.choices(keys, k=250):
            screen.press(key)
            width, height = chance.choice(SIZES)
            assert len(screen.draw(width, height)) == height
        assert sitting.outbox.flush(60)
        sitting.settle()
        assert sitting.refusals == []

    sit(feature, Wanted(), spool=Path(".spool"), drive=drive)
    return entries


def scene(store, seed):
    if seed % 2:
        feature = record_brief(store)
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


@pytest.mark.parametrize("seed", range(6))
def test_the_store_holds_what_the_screen_shows(store, seed):
    feature = scene(store, seed)
    shown = {entry.row["item"]: entry.standing for entry in mash(feature, ANSWERING + HARMLESS, seed)}

    def items(said):
        return {item for item, standing in shown.items() if standing.said == said}

    assert {row["item"] for row in feature.queue()["items"]} == items(None)
    assert {row["item"] for row in feature.queue(deferred=True)["items"]} == items("deferred")
    kept = {case["checks"][0]["item"]: case["shape"] for case in cases(feature)}
    assert kept == {item: s.pin for item, s in shown.items() if s.pin or s.said == "disagreed"}


@pytest.mark.parametrize("seed", range(2))
def test_without_an_answering_key_nothing_is_asserted(store, seed):
    feature = scene(store, seed)
    mash(feature, [key for key in HARMLESS if key != "/"] + ["x", "x"], seed)
    assert cases(feature) == list(feature.judged()) == []

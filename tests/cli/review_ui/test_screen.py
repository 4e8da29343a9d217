"""What the screen shows, at several sizes."""

import re
import time

import pytest

from cli.review_ui.scene import QUESTION, asked, declare, done, leave, record, reviewing

KEYS = [
    "a agree",
    "x disagree",
    "d/Enter defer",
    "D defer the rest",
    "u undo",
    "n note",
    "p pin",
    "? help",
    "q leave",
]


@pytest.mark.parametrize("size", [(80, 24), (160, 45)])
def test_the_first_screen_has_the_list_the_item_the_failures_and_the_keys(threads, size):
    item = {"id": "t1", "title": "信息安全 ¿Añadir?", "author": {"name": "Ines", "tags": ["new", "keen"]}}
    verdict = {"verdict": "upvote", "confidence": 0.25, "reason": "A fair write-up."}
    threads.record(
        domain="forum", input={"context": "Busy day", "items": [item]}, output={"verdicts": {"t1": verdict}}
    )
    threads.record(id="monday", input={"items": [item]}, output={"error": "timeout"})
    threads.record(input={"items": [item]}, output={"verdicts": {"t9": "skip"}})
    with reviewing("threads", size=size) as terminal:
        assert re.search(r"upvote +shown +信息安全 ¿Añadir\?", terminal.text)
        assert "1 failed call and 1 invalid output" in terminal.lines[1]
        for text in ["A fair write-up.", "confidence 0.25", "Ines", "new, keen", "Busy day", "forum", *KEYS]:
            assert text in terminal.text
        terminal.press("!", until="monday")
        assert "timeout" in terminal.text
        assert "t9" in terminal.text


def test_a_long_item_and_a_long_rule_scroll_while_the_choices_stay(store):
    feature = declare(store, rule="\n".join(f"Clause {n}." for n in range(200)))
    record(feature, 40, text="\n".join(f"Line {n}." for n in range(2_000)))
    with reviewing("threads", "--limit", 40) as terminal:
        assert "Line 12." not in terminal.text
        terminal.press(" ", until="Line 12.")
        terminal.press("left", until="Line 0.")
        terminal.press("end", until=re.compile("▌.*Thread 40"))
        terminal.press("x", until="Clause 0.")
        terminal.press("end", until="Clause 199.")
        for text in ["Thread 40", "Line 0.", QUESTION, "3 skip", "q leave"]:
            assert text in terminal.text


def test_escape_sequences_in_any_text_are_shown_and_not_obeyed(store):
    sly = "\x1b]0;owned\x07\x9b2J\u202e<b>"
    feature = declare(store, verdicts=["yes", "no" + sly], hidden=[], rule=sly)
    item = {"id": sly, "title": sly + "\0\ud83d", sly: [{sly: sly}]}
    output = {"verdicts": {sly: {"verdict": "yes", "reason": sly}}}
    feature.record(id=sly, domain=sly, input={"context": sly, "items": [item]}, output=output)
    with reviewing("threads") as terminal:
        assert r"\x1b]0;owned\x07\x9b2J\u202e<b>\x00\ud83d" in terminal.text
        terminal.press("x", until=QUESTION)
        terminal.press("2", until="Kept as a case")
        leave(terminal)
        assert not re.search("\x1b]|[\x07\x9b\u202e]", terminal.raw)


def test_no_background_is_ever_set_and_no_color_means_none(threads):
    record(threads)
    for env, colours in [({}, {"default", "cyan"}), ({"NO_COLOR": "1"}, {"default"})]:
        with reviewing("threads", env=env) as terminal:
            drawn = [cell for row in terminal.screen.buffer.values() for cell in row.values()]
            assert {cell.fg for cell in drawn} == colours
            assert {cell.bg for cell in drawn} == {"default"}
            assert re.search("▌.*Thread 1", terminal.text)


def test_it_follows_a_resize_and_takes_no_answer_in_a_window_too_small_to_read(threads):
    record(threads)
    with reviewing("threads") as terminal:
        terminal.resize(150, 30)
        terminal.wait_for("─" * 140)
        terminal.resize(30, 6)
        terminal.wait_for("needs a larger")
        terminal.press("a")
        time.sleep(0.5)  # It has no effect to wait for.
        terminal.resize(80, 24)
        terminal.wait_for(done(0))
        leave(terminal)
    assert asked(threads) == ["t1", "t2", "t3"]

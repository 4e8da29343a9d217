"""The screen on which a person judges, driven through a pseudo-terminal."""

import re
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur_cli.compare import pairing
from demur_cli.compare.judge_screen import JudgeScreen
from demur_cli.compare.judgements import Pair
from support.command import demur
from support.comparisons import FOLDER, read_lines, read_result, runs, write_lines
from support.terminal import Terminal

JUDGEMENTS = FOLDER / "judgements.jsonl"


def judging(**options):
    """Open the screen, and wait for its first question."""
    terminal = Terminal("compare", "judge", FOLDER, **options)
    terminal.wait_for("Which is better?")
    return terminal


def good_side(terminal):
    """Return the key of the side that shows the good output."""
    return "a" if re.search(r"good +│ bad", terminal.text) else "b"


def counts():
    """Return the numbers of new-worse, minor, equivalent, deferred and unjudged pairs."""
    result = read_result(FOLDER)
    return [result[name] for name in ("new_worse", "minor", "equivalent", "deferred", "unjudged")]


def write_pair(input, a, b):
    FOLDER.mkdir()
    write_lines(FOLDER / "pairs.jsonl", [{"pair": "p", "input": input, "a": a, "b": b}])


def test_a_session_without_the_manifest_and_then_another():
    pairing.start(FOLDER, *runs("nnnnn"))
    manifest = (FOLDER / "manifest.json").rename("kept-from-the-judges.json")
    with judging() as terminal:
        terminal.press("n", until="keep the note")
        terminal.paste("quite a bad answer")
        terminal.wait_for("quite a bad answer")
        terminal.press("enter", until="Which is better?")
        terminal.press(good_side(terminal), until="By how much?")
        assert not JUDGEMENTS.exists()
        terminal.press("1", until="1 of 5")
        terminal.press(good_side(terminal) + "2", until="2 of 5")
        terminal.press("enter", until="Saved: deferred")
        terminal.press("q")
        assert terminal.wait_for_exit() == 0
        assert "2 of 5 pairs judged, 1 deferred, 2 to go." in terminal.text
    with judging() as terminal:
        terminal.press("e", until="3 of 5")
        terminal.press("e", until="deferred before")
        terminal.press("e", until="That was the last pair")
        terminal.press("enter")
        assert terminal.wait_for_exit() == 0
    manifest.rename(FOLDER / "manifest.json")
    assert counts() == [1, 1, 3, 0, 0]
    [difference] = read_result(FOLDER)["differences"]
    assert (difference["note"], difference["by"]) == ("quite a bad answer", "person")
    assert "5 of 5 pairs judged" in demur("compare", "judge", FOLDER).stdout


def test_no_judging_code_loads_the_manifests_reader():
    modules = "demur_cli.commands.compare, demur_cli.compare.judge_screen, demur_cli.compare.program"
    source = f"import sys, {modules}; assert 'demur_cli.compare.manifest' not in sys.modules"
    subprocess.run([sys.executable, "-c", source], check=True)


def test_undo_takes_back_an_answer_by_a_new_line():
    pairing.start(FOLDER, *runs("nn"))
    with judging() as terminal:
        terminal.press("u", until="Nothing to undo")
        question = re.search(r"question \d", terminal.text)[0]
        terminal.press("e", until="1 of 2")
        terminal.press("u", until="Undone: equivalent")
        assert question in terminal.text and "0 of 2" in terminal.text
    assert counts() == [0, 0, 0, 0, 2]
    assert [line["better"] for line in read_lines(JUDGEMENTS)] == ["equivalent", "deferred"]


def test_doing_nothing_asserts_nothing():
    pairing.start(FOLDER, *runs("nnn"))
    assert "needs a terminal" in demur("compare", "judge", FOLDER, input="e\ne\ne\n", code=2).stderr
    with judging() as terminal:
        terminal.send("a1 e b2 e")
        terminal.wait_for("Pasted text was ignored")
        terminal.press("a", until="By how much?")
        terminal.press("escape", until="Which is better?")
        terminal.press("b", until="By how much?")
        terminal.press("enter", until="Saved: deferred")
        terminal.press("a", until="By how much?")
        terminal.press("c-c")
        assert terminal.wait_for_exit() == 0
    assert counts() == [0, 0, 0, 1, 2]


def test_an_answer_that_cannot_be_saved_is_not_acknowledged():
    pairing.start(FOLDER, *runs("nn"))
    with judging() as terminal:
        JUDGEMENTS.mkdir()
        terminal.press("e", until="Not saved")
        assert "0 of 2" in terminal.text
        JUDGEMENTS.rmdir()
        terminal.press("e", until="1 of 2")
    assert counts() == [0, 0, 1, 0, 1]


def test_differences_are_marked_without_colour_and_a_small_window_judges_nothing():
    write_pair("\x1b]0;owned\x07 When?", "In 30 days 👩‍💻.", "In 14 days 👩‍💻.")
    with judging(env={"NO_COLOR": "1"}) as terminal:
        [row] = [y for y, line in enumerate(terminal.lines) if re.search("30 days.*│.*14 days", line)]
        cells = terminal.screen.buffer[row].values()
        assert "".join(cell.data for cell in cells if cell.bold) == "3014"
        assert "\x1b]0;owned" not in terminal.raw
        terminal.resize(30, 8)
        terminal.wait_for("needs a larger")
        terminal.press("e")
        time.sleep(1)  # the key changes nothing that could be waited for
        terminal.resize(50, 24)
        terminal.wait_for("Which is better?")
    assert not JUDGEMENTS.exists()


def test_long_texts_scroll_to_their_ends():
    input, a, b = ("\n".join(f"{name} {n}." for n in range(90)) for name in ("given", "left", "right"))
    write_pair(input, f"{input}\n{a}", f"{input}\n{b}")
    with judging() as terminal:
        assert "86 identical lines" in terminal.text
        terminal.press("f", until=lambda text: "identical lines" not in text)
        terminal.press("end", until="right 89.")
        terminal.press("tab", until=re.compile(r"given 12\.\n"))
        terminal.press("end", until=re.compile(r"given 89\.\n"))
        terminal.press("?", until="Undo the last answer")


def test_a_decision_leads_with_the_items_judged_differently():
    items = [{"id": n, "title": f"Story {n}"} for n in range(200)]
    write_pair({"items": items}, {"selection": [3, 150]}, {"selection": [3]})
    with judging() as terminal:
        assert terminal.lines[2:4] == [" Story 150", " A include   B omit"]


TEXTS = st.text("a -\n\r\t\xa0\x1b信👩\u200d💻\ufe0f\u0301", max_size=60)


@pytest.mark.parametrize("size", [(46, 14), (78, 24)])
@given(TEXTS, TEXTS, TEXTS)
def test_any_text_fills_the_screen_exactly(size, input, a, b):
    screen = JudgeScreen(FOLDER, {"p": Pair("p", input, a, b)}, {})
    for key in ("end", "tab", "end", "n", "escape", "?"):
        assert len(screen.draw(*size)) == size[1]
        screen.press(key)

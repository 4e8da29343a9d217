"""Pasted text, type-ahead and piped input never answer."""

import sys
from pathlib import Path

from cli.review_ui.scene import QUESTION, asked, done, leave, record, reviewing
from support.command import DEMUR, demur
from support.terminal import Terminal

UNTOUCHED = ["t1", "t2", "t3"]


def test_a_paste_answers_nothing_with_or_without_brackets(threads):
    record(threads)
    with reviewing("threads") as terminal:
        for paste, text in [
            (terminal.paste, "a"),
            (terminal.paste, "x1\rD"),
            (terminal.send, "x3"),
            (terminal.send, "a\r"),
            (terminal.send, "a day, and a Dax3\r" * 40),
        ]:
            paste(text)
            terminal.wait_for("were ignored")
            terminal.press("x", until=QUESTION)
            paste(text)
            terminal.wait_for("were ignored")
            terminal.press("u", until="Thread 2")
        leave(terminal)
    assert asked(threads) == UNTOUCHED


def test_a_paste_cannot_escape_from_a_prompt(threads):
    record(threads)
    with reviewing("threads") as terminal:
        terminal.press("n", until="Note on this item")
        terminal.send("one\ra\rx3")
        terminal.wait_for("one a x3")
        terminal.press("escape", until="Thread 2")
        terminal.press("p", until="Name what it shows?")
        terminal.send("1\ra")
        terminal.wait_for("a new one")
        leave(terminal, "c-c")
    assert asked(threads) == UNTOUCHED


def test_a_key_pressed_before_the_first_screen_is_dropped(threads):
    record(threads)
    with Terminal("review", "threads", typed_ahead="a") as terminal:
        terminal.wait_for(done(0))
        terminal.press("j", until="─ Item 2")
        leave(terminal)
    assert asked(threads) == UNTOUCHED


def test_piped_input_is_refused_even_when_there_is_a_screen(threads):
    record(threads)
    assert "needs a terminal" in demur("review", "threads", input="a\nx3\n", code=2).stderr
    with Terminal("-c", f"echo a | {DEMUR} review threads", program="sh") as terminal:
        assert terminal.wait_for_exit() == 2
        assert "needs a terminal" in terminal.text
    assert asked(threads) == UNTOUCHED


def test_keys_left_over_from_another_prompt_in_the_same_script_are_dropped(threads):
    record(threads)
    Path("morning.py").write_text(
        "import demur, demur_cli, prompt_toolkit\n"
        "prompt_toolkit.prompt('Ready? ')\n"
        "demur_cli.review(demur.Client().feature('threads'))\n"
    )
    with Terminal("morning.py", program=sys.executable) as terminal:
        terminal.wait_for("Ready?")
        terminal.send("yes\ra")
        terminal.wait_for(done(0))
        terminal.press("j", until="─ Item 2")
        leave(terminal)
    assert asked(threads) == UNTOUCHED

"""A screen that is ended from outside gives the terminal back, and loses no answer."""

import signal
import sys
import termios

import pytest

from cli.review_ui.scene import asked, declare, done, record, reviewing
from demur import Client
from demur_cli.compare import pairing
from support.comparisons import FOLDER, read_lines, runs
from support.terminal import Terminal

ending = pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)


@pytest.fixture
def threads():
    with Client() as client:
        feature = declare(client)
        record(feature)
        yield feature


def end(terminal, number):
    """Send a signal, require that the terminal is as the shell left it, and return the exit code."""
    terminal.child.kill(number)
    code = terminal.wait_for_exit()
    for on, off in [("1049h", "1049l"), ("2004h", "2004l"), ("25l", "25h")]:  # screen, paste, cursor
        assert terminal.raw.rfind(f"\x1b[?{off}") > terminal.raw.rfind(f"\x1b[?{on}")
    cooked = termios.ECHO | termios.ICANON
    assert termios.tcgetattr(terminal.child.fd)[3] & cooked == cooked
    return code


@ending
def test_the_review(threads, number):
    with reviewing("threads") as terminal:
        terminal.press("a", until=done(1))
        assert end(terminal, number) == 128 + number
    assert asked(threads) == ["t2", "t3"]


@ending
def test_the_judge_screen(number):
    pairing.start(FOLDER, *runs("nnn"))
    with Terminal("compare", "judge", FOLDER) as terminal:
        terminal.wait_for("Which is better?")
        terminal.press("e", until="1 of 3")
        assert end(terminal, number) == 128 + number
    assert [line["better"] for line in read_lines(FOLDER / "judgements.jsonl")] == ["equivalent"]


@pytest.mark.parametrize("call", ["morning()", "asyncio.run(in_a_loop())"])
def test_the_handler_of_a_script_runs_after_the_screen_has_closed(threads, call):
    script = f"""
import asyncio, signal, sys
from demur import Client
from demur_cli import review
signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
def morning(): review(Client().feature("threads"))
async def in_a_loop(): morning()
{call}
"""
    with Terminal("-c", script, program=sys.executable) as terminal:
        terminal.wait_for(done(0))
        assert end(terminal, signal.SIGTERM) == 7

"""`demur demo`, with a terminal and without."""

import os
from pathlib import Path

import pytest

from cli.review_ui.scene import disagree, done, go_to, leave
from demur import Feature, InputError, UnavailableError
from support.command import demur
from support.terminal import Terminal


def test_without_a_terminal_it_plays_a_scripted_morning_and_touches_nothing(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("scratch")
    env = {"DEMUR_URL": "sqlite:///mine.db", "DEMUR_KEY": "mine", "HOME": os.curdir, "TMPDIR": str(scratch)}
    finished = demur("demo", env=env, process=True)
    played = finished.stdout
    assert f"The demo's database is {scratch}/demur-demo-" in finished.stderr
    assert '@demur.watch("threads", rule=RULE, items="threads"' in finished.stderr
    assert "scripted morning" in played
    assert "threads: 4 agreed, 1 deferred, 2 disagreed." in played
    assert "1 failed call" in played
    produced = played[played.index("3 cases") :]
    assert "skip → comment\n    item    I am so done with our billing service" in produced
    assert "Two workers" not in produced  # it was passed over for lack of time
    assert list(Path().iterdir()) == list(scratch.iterdir()) == []


def test_in_a_terminal_the_cases_are_the_persons_own():
    with Terminal("demo", size=(80, 40)) as terminal:
        terminal.wait_for(done(0))
        assert "for lack of time" in terminal.text
        assert "1 failed call" in terminal.text
        go_to(terminal, "so done with")
        disagree(terminal, "2")
        shown = leave(terminal, "D")
    assert "1 case" in shown
    assert "skip → upvote\n    item    I am so done" in shown
    assert "scripted" not in shown


@pytest.mark.parametrize("error", [UnavailableError, InputError])
def test_it_fails_when_its_answers_cannot_be_saved(monkeypatch, error):
    def fail_on_answers(feature, route, body):
        if route.startswith("answers"):
            raise error("The disk is full.")
        return post(feature, route, body)

    post = Feature._post
    monkeypatch.setattr(Feature, "_post", fail_on_answers)
    failed = demur("demo", code=3)
    assert "The disk is full." in failed.stderr
    assert "The demo could not save every answer" in failed.stderr
    assert "No case" not in failed.stdout


def test_a_port_needs_the_web_demo():
    assert "--web" in demur("demo", "--port", 8000, code=2).stderr

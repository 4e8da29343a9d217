"""Starting and ending a review: its flags, its summary, and `review` in a script."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from cli.review_ui.scene import asked, declare, disagree, done, leave, outcome, record, reviewing
from demur import Client, NotFoundError
from demur.domain import clock
from support.command import DEMUR, demur
from support.shared import ROOT
from support.terminal import Terminal

MANUAL = (ROOT / "docs/review.md").read_text(encoding="utf-8")


def record_long_ago(monkeypatch, feature, days, id):
    then = clock.now() - days * clock.DAY
    with monkeypatch.context() as patch:
        patch.setattr("time.time_ns", lambda: then * 1_000)
        record(feature, id=id)


def test_failures_are_never_passed_off_as_nothing_to_review(threads):
    threads.record(id="monday", input={"items": [{"id": 1}]}, output={"error": "timeout"})
    threads.record(input={"items": [{"id": 1}]}, output={"prose": "All is well."})
    text = outcome("threads")
    assert "1 failed call and 1 prose-only output" in text
    assert "timeout" in text
    assert "nothing new to review" not in text


def test_a_queue_that_cannot_be_read_is_an_error():
    Path("demur.db").write_text("This is no database. " * 100)
    assert "nothing new to review" not in outcome("threads", code=3)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["treads"], "treads"),
        (["threads", "--since", "yesterday"], "like 90m"),
        (["threads", "--deferred", "--contested"], "Give one"),
    ],
)
def test_bad_usage_is_named(threads, arguments, cause):
    assert cause in outcome(*arguments, code=2)


def test_since_and_limit_choose_the_list_and_each_review_prunes(threads, monkeypatch):
    record_long_ago(monkeypatch, threads, 10, "recent")
    record_long_ago(monkeypatch, threads, 31, "expired")
    assert "nothing new to review in the last 7d" in outcome("threads")
    with pytest.raises(NotFoundError):
        threads.decision("expired")
    with reviewing("threads", "--since", "2w", "--limit", 2) as terminal:
        assert "0 of 2" in terminal.text


def test_without_a_name_each_feature_is_reviewed_in_turn_until_q(store):
    assert "There is no store" in outcome(code=2)
    assert store.features() == []
    assert "no feature yet" in outcome(code=2)
    features = [declare(store, name) for name in ("alerts", "empty", "mail", "threads")]
    for feature in features:
        record(feature, 0 if feature.name == "empty" else 2)
    with reviewing() as terminal:
        assert terminal.lines[0].startswith(" alerts")
        terminal.press("D", until=" mail ·")
        terminal.press("a", until=done(1))
        leave(terminal)
    assert [asked(feature) for feature in features] == [[], [], ["t2"], ["t1", "t2"]]


def test_json_goes_to_stdout_while_the_screen_is_drawn_on_stderr(threads):
    record(threads)
    with Terminal("-c", f"{DEMUR} review threads --json > summary.json", program="sh") as terminal:
        terminal.wait_for(done(0))
        disagree(terminal, "3")
        terminal.press("a", until=done(2))
        leave(terminal, "D")
    documented = json.loads(re.search(r"```json\n(.*?)```", MANUAL, re.S)[1])
    assert json.loads(Path("summary.json").read_text()) == documented


@pytest.mark.parametrize("inside_event_loop", [False, True])
def test_the_manuals_script_reviews_in_a_terminal(threads, inside_event_loop):
    record(threads)
    script = re.search(r"```python\n(.*?)```", MANUAL, re.S)[1]
    if inside_event_loop:
        script = f"import asyncio\nasync def main(): exec({script!r})\nasyncio.run(main())"
    with Terminal("-c", script, program=sys.executable) as terminal:
        terminal.wait_for(done(0))
        disagree(terminal, "3")
        assert "1 to export" in leave(terminal)


def test_the_manuals_script_survives_cron(threads):
    record(threads)
    script = re.search(r"```python\n(.*?)```", MANUAL, re.S)[1]
    ran = subprocess.run(
        [sys.executable, "-c", script], input="a\n", capture_output=True, text=True, check=True
    )
    assert "needs a terminal" in ran.stderr
    assert asked(threads) == ["t1", "t2", "t3"]


def test_the_manuals_pin_commands_run(threads):
    record(threads, id="2026-12-24")
    threads.answer("2026-12-24", "t3", answer="agreed")
    commands = re.findall(r"^demur (pin .*)$", MANUAL, re.M)
    assert commands
    for command in commands:
        demur(*shlex.split(command))


def test_a_review_works_on_postgresql(postgres_url):
    with Client(postgres_url) as client:
        record(declare(client))
        with reviewing("threads", env={"DEMUR_URL": postgres_url}) as terminal:
            disagree(terminal, "3")
            assert "0 agreed, 2 deferred, 1 disagreed." in leave(terminal, "D")
        assert client.feature("threads").case_summary()["in_force"] == 1

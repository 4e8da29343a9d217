"""The gate on watched functions: from a call, through an answer, to a replay."""

import os
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing
from pathlib import Path

import pytest

from cli.review_ui.scene import disagree, reviewing
from demur import Client
from support.case_lines import write_app
from support.command import demur

HEAD = """
import functools, os, sqlite3
from pathlib import Path
from typing import Literal
import demur
Priority = Literal["urgent", "later"]
def note(text):
    with open("notes.txt", "a") as file: print(text, file=file)
"""


def app(source):
    write_app(HEAD + textwrap.dedent(source))


def run(statements):
    """Run the product, in a process of its own as it would be."""
    subprocess.run([sys.executable, "-B", "-c", f"from app import *\n{statements}"], check=True)
    Path("notes.txt").unlink(missing_ok=True)


def answer_all(answer="agreed", **details):
    """Give one answer about every decision, and export the cases. What is agreed is pinned."""
    with Client() as client:
        feature = client.feature("f")
        for line in list(feature.traffic()):
            feature.answer(line["decision"], "1", answer, **details)
            if answer == "agreed":
                feature.pin(line["decision"], "1")
    demur("export", "f", "cases.jsonl")


def check(*flags, function="app:triage", code):
    return demur("check", "cases.jsonl", "--run", function, *flags, code=code)


def notes():
    return Path("notes.txt").read_text().split() if Path("notes.txt").exists() else []


def set_ticket(text):
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS tickets (id PRIMARY KEY, text)")
        database.execute("REPLACE INTO tickets VALUES (7, ?)", [text])


READS_ITS_TICKET = """
    def read_ticket(id):
        return sqlite3.connect("shop.db").execute("SELECT text FROM tickets WHERE id = ?", [id]).fetchone()[0]

    @demur.watch("f", rule="Whatever stops a customer from working is urgent.")
    def triage(ticket_id: int) -> Priority:
        text = demur.keep("ticket", lambda: read_ticket(ticket_id))
        return "urgent" if any(word in text for word in %r) else "later"
"""


def test_a_case_stays_red_when_its_row_changes_and_turns_green_when_the_code_is_fixed():
    set_ticket("Nobody here can log in since this morning")
    app(READS_ITS_TICKET % ["outage"])
    run("assert triage(7) == 'later'")
    with reviewing("f") as terminal:
        terminal.wait_for("Nobody here can log in since this morning")
        disagree(terminal, "1")
    demur("export", "f", "cases.jsonl")
    assert "unsound" not in check(code=1).stderr

    set_ticket("This is an outage")
    run("assert triage(7) == 'urgent'")
    assert "Nobody here can log in" in check(code=1).stdout

    app(READS_ITS_TICKET % ["outage", "log in"])
    Path("shop.db").unlink()
    check(code=0)


def test_a_function_that_reads_by_id_without_keeping_is_called_unsound():
    app("""
        @demur.watch("f", rule="A rule.")
        def triage(ticket_id: int) -> Priority: return "later"
    """)
    run("triage(7)")
    answer_all()
    for done in (check(code=0), demur("try", "f", "--run", "app:triage")):
        assert "holds only ids" in done.stderr and "demur.keep" in done.stderr


def test_every_sample_reaches_the_model_past_a_cache_but_a_loader_runs_once():
    app("""
        @functools.cache
        def load_model(): note("load")

        @functools.lru_cache
        def ask(text):
            load_model()
            note("ask")
            return "urgent"

        @demur.watch("f", rule="A rule.")
        def triage(text: str) -> Priority: return ask(text)
    """)
    run("triage('The roof leaks')")
    answer_all()
    check("--samples", 5, code=0)
    assert notes() == ["load", *["ask"] * 5]


def test_every_sample_gets_past_an_async_cache_and_a_cached_function_of_a_library():
    app("""
        class Cache:
            def __init__(self, function): self.__wrapped__, self.answers = function, {}
            def cache_clear(self): self.answers.clear()

        class AsyncCache(Cache):
            async def __call__(self, text):
                if text not in self.answers: self.answers[text] = await self.__wrapped__(text)
                return self.answers[text]

        def cached(function, answers={}):
            @functools.wraps(function)
            def wrapper(text): return answers.get(text) or answers.setdefault(text, function(text))
            wrapper.cache_clear = answers.clear
            return wrapper

        @cached
        def model(text): return note("ask") or "urgent"

        @AsyncCache
        async def ask(text): return model(text)

        @demur.watch("f", rule="A rule.")
        async def triage(text: str) -> Priority: return await ask(text)
    """)
    run("import asyncio; asyncio.run(triage('The roof leaks'))")
    answer_all()
    check("--samples", 3, code=0)
    assert notes() == ["ask"] * 3


PROMPTED = """
    PROMPT = %r

    @demur.watch("f", rule=PROMPT)
    def triage(text: str, prompt: str = PROMPT) -> Priority:
        return "urgent" if text in prompt else "later"
"""


def test_a_rule_that_the_function_carries_is_replayed_and_mentioned_once():
    app(PROMPTED % "fire and flood are urgent")
    run("triage('fire'), triage('flood')")
    answer_all()
    assert "another rule" not in check(code=0).stderr
    app(PROMPTED % "Nothing is urgent")
    for done in (check(code=1), demur("try", "f", "--run", "app:triage", code=1)):
        assert "2 of the failures were judged under another rule" in done.stderr
        assert (done.stdout + done.stderr).count("demur review f --rule-changed") == 1


def test_a_prompt_that_an_input_holds_gives_way_to_today_s():
    with Client() as client:
        feature = client.feature("f", verdicts=["urgent", "later"], rule="fire is urgent")
        item = {"id": "1", "text": "fire", "prompt": "fire is urgent"}
        decision = feature.record({"items": [item]}, {"verdicts": {"1": "urgent"}})
    answer_all()
    app(PROMPTED % "Nothing is urgent")
    assert check("--json", code=1).json()["failed"] == 1
    assert demur("try", "f", "--run", "app:triage", "--json", code=1).json()["broke"] == 1

    run("triage('lunch')")
    with Client() as client:
        client.feature("f").answer(decision.id, "1", "agreed")  # under today's rule
    demur("export", "f", "cases.jsonl")
    assert "another rule" not in check(code=1).stderr
    assert "another rule" not in demur("try", "f", "--run", "app:triage", code=1).stderr


def test_what_a_retry_cannot_mend_is_not_tried_again():
    source = """
        @demur.watch("f", rule="A rule.")
        def triage(%s: str = "") -> Priority: return "later"
    """
    app(source % "text")
    run("triage('The roof leaks')")
    answer_all()
    app(source % "title")
    summary = check("--json", code=1).json()
    assert (summary["errors"], summary["calls"]) == (1, 1)
    assert all(name in summary["results"][0]["misses"][0]["got"] for name in ("text", "title"))


def test_a_wrapper_is_looked_through_and_a_method_needs_its_object():
    app("""
        class Router:
            def __init__(self, policy="later"): self.policy = policy
            @demur.watch("f", rule="A rule.")
            def triage(self, text: str) -> Priority: return self.policy

        class Task:
            def __init__(self, function): self.run = function
            def __call__(self, *arguments): return "queued"

        router = Router("urgent")
        task = Task(router.triage)
    """)
    run("router.triage('The roof leaks')")
    answer_all()
    check(function="app:router.triage", code=0)
    check(function="app:task", code=0)
    message = check(function="app:Router.triage", code=2).stderr
    assert "app:router.triage" in message and "live=" in message


def test_code_that_still_gives_a_verdict_s_old_name_passes():
    app(PROMPTED % "fire")
    run("triage('fire'), triage('lunch')")
    answer_all()
    check("--baseline", "b.json", "--accept", code=0)
    demur("feature", "f", "--rename", "urgent=now")
    demur("export", "f", "cases.jsonl")
    assert check("--baseline", "b.json", "--json", code=0).json()["passed"] == 2
    assert demur("try", "f", "--run", "app:triage", "--json").json()["kept"] == 2


AGENT = """
    @demur.tool
    def cancel(order: str) -> str: return note("cancel") or "Cancelled."

    @demur.tool
    def refund(order: str) -> str: return note("refund") or "Refunded."

    @demur.watch("f", rule="Refund a broken order.", tools=[cancel, refund])
    def triage(message: str) -> str: return %s("A1")
"""


@pytest.mark.parametrize(
    ("other_checks", "outcome"), [([], "passed"), ([{"op": "must", "any": ["sorry"]}], "error")]
)
def test_a_replay_that_stops_at_a_tool_decides_what_its_calls_decide(other_checks, outcome):
    app(AGENT % "cancel")
    run("triage('My lamp is broken')")
    answer_all("disagreed", checks=[{"op": "called", "tool": "refund"}, *other_checks])
    assert 'got       cancel(order="A1")' in check(code=1).stdout
    findings = demur("audit", "cases.jsonl", "--json", code=None).json()["findings"]
    assert any("calling refund" in finding.get("cheat", "") for finding in findings)

    app(AGENT % "refund")
    summary = check("--json", code=None).json()
    assert (summary["results"][0]["outcome"], summary["calls"]) == (outcome, 1)
    assert all("refund" in miss["got"] for miss in summary["results"][0]["misses"])
    assert notes() == []


@pytest.mark.system
def test_the_pytest_helper_serves_what_was_kept_makes_what_is_live_and_runs_no_tool():
    source = AGENT.replace("tools=[", 'live={"db": dict}, tools=[').replace(
        '(message: str) -> str: return %s("A1")',
        "(message: str, db: dict) -> str: return %s(demur.keep('order', lambda: db['order']))",
    )
    app(source % "cancel")
    run("triage('My lamp is broken', {'order': 'A1'})")
    answer_all("disagreed", checks=[{"op": "called", "tool": "refund", "with": {"order": "A1"}}])
    tests = "from demur.testing import case_tests\ntest = case_tests('cases.jsonl', 'app:triage')"
    write_app(tests, "test_app.py")
    command = [sys.executable, "-B", "-m", "pytest", "--disable-plugin-autoload", "test_app.py"]
    assert 'got: cancel(order="A1")' in subprocess.run(command, capture_output=True, text=True).stdout
    app(source % "refund")
    subprocess.run(command, check=True)
    assert notes() == []


def test_try_shows_a_new_call_as_a_change_and_runs_no_tool():
    app(AGENT % "cancel")
    run("triage('My lamp is broken')")
    app(AGENT % "refund")
    result = demur("try", "f", "--run", "app:triage", "--json").json()
    assert result["changed"] == 1 and "call refund" in result["directions"]
    assert notes() == []


@pytest.mark.system
def test_a_file_of_10_mb_reaches_a_function_and_a_command_after_it_is_gone():
    Path("scan.pdf").write_bytes(b"%PDF-1.7\n" + os.urandom(10_000_000))
    app("""
        @demur.watch("f", rule="A rule.", files=["scan"])
        def triage(scan: Path) -> Priority:
            return "urgent" if len(scan.read_bytes()) > 10_000_000 else "later"

        if __name__ == "__main__":
            import json, sys
            print(json.dumps(triage.replay(json.load(sys.stdin))))
    """)
    run("triage(Path('scan.pdf'))")
    answer_all()
    Path("scan.pdf").unlink()
    assert len(check("--save", "run.jsonl", code=0).stdout) < 1000
    demur("check", "cases.jsonl", "--command", f"{sys.executable} app.py")
    assert demur("try", "f", "--run", "app:triage", "--json").json()["kept"] == 1
    assert len(demur("audit", "cases.jsonl", "run.jsonl", code=1).stdout) < 3000

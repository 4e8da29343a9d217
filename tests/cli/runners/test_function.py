"""Calling a Python function, and surviving whatever it does."""

from pathlib import Path

import pytest

from cli.runners.replaying import RIGHT, replay
from support.case_lines import day, verdict_case, write_app, write_lines
from support.command import demur


def test_calls_run_at_once_up_to_the_limit():
    write_app(f"""
        import threading
        together, room = threading.Barrier(3), threading.Semaphore(3)
        def judge(input):
            assert room.acquire(blocking=False)
            together.wait(60)
            room.release()
            return {RIGHT}
    """)
    assert replay("abcdef", "--run", "app:judge", "-j", 3, code=0) == ["passed"] * 6


def test_async_calls_share_one_loop():
    write_app(f"""
        import asyncio
        together = asyncio.Barrier(2)
        async def judge(input):
            await together.wait()
            return {RIGHT}
    """)
    assert replay("abcd", "--run", "app:judge", "-j", 2, code=0) == ["passed"] * 4


def test_the_function_may_print_read_and_change_its_input():
    write_app(
        f"""
        import argparse, os, sys
        argparse.ArgumentParser().parse_args()
        class Judges:
            def daily(self, input):
                print("thinking"), os.system("echo aloud"), sys.stdin.read()
                assert input["items"].pop()["id"] == "t3"
                return {RIGHT}
        judges = Judges()
        """,
        "src/app.py",
    )
    assert replay("a", "--run", "src/app.py:judges.daily", "--samples", 3, code=0) == ["passed"]


def test_one_call_at_a_time_stays_on_the_thread_that_imported_it():
    write_app(f"""
        import sqlite3
        database = sqlite3.connect(":memory:")
        def judge(input):
            database.execute("select 1")
            return {RIGHT}
    """)
    assert "Try --concurrency 1." in replay("a", "--run", "app:judge", code=1)[0]
    assert replay("ab", "--run", "app:judge", "-j", 1, code=0) == ["passed"] * 2


def test_the_function_s_exit_handlers_run():
    write_app(f"""
        import atexit, pathlib
        atexit.register(pathlib.Path("cache").touch)
        def judge(input): return {RIGHT}
    """)
    replay("ab", "--run", "app:judge", code=0)
    assert Path("cache").exists()


@pytest.mark.system
def test_a_hang_beside_other_calls_costs_only_its_own_case():
    write_app(f"""
        import threading
        def judge(input):
            if input["context"] in "xy": threading.Event().wait()
            return {RIGHT}
    """)
    got = replay("xyabc", "--run", "app:judge", "-j", 2, "--timeout", 3, code=1)
    assert got[0].startswith("Timed out")
    assert got[-3:] == ["passed"] * 3


@pytest.mark.system
def test_whatever_goes_wrong_in_one_call_is_that_call_s_error():
    write_app(f"""
        import os, sys, threading
        def judge(input):
            match input["context"]:
                case "exit": sys.exit(0)
                case "die": os._exit(7)
                case "spin":
                    while True: pass
                case "lock": return {{"verdicts": threading.Lock()}}
            return {RIGHT}
    """)
    days = ["exit", "die", "spin", "lock", "fine"]
    got = replay(days, "--run", "app:judge", "-j", 1, "--timeout", 1, code=1)
    words = [
        "SystemExit",
        "exited with code 7",
        "Timed out after 1 s",
        "is a lock",
        "passed",
    ]
    for word, text in zip(words, got, strict=True):
        assert word in text


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("", "app", "MODULE:FUNCTION"),
        ("", "other:judge", "No module named 'other'"),
        ("def triage(input): ...", "app:judge", "has no 'judge'"),
        ("judge = 1", "app:judge", "not a function"),
        ("def judge(title, body): ...", "app:judge", "is not watched"),
        ("def judge(:", "app:judge", "(app.py, line 1)"),
        ("import no_such_library", "app:judge", "No module named 'no_such_library'"),
        ("import os; os._exit(0)", "app:judge", "exited with code 0"),
    ],
)
def test_a_function_that_cannot_be_loaded_is_bad_input(source, spec, message):
    write_app(source)
    assert message in demur("check", write_lines(verdict_case(day("a"))), "--run", spec, code=2).stderr


@pytest.mark.parametrize(
    ("source", "concurrency"),
    [
        ("def judge(input): return bytearray(2**60)", 1),
        ("async def judge(input): return bytearray(2**60)", 4),
        ("model = bytearray(2**60)", 4),
    ],
)
def test_running_out_of_memory_is_a_message_and_no_failed_case(source, concurrency):
    write_app(source)
    write_lines(verdict_case(day("a")))
    flags = ("-j", concurrency, "--baseline", "b.json", "--accept")
    done = demur("check", "cases.jsonl", "--run", "app:judge", *flags, code=3)
    assert "ran out of memory" in done.stderr
    assert not Path("b.json").exists()

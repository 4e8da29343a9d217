"""Reaching a function, a command and a URL, and surviving whatever they do."""

import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pexpect
import psutil
import pytest

from support.case_lines import day, verdict_case, write_app, write_lines
from support.command import DEMUR, demur

RIGHT = {"verdicts": {"t1": "comment"}}
PROGRAM = f"{shlex.quote(sys.executable)} app.py"


def replay(days, *flags, code):
    """What became of the case on each day: `passed`, or what came instead."""
    write_lines(*(verdict_case(day(name)) for name in days))
    results = demur("check", "cases.jsonl", *flags, "--json", code=code).json()["results"]
    return [result["misses"][0]["got"] if result["misses"] else result["outcome"] for result in results]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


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


def test_whatever_goes_wrong_in_one_call_is_that_call_s_error():
    write_app(f"""
        import os, sys
        def judge(input):
            match input["context"]:
                case "exit": sys.exit(0)
                case "interrupt": raise KeyboardInterrupt
                case "die": os._exit(7)
                case "spin":
                    while True: pass
                case "set": return {{"verdicts": {{"t1"}}}}
            return {RIGHT}
    """)
    days = ["exit", "interrupt", "die", "spin", "set", "fine"]
    got = replay(days, "--run", "app:judge", "-j", 1, "--timeout", 3, code=1)
    words = [
        "SystemExit",
        "KeyboardInterrupt",
        "exited with code 7",
        "Timed out after 3 s",
        "is a set",
        "passed",
    ]
    assert [word for word, text in zip(words, got, strict=True) if word in text] == words, got


@pytest.mark.parametrize(
    ("source", "spec", "message"),
    [
        ("", "app", "MODULE:FUNCTION"),
        ("", "other:judge", "There is no module 'other'"),
        ("def triage(input): ...", "app:judge", "It defines triage."),
        ("judge = 1", "app:judge", "not a function"),
        ("def judge(:", "app:judge", "(app.py, line 1)"),
        ("import no_such_library", "app:judge", "No module named 'no_such_library'"),
        ("import os; os._exit(0)", "app:judge", "exited with code 0"),
    ],
)
def test_a_function_that_cannot_be_loaded_is_bad_input(source, spec, message):
    write_app(source)
    assert message in demur("check", write_lines(verdict_case(day("a"))), "--run", spec, code=2).stderr


@pytest.mark.parametrize(
    "flags", [("--run", "app:judge"), ("--command", PROGRAM)], ids=["function", "command"]
)
def test_the_input_arrives_exactly_under_any_locale(flags):
    context = {"z": 1.0, "a": [10**30, "007", '{"a":1}', 0, False, None], "t": "¿ 信 👩‍💻 \u2028 \0 \ud83d"}
    write_app(f"""
        import json, os, sys
        def judge(input):
            assert json.dumps(input["context"]) == {json.dumps(context)!r}
            assert os.environ["DEMUR_REPLAY"] == "1"
            return {RIGHT}
        if __name__ == "__main__":
            print(json.dumps(judge(json.load(sys.stdin.buffer))))
    """)
    demur("check", write_lines(verdict_case(day(context))), *flags, env={"LC_ALL": "C", "PYTHONUTF8": "0"})


def test_a_command_fails_by_its_exit_code_or_by_what_it_prints():
    write_app(f"""
        import json, sys
        context = json.load(sys.stdin)["context"]
        while context == "flood": print("y" * 1_000_000)
        print("Sure!" if context == "chatty" else json.dumps({RIGHT}))
        if context == "exit": sys.exit("no API key")
    """)
    assert replay(["exit", "chatty", "flood", "fine"], "--command", PROGRAM, code=1) == [
        "The command exited with code 1. no API key",
        'What the command printed is not one JSON value: "Sure!\\n"',
        "The command printed more than 16 MiB.",
        "passed",
    ]


def test_a_command_that_hangs_is_ended_with_its_children():
    [got] = replay("a", "--command", "sleep 600 & echo $! > pid; wait", "--timeout", 2, code=1)
    assert got.startswith("Timed out")
    wait_until(lambda: is_gone(int(Path("pid").read_text())))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "flags", [("--run", "app:judge"), ("--command", PROGRAM)], ids=["function", "command"]
)
def test_stopping_ends_the_calls_and_writes_nothing(flags, stop):
    write_app("""
        import os, pathlib, time
        def judge(input):
            pathlib.Path("draft").write_text(str(os.getpid()))
            os.rename("draft", "pid")
            time.sleep(600)
        if __name__ == "__main__": judge(None)
    """)
    command = [
        DEMUR,
        "check",
        write_lines(verdict_case(day("a"))),
        *flags,
        "--baseline",
        "b.json",
        "--accept",
    ]
    with subprocess.Popen(command) as process:
        wait_until(Path("pid").exists)
        process.send_signal(stop)
        assert process.wait(60) == 130
    wait_until(lambda: is_gone(int(Path("pid").read_text())))
    assert not Path("b.json").exists()


def test_a_terminal_shows_progress():
    write_app(f"import time\ndef judge(input):\n    time.sleep(0.15)\n    return {RIGHT}")
    write_lines(verdict_case(day("a")), verdict_case(day("b")))
    shown = pexpect.run(
        f"{DEMUR} check cases.jsonl --run app:judge -j 1", env=os.environ, timeout=120
    ).decode()
    assert "[....................] 0/2 calls" in shown
    assert "2 of 2 cases passed." in shown


@pytest.fixture
def endpoint():
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            input = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.seen.append(
                (self.path, self.headers["Authorization"], self.headers["Demur-Replay"], input)
            )
            if input["context"] == "hang":
                over.wait()
            elif input["context"] != "drop":
                self.send_response({"down": 503, "moved": 307}.get(input["context"], 200))
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(b"<html>" if input["context"] == "page" else json.dumps(RIGHT).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}/judge"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        over.set()
        server.shutdown()


def test_a_url_gets_each_input_once_with_the_headers(endpoint):
    days = ["fine", "down", "moved", "page", "drop", "hang"]
    got = replay(
        days, "--endpoint", endpoint.url, "--header", "Authorization: Bearer k", "--timeout", 3, code=1
    )
    words = [
        "passed",
        "HTTP 503",
        "HTTP 307",
        "The reply is not one JSON value",
        "The request failed",
        "Timed out",
    ]
    assert all(map(str.startswith, got, words)), got
    seen = sorted(endpoint.seen, key=lambda request: request[3]["context"])
    assert seen == [("/judge", "Bearer k", "1", day(name)) for name in sorted(days)]


def test_a_bad_url_or_header_is_refused_without_repeating_the_secret(endpoint):
    file = write_lines(verdict_case(day("a")))
    assert "is not a URL" in demur("check", file, "--endpoint", "judge", code=2).stderr
    refusal = demur("check", file, "--endpoint", endpoint.url, "--header", "Bearer s3cret", code=2).stderr
    assert "Name: value" in refusal
    assert "s3cret" not in refusal
    assert not endpoint.seen

"""What holds for a function and for a command alike."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pexpect
import pytest

from cli.runners.replaying import PROGRAM, RIGHT, is_gone, wait_until
from support.case_lines import day, verdict_case, write_app, write_lines
from support.command import DEMUR, demur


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
    write_lines(verdict_case(day(context)))
    demur("check", "cases.jsonl", *flags, env={"LC_ALL": "C", "PYTHONUTF8": "0"}, process=True)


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


@pytest.mark.system
def test_a_terminal_shows_progress():
    write_app(f"def judge(input): return {RIGHT}")
    write_lines(verdict_case(day("a")), verdict_case(day("b")))
    shown = pexpect.run(
        f"{DEMUR} check cases.jsonl --run app:judge -j 1", env=os.environ, timeout=120
    ).decode()
    assert "0/2" in shown and "2/2" in shown
    assert "2 of 2 cases passed." in shown

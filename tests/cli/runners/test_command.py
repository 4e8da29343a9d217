"""Calling a feature that is a shell command."""

import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from cli.runners.replaying import PROGRAM, RIGHT, is_gone, replay, wait_until
from demur_cli.runners import pool
from support.case_lines import write_app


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
        "The output has more than 16 MiB.",
        "passed",
    ]


@pytest.mark.system
def test_a_command_that_hangs_is_ended_with_its_children():
    [got] = replay("a", "--command", "sleep 600 & echo $! > pid; wait", "--timeout", 2, code=1)
    assert got.startswith("Timed out")
    wait_until(lambda: is_gone(int(Path("pid").read_text())))


def test_the_input_is_unchanged_for_a_program_that_reads_a_windows_code_page():
    context = "¿Añadir? 信息安全 👩‍💻"
    write_app(f"""
        import json, sys
        sys.stdin.reconfigure(encoding="cp1252")
        assert json.load(sys.stdin)["context"] == {context!a}
        print(json.dumps({RIGHT}))
    """)
    assert replay([context], "--command", PROGRAM, code=0) == ["passed"]


def test_on_windows_taskkill_is_asked_to_end_the_whole_tree(monkeypatch):
    # The stand-in notes its arguments, and whether the process, without which Windows cannot find the
    # children, is still there.
    taskkill = Path("taskkill")
    taskkill.write_text('#!/bin/sh\nkill -0 "$4" && echo "$@" > arguments\n')
    taskkill.chmod(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=os.pathsep)
    monkeypatch.setattr(pool, "sys", SimpleNamespace(platform="win32"))
    with subprocess.Popen(["sleep", "600"]) as process:
        pool.kill_tree(process.pid)
        process.kill()
    assert Path("arguments").read_text().split() == ["/F", "/T", "/PID", str(process.pid)]

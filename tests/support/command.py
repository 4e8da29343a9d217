"""Runs the `demur` command: in the test's own process by default, because starting Python is slow."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from support.in_process import run_in_process

DEMUR = str(Path(sys.executable).with_name("demur"))


class Result(subprocess.CompletedProcess):
    def json(self):
        return json.loads(self.stdout)


def demur(*arguments, code=0, env=None, input="", cwd=None, process=False):
    """Run a command, and require its exit code (None accepts any) and that it printed no traceback.

    Pass `process=True` where a real process is the point: signals, locks, locales, PYTHON… variables.
    A call from a second thread always gets one, because a command in process takes over the streams.
    """
    arguments = [str(argument) for argument in arguments]
    if process or threading.current_thread() is not threading.main_thread():
        done = subprocess.run(
            [DEMUR, *arguments],
            input=input,
            capture_output=True,
            encoding="utf-8",
            env={**os.environ, **(env or {})},
            cwd=cwd,
            timeout=240,
        )
    else:
        done = run_in_process(arguments, input=input, env=env or {}, cwd=cwd or Path.cwd())

    report = f"exit {done.returncode}\n--- stdout\n{done.stdout}\n--- stderr\n{done.stderr}"
    assert "Traceback (most recent call last)" not in done.stderr, report
    assert code is None or done.returncode == code, report
    return Result(done.args, done.returncode, done.stdout, done.stderr)

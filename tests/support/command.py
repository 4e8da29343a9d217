"""Running the installed `demur` command."""

import json
import os
import subprocess
import sys
from pathlib import Path

DEMUR = str(Path(sys.executable).with_name("demur"))


class Result(subprocess.CompletedProcess):
    def json(self):
        return json.loads(self.stdout)


def demur(*arguments, code=0, env=None, input="", cwd=None):
    """Run a command and require its exit code (None takes any), and that it printed no traceback."""
    done = subprocess.run(
        [DEMUR, *map(str, arguments)],
        input=input,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=240,
    )
    report = f"exit {done.returncode}\n--- stdout\n{done.stdout}\n--- stderr\n{done.stderr}"
    assert "Traceback (most recent call last)" not in done.stderr, report
    assert code is None or done.returncode == code, report
    return Result(done.args, done.returncode, done.stdout, done.stderr)

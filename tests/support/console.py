"""Runs a page's `console` blocks. A command with no output shown only has to succeed."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from support.command import DEMUR, demur
from support.shared import ROOT

SHELL_SYNTAX = re.compile(r"[|&;<>$`\\*#~]")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.M | re.S)


def run_console(block):
    """Run each command of a block, and compare what it prints with what the page shows.

    `…` stands for any text, and `echo $?` after a command states an exit code other than 0.
    """
    steps = re.findall(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+)\n)?", block, re.M)
    assert steps
    for command, shown, code in steps:
        done = _run(command)
        report = f"{command}\n{done.stdout}\n{done.stderr}"
        assert done.returncode == int(code or 0), report
        assert not shown or re.fullmatch(re.escape(shown).replace("…", ".+"), done.stdout, re.S), report


def _run(command):
    """Run a plain `demur` command in this process, and anything else in a shell."""
    env = {"PATH": f"{Path(DEMUR).parent}{os.pathsep}{os.environ['PATH']}"}
    if command.startswith("demur ") and not SHELL_SYNTAX.search(command):
        return demur(*shlex.split(command)[1:], code=None, env=env)
    return subprocess.run(
        command, shell=True, capture_output=True, encoding="utf-8", env={**os.environ, **env}, timeout=240
    )

"""Running a page's `console` blocks. A command with no output shown only has to succeed."""

import os
import re
import subprocess
from pathlib import Path

from support.command import DEMUR
from support.shared import ROOT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.M | re.S)


def run_console(block):
    """`…` stands for any text, and `echo $?` after a command states an exit code other than 0."""
    steps = re.findall(r"^\$ (.+)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d+)\n)?", block, re.M)
    assert steps
    env = {**os.environ, "PATH": f"{Path(DEMUR).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, shown, code in steps:
        done = subprocess.run(
            command, shell=True, capture_output=True, encoding="utf-8", env=env, timeout=240
        )
        report = f"{command}\n{done.stdout}\n{done.stderr}"
        assert done.returncode == int(code or 0), report
        assert not shown or re.fullmatch(re.escape(shown).replace("…", ".+"), done.stdout, re.S), report

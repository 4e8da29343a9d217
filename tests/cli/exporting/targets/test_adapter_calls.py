"""An export's adapter calls a function, and reads its output, as `demur check` does."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from demur_cli.exporting.tools import write_target
from support.case_lines import day, parsed, verdict_case

ACTION = """
import enum, functools

class Action(enum.Enum):
    comment = "comment"
    skip = "skip"
"""
APPS = {
    "plain": """
def plain(input):
    return {"verdicts": {"t1": Action.comment}}
""",
    "recorded": """
import demur

@demur.Client().feature("threads", verdicts=Action, rule="A rule.").recorded
def recorded(input):
    return {"verdicts": {"t1": {"verdict": Action.comment}}}
""",
    "bot.judge": """
import demur

def logged(function):
    return functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))

class Bot:
    def __init__(self, action=Action.skip):
        self.action = action

    @logged
    @demur.watch("threads", rule="A rule.")
    def judge(self) -> Action:
        return self.action

bot = Bot(Action.comment)
""",
}
GATE = """
import json, pathlib, sys
from demur_checks import Feature, faults

output = Feature(sys.argv[1], root=pathlib.Path())({"items": [{"id": "t1"}]})
for verdict in ("comment", "skip"):
    checks = [{"op": "verdict", "item": "t1", "is": verdict}]
    expected = {"kind": "verdict", "verdicts": ["comment", "skip"], "checks": checks}
    print(json.dumps(faults(expected, ["t1"], output)))
"""


@pytest.mark.parametrize("function", APPS)
def test_an_enum_is_read_as_its_verdict(function):
    Path("app.py").write_text(ACTION + APPS[function])
    write_target("inspect", parsed(verdict_case(day("monday"))), Path("cases.jsonl"))
    printed = subprocess.check_output([sys.executable, "-c", GATE, f"app:{function}"], text=True)
    if_comment, (if_skip,) = map(json.loads, printed.splitlines())
    assert if_comment == []
    assert if_skip.endswith('got "comment"')
    assert not Path("demur.db").exists()

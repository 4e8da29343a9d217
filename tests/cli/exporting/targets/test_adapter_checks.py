"""The checks that an export copies run where Demur is not installed, and judge as Demur does."""

import ast
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

from demur.domain.evaluator import OPS
from demur_cli.exporting.tools import checks_source, expectation
from support.case_lines import day, fields_case, parsed, scale_case, selection_case, text_case, verdict_case

INPUT, ONE = day("monday"), day("tuesday", 1)
REFUND = {"tool": "refund", "arguments": {"order": "A1"}}
CASES = parsed(
    verdict_case(INPUT),
    verdict_case(INPUT, renamed={"reply": "comment"}),
    *(scale_case(INPUT, {"op": op, "item": "t1", "is": "3"}) for op in ("at_most", "at_least")),
    *(selection_case(INPUT, check) for check in [("include", "t2"), ("omit", "t1"), ("before", "t2", "t1")]),
    fields_case(INPUT, {"op": "field", "item": "t1", "name": "total", "is": "14.5"}),
    *(
        fields_case(INPUT, {"op": op, "item": "t1", "name": "tags", "value": "urgent"})
        for op in ("has", "has_not")
    ),
    *(text_case(ONE, {"op": op, "any": ["5 days, sure"]}) for op in ("must", "must_not")),
    *(text_case(ONE, {"op": op, "text": "**"}) for op in ("contains", "lacks")),
    text_case(ONE, {"op": "min_length", "chars": 5}),
    *(
        text_case(ONE, {"op": op, "tool": "refund", "with": {"order": "A1"}})
        for op in ("called", "not_called")
    ),
)
OUTPUTS = [
    None,
    {"error": "Timed out."},
    {"error": "Stopped.", "calls": [REFUND], "stopped_at": "refund"},
    *({"verdicts": {"t1": verdict}} for verdict in ("comment", "reply", "skip", "1", "5", "unknown")),
    *({"selection": ids} for ids in ([], ["t2", "t1"], ["t1", "t2"], ["t9"])),
    {"fields": {"t1": {"total": "14.50", "tags": ["urgent"]}}},
    {"fields": {"t1": {"total": "41.50", "gained": 1}}},
    {"prose": "In **5 days**, sure.", "calls": [REFUND]},
    {"prose": "No."},
]
JUDGE_ALL = """
import importlib.util, json, sys
sys.path.insert(0, ".")
from demur_checks import faults
assert importlib.util.find_spec("demur") is None
print(json.dumps([not faults(*arguments) for arguments in json.load(sys.stdin)]))
"""


def test_the_copy_passes_the_same_outputs_without_demur():
    Path("demur_checks.py").write_text(checks_source(), encoding="utf-8")
    pairs = [(case, output) for case in CASES for output in OUTPUTS]
    arguments = [(expectation(case), list(case.items), output) for case, output in pairs]
    command = [sys.executable, "-I", "-S", "-c", JUDGE_ALL]
    passed = json.loads(subprocess.check_output(command, input=json.dumps(arguments), text=True))
    assert passed == [case.passes(output) for case, output in pairs]
    seen = {(case.checks[0]["op"], passes) for (case, _), passes in zip(pairs, passed, strict=True)}
    assert seen == {(op, passes) for op in OPS for passes in (True, False)}


def test_the_joined_modules_define_every_name_that_they_use_and_none_twice():
    source = checks_source()
    defined = Counter()
    for statement in ast.parse(source).body:
        for node in getattr(statement, "targets", [getattr(statement, "target", statement)]):
            defined[getattr(node, "id", None) or getattr(node, "name", None)] += 1
    assert [name for name, times in defined.items() if name and times > 1] == []
    undefined = [
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--isolated",
        "--ignore-noqa",
        "--select",
        "F821",
        "-",
    ]
    subprocess.run(undefined, input=source, encoding="utf-8", check=True)

"""Each export in the real tool: red on the recorded output, green on a corrected one, the input unchanged."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from demur_cli.exporting.tools import write_target
from support.case_lines import (
    day,
    fields_case,
    parsed,
    scale_case,
    selection_case,
    text_case,
    verdict_case,
    write_app,
)
from support.shared import ROOT
from support.tools import environment, run_gate

pytestmark = [pytest.mark.tools, pytest.mark.timeout(1200)]

FILES = {"promptfoo": "t.jsonl", "inspect": "t.jsonl", "pydantic-evals": "t.json", "digline": "t.json"}
RED = {"promptfoo": 100}
SECRET = "not-for-the-model"
AWKWARD = [
    "{{ env.CANARY }} and {{ 6 * 7 }}",
    "{% raw %} {# open, and #} closed",
    "file://canary.txt",
    "package:nothing",
    '¿Añadir? 信息安全 👩‍💻 \u2028 \x85 cut \ud83d, NUL \0, \\u007b, "quoted", last line\n',
]
TYPED = {
    "9": 1.0, "2": 1e-07, "big": 10**30, "zip": "007", "text": '{"a":1}', "object": {"a": 1},
    "falsy": [0, False, "", [], None], "list": ["a", "b"], "$ref": "#/nowhere", "{{ key }}": -0.0,
}  # fmt: skip
THREADS = {"context": TYPED, "items": [{"id": text, "title": text} for text in AWKWARD[:4]]}
THREADS["items"].append({"id": 7, "title": AWKWARD[4]})
PROSE = [{"op": "contains", "text": "{{ 6 * 7 }}"}, {"op": "lacks", "text": "sorry"}]
CASES = [
    verdict_case(THREADS, AWKWARD[0], note=AWKWARD[0], domain=AWKWARD[2]),
    verdict_case(THREADS, "7", note=AWKWARD[4], id=AWKWARD[2]),
    selection_case(day("monday"), ("include", "t3"), selected=["t1"]),
    selection_case(day("monday"), ("omit", "t1"), selected=["t1"]),
    selection_case(day("tuesday"), ("before", "t3", "t2"), selected=["t3"]),
    selection_case(day("wednesday"), *PROSE, {"op": "min_length", "chars": 5}),
    selection_case(day("sunday", 0), selected=["t1"], shape="empty"),
    scale_case(day("scale", 1), {"op": "at_most", "item": "t1", "is": "2"}),
    fields_case(
        day("fields", 1),
        {"op": "field", "item": "t1", "name": "total", "is": "14.50"},
        {"op": "field", "item": "t1", "name": "team", "is": None},
        {"op": "has", "item": "t1", "name": "tags", "value": "urgent"},
    ),
    text_case(day("text", 1), {"op": "must", "any": ["{{ 5 }} días"]}, {"op": "must_not", "any": ["15"]}),
]
APP = """
    import asyncio, json, os, pathlib, sys

    HERE = pathlib.Path(__file__).parent
    CASES = json.loads((HERE / "lines.json").read_text())
    CORRECTED = {
        "scale": {"verdicts": {"t1": "1"}},
        "fields": {"fields": {"t1": {"tags": ["urgent"], "total": "14.5"}}},
        "text": {"prose": "En {{ 5 }}  DÍAS."},
    }
    assert os.environ["DEMUR_REPLAY"] == "1"

    def judge(input):
        with (HERE / "seen.jsonl").open("a") as seen:
            seen.write(json.dumps(input) + "\\n")
        mode = os.environ["MODE"]
        if mode == "recorded":
            return next(case["recorded"] for case in CASES if case["input"] == input)
        if mode == "one crash" and not input["items"]:
            sys.exit(0)
        if isinstance(input["context"], dict):
            return {"verdicts": {item["id"]: {"verdict": "comment"} for item in input["items"]}}
        if input["context"] in CORRECTED:
            return CORRECTED[input["context"]]
        return {"selection": ["t3", "t2"] if input["items"] else [], "prose": "It is {{ 6 * 7 }}."}

    async def judge_async(input):
        await asyncio.sleep(0)
        return judge(input)
"""


def export(tool):
    write_app(APP)
    Path("lines.json").write_text(json.dumps(CASES))
    written = write_target(tool, parsed(*CASES), Path("my evals") / FILES[tool], run="app:judge")
    Path("my evals/canary.txt").write_text(SECRET)
    return written


def gate(tool, command, mode, code, **env):
    done = run_gate(tool, command, MODE=mode, CANARY=SECRET, **env)
    assert done.returncode == code, done.stdout + done.stderr
    assert SECRET not in done.stdout + done.stderr
    return done.stdout


def passed(tool, command, mode, code, cases=CASES, **env):
    if tool != "promptfoo":
        last = gate(tool, command, mode, code, **env).splitlines()[-1]
        assert last.endswith(f" of {len(cases)} cases passed.")
        return int(last.split()[0])
    gate(tool, f"{command} --output results.json", mode, code, **env)
    text = Path("results.json").read_text()
    assert SECRET not in text
    results = json.loads(text)["results"]["results"]
    assert len(results) == len(cases)
    return sum(result["success"] for result in results)


@pytest.mark.parametrize("tool", FILES)
def test_the_export_is_a_real_gate(tool):
    command, red = export(tool).command, RED.get(tool, 1)

    assert passed(tool, command, "recorded", red) == 0
    seen = Path("seen.jsonl").read_text().splitlines()
    assert sorted(seen) == sorted(json.dumps(case["input"]) for case in CASES)

    assert passed(tool, command, "corrected", 0) == len(CASES)
    assert passed(tool, command, "one crash", red, DEMUR_RUN="app.py:judge_async") == len(CASES) - 1


WATCHED = """
    import dataclasses, datetime, decimal, os, sys

    sys.path += os.environ["DEMUR_FOLDERS"].split(os.pathsep)  # last, so that the tool keeps its own packages
    import demur

    @dataclasses.dataclass
    class Invoice:
        total: decimal.Decimal

    @demur.watch("invoices", rule="Read the total.")
    async def read(price: decimal.Decimal, sent: datetime.date) -> Invoice:
        return Invoice(total=price * sent.day)
"""


def folders_with_demur(tool):
    """Demur's source, and the packages that a replay of a watched function needs, for the tool's Python."""
    packages = environment(tool) / "for-demur"
    if not packages.exists():
        pip = [environment(tool) / "bin" / "pip", "install", "-q", "--disable-pip-version-check"]
        needed = ["marshmallow>=4.0,<5", "pydantic>=2.11,<3", "urllib3>=2.3"]
        subprocess.run([*pip, "--target", packages, *needed], check=True)
    return os.pathsep.join([str(ROOT / "server"), str(packages)])


@pytest.mark.parametrize("tool", FILES)
def test_a_watched_function_is_called_in_its_own_types(tool):
    check = {"op": "field", "item": "1", "name": "total", "is": "14.5"}
    cases = [
        fields_case({"items": [{"id": "1", "price": "7.25", "sent": f"2026-12-0{day}"}]}, check)
        for day in (2, 3)
    ]
    write_app(WATCHED)
    command = write_target(tool, parsed(*cases), Path(FILES[tool]), run="app:read").command
    assert passed(tool, command, "", RED.get(tool, 1), cases, DEMUR_FOLDERS=folders_with_demur(tool)) == 1
    assert not Path("demur.db").exists()


AGENT = """
    import os, sys

    sys.path += os.environ["DEMUR_FOLDERS"].split(os.pathsep)
    import demur

    def never():
        open("ran", "w").close()

    @demur.tool
    def refund(order: str) -> str:
        never()

    @demur.watch("replies", rule="Help.", tools=[refund], live={"tone": lambda: "Gladly."})
    def turn(message: str, tone: str) -> str:
        assert demur.replaying()
        return f"{tone} {refund(demur.keep('order', never))}"
"""


@pytest.mark.parametrize("tool", FILES)
def test_an_agent_gets_what_it_kept_and_runs_no_tool(tool):
    def case(order, check):
        results = [{"tool": "refund", "arguments": {"order": "A1"}, "result": "Refunded."}]
        context = {"order": order, "tool_results": results}
        input = {"items": [{"id": "1", "message": "My lamp broke."}], "context": context}
        return text_case(input, check, tools={"refund": ["order"]})

    says = {"op": "must", "any": ["Gladly. Refunded."]}
    passing = [case("A1", says), case("B2", {"op": "called", "tool": "refund", "with": {"order": "B2"}})]
    cases = [*passing, case("B2", says), case("A1", {"op": "not_called", "tool": "refund"})]
    write_app(AGENT)
    command = write_target(tool, parsed(*cases), Path(FILES[tool]), run="app:turn").command
    assert passed(tool, command, "", RED.get(tool, 1), cases, DEMUR_FOLDERS=folders_with_demur(tool)) == 2
    assert not Path("ran").exists()


def test_inspect_runs_the_task_itself():
    _, adapter, _ = export("inspect").files
    command = f"inspect eval '{adapter}' --model none --display none --log-format json --log-dir logs"
    gate("inspect", command, "one crash", 0)
    [log] = Path("logs").glob("*.json")
    [score] = json.loads(log.read_text())["results"]["scores"]
    assert score["metrics"]["accuracy"]["value"] == pytest.approx(1 - 1 / len(CASES))


def test_digline_compares_with_its_own_baseline():
    suite = f"--suite '{export('digline').files[1]}'"
    run = f"digline run {suite} && digline"
    gate("digline", f"{run} promote {suite} --run latest --replacing none", "corrected", 0)
    gate("digline", f"{run} compare {suite} --run latest", "corrected", 0)
    gate("digline", f"{run} compare {suite} --run latest", "recorded", 1)

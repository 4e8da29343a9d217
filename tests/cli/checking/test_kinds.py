"""Scales, fields and text in `demur check`, and in what it writes."""

import csv
import json
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from xml.etree import ElementTree

import pytest

from demur.files.case_file import with_newer_verdicts
from demur.files.run_file import read_run
from support.case_lines import day, fields_case, parsed, scale_case, text_case, write_app, write_lines
from support.command import demur

INPUT = day("monday", 1)
TOTAL = {"op": "field", "item": "t1", "name": "total", "is": "14.50"}
URGENT = {"op": "has", "item": "t1", "name": "tags", "value": "urgent"}
# For each kind: a case, an output that passes it, and how the failure of its recorded output is explained.
EXAMPLES = {
    "scale": (
        scale_case(INPUT, {"op": "at_most", "item": "t1", "is": "2"}),
        {"verdicts": {"t1": "1"}},
        [("at most 2", "5")],
    ),
    "fields": (
        fields_case(INPUT, TOTAL, URGENT),
        {"fields": {"t1": {"team": "sales", "tags": ["urgent"], "total": "14.5", "gained": 1}}},
        [('total = "14.50"', 'total = "41.50"'), ('tags with "urgent"', 'tags = ["refund"]')],
    ),
    "text": (
        text_case(INPUT, {"op": "must", "item": "t1", "any": ["5 days"]}),
        {"prose": "Within 5\nDAYS."},
        [('prose that says "5 days"', '"Refunds take 15 days."')],
    ),
}
APP = """
    import json, pathlib

    def judge(input):
        return json.loads(pathlib.Path("output.json").read_text())
"""


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(Path("output.json").read_bytes())

    def log_message(self, *_):
        pass


@pytest.fixture(params=["function", "command", "endpoint"])
def runner(request):
    """The flags that reach a feature which answers with the content of output.json."""
    if request.param == "function":
        write_app(APP)
        yield "--run", "app:judge"
    elif request.param == "command":
        yield "--command", shlex.join([sys.executable, "-S", "-c", "print(open('output.json').read())"])
    else:
        with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            yield "--endpoint", f"http://127.0.0.1:{server.server_port}/"
            server.shutdown()


@pytest.mark.parametrize("kind", EXAMPLES)
def test_a_case_is_green_on_a_fix_and_a_regression_on_the_recorded_output(kind, runner):
    line, corrected, failures = EXAMPLES[kind]
    command = ["check", write_lines(line), *runner, "--baseline", "b.json"]
    Path("output.json").write_text(json.dumps(corrected))
    assert "1 of 1 case passed." in demur(*command, "--accept").stdout

    Path("output.json").write_text(json.dumps(line["recorded"]))
    text = demur(*command, "--junit", "junit.xml", "--save", "run.jsonl", code=1).stdout
    explained = "".join(f"    expected  {expected}\n    got       {got}\n" for expected, got in failures)
    assert f"Regressions (1)\n  {line['id']}\n    item      Thread 1 of monday [t1]\n{explained}" in text
    message = ElementTree.parse("junit.xml").find(".//failure").get("message")
    assert message == "; ".join(f"expected {expected}, got {got}" for expected, got in failures)
    [generation] = read_run("run.jsonl")
    assert (generation.output, generation.cases) == (line["recorded"], {line["id"]: False})


@pytest.mark.parametrize("kind", EXAMPLES)
def test_a_spreadsheet_says_what_was_recorded_and_what_was_expected(kind):
    line, _, failures = EXAMPLES[kind]
    demur("export", "cases.csv", "--format", "csv", "--from", write_lines(line))
    with Path("cases.csv").open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    expected, recorded = (", ".join(texts) for texts in zip(*failures, strict=True))
    assert (row["title"], row["expected"], row["recorded"]) == ("Thread 1 of monday", expected, recorded)


@pytest.mark.parametrize(
    ("newer", "ordered", "at_most_3"),
    [
        ("012345", True, "0123"),
        ("2345", True, "123"),
        ("54321", True, "13"),
        ("12345", False, "13"),
        ("1245", True, "13"),
    ],
)
def test_a_newer_verdict_takes_its_place_on_an_older_scale(newer, ordered, at_most_3):
    old = scale_case(INPUT, {"op": "at_most", "item": "t1", "is": "3"}, verdicts=list("135"), rule_version=1)
    new = scale_case(INPUT, verdicts=list(newer), ordered=ordered, rule_version=2)
    case, _ = with_newer_verdicts(parsed(old, new))
    assert "".join(score for score in "012345" if case.passes({"verdicts": {"t1": score}})) == at_most_3


def test_an_older_case_accepts_the_choices_that_a_field_has_gained():
    old = fields_case(INPUT, URGENT, rule_version=1)
    newer_fields = {"team": {}, "tags": {"choices": ["urgent", "legal"], "many": True}}
    case, _ = with_newer_verdicts(parsed(old, fields_case(INPUT, fields=newer_fields, rule_version=2)))
    output = {"fields": {"t1": {"team": "anyone", "tags": ["refund", "urgent", "legal"]}}}
    assert case.passes(output)
    assert not parsed(old)[0].passes(output)
    assert not case.passes({"fields": {"t1": {"tags": ["urgent", "unheard of"]}}})

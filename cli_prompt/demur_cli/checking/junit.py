"""A replay's results as JUnit XML: a suite for each domain, and a test for each case.

It follows the schema of Jenkins's xUnit plugin, junit-10.xsd, which allows `skipped` on a suite but not on
the root.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from demur.files.atomic import replacing
from demur.replay.gate import REGRESSION, Gate
from demur.replay.results import ERROR, PASSED, CaseResult, group_by

# XML 1.0 cannot hold these, even as character references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MAX_TITLE_CHARS = 100


def write_junit(path: Path, gate: Gate, results: Sequence[CaseResult], drop: str | None) -> None:
    """Write the results of a replay to `path`. `drop` says how the total has fallen, if it has."""
    root = Element("testsuites", name="demur check")
    for names, group in group_by(results, lambda result: (result.case.feature, result.case.domain)).items():
        name = ".".join(filter(None, names)) or "cases"
        suite = SubElement(root, "testsuite", name=name)
        for result in group:
            title = " ".join(result.case.title.split())[:_MAX_TITLE_CHARS]
            test = SubElement(suite, "testcase", classname=name, name=f"{result.case.id} {title}")
            if result.outcome != PASSED:
                _add_failure(test, gate, result)
    if drop:
        suite = SubElement(root, "testsuite", name="total")
        test = SubElement(suite, "testcase", classname="total", name="all cases")
        SubElement(test, "failure", message=drop, type=REGRESSION)
    for element in [root, *root]:
        _add_totals(element)

    ElementTree.indent(root)
    text = f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
    with replacing(path) as file:
        file.write(_FORBIDDEN.sub(lambda match: f"\\u{ord(match[0]):04x}", text).encode())


def _add_failure(test: Element, gate: Gate, result: CaseResult) -> None:
    failures = result.failure.failed_checks
    message = "; ".join(f"expected {failure.expected}, got {failure.got}" for failure in failures)
    if gate.blocks(result):
        tag = "error" if result.outcome == ERROR else "failure"
        outcome = SubElement(test, tag, message=message, type=gate.change(result) or result.outcome)
    else:
        # CI must count a tolerated failure neither as a failure nor as a pass.
        outcome = SubElement(test, "skipped", message=f"{gate.why_tolerated(result)}: {message}")
    outcome.text = "\n".join(f"{label}: {text}" for label, text in gate.explain(result))


def _add_totals(element: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error"}
    if element.tag == "testsuite":
        tags["skipped"] = "skipped"
    for attribute, tag in tags.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))

"""Results as JUnit XML: a suite for each domain, and a test for each case."""

import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from demur.files.atomic import replacing
from demur.replay.gate import Gate
from demur.replay.results import ERROR, PASSED, Result

# What XML 1.0 cannot hold, even as a character reference.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def write_junit(path: Path, gate: Gate, results: Sequence[Result]) -> None:
    root = ElementTree.Element("testsuites", name="demur check")
    suites: dict[str, ElementTree.Element] = {}
    for result in results:
        name = _text(".".join(filter(None, (result.case.feature, result.case.domain))) or "cases")
        if name not in suites:
            suites[name] = ElementTree.SubElement(root, "testsuite", name=name)
        label = _text(f"{result.case.id} {' '.join(result.case.title.split())[:100]}")
        _fill(ElementTree.SubElement(suites[name], "testcase", classname=name, name=label), gate, result)
    for element in (root, *suites.values()):
        for attribute, tag in _TOTALS.items():
            element.set(attribute, str(len(element.findall(f".//{tag}"))))
    ElementTree.indent(root)
    with replacing(path) as file:
        file.write(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")


def _fill(test: ElementTree.Element, gate: Gate, result: Result) -> None:
    if result.outcome == PASSED and not result.unstable:
        return
    message = "; ".join(f"expected {miss.expected}, got {miss.got}" for miss in result.failed_checks)
    if result.outcome == PASSED:
        detail = ElementTree.SubElement(test, "system-out")
    elif gate.blocks(result):
        detail = ElementTree.SubElement(test, "error" if result.outcome == ERROR else "failure")
        detail.set("message", _text(message))
        detail.set("type", gate.change(result) or result.outcome)
    else:  # CI must not count a tolerated failure as a failure, nor as a pass
        detail = ElementTree.SubElement(test, "skipped", message=_text(f"{gate.excuse(result)}: {message}"))
    detail.text = _text("\n".join(f"{label}: {text}" for label, text in gate.explain(result)))


def _text(text: str) -> str:
    return _FORBIDDEN.sub(lambda match: f"\\u{ord(match[0]):04x}", text)

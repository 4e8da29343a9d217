"""A replay's results as JUnit XML: a suite for each domain, and a test for each case.

It follows the schema of Jenkins's xUnit plugin, junit-10.xsd, which allows `skipped` on a suite but not on
the root, and three decimals in a time.
"""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from demur.domain.case import Case
from demur.files.atomic import replacing
from demur.replay.engine import Replay
from demur.replay.gate import REGRESSION, Drop, Gate
from demur.replay.results import ERROR, PASSED, CaseResult

# XML 1.0 cannot hold these, even as character references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MAX_TITLE_CHARS = 100


def write_junit(path: Path, replay: Replay, drop: Drop | None) -> None:
    """Write the results of a replay to `path`."""
    root = Element("testsuites", name="demur check")
    suites: dict[str, Element] = {}

    def add_test(suite: str, name: str, seconds: float) -> Element:
        if suite not in suites:
            suites[suite] = SubElement(root, "testsuite", name=suite)
        return SubElement(suites[suite], "testcase", classname=suite, name=name, time=f"{seconds:.3f}")

    # The cases on one input divide the time of its calls, so that the times add up.
    seconds = {fixture.id: fixture.seconds / len(fixture.cases) for fixture in replay.fixtures}
    for result in replay.results():
        test = add_test(_suite_name(result.case), _test_name(result.case), seconds[result.fixture])
        _add_outcome(test, replay.gate, result)
    if drop:
        SubElement(add_test("total", "all cases", 0), "failure", message=drop.sentence(), type=REGRESSION)
    for element in [root, *suites.values()]:
        _add_totals(element)

    ElementTree.indent(root)
    with replacing(path) as file:
        file.write(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")


def _suite_name(case: Case) -> str:
    if case.feature and case.domain:
        return _xml_safe(f"{case.feature}.{case.domain}")
    return _xml_safe(case.feature or case.domain or "cases")


def _test_name(case: Case) -> str:
    title = " ".join(case.title.split())
    return _xml_safe(f"{case.id} {title[:_MAX_TITLE_CHARS]}")


def _add_outcome(test: Element, gate: Gate, result: CaseResult) -> None:
    """Add the element that says how a test went. One that simply passed has none."""
    if result.outcome == PASSED and not result.is_mixed:
        return
    message = "; ".join(f"expected {failure.expected}, got {failure.got}" for failure in result.failed_checks)
    if result.outcome == PASSED:
        outcome = SubElement(test, "system-out")
    elif gate.blocks(result):
        tag = "error" if result.outcome == ERROR else "failure"
        outcome = SubElement(
            test, tag, message=_xml_safe(message), type=gate.change(result) or result.outcome
        )
    else:
        # CI must count a tolerated failure neither as a failure nor as a pass.
        outcome = SubElement(test, "skipped", message=_xml_safe(f"{gate.why_tolerated(result)}: {message}"))
    outcome.text = _xml_safe("\n".join(f"{label}: {text}" for label, text in gate.explain(result)))


def _add_totals(element: Element) -> None:
    tags = {"tests": "testcase", "failures": "failure", "errors": "error"}
    if element.tag == "testsuite":
        tags["skipped"] = "skipped"
    for attribute, tag in tags.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
    seconds = sum(float(test.attrib["time"]) for test in element.iter("testcase"))
    element.set("time", f"{seconds:.3f}")


def _xml_safe(text: str) -> str:
    return _FORBIDDEN.sub(lambda match: f"\\u{ord(match[0]):04x}", text)

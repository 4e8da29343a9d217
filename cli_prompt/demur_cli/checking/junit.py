"""A replay's results as JUnit XML: a suite for each domain, and a test for each case.

It follows the schema of Jenkins's xUnit plugin, junit-10.xsd, which allows `skipped` on a suite but not on
the root, and three decimals in a time.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from demur.domain.case import Case
from demur.files.atomic import replacing
from demur.replay.gate import Gate
from demur.replay.results import ERROR, PASSED, CaseResult
from demur_cli.checking.run import Replay

# XML 1.0 cannot hold these, even as character references.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MAX_TITLE_CHARS = 100


def write_junit(path: Path, gate: Gate, replay: Replay) -> None:
    """Write the results of a replay to `path`."""
    by_suite: dict[str, list[CaseResult]] = defaultdict(list)
    for result in replay.results:
        by_suite[_suite_name(result.case)].append(result)

    root = Element("testsuites", name="demur check")
    for name, results in by_suite.items():
        suite = SubElement(root, "testsuite", name=name)
        for result in results:
            test = SubElement(suite, "testcase", classname=name, name=_test_name(result.case))
            test.set("time", _total_time(replay, [result]))
            _add_outcome(test, gate, result)
        _add_totals(suite, _total_time(replay, results))
        suite.set("skipped", _count_tags(suite, "skipped"))
    _add_totals(root, _total_time(replay, replay.results))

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
    if result.outcome == PASSED and not result.unstable:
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


def _add_totals(element: Element, time: str) -> None:
    element.set("tests", _count_tags(element, "testcase"))
    element.set("failures", _count_tags(element, "failure"))
    element.set("errors", _count_tags(element, "error"))
    element.set("time", time)


def _count_tags(element: Element, tag: str) -> str:
    return str(len(element.findall(f".//{tag}")))


def _total_time(replay: Replay, results: Sequence[CaseResult]) -> str:
    seconds = sum(replay.seconds[result.case.id] for result in results)
    return f"{seconds:.3f}"


def _xml_safe(text: str) -> str:
    return _FORBIDDEN.sub(lambda match: f"\\u{ord(match[0]):04x}", text)

"""Checks and their results, in words."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from demur.domain.case import Case
from demur.domain.checks import OPS, Check, holds
from demur.domain.feature import INCLUDE, OMIT
from demur.domain.inputs import title_of
from demur.domain.jsontext import JsonObject, quote
from demur.domain.outputs import Reading

Items = Mapping[str, JsonObject]


class Miss(NamedTuple):
    """A check that an output did not meet."""

    expected: str
    got: str
    item: str | None = None
    title: str | None = None


def case_item(case: Case) -> str | None:
    """The first item that the case judges."""
    return next((item for check in case.checks if (item := judged_item(check)) is not None), None)


def case_title(case: Case) -> str:
    if (item := case_item(case)) is not None:
        return title_of(case.items[item])
    return "the prose" if case.checks else "the whole output"


def judged_item(check: Check) -> str | None:
    """None for a check on the prose."""
    return str(check["item"]) if "item" in OPS[check["op"]] else None


def wanted_verdict(check: Check) -> str:
    """The verdict that a check on an item needs it to have. An order needs it selected."""
    return str({"verdict": check.get("is"), "before": INCLUDE}.get(check["op"], check["op"]))


def expected_text(check: Check, items: Items) -> str:
    op = check["op"]
    if op == "before":
        return f"before {quote(title_of(items[str(check['other'])]))}"
    if op in ("contains", "lacks"):
        return f"prose that {op} {quote(check['text'])}"
    if op == "min_length":
        return f"prose of at least {check['chars']:,} characters"
    return wanted_verdict(check)


def got_text(check: Check, reading: Reading) -> str:
    op, item = check["op"], str(check.get("item"))
    if reading.status != "ok":
        return " ".join(reading.problems)
    if op == "before":
        if item not in reading.selection:
            return "not selected"
        if str(check["other"]) not in reading.selection:
            return "the other item not selected"
        return "before it" if holds(check, reading) else "after it"
    if op in ("verdict", INCLUDE, OMIT):
        return reading.verdict(item) or "no verdict"
    if not reading.prose:
        return "no prose"
    if op == "min_length":
        return f"{len(reading.prose):,} characters"
    return "prose that " + ("contains it" if check["text"] in reading.prose else "lacks it")


def misses(checks: Sequence[Check], items: Items, reading: Reading) -> list[Miss]:
    """Why an output fails a case. There is none exactly when it passes."""
    if reading.status != "ok" and not checks:
        return [Miss("a valid output", " ".join(reading.problems))]
    found = []
    for check in checks:
        if reading.status != "ok" or not holds(check, reading):
            item = judged_item(check)
            about = () if item is None else (item, title_of(items[item]))
            found.append(Miss(expected_text(check, items), got_text(check, reading), *about))
    return found

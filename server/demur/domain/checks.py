"""The checks that a case makes on an output, and the id that follows from them."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from demur.domain import jsontext
from demur.domain.feature import INCLUDE, OMIT
from demur.domain.inputs import as_id, title_of
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.outputs import ParsedOutput

Check = JsonObject

OPS = {
    "verdict": ("item", "is"),
    "include": ("item",),
    "omit": ("item",),
    "before": ("item", "other"),
    "contains": ("text",),
    "lacks": ("text",),
    "min_length": ("chars",),
}


def case_id(feature: str, input: Json, checks: Sequence[Check]) -> str:
    return case_id_of_text(feature, jsontext.dumps(input), checks)


def case_id_of_text(feature: str, input_text: str, checks: Sequence[Check]) -> str:
    """Case files hold these ids, so the hashed form can never change."""
    text = f"[{jsontext.dumps(feature)},{input_text},{jsontext.dumps(checks)}]"
    return "c_" + hashlib.sha256(text.encode()).hexdigest()[:24]


def expectation(kind: str, item: str, expected: str | None, before: str | None = None) -> Check:
    """The check that says `item` should have had the verdict `expected`, or come before `before`."""
    if before is not None:
        return {"op": "before", "item": item, "other": before}
    if kind == "selection":
        return {"op": expected, "item": item}
    return {"op": "verdict", "item": item, "is": expected}


def check_error(check: Json, kind: str, verdicts: Sequence[str], item_ids: Collection[str]) -> str | None:
    """Why a check cannot be run, if it cannot. An unknown op is an error, never a pass."""
    if not isinstance(check, dict) or not isinstance(check.get("op"), str) or check["op"] not in OPS:
        op = check.get("op") if isinstance(check, dict) else check
        return f"has the unknown op {quote(op)}. Use one of {', '.join(OPS)}, or upgrade Demur."
    op = check["op"]
    for name in OPS[op]:
        value = check.get(name)
        if name in ("item", "other") and as_id(value) not in item_ids:
            return f"needs {quote(name)} to be the id of an item in the input, not {quote(value)}."
        if name == "is" and value not in verdicts:
            return f'needs "is" to be one of {quote(list(verdicts), 200)}, not {quote(value)}.'
        if name == "text" and not (isinstance(value, str) and value):
            return 'needs "text": the text to look for.'
        if name == "chars" and (type(value) is not int or value < 0):
            return 'needs "chars": a whole number of characters.'
    if op in (INCLUDE, OMIT, "before") and kind != "selection":
        return f"uses {quote(op)}, which only a selection can meet. Use the op verdict."
    if op == "before" and as_id(check["item"]) == as_id(check["other"]):
        return "puts an item before itself. Name another item."
    return None


def is_met(check: Check, parsed: ParsedOutput) -> bool:
    """Whether an output meets a check that `check_error` has passed."""
    op, item, prose = check["op"], str(check.get("item")), parsed.prose
    if op == "verdict":
        return bool(parsed.verdict(item) == check["is"])
    if op in (INCLUDE, OMIT):
        return bool(parsed.verdict(item) == op)
    if op == "before":
        order, other = parsed.selection, str(check["other"])
        return item in order and other in order and order.index(item) < order.index(other)
    if op == "contains":
        return check["text"] in (prose or "")
    if op == "lacks":
        return check["text"] not in (prose or "")
    if op == "min_length":
        return bool(len(prose or "") >= check["chars"])
    raise ValueError(f"unknown op {op!r}")


Items = Mapping[str, JsonObject]


class FailedCheck(NamedTuple):
    """A check that an output did not meet."""

    expected: str
    got: str
    item: str | None = None
    title: str | None = None


def checked_item(check: Check) -> str | None:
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


def actual_text(check: Check, parsed: ParsedOutput) -> str:
    op, item = check["op"], str(check.get("item"))
    if parsed.status != "ok":
        return " ".join(parsed.problems)
    if op == "before":
        if item not in parsed.selection:
            return "not selected"
        if str(check["other"]) not in parsed.selection:
            return "the other item not selected"
        return "before it" if is_met(check, parsed) else "after it"
    if op in ("verdict", INCLUDE, OMIT):
        return parsed.verdict(item) or "no verdict"
    if not parsed.prose:
        return "no prose"
    if op == "min_length":
        return f"{len(parsed.prose):,} characters"
    return "prose that " + ("contains it" if check["text"] in parsed.prose else "lacks it")


def failed_checks(checks: Sequence[Check], items: Items, parsed: ParsedOutput) -> list[FailedCheck]:
    """Why an output fails a case. There is none exactly when it passes."""
    if parsed.status != "ok" and not checks:
        return [FailedCheck("a valid output", " ".join(parsed.problems))]
    found = []
    for check in checks:
        if parsed.status != "ok" or not is_met(check, parsed):
            item = checked_item(check)
            about = () if item is None else (item, title_of(items[item]))
            found.append(FailedCheck(expected_text(check, items), actual_text(check, parsed), *about))
    return found

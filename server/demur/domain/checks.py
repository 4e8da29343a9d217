"""The checks that a case makes on an output, and the id that follows from them."""

import hashlib
from collections.abc import Collection, Sequence

from demur.domain import jsontext
from demur.domain.feature import INCLUDE, OMIT
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.outputs import Reading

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


def check_fault(check: Json, kind: str, verdicts: Sequence[str], item_ids: Collection[str]) -> str | None:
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


def holds(check: Check, reading: Reading) -> bool:
    """Whether an output meets a check that `check_fault` has passed."""
    op, item, prose = check["op"], str(check.get("item")), reading.prose
    if op == "verdict":
        return bool(reading.verdict(item) == check["is"])
    if op in (INCLUDE, OMIT):
        return bool(reading.verdict(item) == op)
    if op == "before":
        order, other = reading.selection, str(check["other"])
        return item in order and other in order and order.index(item) < order.index(other)
    if op == "contains":
        return check["text"] in (prose or "")
    if op == "lacks":
        return check["text"] not in (prose or "")
    if op == "min_length":
        return bool(len(prose or "") >= check["chars"])
    raise ValueError(f"unknown op {op!r}")

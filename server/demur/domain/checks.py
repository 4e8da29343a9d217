"""Validating, running and describing checks. What each op means is in `check_ops`."""

import hashlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

from demur.domain import jsontext
from demur.domain.check_ops import OPS, Check, Items
from demur.domain.inputs import as_id, title_of
from demur.domain.jsontext import Json, quote
from demur.domain.kinds import INCLUDE, Kind, OutputSpec
from demur.domain.outputs import ParsedOutput


class FailedCheck(NamedTuple):
    """A check that an output did not meet, in words. `demur check --json` prints these fields."""

    expected: str
    got: str
    item: str | None = None
    title: str | None = None


def case_id(feature: str, input: Json, checks: Sequence[Check]) -> str:
    """Return the id of the case that makes these checks on this input."""
    return case_id_of_text(feature, jsontext.dumps(input), checks)


def case_id_of_text(feature: str, input_text: str, checks: Sequence[Check]) -> str:
    """Return a case's id from its input as JSON text. Case files hold these, so the form can never change."""
    text = f"[{jsontext.dumps(feature)},{input_text},{jsontext.dumps(checks)}]"
    return "c_" + hashlib.sha256(text.encode()).hexdigest()[:24]


def verdict_check(kind: Kind, item: str, verdict: str) -> Check:
    """Build the check that `item` has this verdict, in the form that the kind uses."""
    if kind != "selection":
        return {"op": "verdict", "item": item, "is": verdict}
    if verdict == INCLUDE:
        return {"op": "include", "item": item}
    return {"op": "omit", "item": item}


def expectation(kind: Kind, item: str, expected: str | None, before: str | None = None) -> Check:
    """Build the check that `item` should have had the verdict `expected`, or come before `before`."""
    if before is not None:
        return {"op": "before", "item": item, "other": before}
    assert expected is not None
    return verdict_check(kind, item, expected)


def short_forms(checks: Sequence[Check]) -> tuple[str | None, str | None]:
    """Return the `expected` and the `before` that say the same as these checks. At most one is not None."""
    if len(checks) != 1:
        return None, None
    if checks[0]["op"] == "before":
        return None, str(checks[0]["other"])
    return wanted_verdict(checks[0]), None


def check_error(check: Json, spec: OutputSpec, item_ids: Collection[str]) -> str | None:
    """Say why a check cannot be run, or return None if it can. An unknown op is an error, never a pass."""
    op = check.get("op") if isinstance(check, dict) else check
    if not isinstance(check, dict) or not isinstance(op, str) or op not in OPS:
        return f"has the unknown op {quote(op)}. Use one of {', '.join(OPS)}, or upgrade Demur."
    operation = OPS[check["op"]]
    for name in operation.item_keys:
        if as_id(check.get(name)) not in item_ids:
            return f"needs {quote(name)} to be the id of an item in the input, not {quote(check.get(name))}."
    if spec.kind not in operation.kinds:
        kinds = " or ".join(operation.kinds)
        return f"uses {quote(op)}, which only a {kinds} feature can meet. Use one of {_ops_for(spec)}."
    return operation.error(check, spec)


def is_met(check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
    """Return whether an output meets a check that `check_error` has accepted."""
    return OPS[check["op"]].is_met(check, parsed, spec)


def can_all_hold(checks: Sequence[Check], spec: OutputSpec) -> bool:
    """Return whether some output could meet all of these checks at once.

    It looks at each item's verdict, at each field, and at the prose. It does not follow chains of `before`.
    """
    verdicts_left: dict[str | None, set[str]] = {}
    for check in checks:
        operation = OPS[check["op"]]
        if operation.is_ruled_out(check, checks, spec):
            return False
        allowed = operation.allowed_verdicts(check, spec)
        if allowed is not None:
            left = verdicts_left.setdefault(checked_item(check), set(allowed))
            left.intersection_update(allowed)
            if not left:
                return False
    return True


def follows_from(check: Check, others: Sequence[Check], spec: OutputSpec) -> bool:
    """Return whether one of the other checks on the same item asks for at least as much as this one."""
    operation = OPS[check["op"]]
    return any(other == check or operation.follows_from(check, other, spec) for other in others)


def allowed_verdicts(check: Check, spec: OutputSpec) -> tuple[str, ...] | None:
    """Return the verdicts that a check leaves its item, or None if it says nothing about them."""
    return OPS[check["op"]].allowed_verdicts(check, spec)


def directions_of(checks: Sequence[Check], recorded: ParsedOutput, spec: OutputSpec) -> list[str]:
    """Name each sort of mistake that these checks find in an output, such as `skip → comment`."""
    directions = {OPS[check["op"]].direction(check, recorded, spec) for check in checks}
    return sorted(directions)


def direction_of(checks: Sequence[Check], recorded: ParsedOutput, spec: OutputSpec) -> str:
    """Name all the mistakes that these checks find in an output, as one label."""
    return ", ".join(directions_of(checks, recorded, spec))


def checked_item(check: Check) -> str | None:
    """Return the id of the item that a check is about, or None for a check on the prose."""
    if not OPS[check["op"]].item_keys:
        return None
    return str(check["item"])


def wanted_verdict(check: Check) -> str | None:
    """Return the one verdict that a check needs its item to have, if any. An order needs it selected."""
    return OPS[check["op"]].wanted_verdict(check)


def expected_text(check: Check, items: Items) -> str:
    """Describe what a check asks for, such as `comment` or `prose that contains "refund"`."""
    return OPS[check["op"]].expected(check, items)


def actual_text(check: Check, parsed: ParsedOutput) -> str:
    """Describe what an output has in the place that a check looks at."""
    if parsed.status != "ok":
        return " ".join(parsed.problems)
    return OPS[check["op"]].actual(check, parsed)


def failed_checks(
    checks: Sequence[Check], items: Items, parsed: ParsedOutput, spec: OutputSpec
) -> list[FailedCheck]:
    """List the reasons why an output fails a case. The list is empty exactly when it passes."""
    if parsed.status != "ok" and not checks:
        return [FailedCheck("a valid output", " ".join(parsed.problems))]
    failures = []
    for check in checks:
        if parsed.status == "ok" and is_met(check, parsed, spec):
            continue
        failure = FailedCheck(expected_text(check, items), actual_text(check, parsed))
        item = checked_item(check)
        if item is not None:
            failure = failure._replace(item=item, title=title_of(items[item]))
        failures.append(failure)
    return failures


def _ops_for(spec: OutputSpec) -> str:
    return ", ".join(op for op, operation in OPS.items() if spec.kind in operation.kinds)

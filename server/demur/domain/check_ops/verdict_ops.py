"""The checks on an item's verdict, and on its place in a selection."""

from demur.domain.check_ops.base import UNJUDGED, Check, Items, Operation
from demur.domain.inputs import title_of
from demur.domain.jsontext import JsonObject, quote
from demur.domain.kinds import INCLUDE, OutputSpec
from demur.domain.outputs import ParsedOutput


class _OnVerdict(Operation):
    """The base of the checks that look at one item's verdict."""

    item_keys = ("item",)

    def is_met(self, check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
        return parsed.verdict(str(check["item"])) in (self.allowed_verdicts(check, spec) or ())

    def expected(self, check: Check, items: Items) -> str:
        return str(self.wanted_verdict(check))

    def actual(self, check: Check, parsed: ParsedOutput) -> str:
        return parsed.verdict(str(check["item"])) or "no verdict"

    def direction(self, check: Check, recorded: ParsedOutput, spec: OutputSpec) -> str:
        verdict = recorded.verdict(str(check["item"]))
        return f"{verdict or UNJUDGED} → {self.expected(check, {})}"


class Verdict(_OnVerdict):
    """The item has the verdict `is`."""

    kinds = ("verdict", "selection")
    own_keys = ("is",)

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        return _unknown_verdict_error(check, spec)

    def wanted_verdict(self, check: Check) -> str:
        return str(check["is"])


class Bound(_OnVerdict):
    """On a scale, the item's verdict is `is` or lower (`at_most`), or `is` or higher (`at_least`)."""

    kinds = ("verdict",)
    own_keys = ("is",)

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        if not spec.ordered:
            return (
                f"uses {quote(check['op'])}, which needs ordered verdicts. Declare them so, or use verdict."
            )
        return _unknown_verdict_error(check, spec)

    def follows_from(self, check: Check, other: Check, spec: OutputSpec) -> bool:
        is_as_strict = other["op"] in ("verdict", check["op"])
        return is_as_strict and other["is"] in self.allowed_verdicts(check, spec)

    def expected(self, check: Check, items: Items) -> str:
        return f"{check['op'].replace('_', ' ')} {check['is']}"

    def allowed_verdicts(self, check: Check, spec: OutputSpec) -> tuple[str, ...]:
        index = spec.verdicts.index(check["is"])
        if check["op"] == "at_most":
            return spec.verdicts[: index + 1]
        return spec.verdicts[index:]


class IncludeOrOmit(_OnVerdict):
    """The item is selected (`include`) or is not (`omit`). The op is also the verdict."""

    kinds = ("selection",)

    def wanted_verdict(self, check: Check) -> str:
        return check["op"]


class Before(Operation):
    """The item and `other` are both selected, in that order."""

    kinds = ("selection",)
    item_keys = ("item", "other")
    own_keys = ("other",)

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        if str(check["item"]) == str(check["other"]):
            return "puts an item before itself. Name another item."
        return None

    def is_met(self, check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
        return self.actual(check, parsed) == "before it"

    def expected(self, check: Check, items: Items) -> str:
        other = items[str(check["other"])]
        return f"before {quote(title_of(other))}"

    def actual(self, check: Check, parsed: ParsedOutput) -> str:
        item, other = str(check["item"]), str(check["other"])
        if item not in parsed.selection:
            return "not selected"
        if other not in parsed.selection:
            return "the other item not selected"
        if parsed.selection.index(item) < parsed.selection.index(other):
            return "before it"
        return "after it"

    def direction(self, check: Check, recorded: ParsedOutput, spec: OutputSpec) -> str:
        return "order"

    def wanted_verdict(self, check: Check) -> str:
        return INCLUDE


def _unknown_verdict_error(check: JsonObject, spec: OutputSpec) -> str | None:
    if check.get("is") not in spec.verdicts:
        return f'needs "is" to be one of {quote(spec.verdicts, 200)}, not {quote(check.get("is"))}.'
    return None

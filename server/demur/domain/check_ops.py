"""The table of checks: all that each `op` means, in one class for each.

To add a check, write its class, add it to `Op` and `OPS`, and teach it to the adapter that exports copy,
`demur_cli/exporting/targets/adapters/checks.py`. A test compares the two.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Final, Literal, Required, TypedDict

from demur.domain.inputs import title_of
from demur.domain.jsontext import JsonObject, quote
from demur.domain.kinds import INCLUDE, KINDS, Kind, OutputSpec
from demur.domain.outputs import ParsedOutput

Op = Literal["verdict", "include", "omit", "before", "contains", "lacks", "min_length"]

# One thing that an output must meet. Which fields it has beside `op` depends on the op.
Check = TypedDict(
    "Check",
    {"op": Required[Op], "item": str | int, "other": str | int, "is": str, "text": str, "chars": int},
    total=False,
)

Items = Mapping[str, JsonObject]  # an input's items, by id


class Operation(ABC):
    """The meaning of one op."""

    kinds: tuple[Kind, ...] = tuple(KINDS)  # the kinds of feature that can meet it
    item_fields: tuple[str, ...] = ()  # the check's fields that hold the id of an item

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        """Say what is wrong with the check's other fields, or return None."""
        return None

    @abstractmethod
    def is_met(self, check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
        """Return whether an output whose status is ok meets the check."""

    @abstractmethod
    def expected(self, check: Check, items: Items) -> str:
        """Describe what the check asks for, to follow the word "expected"."""

    @abstractmethod
    def actual(self, check: Check, parsed: ParsedOutput) -> str:
        """Describe what the output has instead, to follow the word "got"."""

    def wanted_verdict(self, check: Check) -> str | None:
        """Return the one verdict that the check needs its item to have, if there is one."""
        return None


class _ItemHasVerdict(Operation):
    """The base of the checks that ask for one exact verdict."""

    item_fields = ("item",)

    def is_met(self, check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
        return parsed.verdict(str(check["item"])) == self.wanted_verdict(check)

    def expected(self, check: Check, items: Items) -> str:
        return str(self.wanted_verdict(check))

    def actual(self, check: Check, parsed: ParsedOutput) -> str:
        return parsed.verdict(str(check["item"])) or "no verdict"


class Verdict(_ItemHasVerdict):
    """The item has the verdict `is`."""

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        if check.get("is") not in spec.verdicts:
            return f'needs "is" to be one of {quote(spec.verdicts, 200)}, not {quote(check.get("is"))}.'
        return None

    def wanted_verdict(self, check: Check) -> str:
        return check["is"]


class IncludeOrOmit(_ItemHasVerdict):
    """The item is selected (`include`) or is not (`omit`). The op is also the verdict."""

    kinds = ("selection",)

    def wanted_verdict(self, check: Check) -> str:
        return check["op"]


class Before(Operation):
    """The item and `other` are both selected, in that order."""

    kinds = ("selection",)
    item_fields = ("item", "other")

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

    def wanted_verdict(self, check: Check) -> str:
        return INCLUDE


class ContainsOrLacks(Operation):
    """The prose has exactly `text` in it (`contains`), or does not (`lacks`)."""

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        text = check.get("text")
        if not isinstance(text, str) or not text:
            return 'needs "text": the text to look for.'
        return None

    def is_met(self, check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
        is_there = check["text"] in (parsed.prose or "")
        return is_there == (check["op"] == "contains")

    def expected(self, check: Check, items: Items) -> str:
        return f"prose that {check['op']} {quote(check['text'])}"

    def actual(self, check: Check, parsed: ParsedOutput) -> str:
        if not parsed.prose:
            return "no prose"
        if check["text"] in parsed.prose:
            return "prose that contains it"
        return "prose that lacks it"


class MinLength(Operation):
    """The prose has at least `chars` characters."""

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        chars = check.get("chars")
        if type(chars) is not int or chars < 0:
            return 'needs "chars": a whole number of characters.'
        return None

    def is_met(self, check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
        return len(parsed.prose or "") >= check["chars"]

    def expected(self, check: Check, items: Items) -> str:
        return f"prose of at least {check['chars']:,} characters"

    def actual(self, check: Check, parsed: ParsedOutput) -> str:
        if not parsed.prose:
            return "no prose"
        return f"{len(parsed.prose):,} characters"


OPS: Final[dict[Op, Operation]] = {
    "verdict": Verdict(),
    "include": IncludeOrOmit(),
    "omit": IncludeOrOmit(),
    "before": Before(),
    "contains": ContainsOrLacks(),
    "lacks": ContainsOrLacks(),
    "min_length": MinLength(),
}

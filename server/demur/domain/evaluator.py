"""Evaluating checks. Each is read as a condition on one named value, so there is one rule for each relation.

Exports copy this module, so it uses only the standard library.
"""

from collections.abc import Mapping, Sequence
from typing import Final, Literal, NamedTuple, Required, TypedDict

from demur.domain.fields import CALLS, ORDER, PROSE, VERDICT, FieldSpec, as_list, equal_json, value_text
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput
from demur.domain.words import has_words

Op = Literal[
    "verdict",
    "include",
    "omit",
    "before",
    "at_most",
    "at_least",
    "field",
    "has",
    "has_not",
    "must",
    "must_not",
    "contains",
    "lacks",
    "min_length",
    "called",
    "not_called",
]
Relation = Literal["equals", "at_most", "at_least", "has", "says", "contains", "length", "precedes", "called"]
Outcome = Literal["passed", "failed", "invalid", "error"]

# One thing that an output must meet. Which keys it has beside `op` depends on the op.
Check = TypedDict(
    "Check",
    {
        "op": Required[Op],
        "item": str | int,
        "other": str | int,
        "name": str,
        "is": Json,
        "value": Json,
        "any": list[str],
        "text": str,
        "chars": int,
        "tool": str,
        "with": JsonObject,
    },
    total=False,
)


class Meaning(NamedTuple):
    """What an op asks, and of which value."""

    relation: Relation
    key: str  # the check's key that holds the operand
    about: FieldSpec | None  # the value that it is about, unless the check has a `name`. None needs a name.
    takes_name: bool = True
    negated: bool = False


OPS: Final[dict[Op, Meaning]] = {
    "verdict": Meaning("equals", "is", VERDICT, takes_name=False),
    "include": Meaning("equals", "op", VERDICT, takes_name=False),
    "omit": Meaning("equals", "op", VERDICT, takes_name=False),
    "before": Meaning("precedes", "other", ORDER, takes_name=False),
    "at_most": Meaning("at_most", "is", VERDICT),
    "at_least": Meaning("at_least", "is", VERDICT),
    "field": Meaning("equals", "is", None),
    "has": Meaning("has", "value", None),
    "has_not": Meaning("has", "value", None, negated=True),
    "must": Meaning("says", "any", PROSE),
    "must_not": Meaning("says", "any", PROSE, negated=True),
    "contains": Meaning("contains", "text", PROSE),
    "lacks": Meaning("contains", "text", PROSE, negated=True),
    "min_length": Meaning("length", "chars", PROSE),
    "called": Meaning("called", "tool", CALLS, takes_name=False),
    "not_called": Meaning("called", "tool", CALLS, takes_name=False, negated=True),
}


class Condition(NamedTuple):
    """What a check asks of one named value."""

    field: FieldSpec
    item: str | None  # None for the prose and the calls, which are not about an item
    relation: Relation
    operand: Json  # for `called`, the `tool` and the arguments that matter, under `with`
    negated: bool = False

    def holds(self, value: Json) -> bool:
        """Return whether this value meets the condition."""
        return self._is_related(value) != self.negated

    def examples(self) -> list[Json]:
        """Return the smallest values that have the relation, of which every other is an extension."""
        match self.relation:
            case "equals" | "contains":
                return [self.operand]
            case "at_most" | "at_least":
                return [choice for choice in self.field.choices or () if self._is_related(choice)]
            case "has":
                return [[self.operand]]
            case "says":
                return list(self.operand)
            case "length":
                return []  # every text that is long enough is one
            case "precedes":
                return [[self.item, self.operand]]
            case "called":
                return [[{"tool": self.operand["tool"], "arguments": self.operand.get("with") or {}}]]

    def _is_related(self, value: Json) -> bool:
        field, operand = self.field, self.operand
        text = value if isinstance(value, str) else ""
        match self.relation:
            case "equals":
                return field.equal(value, operand)
            case "at_most" | "at_least":
                steps = field.steps(operand, value)
                return steps is not None and (steps <= 0 if self.relation == "at_most" else steps >= 0)
            case "has":
                return field.contains(value, operand)
            case "says":
                return any(has_words(text, phrase) for phrase in operand)
            case "contains":
                return operand in text
            case "length":
                return bool(len(text) >= operand)
            case "precedes":
                return self.item in value and operand in value[value.index(self.item) :]
            case "called":
                return any(_is_such_a_call(call, operand) for call in as_list(value))


def condition_of(check: Check, spec: OutputSpec | None = None) -> Condition:
    """Read a valid check. Without a `spec`, the condition's field has only its name, which wording needs."""
    meaning = OPS[check["op"]]
    field = meaning.about
    if field is None or (meaning.takes_name and "name" in check):
        field = (spec and spec.field(check["name"])) or FieldSpec(check["name"])
    elif field is VERDICT and spec:
        field = spec.verdict or VERDICT

    operand: Json = check.get(meaning.key)
    if field.part == "verdict" and spec:
        operand = spec.todays_name(operand)
    elif meaning.relation == "precedes":
        operand = str(operand)
    elif meaning.relation == "called":
        operand = {"tool": operand, "with": check.get("with") or {}}
    item = None if field.part in ("prose", "calls") else str(check["item"])
    return Condition(field, item, meaning.relation, operand, meaning.negated)


def is_met(check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
    """Return whether an output meets a valid check. An item that it left unjudged meets none."""
    condition = condition_of(check, spec)
    if condition.item is not None and not parsed.is_judged(condition.item):
        return False
    if condition.field is CALLS and parsed.calls is None:
        return False
    return condition.holds(parsed.value(condition.item, condition.field))


def is_decided(check: Check, parsed: ParsedOutput) -> bool:
    """Return whether an output says enough for a check to be met or not.

    A replay that stopped at a tool has only its calls so far. They show that a call was made, and never that
    it would not have been.
    """
    if parsed.stopped_at is None:
        return parsed.status == "ok"
    condition = condition_of(check)
    return condition.field is CALLS and condition.holds(parsed.calls) != condition.negated


def outcome_of(checks: Sequence[Check], parsed: ParsedOutput, spec: OutputSpec) -> Outcome:
    """Say how an output does on a case with these checks. A case without checks needs a valid output."""
    if parsed.status == "failed":
        if not checks or not all(is_decided(check, parsed) for check in checks):
            return "error"
    elif parsed.status != "ok":
        return "error" if parsed.needs_rename else "invalid"
    for check in checks:
        if not is_met(check, parsed, spec):
            return "failed"
    return "passed"


def _is_such_a_call(call: JsonObject, wanted: Mapping[str, Json]) -> bool:
    """Return whether a call is of the wanted tool, with each of the arguments that matter."""
    if call["tool"] != wanted["tool"]:
        return False
    for name, value in wanted["with"].items():
        given = call["arguments"].get(name)
        # A person who types an argument cannot know whether the tool takes 123 or "123".
        if not equal_json(given, value) and value_text(given) != value_text(value):
            return False
    return True

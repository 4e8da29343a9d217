"""What a rule concludes of an item, and whether reviewers' answers bear that out."""

from dataclasses import dataclass
from typing import NamedTuple, Self, assert_never

from demur.domain.check_ops import Check
from demur.domain.checks import can_all_hold, check_error, expected_text, verdict_check
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.domain.kinds import OutputSpec
from demur.domain.payloads import JudgedItem
from demur_cli.formatting import join_names

_MAX_NAMES = 20  # of verdicts or fields, in an error


class Evidence(NamedTuple):
    """What the answers about one item say of a rule's conclusion."""

    rule_is_right: bool
    model_was_right: bool
    expected: str  # what reviewers wanted, in words


@dataclass(frozen=True)
class Conclusion:
    """A verdict, a field's value or a tag, as a check whose item is yet to be filled in."""

    spec: OutputSpec
    check: Check

    @classmethod
    def parse(cls, text: str, feature: str, spec: OutputSpec) -> Self:
        """Read the value of `--then`. Raise InputError if the feature could not give it."""
        match spec.kind:
            case "verdict" | "selection":
                if text not in spec.verdicts:
                    verdicts = join_names(spec.verdicts, _MAX_NAMES)
                    raise InputError(f"{quote(text)} is not a verdict of {feature}. Use one of: {verdicts}.")
                return cls(spec, verdict_check(spec.kind, "", text))
            case "fields":
                return cls(spec, _field_check(text, feature, spec))
            case "text":
                raise InputError(
                    f"A trigger has no meaning for {feature}, which writes text and gives no verdict. "
                    "Test a change to it with `demur try`, and its quality with `demur compare`."
                )
            case _:
                assert_never(spec.kind)

    def evidence(self, item: JudgedItem) -> Evidence | None:
        """Weigh the conclusion against one item, or return None if its answers say nothing about it."""
        if item["expected"] is not None:
            is_right = verdict_check(self.spec.kind, "", item["expected"]) == self.check
            return Evidence(is_right, item["expected"] == item["verdict"], item["expected"])
        checks = [check for check in item["checks"] if self._is_spoken_to_by(check, item)]
        if not checks:
            return None
        own_check = self.check.copy()
        own_check["item"] = item["item"]
        return Evidence(
            rule_is_right=can_all_hold([own_check, *checks], self.spec),
            model_was_right=item["outcome"] == "agreed",
            expected=" and ".join(expected_text(check, {}) for check in checks),
        )

    def _is_spoken_to_by(self, check: Check, item: JudgedItem) -> bool:
        """Return whether a check is about this same verdict, field or tag, as the feature is today."""
        if check_error(check, self.spec, [item["item"]]):
            return False
        if "name" not in self.check:
            return check["op"] in ("at_most", "at_least")
        if check["name"] != self.check["name"]:
            return False
        if self.check["op"] == "field":
            return True
        if check["op"] == "field":
            # The correction of a whole list does not say whether the model had this one tag right.
            return item["outcome"] == "agreed"
        return bool(check["value"] == self.check["value"])


def _field_check(text: str, feature: str, spec: OutputSpec) -> Check:
    name, equals, typed = text.partition("=")
    field = spec.field(name.strip())
    if field is None or not equals:
        names = join_names([field.name for field in spec.fields], _MAX_NAMES)
        raise InputError(f"{feature} has fields, so give --then as NAME=VALUE. NAME is one of: {names}.")
    value = field.parse_typed(typed, recorded=None)
    if not field.many:
        return {"op": "field", "name": field.name, "is": value}
    if value is None:
        raise InputError(f"Give --then the tag that such an item should have, as {field.name}=TAG.")
    return {"op": "has", "name": field.name, "value": value}

"""What a feature declares: its verdicts, which of them are hidden, and its rule."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from demur.domain.errors import FieldError, InputError
from demur.domain.jsontext import JsonObject, quote

KINDS = ("verdict", "selection")
INCLUDE, OMIT = "include", "omit"
DEFAULT_KEEP_DAYS = 30
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"


@dataclass(frozen=True)
class FeatureDefinition:
    """One version of a feature."""

    kind: str
    verdicts: tuple[str, ...]
    hidden: tuple[str, ...] = ()
    rule: str = ""
    public_rule: str | None = None
    keep_days: int | None = DEFAULT_KEEP_DAYS

    def shows(self, verdict: str | None) -> bool:
        """Whether the product shows an item with this verdict. An unjudged item (None) is not shown."""
        return verdict is not None and verdict not in self.hidden

    def to_json(self) -> JsonObject:
        return {**vars(self), "verdicts": list(self.verdicts), "hidden": list(self.hidden)}

    @classmethod
    def from_json(cls, data: JsonObject) -> "FeatureDefinition":
        return cls(
            data["kind"],
            tuple(data["verdicts"]),
            tuple(data["hidden"]),
            data["rule"],
            data["public_rule"],
            data["keep_days"],
        )


def validate_name(name: str) -> str:
    if not isinstance(name, str) or not re.fullmatch(NAME_PATTERN, name):
        raise InputError.at(
            "name",
            f"{quote(name)} cannot name a feature. Use up to 100 letters, digits, dots, dashes and "
            "underscores, starting with a letter or digit.",
        )
    return name


def define(
    *,
    rule: str,
    kind: str = "verdict",
    verdicts: Sequence[str] | None = None,
    hidden: Sequence[str] | None = None,
    public_rule: str | None = None,
    keep_days: int | None = DEFAULT_KEEP_DAYS,
) -> FeatureDefinition:
    errors = []
    if kind == "selection":
        for field, given, fixed in (("verdicts", verdicts, [INCLUDE, OMIT]), ("hidden", hidden, [OMIT])):
            if given and list(given) != fixed:
                errors.append(FieldError(field, f"is always {quote(fixed)} for a selection. Leave it out."))
        verdicts, hidden = (INCLUDE, OMIT), (OMIT,)
    verdicts, hidden = tuple(verdicts or ()), tuple(hidden or ())
    if len(verdicts) < 2:
        errors.append(FieldError("verdicts", "needs at least two verdicts, or the kind selection."))
    elif len(set(verdicts)) < len(verdicts):
        errors.append(FieldError("verdicts", "names a verdict twice. Give each once."))
    errors += [
        FieldError("hidden", f"{quote(verdict)} is not one of the verdicts. Add it there, or remove it here.")
        for verdict in hidden
        if verdict not in verdicts
    ]
    if not rule.strip():
        errors.append(FieldError("rule", "is empty. Reviewers are asked about the rule, so state it."))
    if errors:
        raise InputError.naming(errors)
    # The order of `hidden` means nothing, so it must not make a new version.
    return FeatureDefinition(
        kind, verdicts, tuple(v for v in verdicts if v in hidden), rule, public_rule, keep_days
    )

"""What a feature declares: its kind, its verdicts, which of them are hidden, and its rule."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from demur.domain.caching import cached_property
from demur.domain.errors import FieldError, InputError
from demur.domain.fields import FieldJson, FieldSpec, declarations_error, field_specs
from demur.domain.jsontext import Json, quote
from demur.domain.kinds import KINDS, Kind, OutputSpec, SpecJson
from demur.domain.outputs import ParsedOutput

DEFAULT_KEEP_DAYS = 30
DEFAULT_REPORT_DAYS = 90
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}"


class DefinitionJson(SpecJson):
    """A definition as the store keeps it and as the API returns it."""

    hidden: list[str]
    rule: str
    public_rule: str | None
    keep_days: int | None
    report_days: int | None


@dataclass(frozen=True)
class FeatureDefinition:
    """One version of a feature."""

    kind: Kind
    verdicts: tuple[str, ...]
    hidden: tuple[str, ...] = ()
    rule: str = ""
    public_rule: str | None = None
    keep_days: int | None = DEFAULT_KEEP_DAYS
    ordered: bool = False
    fields: tuple[FieldSpec, ...] = ()
    report_days: int | None = DEFAULT_REPORT_DAYS  # how long an unconfirmed report is kept; None is for ever
    # If verdicts have been renamed since this version, the names above are today's. These two then hold the
    # version as it was declared, and today's name for each of its verdicts that has changed.
    recorded_as: "FeatureDefinition | None" = field(default=None, compare=False)
    renamed: Mapping[str, str] = field(default_factory=dict, compare=False)

    @cached_property
    def spec(self) -> OutputSpec:
        """What a valid output of this feature may say."""
        return OutputSpec(self.kind, self.verdicts, self.ordered, self.fields)

    def shows(self, verdict: str | None) -> bool:
        """Return whether the product shows an item with this verdict. An unjudged one (None) is not shown."""
        return verdict is not None and verdict not in self.hidden

    def shows_item(self, parsed: ParsedOutput, item: str) -> bool:
        """Return whether the product shows an item of this output. In every kind, an unjudged one is not."""
        item_output = parsed.by_item.get(item)
        return item_output is not None and item_output.verdict not in self.hidden

    def widened(self, later: "FeatureDefinition") -> "FeatureDefinition":
        """Return the definition with the verdicts, fields and choices that a later version has added."""
        if later.kind != self.kind or later.spec == self.spec:
            return self
        spec = self.spec.widened(later.spec)
        added_hidden = [verdict for verdict in later.hidden if verdict not in self.verdicts]
        hidden = (*self.hidden, *added_hidden)
        return replace(self, verdicts=spec.verdicts, hidden=hidden, ordered=spec.ordered, fields=spec.fields)

    def to_json(self) -> DefinitionJson:
        """Return the definition in its stored form."""
        return {
            **self.spec.to_json(),
            "hidden": list(self.hidden),
            "rule": self.rule,
            "public_rule": self.public_rule,
            "keep_days": self.keep_days,
            "report_days": self.report_days,
        }

    @classmethod
    def from_json(cls, data: DefinitionJson) -> "FeatureDefinition":
        """Rebuild a definition from its stored form, or from the API's description of a feature."""
        spec = OutputSpec.from_json(data)
        return cls(
            kind=spec.kind,
            verdicts=spec.verdicts,
            ordered=spec.ordered,
            fields=spec.fields,
            hidden=tuple(data["hidden"]),
            rule=data["rule"],
            public_rule=data["public_rule"],
            keep_days=data["keep_days"],
            report_days=data.get("report_days"),  # release 0.1.0 had none, and kept reports for ever
        )


def validate_name(name: str) -> str:
    """Return a feature's name, or raise InputError if it is not one that a URL can hold."""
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
    kind: Kind | None = None,
    verdicts: Sequence[str] | None = None,
    hidden: Sequence[str] | None = None,
    public_rule: str | None = None,
    keep_days: int | None = DEFAULT_KEEP_DAYS,
    report_days: int | None = DEFAULT_REPORT_DAYS,
    ordered: bool = False,
    fields: Mapping[str, FieldJson] | None = None,
) -> FeatureDefinition:
    """Build a definition from a declaration, or raise an InputError that names all that is wrong with it.

    Without a `kind`, it is `fields` if there are fields, and otherwise `verdict`.
    """
    if kind is None:
        kind = "verdict" if fields is None else "fields"
    facts = KINDS[kind]
    errors = []
    if facts.fixed_verdicts is not None:
        errors += _fixed_errors("verdicts", verdicts, facts.fixed_verdicts, kind)
        errors += _fixed_errors("hidden", hidden, facts.fixed_hidden or (), kind)
        verdicts, hidden = facts.fixed_verdicts, facts.fixed_hidden
    verdicts = tuple(verdicts or ())
    hidden = tuple(hidden or ())
    if facts.has_verdicts:
        errors += _verdict_errors(verdicts, hidden)
    errors += spec_option_errors(kind, ordered, fields)
    if not rule.strip():
        errors.append(FieldError("rule", "is empty. Reviewers are asked about the rule, so state it."))
    if errors:
        raise InputError.naming(errors)
    # The order of `hidden` means nothing, so it must not make a new version.
    hidden_in_order = tuple(verdict for verdict in verdicts if verdict in hidden)
    return FeatureDefinition(
        kind,
        verdicts,
        hidden_in_order,
        rule,
        public_rule,
        keep_days,
        ordered,
        field_specs(fields or {}),
        report_days,
    )


def spec_option_errors(kind: Kind, ordered: Json, fields: Json) -> list[FieldError]:
    """List what is wrong with the `ordered` and `fields` of a declaration, or of a case."""
    errors = []
    if not isinstance(ordered, bool | None):
        errors.append(FieldError("ordered", "must be true or false."))
    elif ordered and kind != "verdict":
        errors.append(
            FieldError("ordered", f"is for verdicts that form a scale, not for {kind}. Leave it out.")
        )
    if kind == "fields":
        message = declarations_error(fields)
        if message:
            errors.append(FieldError("fields", message))
    elif fields:
        errors.append(FieldError("fields", f"is for the kind fields, not for {kind}. Leave it out."))
    return errors


def _fixed_errors(
    name: str, given: Sequence[str] | None, fixed: Sequence[str], kind: Kind
) -> list[FieldError]:
    if given and not fixed:
        return [FieldError(name, f"has no meaning for the kind {kind}. Leave it out.")]
    if given and list(given) != list(fixed):
        return [FieldError(name, f"is always {quote(fixed)} for a {kind}. Leave it out.")]
    return []


def _verdict_errors(verdicts: Sequence[str], hidden: Sequence[str]) -> list[FieldError]:
    errors = []
    if len(verdicts) < 2:
        errors.append(
            FieldError("verdicts", "needs at least two verdicts, or the kind selection, fields or text.")
        )
    elif len(set(verdicts)) < len(verdicts):
        errors.append(FieldError("verdicts", "names a verdict twice. Give each once."))
    for verdict in hidden:
        if verdict not in verdicts:
            message = f"{quote(verdict)} is not one of the verdicts. Add it there, or remove it here."
            errors.append(FieldError("hidden", message))
    return errors

"""What a feature declares: its kind, its verdicts or fields, which verdicts are hidden, and its rule."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Unpack, cast

from demur.domain import jsontext, limits
from demur.domain.caching import cached_property
from demur.domain.checks import Check, condition_of
from demur.domain.errors import FieldError, InputError
from demur.domain.fields import VALUE_TYPES, FieldJson, FieldSpec, value_text
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import KINDS, OMIT, Kind, OutputSpec, SpecJson, Tools
from demur.domain.outputs import ParsedOutput

if TYPE_CHECKING:
    from demur.domain.requests import FeatureRequest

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
    tools: Tools = ()
    # If verdicts have been renamed since this version, the names above are today's, and this is the version
    # as it was declared.
    recorded_as: "FeatureDefinition | None" = field(default=None, compare=False)
    renamed: Mapping[str, str] = field(default_factory=dict, compare=False)  # today's name, by each old one

    @cached_property
    def spec(self) -> OutputSpec:
        """What a valid output of this feature may say."""
        renamed = tuple(self.renamed.items())
        return OutputSpec(self.kind, self.verdicts, self.ordered, self.fields, self.tools, renamed)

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
        added_hidden = [verdict for verdict in later.hidden if verdict not in self.verdicts]
        return replace(self, hidden=(*self.hidden, *added_hidden), **_parts(self.spec.widened(later.spec)))

    def to_json(self) -> DefinitionJson:
        """Return the definition in its stored form."""
        return {
            **replace(self.spec, renamed=()).to_json(),
            "hidden": list(self.hidden),
            "rule": self.rule,
            "public_rule": self.public_rule,
            "keep_days": self.keep_days,
            "report_days": self.report_days,
        }

    @classmethod
    def from_json(cls, data: DefinitionJson) -> "FeatureDefinition":
        """Rebuild a definition from its stored form, or from the API's description of a feature."""
        return cls(
            **_parts(OutputSpec.from_json(data)),
            hidden=tuple(data["hidden"]),
            rule=data["rule"],
            public_rule=data["public_rule"],
            keep_days=data["keep_days"],
            report_days=data.get("report_days"),  # release 0.1.0 had none, and kept reports for ever
        )


def _parts(spec: OutputSpec) -> JsonObject:
    """Return the attributes that a definition takes from its spec."""
    names = ("kind", "verdicts", "ordered", "fields", "tools")
    return {"renamed": dict(spec.renamed), **{name: getattr(spec, name) for name in names}}


def validate_name(name: str) -> str:
    """Return a feature's name, or raise InputError if it is not one that a URL can hold."""
    if not isinstance(name, str) or not re.fullmatch(NAME_PATTERN, name):
        allowed = "up to 100 letters, digits, dots, dashes and underscores, starting with a letter or digit"
        raise InputError.at("name", f"{quote(name)} cannot name a feature. Use {allowed}.")
    return name


def define(**parts: Unpack["FeatureRequest"]) -> FeatureDefinition:
    """Build a definition from a declaration, or raise an InputError that names all that is wrong with it.

    Without a `kind`, it is `fields` if there are fields, and otherwise `verdict`.
    """
    kind = parts.get("kind") or ("verdict" if parts.get("fields") is None else "fields")
    verdicts, hidden = tuple(parts.get("verdicts") or ()), tuple(parts.get("hidden") or ())
    errors = [*_verdict_errors(kind, verdicts, hidden), *spec_errors(kind, parts)]
    if not parts["rule"].strip():
        errors.append(FieldError("rule", "is empty. Reviewers are asked about the rule, so state it."))
    if errors:
        raise InputError.naming(errors)
    # The order of `hidden` means nothing, so it must not make a new version.
    in_order = [OMIT] if kind == "selection" else [verdict for verdict in verdicts if verdict in hidden]
    defaults = {"public_rule": None, "keep_days": DEFAULT_KEEP_DAYS, "report_days": DEFAULT_REPORT_DAYS}
    definition = {**defaults, **parts, "kind": kind, "hidden": in_order}
    return FeatureDefinition.from_json(cast(DefinitionJson, definition))


def spec_errors(kind: Json, parts: Mapping[str, Json]) -> Iterator[FieldError]:
    """Yield what is wrong with the kind, `ordered`, `fields` and `tools` of a declaration, or of a case."""
    if not isinstance(kind, str) or kind not in KINDS:
        yield FieldError("kind", f"is {quote(kind)}. Use one of {', '.join(KINDS)}.")
    if parts.get("ordered") not in (None, False, True):
        yield FieldError("ordered", "must be true or false.")
    for name, its_kind in (("ordered", "verdict"), ("fields", "fields")):
        if parts.get(name) and kind != its_kind:
            yield FieldError(name, f"is for the kind {its_kind}, not for {kind}. Leave it out.")
    if kind == "fields" and (message := declarations_error(parts.get("fields"))):
        yield FieldError("fields", message)
    if parts.get("tools") is not None and not _are_tools(parts["tools"]):
        yield FieldError("tools", 'must name the parameters of each tool, such as {"refund": ["order_id"]}.')


def _are_tools(tools: Json) -> bool:
    if not isinstance(tools, dict) or len(tools) > limits.VERDICTS:
        return False
    for name, parameters in tools.items():
        if not isinstance(parameters, list | tuple) or not all(map(_is_short_text, [name, *parameters])):
            return False
    return True


def declarations_error(declarations: Json) -> str | None:
    """Say what is wrong with a feature's `fields`, or return None."""
    if not isinstance(declarations, dict) or not 0 < len(declarations) <= limits.VERDICTS:
        return f'must name at least one field and at most {limits.VERDICTS:,}, such as {{"total": {{}}}}.'
    for name, declaration in declarations.items():
        if not _is_short_text(name):
            return f"has the name {quote(name)}. Use text of 1 to {limits.NAME_CHARS} characters."
        message = _declaration_error(declaration)
        if message:
            return f"{quote(name)} {message}"
    return None


def _declaration_error(declaration: Json) -> str | None:
    if not isinstance(declaration, dict) or not declaration.keys() <= FieldJson.__annotations__.keys():
        return f"is {quote(declaration)}. Give {{}} or an object with any of choices, ordered, many and type."
    for flag in ("many", "ordered"):
        if not isinstance(declaration.get(flag), bool | None):
            return f'needs "{flag}" to be true or false.'
    if declaration.get("type") not in (None, *VALUE_TYPES):
        return f'needs "type" to be one of: {", ".join(VALUE_TYPES)}.'
    choices = declaration.get("choices")
    if declaration.get("ordered") and (choices is None or declaration.get("many")):
        return 'is "ordered", which makes a scale of single "choices". For a list in order, declare {}.'
    if declaration.get("type") == "text" and (choices is not None or declaration.get("many")):
        return 'is text, so it cannot have "choices" or "many". Use the type string.'
    if choices is None:
        return None
    if not isinstance(choices, list | tuple) or not 0 < len(choices) <= limits.VERDICTS:
        return f'needs "choices" to be a list of 1 to {limits.VERDICTS:,} values.'
    for choice in choices:
        if not isinstance(choice, int) and not _is_short_text(choice):
            return f"has the choice {quote(choice)}. Use short text, whole numbers, or true and false."
    if len(set(map(value_text, choices))) < len(choices):
        return "names a choice twice. Give each once."
    return None


def _is_short_text(value: Json) -> bool:
    return isinstance(value, str) and 0 < len(value) <= limits.NAME_CHARS and not jsontext.text_error(value)


def _verdict_errors(kind: Kind, verdicts: tuple[str, ...], hidden: tuple[str, ...]) -> Iterator[FieldError]:
    fixed = KINDS[kind].fixed_verdicts
    if fixed is not None:
        for name, given, own in (("verdicts", verdicts, fixed), ("hidden", hidden, fixed[1:])):
            if given and given != own:
                yield FieldError(name, f"is always {quote(own)} for the kind {kind}. Leave it out.")
        return
    if len(verdicts) < 2:
        yield FieldError("verdicts", "needs at least two verdicts, or the kind selection, fields or text.")
    elif len(set(verdicts)) < len(verdicts):
        yield FieldError("verdicts", "names a verdict twice. Give each once.")
    for verdict in hidden:
        if verdict not in verdicts:
            yield FieldError("hidden", f"{quote(verdict)} is not one of the verdicts. Add it, or remove it.")


# Renaming a verdict, or merging it into another. What the model said is never rewritten: a decision keeps its
# output and its version, and its verdicts are translated into today's names when it is read.


def validate_rename(definitions: list[FeatureDefinition], old: str, new: str) -> None:
    """Raise InputError unless `old` can become `new` in a feature with these versions, the latest last.

    The product may have declared the new name already, so `old` need only be in an earlier version.
    """
    latest = definitions[-1]
    if KINDS[latest.kind].fixed_verdicts is not None:
        raise InputError(f"Only a feature's own verdicts can be renamed. The kind {latest.kind} has none.")
    known = quote(latest.verdicts, 200)
    if old == new:
        raise InputError.at("new", "is the same as the old name. Give another.")
    if not any(old in definition.verdicts for definition in definitions):
        raise InputError.at("old", f"{quote(old)} is not a verdict of this feature. Use one of {known}.")
    if old not in latest.verdicts and new not in latest.verdicts:
        raise InputError.at("new", f"{quote(old)} has been dropped, so merge it into one of {known}.")
    if old in latest.verdicts and new in latest.verdicts:
        if len(latest.verdicts) == 2:
            raise InputError.at("new", "is the only other verdict, and a feature needs two. Give a new name.")
        distance = abs(latest.verdicts.index(old) - latest.verdicts.index(new))
        if latest.ordered and distance > 1:
            raise InputError.at("new", f"is not next to {quote(old)} on the scale. Merge only neighbours.")


def renamed_definition(definition: FeatureDefinition, old: str, new: str) -> FeatureDefinition:
    """Return a version's definition with one verdict renamed. It remembers how its outputs were recorded.

    In a merge, the verdict that remains keeps its place and whether it is hidden.
    """
    if KINDS[definition.kind].fixed_verdicts or old not in definition.verdicts:
        return definition
    dropped = old if new in definition.verdicts else None
    recorded_as = definition.recorded_as or definition
    todays_names = dict(definition.renamed)
    for name in recorded_as.verdicts:
        if todays_names.get(name, name) == old:
            todays_names[name] = new
    return replace(
        definition,
        verdicts=tuple(new if name == old else name for name in definition.verdicts if name != dropped),
        hidden=tuple(new if name == old else name for name in definition.hidden if name != dropped),
        recorded_as=recorded_as,
        renamed={name: today for name, today in todays_names.items() if name != today},
    )


def with_former_names(definition: FeatureDefinition, renames: Iterable[tuple[str, str]]) -> FeatureDefinition:
    """Tell a version of the renames that came before it, since code with an old name may record under it."""
    names: dict[str, str] = {}
    for old, new in renames:
        names = {name: new if today == old else today for name, today in names.items()}
        names[old] = new
    verdicts = definition.verdicts
    former = {name: today for name, today in names.items() if name not in verdicts and today in verdicts}
    return replace(definition, renamed=former) if former else definition


def in_todays_names(declared: FeatureDefinition, versions: list[FeatureDefinition]) -> FeatureDefinition:
    """Translate a declaration that still has a verdict's old name, given the versions, the latest last.

    Otherwise old code would undo a rename whenever it restarted, or its prompt changed. A declaration that
    has the new name too means the old one as a verdict of its own, unless the two were merged.
    """
    names = set(declared.verdicts)
    recorded = [set((version.recorded_as or version).verdicts) for version in versions]
    for old, new in versions[-1].renamed.items():
        if new not in names or any({old, new} <= verdicts for verdicts in recorded):
            declared = renamed_definition(declared, old, new)
    return replace(declared, recorded_as=None, renamed={})


def renamed_checks(checks: Iterable[Check], names: Mapping[str, str]) -> list[Check]:
    """Return the checks with each verdict that `names` has replaced by its new name."""
    renamed = [check.copy() for check in checks]
    for check in renamed:
        if condition_of(check).field.part == "verdict" and check.get("is") in names:
            check["is"] = names[check["is"]]
    return renamed


def renamed_direction(direction: str, old: str, new: str) -> str:
    """Rename a verdict in the direction of a bound on a scale, such as `5 → at most 2`."""
    if direction.startswith(f"{old} → "):
        direction = new + direction.removeprefix(old)
    if direction.endswith((f" → at most {old}", f" → at least {old}")):
        direction = direction.removesuffix(old) + new
    return direction

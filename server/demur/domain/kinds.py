"""The kinds of feature, and what each one means.

A kind says what form the model's output has. `KINDS` holds the plain facts about each, `outputs` parses each
form, and `check_ops` says which checks apply to it. Elsewhere, code that depends on the kind uses `match`
with `assert_never`, so that mypy lists the places that a new kind must reach.

A scale is no kind of its own: it is a `verdict` feature whose verdicts are `ordered`.
"""

from dataclasses import dataclass
from typing import Final, Literal, NotRequired, TypedDict

from demur.domain.fields import FieldJson, FieldSpec, field_specs

Kind = Literal["verdict", "selection", "fields", "text"]

# The two verdicts of a selection.
INCLUDE: Final = "include"
OMIT: Final = "omit"


@dataclass(frozen=True)
class KindFacts:
    """What is true of every feature of one kind."""

    output_key: str  # the key of the output that holds the decision
    output_form: str  # the output, as a message describes it
    # The kind's own verdicts, and which of them are hidden. None means that each feature declares them.
    fixed_verdicts: tuple[str, ...] | None = None
    fixed_hidden: tuple[str, ...] | None = None

    @property
    def has_verdicts(self) -> bool:
        """Whether the model gives each item a verdict."""
        return self.fixed_verdicts != ()


KINDS: Final[dict[Kind, KindFacts]] = {
    "verdict": KindFacts(output_key="verdicts", output_form='{"verdicts": {item id: verdict}}'),
    "selection": KindFacts(
        output_key="selection",
        output_form='{"selection": [item id, …]}',
        fixed_verdicts=(INCLUDE, OMIT),
        fixed_hidden=(OMIT,),
    ),
    "fields": KindFacts(
        output_key="fields",
        output_form='{"fields": {item id: {name: value}}}',
        fixed_verdicts=(),
        fixed_hidden=(),
    ),
    "text": KindFacts(output_key="prose", output_form='{"prose": text}', fixed_verdicts=(), fixed_hidden=()),
}


class SpecJson(TypedDict):
    """An output spec as replies and case files hold it. The last two are present only where they apply."""

    kind: Kind
    verdicts: list[str]
    ordered: NotRequired[bool]
    fields: NotRequired[dict[str, FieldJson]]


@dataclass(frozen=True)
class OutputSpec:
    """What a valid output may say. A feature's definition and a case each have one."""

    kind: Kind
    verdicts: tuple[str, ...] = ()
    ordered: bool = False  # the verdicts are a scale, lowest first
    fields: tuple[FieldSpec, ...] = ()

    def field(self, name: object) -> FieldSpec | None:
        """Return the field with this name, or None."""
        for field in self.fields:
            if field.name == name:
                return field
        return None

    def widened(self, later: "OutputSpec") -> "OutputSpec":
        """Return the spec with the verdicts, fields and choices that a later one has added.

        Nothing is taken away, so an output that was valid stays valid.
        """
        if later.kind != self.kind:
            return self
        verdicts, ordered = self.verdicts, self.ordered
        if later.ordered or not set(later.verdicts) <= set(verdicts):
            verdicts, ordered = _merged(self.verdicts, later.verdicts), later.ordered
        fields = {field.name: field for field in self.fields}
        for field in later.fields:
            fields[field.name] = fields.get(field.name, field).widened(field)
        return OutputSpec(self.kind, verdicts, ordered, tuple(fields.values()))

    def to_json(self) -> SpecJson:
        """Return the spec as replies and case files hold it."""
        data: SpecJson = {"kind": self.kind, "verdicts": list(self.verdicts)}
        if self.ordered:
            data["ordered"] = True
        if self.fields:
            data["fields"] = {field.name: field.to_json() for field in self.fields}
        return data

    @classmethod
    def from_json(cls, data: SpecJson) -> "OutputSpec":
        """Rebuild a spec from a reply or a case line that the server wrote."""
        fields = field_specs(data.get("fields") or {})
        return cls(data["kind"], tuple(data["verdicts"]), bool(data.get("ordered")), fields)


def _merged(earlier: tuple[str, ...], later: tuple[str, ...]) -> tuple[str, ...]:
    """Return the later verdicts in their order, with each dropped one after the verdict that it followed."""
    merged = list(later)
    position = 0
    for verdict in earlier:
        if verdict not in merged:
            merged.insert(position, verdict)
        position = merged.index(verdict) + 1
    return tuple(merged)

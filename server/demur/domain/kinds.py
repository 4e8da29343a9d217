"""What a valid output of a feature may say: its kind, and its named values.

A kind says only how an output is written. `outputs` parses each kind, and all that follows works on the named
values of `OutputSpec`. Exports copy this module, so it uses only the standard library.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Final, Literal, NamedTuple, NotRequired, TypedDict

from demur.domain.fields import (
    CALLS,
    ORDER,
    PROSE,
    AnyChoice,
    FieldJson,
    FieldSpec,
    field_specs,
    merged_choices,
)

Kind = Literal["verdict", "selection", "fields", "text"]

# The two verdicts of a selection.
INCLUDE: Final = "include"
OMIT: Final = "omit"

Tools = tuple[tuple[str, tuple[str, ...]], ...]  # each tool's name, with the names of its parameters


class KindFacts(NamedTuple):
    """What is true of every feature of one kind."""

    output_key: str  # the key of the output that holds the decision
    output_form: str  # the output, as a message describes it
    fixed_verdicts: tuple[str, ...] | None  # None means that each feature declares its own


KINDS: Final[dict[Kind, KindFacts]] = {
    "verdict": KindFacts("verdicts", '{"verdicts": {item id: verdict}}', None),
    "selection": KindFacts("selection", '{"selection": [item id, …]}', (INCLUDE, OMIT)),
    "fields": KindFacts("fields", '{"fields": {item id: {name: value}}}', ()),
    "text": KindFacts("prose", '{"prose": text}', ()),
}


class SpecJson(TypedDict):
    """An output spec as replies and case files hold it. The optional parts appear only where they apply."""

    kind: Kind
    verdicts: list[str]
    ordered: NotRequired[bool]
    fields: NotRequired[dict[str, FieldJson]]
    tools: NotRequired[dict[str, list[str]]]
    renamed: NotRequired[dict[str, str]]


@dataclass(frozen=True)
class OutputSpec:
    """What a valid output may say. A feature's definition and a case each have one."""

    kind: Kind
    verdicts: tuple[str, ...] = ()
    ordered: bool = False  # the verdicts are a scale, lowest first
    fields: tuple[FieldSpec, ...] = ()
    tools: Tools = ()  # those that a reviewer may choose from
    renamed: tuple[tuple[str, str], ...] = ()  # each name that a verdict once had, with today's

    @property
    def verdict(self) -> FieldSpec | None:
        """The verdict as a named value, or None if the feature gives none."""
        if not self.verdicts:
            return None
        return FieldSpec("verdict", self.verdicts, ordered=self.ordered, part="verdict")

    @property
    def values(self) -> tuple[FieldSpec, ...]:
        """The named values that the model gives for each item. A text is about the input's one item."""
        if self.kind == "text":
            return (PROSE,)
        verdict = self.verdict
        return (verdict,) if verdict else self.fields

    @property
    def shared(self) -> tuple[FieldSpec, ...]:
        """The named values of the whole output that a person may disagree with."""
        if self.kind == "selection":
            return (ORDER, PROSE, CALLS)
        return (CALLS,)

    @property
    def is_numbered(self) -> bool:
        """Whether verdicts that form no scale are numbers, as an enum's were before they had its names."""
        return not self.ordered and any(verdict.isdigit() for verdict in self.verdicts)

    def field(self, name: object) -> FieldSpec | None:
        """Return the declared field with this name, or None."""
        for field in self.fields:
            if field.name == name:
                return field
        return None

    def todays_name(self, verdict: AnyChoice) -> AnyChoice | str:
        """Return the name that a verdict has now, which code that is older than a rename does not know."""
        if self.renamed and verdict not in self.verdicts:
            for old, new in self.renamed:
                if old == verdict:
                    return new
        return verdict

    def widened(self, later: "OutputSpec") -> "OutputSpec":
        """Return the spec with the verdicts, fields, choices and tools that a later one has added.

        Nothing is taken away, so an output that was valid stays valid.
        """
        if later.kind != self.kind:
            return self
        fields = {field.name: field for field in self.fields}
        for field in later.fields:
            fields[field.name] = fields.get(field.name, field).widened(field)
        own_verdicts = tuple(dict.fromkeys(map(later.todays_name, self.verdicts)))
        widened = replace(
            self,
            verdicts=own_verdicts,
            fields=tuple(fields.values()),
            tools=tuple(dict(self.tools + later.tools).items()),
            renamed=tuple(dict(later.renamed + self.renamed).items()),
        )
        if widened.is_numbered and not any(verdict.isdigit() for verdict in later.verdicts):
            return widened  # the names are no new verdicts, and only a rename can say which number each was
        if later.ordered or not set(later.verdicts) <= set(own_verdicts):
            verdicts = merged_choices(own_verdicts, later.verdicts)
            return replace(widened, verdicts=verdicts, ordered=later.ordered)
        return widened

    def to_json(self) -> SpecJson:
        """Return the spec as replies and case files hold it."""
        data: SpecJson = {"kind": self.kind, "verdicts": list(self.verdicts)}
        if self.ordered:
            data["ordered"] = True
        if self.fields:
            data["fields"] = {field.name: field.to_json() for field in self.fields}
        if self.tools:
            data["tools"] = {name: list(parameters) for name, parameters in self.tools}
        if self.renamed:
            data["renamed"] = dict(self.renamed)
        return data

    @classmethod
    def from_json(cls, data: SpecJson) -> "OutputSpec":
        """Rebuild a spec from a reply or a case line that the server wrote."""
        return cls(
            kind=data["kind"],
            verdicts=tuple(data["verdicts"]),
            ordered=bool(data.get("ordered")),
            fields=field_specs(data.get("fields") or {}),
            tools=tool_specs(data.get("tools") or {}),
            renamed=tuple((data.get("renamed") or {}).items()),
        )


def tool_specs(declarations: Mapping[str, Iterable[str]]) -> Tools:
    """Build the tools from declarations that have been validated."""
    return tuple((name, tuple(parameters)) for name, parameters in declarations.items())

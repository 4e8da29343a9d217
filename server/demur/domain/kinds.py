"""What a valid output of a feature may say: its kind, and its named values.

A kind says only how an output is written. `outputs` parses each kind, and all that follows works on the named
values of `OutputSpec`. Exports copy this module, so it uses only the standard library.
"""

from dataclasses import dataclass, replace
from typing import Final, Literal, NamedTuple, NotRequired, TypedDict, TypeVar

from demur.domain.caching import cached_property
from demur.domain.fields import CALLS, ORDER, PROSE, FieldJson, FieldSpec, field_specs

Kind = Literal["verdict", "selection", "fields", "text"]

# The two verdicts of a selection.
INCLUDE: Final = "include"
OMIT: Final = "omit"

Verdict = TypeVar("Verdict")  # what an output gives as a verdict, which may not be text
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

    @cached_property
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

    def field(self, name: object) -> FieldSpec | None:
        """Return the declared field with this name, or None."""
        for field in self.fields:
            if field.name == name:
                return field
        return None

    def todays_name(self, verdict: Verdict) -> Verdict | str:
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
        if widened.verdict and later.verdict and (later.ordered or set(later.verdicts) - set(own_verdicts)):
            verdict = widened.verdict.widened(later.verdict)
            return replace(widened, verdicts=tuple(map(str, verdict.choices or ())), ordered=verdict.ordered)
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
        """Rebuild a spec from a reply or a valid case, which may leave out its kind or its verdicts."""
        kind = data.get("kind", "verdict")
        fixed = KINDS[kind].fixed_verdicts
        return cls(
            kind=kind,
            verdicts=tuple(data["verdicts"]) if fixed is None else fixed,
            ordered=bool(data.get("ordered")),
            fields=field_specs(data.get("fields") or {}),
            tools=tuple((name, tuple(parameters)) for name, parameters in (data.get("tools") or {}).items()),
            renamed=tuple((data.get("renamed") or {}).items()),
        )

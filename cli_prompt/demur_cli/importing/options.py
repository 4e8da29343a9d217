"""What the flags of `demur import` say: which files to read, and which column holds what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject, quote
from demur.domain.kinds import Kind
from demur_cli.importing.cells import fold_value, means_nothing
from demur_cli.importing.paths import ENTRY_STEP, EVERY_ENTRY, contains, counted_from_end, fold_name

Pairs = tuple[tuple[str, str], ...]  # the two sides of each use of a flag such as --where COL=VALUE

_EXCLUSIVE_FLAGS = (
    ("verdict", "verdict-field"),
    ("judgement", "judgement-field"),
    *(("behaviour", answer) for answer in ("judgement", "judgement-field", "correct")),
)
# Each of these flags does nothing without one of the others.
_NEEDED_FLAGS = {
    "confidence-out-of": ("confidence",),
    "ambiguous": ("judgement", "judgement-field", "correct", "behaviour"),
    "annotator": ("judgement", "judgement-field", "correct", "behaviour", "flagged", "note"),
}
_FOR_FIELDS = ("verdict-field", "judgement-field")
_FOR_VERDICTS = ("score", "behaviour", "map-verdict")
_FOREIGN_FLAGS: dict[Kind, tuple[str, ...]] = {
    "verdict": _FOR_FIELDS,
    "selection": (*_FOR_FIELDS, "reason"),
    "fields": _FOR_VERDICTS,
    "text": (*_FOR_FIELDS, *_FOR_VERDICTS, "judgement", "confidence", "reason", "group"),
}


@dataclass(frozen=True)
class ColumnMapping:
    """The column flags, under their own names."""

    input: tuple[str, ...]
    verdict: str | None
    verdict_field: Pairs = ()
    id: str | None = None
    title: str | None = None
    domain: str | None = None
    subject: str | None = None
    group: str | None = None
    context: tuple[str, ...] = ()
    confidence: str | None = None
    confidence_out_of: int | None = None
    score: str | None = None
    reason: str | None = None
    judgement: tuple[str, ...] = ()  # several are several people's
    judgement_field: Pairs = ()
    correct: str | None = None
    annotator: str | None = None
    flagged: Pairs = ()
    note: str | None = None
    at: str | None = None
    meta: tuple[str, ...] = ()
    behaviour: str | None = None
    map: Pairs = ()
    map_verdict: Pairs = ()
    ambiguous: tuple[str, ...] = ()
    frozen_names: Mapping[str, str] = field(default_factory=dict)  # by column, from --input NAME=COL

    @cached_property
    def output_columns(self) -> list[str]:
        """The columns that say what the model said."""
        return _named(self.verdict, *dict(self.verdict_field).values())

    @cached_property
    def label_columns(self) -> list[str]:
        """The columns that hold people's answers, or what they did."""
        return _named(*self.judgement, *dict(self.judgement_field).values(), self.correct, self.behaviour)

    @cached_property
    def feedback_columns(self) -> list[str]:
        """The columns of labels, of thumbs-downs and of notes."""
        return _named(*self.label_columns, *dict(self.flagged), self.note)

    @cached_property
    def call_columns(self) -> list[str]:
        """The columns that describe the model's call."""
        output = (*self.output_columns, self.confidence, self.score, self.reason)
        others = (self.id, self.title, self.domain, self.subject, self.group, self.at, *self.meta)
        return _named(*self.input, *self.context, *output, *others)

    @cached_property
    def columns(self) -> list[str]:
        """Every column that is read, each once."""
        return _named(*self.call_columns, *self.feedback_columns, self.annotator)

    @cached_property
    def id_column(self) -> str | None:
        """The column of --id, or else an input column that is named `id`."""
        named_id = [name for name in self.input if fold_name(self.frozen_names.get(name, name)) == "id"]
        return self.id or next(iter(named_id), None)

    @property
    def names_people(self) -> bool:
        """Whether the flags tell several people's labels apart."""
        has_entries = any(EVERY_ENTRY in column for column in self.label_columns)
        return bool(self.annotator) or len(self.judgement) > 1 or has_entries

    def validate(self, kind: Kind) -> None:
        """Refuse flags that cannot mean what they say. This needs nothing from the file."""
        given = {name.replace("_", "-") for name, value in vars(self).items() if value}
        for flag in given.intersection(_FOREIGN_FLAGS[kind]):
            raise InputError(f"--{flag} has no meaning for a feature of the kind {kind}. Leave it out.")
        scores = [("score", "confidence")] if kind == "selection" else []  # it has one number for each item
        for first, second in (*_EXCLUSIVE_FLAGS, *scores):
            if {first, second} <= given:
                raise InputError(f"Give --{first} or --{second}, not both.")
        for flag, needed in _NEEDED_FLAGS.items():
            if flag in given and given.isdisjoint(needed):
                raise InputError(f"--{flag} needs a column. Name it with --{needed[0]}.")
        id_columns = [name for name in self.input if self.frozen_names.get(name, name) == "id"]
        if self.id and any(fold_name(name) != fold_name(self.id) for name in id_columns):
            raise InputError('An item\'s "id" is taken by --id. Rename the other, as in --input NAME=id.')
        for label in self.label_columns:
            if any(contains(output, label) and contains(label, output) for output in self.output_columns):
                raise InputError(f"{quote(label)} cannot be both the model's verdict and a person's label.")
        self._refuse_unclear_people()
        self.refuse_leaks({})
        if self.label_columns and not self.behaviour:
            self._refuse_mapping_inaction()

    def refuse_leaks(self, row: JsonObject) -> None:
        """Refuse to freeze a verdict or a label. Whether `turns[1]` is `turns[-1]` depends on the row."""
        for frozen, answer in self._possible_leaks:
            if contains(counted_from_end(row, frozen), counted_from_end(row, answer)):
                raise InputError(
                    f"{quote(frozen)} would put the verdict or label {quote(answer)} into the frozen input, "
                    "where a replay could read it. Name only what the model saw."
                )

    @cached_property
    def _possible_leaks(self) -> list[tuple[str, str]]:
        """Each frozen column and each answer that it would hold, if they named the same entries of lists."""
        frozen = _named(*self.input, *self.context, self.id, self.title)
        pairs = product(frozen, (*self.output_columns, *self.feedback_columns))
        return [pair for pair in pairs if contains(*(ENTRY_STEP.sub("[-2]", path) for path in pair))]

    def _refuse_unclear_people(self) -> None:
        """Refuse flags that leave it unclear whose label is whose."""
        for column in self.call_columns:
            if EVERY_ENTRY in column:
                raise InputError(f"{quote(column)}: [*] is for several people's labels. Name one entry.")
        if len(self.judgement) > 1 and (self.annotator or self.correct):
            raise InputError("Each --judgement is one person's, so --annotator and --correct do not fit.")
        if len({EVERY_ENTRY in column for column in _named(*self.label_columns, self.annotator)}) > 1:
            raise InputError("Give [*] in all the columns of labels and of --annotator, or in none.")

    def _refuse_mapping_inaction(self) -> None:
        """Refuse a map such as ignored=skip, since doing nothing asserts nothing (law 1)."""
        for value, verdict in self.map:
            if means_nothing(value) and fold_value(value) not in map(fold_value, (verdict, *self.ambiguous)):
                raise InputError(
                    f"--map cannot turn {quote(value)} into {quote(verdict)}: it says that the person did "
                    "nothing, and doing nothing is no answer about the rule. They may only have had no time. "
                    "Name it with --ambiguous, or import the column with --behaviour, which brings those "
                    "items to the front of the review. If it is the model's word, use --map-verdict."
                )


NATIVE_COLUMNS = ColumnMapping(input=("input",), verdict="output", meta=("answers",))  # of Demur's decisions


class Source(NamedTuple):
    """A file, and which of its rows to read."""

    path: Path
    place: str | None = None  # --rows
    where: Pairs = ()
    keys: Sequence[str] = ()  # its side of each --on


class LogOptions(NamedTuple):
    """A log, and how to read it."""

    sources: Sequence[Source]  # the log, and then the file of --join if there is one
    mapping: ColumnMapping | None = None  # None if the rows are Demur's own decisions
    encoding: str | None = None
    id_prefix: str = ""
    feature_name: str = "FEATURE"  # for the command that an error suggests


def _named(*columns: str | None) -> list[str]:
    """List the columns that are named, each once."""
    return list(dict.fromkeys(filter(None, columns)))

"""Which column of a table holds what, as the flags of `demur import` say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.domain.kinds import Kind
from demur_cli.importing.cells import fold_value, means_nothing
from demur_cli.importing.paths import EVERY_ENTRY, contains, fold_name
from demur_cli.importing.rows import Pairs

YES, NO = "yes", "no"  # the two answers in the column of --correct

TABLE_ADVICE = (
    "To import it as a table, say what the model saw and said: --input COLUMN,COLUMN --verdict COLUMN."
)


@dataclass(frozen=True)
class ColumnMapping:
    """The column flags, under their own names, or in the plural. `verdict_maps` is --map-verdict."""

    input: tuple[str, ...]
    verdict: str | None
    verdict_fields: Pairs = ()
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
    judgements: tuple[str, ...] = ()  # several are several people's
    judgement_fields: Pairs = ()
    correct: str | None = None
    annotator: str | None = None
    flagged: Pairs = ()
    note: str | None = None
    at: str | None = None
    meta: tuple[str, ...] = ()
    behaviour: str | None = None
    maps: Pairs = ()
    verdict_maps: Pairs = ()
    ambiguous: tuple[str, ...] = ()
    frozen_names: Mapping[str, str] = field(default_factory=dict)  # by column, from --input NAME=COL

    @property
    def output_columns(self) -> list[str]:
        """The columns that say what the model said."""
        return _named(self.verdict, *dict(self.verdict_fields).values())

    @property
    def judgement_columns(self) -> list[str]:
        """The columns that hold people's explicit answers."""
        return _named(*self.judgements, *dict(self.judgement_fields).values(), self.correct)

    @property
    def label_columns(self) -> list[str]:
        """The columns that hold people's answers, or what they did."""
        return _named(*self.judgement_columns, self.behaviour)

    @property
    def label_and_flag_columns(self) -> list[str]:
        """The columns of labels and of thumbs-downs."""
        return _named(*self.label_columns, *dict(self.flagged))

    @property
    def feedback_columns(self) -> list[str]:
        """The columns of labels, of thumbs-downs and of notes."""
        return _named(*self.label_and_flag_columns, self.note)

    @property
    def columns(self) -> list[str]:
        """Every column that is read, each once."""
        return _named(*self._columns_of_the_call(), *self.feedback_columns, self.annotator)

    @property
    def id_column(self) -> str | None:
        """The column of --id, or else an input column that is named `id`."""
        named_id = [name for name in self.input if fold_name(self.frozen_names.get(name, name)) == "id"]
        return self.id or next(iter(named_id), None)

    @property
    def names_people(self) -> bool:
        """Whether the flags tell several people's labels apart."""
        has_entries = any(EVERY_ENTRY in column for column in self.label_columns)
        return bool(self.annotator) or len(self.judgements) > 1 or has_entries

    @property
    def adds_title(self) -> bool:
        """Whether --title freezes a column that --input and --context do not."""
        if not self.title:
            return False
        return not any(contains(column, self.title) for column in (*self.input, *self.context))

    def maps_to_verdicts(self, verdicts: Sequence[str]) -> list[tuple[str, str]]:
        """Return the pairs of --map, without those that only translate the column of --correct."""
        folded_verdicts = set(map(fold_value, verdicts))
        maps = []
        for value, target in self.maps:
            is_for_correct = self.correct and fold_value(target) in (YES, NO)
            if not is_for_correct or fold_value(target) in folded_verdicts:
                maps.append((value, target))
        return maps

    def validate(self, kind: Kind) -> None:
        """Refuse flags that cannot mean what they say. This needs nothing from the file."""
        self._refuse_contradictions()
        self._refuse_unclear_people()
        self._refuse_flags_foreign_to(kind)
        for column in self.feedback_columns:
            self._refuse_leak(column, "a person's label")
        for column in self.output_columns:
            self._refuse_leak(column, "the model's verdict")
        if self.judgement_columns:
            self._refuse_mapping_inaction()

    def _columns_of_the_call(self) -> list[str]:
        output = (*self.output_columns, self.confidence, self.score, self.reason)
        others = (self.id, self.title, self.domain, self.subject, self.group, self.at, *self.meta)
        return _named(*self.input, *self.context, *output, *others)

    def _refuse_contradictions(self) -> None:
        if self.judgement_columns and self.behaviour:
            raise InputError(
                "Give answers, as with --judgement or --correct, or --behaviour, not both. "
                "To bring in both columns, import the file twice."
            )
        id_columns = [name for name in self.input if self.frozen_names.get(name, name) == "id"]
        if self.id and any(fold_name(name) != fold_name(self.id) for name in id_columns):
            raise InputError(
                'An item\'s "id" is taken by --id. Leave out --id, or leave "id" out of --input.'
            )
        if self.verdict and self.verdict_fields:
            raise InputError("Give --verdict or --verdict-field, not both.")
        if self.judgements and self.judgement_fields:
            raise InputError("Give --judgement or --judgement-field, not both.")
        if self.ambiguous and not self.label_columns:
            raise InputError(
                "--ambiguous applies to labels. Name their column with --judgement, --correct or --behaviour."
            )
        if self.confidence_out_of and not self.confidence:
            raise InputError("--confidence-out-of needs a column. Name it with --confidence.")
        for label in self.label_columns:
            if any(contains(output, label) and contains(label, output) for output in self.output_columns):
                raise InputError(f"{quote(label)} cannot be both the model's verdict and a person's label.")

    def _refuse_unclear_people(self) -> None:
        """Refuse flags that leave it unclear whose label is whose."""
        for column in self._columns_of_the_call():
            if EVERY_ENTRY in column:
                raise InputError(
                    f"{quote(column)} has {EVERY_ENTRY}, which is for several people's labels. "
                    "Name the whole list, or one entry, as in [0]."
                )
        if self.annotator and not self.feedback_columns:
            raise InputError("--annotator says who gave a label. Name the label's column with --judgement.")
        if len(self.judgements) > 1 and (self.annotator or self.correct):
            raise InputError(
                "Several --judgement columns are each one person's, so --annotator and --correct do not fit."
            )
        has_entries = {EVERY_ENTRY in column for column in _named(*self.label_columns, self.annotator)}
        if len(has_entries) > 1:
            raise InputError(
                f"Give {EVERY_ENTRY} in all the columns of labels and of --annotator, or in none."
            )

    def _refuse_flags_foreign_to(self, kind: Kind) -> None:
        for_fields = {"--verdict-field": self.verdict_fields, "--judgement-field": self.judgement_fields}
        for_verdicts = {
            "--score": self.score,
            "--behaviour": self.behaviour,
            "--map-verdict": self.verdict_maps,
            "--map": self.maps_to_verdicts(()),
        }
        details = {"--confidence": self.confidence, "--reason": self.reason, "--group": self.group}
        foreign: dict[Kind, Mapping[str, object]] = {
            "verdict": for_fields,
            "selection": {**for_fields, "--reason": self.reason},
            "fields": for_verdicts,
            "text": {**for_fields, **for_verdicts, **details},
        }
        for flag, value in foreign[kind].items():
            if value:
                raise InputError(f"{flag} has no meaning for a feature of the kind {kind}. Leave out {flag}.")
        if kind == "selection" and self.confidence and self.score:
            raise InputError("A selection holds one number for each item. Give --score or --confidence.")
        if kind == "text" and self.judgements:
            raise InputError(
                "--judgement has no meaning for the kind text: a better reply is no check, and Demur "
                "guesses none from it. Say which replies were wrong with --correct or --flagged, "
                "and show the reviewer the better reply with --note."
            )

    def _refuse_leak(self, answer_column: str, description: str) -> None:
        """Refuse to freeze a column that holds the answer, which would let a replay cheat."""
        frozen_by_flag = {
            "--input": self.input,
            "--context": self.context,
            "--id": (self.id,),
            "--title": (self.title,),
        }
        for flag, columns in frozen_by_flag.items():
            for column in columns:
                if column and contains(column, answer_column):
                    raise InputError(
                        f"{flag} {quote(column)} would put {description} into the frozen input, where a "
                        "replay could read it. Name only what the model saw."
                    )

    def _refuse_mapping_inaction(self) -> None:
        """Refuse a map such as ignored=skip, since doing nothing asserts nothing (law 1)."""
        ambiguous = set(map(fold_value, self.ambiguous))
        for value, verdict in self.maps:
            is_harmless = fold_value(value) in ambiguous or fold_value(value) == fold_value(verdict)
            if means_nothing(value) and not is_harmless:
                raise InputError(
                    f"--map cannot turn {quote(value)} into {quote(verdict)}: it says that the person did "
                    "nothing, and doing nothing is no answer about the rule. They may only have had no time. "
                    "Name it with --ambiguous, or import the column with --behaviour, which brings those "
                    "items to the front of the review. If it is the model's word, use --map-verdict."
                )


def _named(*columns: str | None) -> list[str]:
    """List the columns that are named, each once."""
    return list(dict.fromkeys(filter(None, columns)))

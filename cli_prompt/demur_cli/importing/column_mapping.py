"""Which column of a table holds what, as the flags of `demur import` say."""

from dataclasses import dataclass
from typing import assert_never

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.domain.kinds import Kind
from demur_cli.importing.cells import fold_value
from demur_cli.importing.columns import contains
from demur_cli.importing.vocabulary import means_nothing

Pairs = tuple[tuple[str, str], ...]  # the two sides of each use of a flag such as --map VALUE=VERDICT

TABLE_ADVICE = (
    "To import it as a table, say what the model saw and said: --input COLUMN,COLUMN --verdict COLUMN."
)


@dataclass(frozen=True)
class ColumnMapping:
    """The column flags, under their own names. `maps` is --map, and `verdict_maps` is --map-verdict."""

    input: tuple[str, ...]
    verdict: str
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
    judgement: str | None = None
    behaviour: str | None = None
    maps: Pairs = ()
    verdict_maps: Pairs = ()
    ambiguous: tuple[str, ...] = ()

    @property
    def label(self) -> str | None:
        """The column that says what a person made of the item."""
        return self.judgement or self.behaviour

    @property
    def columns(self) -> list[str]:
        """Every column that is read, each once."""
        output = (self.verdict, self.confidence, self.score, self.reason)
        others = (self.id, self.title, self.domain, self.subject, self.group, self.label)
        named = filter(None, (*self.input, *self.context, *output, *others))
        return list(dict.fromkeys(named))

    @property
    def adds_title(self) -> bool:
        """Whether --title freezes a column that --input and --context do not."""
        if not self.title:
            return False
        return not any(contains(column, self.title) for column in (*self.input, *self.context))

    def validate(self, kind: Kind) -> None:
        """Refuse flags that cannot mean what they say. This needs nothing from the file."""
        self._refuse_contradictions()
        self._refuse_flags_foreign_to(kind)
        self._refuse_leak(self.label, "a person's label")
        self._refuse_leak(self.verdict, "the model's verdict")
        if self.judgement:
            self._refuse_mapping_inaction()

    def _refuse_contradictions(self) -> None:
        if self.judgement and self.behaviour:
            raise InputError(
                "Give --judgement or --behaviour, not both. To bring in both columns, import the file twice."
            )
        if self.ambiguous and not self.label:
            raise InputError(
                "--ambiguous applies to labels. Name their column with --judgement or --behaviour."
            )
        if self.confidence_out_of and not self.confidence:
            raise InputError("--confidence-out-of needs a column. Name it with --confidence.")
        if self.label and contains(self.verdict, self.label) and contains(self.label, self.verdict):
            raise InputError(f"{quote(self.label)} cannot be both the model's verdict and a person's label.")

    def _refuse_flags_foreign_to(self, kind: Kind) -> None:
        match kind:
            case "verdict":
                pass
            case "selection":
                if self.reason:
                    raise InputError("A selection holds no reason for each item. Leave out --reason.")
                if self.confidence and self.score:
                    raise InputError(
                        "A selection holds one number for each item. Give --score or --confidence."
                    )
            case _:
                assert_never(kind)

    def _refuse_leak(self, answer_column: str | None, description: str) -> None:
        """Refuse to freeze a column that holds the answer, which would let a replay cheat."""
        if not answer_column:
            return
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

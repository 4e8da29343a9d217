"""Which column of a table holds what: the flags of `demur import`."""

from dataclasses import dataclass

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.importing.cells import fold, means_nothing
from demur_cli.importing.columns import contains

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Layout:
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
        return self.judgement or self.behaviour

    @property
    def columns(self) -> list[str]:
        """Every column that is read."""
        named = (self.id, self.title, self.domain, self.subject, self.group, self.label)
        told = (self.verdict, self.confidence, self.score, self.reason)
        return list(dict.fromkeys(filter(None, (*self.input, *self.context, *told, *named))))

    @property
    def adds_title(self) -> bool:
        """Whether the title is frozen only because it is the title."""
        return bool(self.title) and not any(
            contains(c, self.title or "") for c in (*self.input, *self.context)
        )

    def check(self, kind: str) -> None:
        """Refuse flags that cannot mean what they say, before the file is read."""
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
        if kind == "selection" and self.reason:
            raise InputError("A selection holds no reason for each item. Leave out --reason.")
        if kind == "selection" and self.confidence and self.score:
            raise InputError("A selection holds one number for each item. Give --score or --confidence.")
        self._check_leaks()
        if self.judgement:
            self._check_maps()

    def _check_leaks(self) -> None:
        frozen = {
            "--input": self.input,
            "--context": self.context,
            "--id": (self.id,),
            "--title": (self.title,),
        }
        for answer, what in ((self.label, "a person's label"), (self.verdict, "the model's verdict")):
            for flag, columns in frozen.items():
                for column in columns:
                    if answer and column and contains(column, answer):
                        raise InputError(
                            f"{flag} {quote(column)} would put {what} into the frozen input, where a replay "
                            "could read it. Name only what the model saw."
                        )

    def _check_maps(self) -> None:
        ambiguous = set(map(fold, self.ambiguous))
        for value, verdict in self.maps:
            if means_nothing(value) and fold(value) not in {*ambiguous, fold(verdict)}:
                raise InputError(
                    f"--map cannot turn {quote(value)} into {quote(verdict)}: it says that the person did "
                    "nothing, and doing nothing is no answer about the rule. They may only have had no time. "
                    "Name it with --ambiguous, or import the column with --behaviour, which brings those "
                    "items to the front of the review. If it is the model's word, use --map-verdict."
                )

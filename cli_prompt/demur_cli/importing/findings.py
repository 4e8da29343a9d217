"""What an import found: errors, which stop it or were refused, and counts and notes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from demur.domain.errors import InputError, and_more
from demur.domain.jsontext import quote
from demur.domain.outputs import STATUSES, Status
from demur_cli.formatting import join_names

_MAX_NOTES = 100


class ColumnsError(InputError):
    """The flags do not fit the file, so the user needs to see which columns it has."""


@dataclass
class Tally:
    """Counts texts, but keeps only the first few distinct ones: a wrong column may hold a million."""

    limit: int = 10
    total: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    first_places: dict[str, str] = field(default_factory=dict)

    def add(self, text: str, place: str = "") -> None:
        """Count a text, which is about a place such as "log.csv, line 3"."""
        self.total += 1
        if text in self.counts or len(self.counts) < self.limit:
            self.counts[text] += 1
            self.first_places.setdefault(text, place)

    def __iter__(self) -> Iterator[str]:
        """Yield each text once, after its first place and the number of the others."""
        for text, place in self.first_places.items():
            if place and self.counts[text] > 1:
                place += f" ({and_more(self.counts[text] - 1)})"
            yield f"{place}: {text}" if place else text


@dataclass
class Counts:
    """What became of a log's rows and labels. `demur import --json` prints these."""

    rows: int = 0
    filtered: int = 0  # rows that --where left out
    filtered_labels: int = 0  # entries of a list that --where left out
    no_input: int = 0  # rows whose input columns are all empty
    unmatched: int = 0  # rows that --join found no partner for
    unmatched_joined: int = 0  # the same, in the joined file
    times_without_zone: int = 0
    ambiguous: int = 0  # labels that --ambiguous names
    empty_labels: int = 0
    # The store has acknowledged the rest.
    decisions: int = 0
    new: int = 0
    repeats: int = 0
    statuses: dict[Status, int] = field(default_factory=lambda: dict.fromkeys(STATUSES, 0))
    disagreements: int = 0
    agreed: int = 0
    contested: int = 0  # items, whose answers are also counted by what they said
    overruled: int = 0  # by an answer that was not imported
    unusable_labels: int = 0  # on a decision that is not `ok`
    actions: int = 0
    acted_otherwise: int = 0
    flagged: int = 0
    refused: int = 0


@dataclass
class Findings:
    """Everything that the steps of an import have to say about one log."""

    path: Path
    counts: Counts = field(default_factory=Counts)
    unknown_verdicts: Tally = field(default_factory=Tally)
    first_problems: dict[Status, str] = field(default_factory=dict)  # each after its position
    notes: Tally = field(default_factory=lambda: Tally(_MAX_NOTES))
    errors: Tally = field(default_factory=Tally)
    position: str = ""  # of the row that is being read

    @property
    def place(self) -> str:
        """The file and the row that is being read."""
        return f"{self.path}, {self.position}"

    def add_error(self, error: InputError) -> None:
        """Note an error in this row. Raise one if reading on would tell the user nothing more."""
        if isinstance(error, ColumnsError):
            raise ColumnsError(f"{self.place}: {error}")
        self.errors.add(str(error), self.place)
        if len(self.errors.counts) == self.errors.limit:
            raise InputError("There may be more.")

    def note(self, message: str) -> None:
        """Tell the user something about this row."""
        self.notes.add(message, self.place)


def quote_all(names: Iterable[str]) -> str:
    """List names or values for a message, each in quotes."""
    return join_names([quote(name) for name in names], limit=40)

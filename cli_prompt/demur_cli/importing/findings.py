"""What an import found: errors, which stop it or were refused, and counts and notes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from demur.domain.errors import InputError, and_more
from demur.domain.jsontext import quote
from demur.domain.outputs import STATUSES, Status
from demur_cli.formatting import join_names

_MAX_ERRORS = 10
_MAX_DISTINCT_VALUES = 10


class ColumnsError(InputError):
    """The flags do not fit the file, so the user needs to see which columns it has."""


class ValueCounts:
    """Counts values, but remembers only the first few distinct ones: a wrong column may hold a million."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.first_positions: dict[str, str] = {}
        self.total = 0

    def add(self, value: str, position: str) -> None:
        """Count a value that was found in this row."""
        self.total += 1
        if value in self.counts or len(self.counts) < _MAX_DISTINCT_VALUES:
            self.counts[value] += 1
            self.first_positions.setdefault(value, position)

    def __str__(self) -> str:
        text = ", ".join(f"{quote(value)} ({number:,})" for value, number in self.counts.most_common())
        unlisted = self.total - self.counts.total()
        return f"{text} {and_more(unlisted)}" if unlisted else text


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
    unknown_verdicts: ValueCounts = field(default_factory=ValueCounts)
    first_problems: dict[Status, str] = field(default_factory=dict)  # each after its position
    notes: list[str] = field(default_factory=list)  # on how the file was read, and on the result
    errors: list[str] = field(default_factory=list)

    def add_error(self, message: str, position: str | None = None) -> None:
        """Note an error in one row, or in the file as a whole."""
        where = f"{self.path}, {position}" if position else self.path
        self.errors.append(f"{where}: {message}")

    @property
    def has_enough_errors(self) -> bool:
        """Whether so much is wrong that reading on would tell the user nothing more."""
        return len(self.errors) >= _MAX_ERRORS


def quote_all(names: Iterable[str], at_most: int = 40) -> str:
    """List names or values for a message, each in quotes."""
    return join_names([quote(name) for name in names], at_most)

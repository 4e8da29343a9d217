"""What reading a log found: errors, which stop the import, and counts and notes, which are only reported."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from demur.domain.jsontext import quote
from demur_cli.formatting import join_names

_MAX_ERRORS = 10
_MAX_DISTINCT_VALUES = 10
_MAX_QUOTED_NAMES = 40
_FEW_NAMES = 8


class ValueCounts:
    """Counts values, but remembers only the first few distinct ones: a wrong column may hold a million."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.first_lines: dict[str, int] = {}
        self.total = 0

    def add(self, value: str, line: int) -> None:
        """Count a value that was found on this line."""
        self.total += 1
        if value in self.counts or len(self.counts) < _MAX_DISTINCT_VALUES:
            self.counts[value] += 1
            self.first_lines.setdefault(value, line)


@dataclass
class LogFindings:
    """Everything that the steps of an import have to say about one log."""

    path: Path
    rows: int = 0
    filtered: int = 0  # rows that --where left out
    filtered_labels: int = 0  # entries of a list that --where left out
    no_input: int = 0  # rows whose input columns are all empty
    empty_labels: int = 0
    ambiguous: ValueCounts = field(default_factory=ValueCounts)  # labels that --ambiguous names
    unknown_verdicts: ValueCounts = field(default_factory=ValueCounts)
    times_without_zone: int = 0
    unmatched_rows: ValueCounts = field(default_factory=ValueCounts)  # keys that --join found no partner for
    unmatched_partners: int = 0  # rows of the joined file
    notes: list[str] = field(default_factory=list)  # on how the file was read
    remarks: list[str] = field(default_factory=list)  # on the result, and so part of the summary
    errors: list[str] = field(default_factory=list)
    has_wrong_columns: bool = False  # an error may come of the flags, so the file's columns should be shown

    def add_error(self, message: str, line: int | None = None) -> None:
        """Note an error on one line, or in the file as a whole."""
        if line is None:
            self.errors.append(f"{self.path}: {message}")
        else:
            self.errors.append(f"{self.path}, line {line}: {message}")

    def add_columns_error(self, message: str) -> None:
        """Note that the flags do not fit the file."""
        self.has_wrong_columns = True
        self.add_error(message)

    @property
    def has_enough_errors(self) -> bool:
        """Whether so much is wrong that reading on would tell the user nothing more."""
        return len(self.errors) >= _MAX_ERRORS


def quote_all(names: Sequence[str]) -> str:
    """List names or values for a message, each in quotes."""
    return join_names([quote(name) for name in names], _MAX_QUOTED_NAMES)


def quote_few(names: Sequence[str]) -> str:
    """List the first few names, for a message that the list of all columns will follow."""
    return join_names([quote(name) for name in names], _FEW_NAMES)

"""What checking a log found: the faults that stop the import, and the rest, which is only reported."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

_MOST_FAULTS = 10


class Sample:
    """Counts values, keeping only the first few: a wrong column may hold a million."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.first_lines: dict[str, int] = {}
        self.total = 0

    def add(self, value: str, line: int) -> None:
        self.total += 1
        if value in self.counts or len(self.counts) < _MOST_FAULTS:
            self.counts[value] += 1
            self.first_lines.setdefault(value, line)


@dataclass
class Findings:
    path: Path
    rows: int = 0
    filtered: int = 0  # by --where
    no_input: int = 0
    empty_labels: int = 0
    ambiguous: Sample = field(default_factory=Sample)
    unknown_verdicts: Sample = field(default_factory=Sample)
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def fault(self, line: int | None, message: str) -> None:
        self.faults.append(f"{self.path}, line {line}: {message}" if line else f"{self.path}: {message}")

    @property
    def enough(self) -> bool:
        """Whether there is so much wrong that reading on would tell the user nothing."""
        return len(self.faults) >= _MOST_FAULTS

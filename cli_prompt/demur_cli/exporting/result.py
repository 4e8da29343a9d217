"""What an export did."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class ExportResult:
    """The counts of one export, to a case file or for another tool."""

    added: Counter[str] = field(default_factory=Counter)  # by direction
    left_out: Counter[str] = field(default_factory=Counter)  # by direction, because of --per-direction
    withdrawn: Counter[str] = field(default_factory=Counter)  # by reason
    updated: int = 0
    erased: int = 0  # the cases whose text was removed from the file
    withdrawn_by_hand: int = 0  # the cases that are in force in the store, but withdrawn in the file
    replaced_notes: list[str] = field(default_factory=list)  # the cases that lost a note edited in the file
    in_force: int = 0
    has_pins: bool = False
    is_widened: bool = False  # a case was appended again, with the feature's newer verdicts or choices
    guarded: set[str] = field(default_factory=set)  # the verdicts or fields that the exported pins guard
    store_domains: set[str] = field(default_factory=set)  # of all the cases that were on offer
    cut_line: int | None = None  # the number of a last line that had been cut short, and was removed
    cut_moved_to: Path | None = None  # where that line was put, if the store did not have it

"""Telling a case file about the verdicts and choices that its feature has gained.

A replay has no store, so it learns what is valid today from the file's newest case (`demur.files.case_set`).
If that case is older than a new verdict, an output that rightly uses the verdict would count as invalid.
"""

from collections.abc import Iterable, Iterator
from typing import cast

from demur.domain.case import Case, CaseLine, WithdrawalLine, is_withdrawal
from demur.domain.checks import check_error
from demur.domain.kinds import OutputSpec


class NewestCase:
    """Finds, among the lines that it is offered, the one that a replay would take as the newest case."""

    def __init__(self, ids_in_file: Iterable[str]) -> None:
        self._positions = {id: position for position, id in enumerate(ids_in_file)}
        self._line: CaseLine | None = None

    def offer(self, line: CaseLine) -> None:
        """Keep the line if it is the newest so far."""
        if self._line is None or self._newness(line) >= self._newness(self._line):
            self._line = line

    def widened(self, today: OutputSpec) -> CaseLine | None:
        """Return the newest line with what the feature has gained, or None if there is nothing to add."""
        if self._line is None:
            return None
        return widened_line(self._line, today)

    def _newness(self, line: CaseLine) -> tuple[int, int]:
        """Rank a case by its rule's version, and then by its place in the file. New cases come last."""
        position = self._positions.get(line["id"], len(self._positions))
        return line.get("rule_version") or 0, position


def widened_line(line: CaseLine, today: OutputSpec) -> CaseLine | None:
    """Return a case's line with what the feature has gained since.

    Return None if it has gained nothing, or if the case's checks would no longer mean the same.
    """
    case = Case.from_store(line)
    widened = case.spec.widened(today)
    if widened == case.spec or widened.ordered != case.spec.ordered:
        return None
    in_new_order = tuple(verdict for verdict in widened.verdicts if verdict in case.verdicts)
    if widened.ordered and in_new_order != case.verdicts:
        return None
    if any(check_error(check, widened, case.items) for check in case.checks):
        return None
    return {**line, **widened.to_json()}


def all_widened(
    lines: Iterable[CaseLine | WithdrawalLine], today: OutputSpec
) -> Iterator[CaseLine | WithdrawalLine]:
    """Widen every case that can be. It is for other tools' files, which are written anew each time."""
    for line in lines:
        if is_withdrawal(line):
            yield line
        else:
            yield widened_line(cast(CaseLine, line), today) or line

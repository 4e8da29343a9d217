"""Choosing between a case's note in the store and one that someone has edited in the case file.

A line carries a digest of the store's note. So a note that does not fit its line's digest was edited in the
file, and a digest that differs from the store's shows an edit in the store.
"""

from typing import NamedTuple

from demur.domain.case import CaseLine
from demur_cli.exporting.case_index import CaseIndex, IndexedCase


class NotedLine(NamedTuple):
    """A case's line, with the note that it should have in the file."""

    line: CaseLine
    replaces_edited_note: bool = False


def with_latest_note(line: CaseLine, index: CaseIndex) -> NotedLine:
    """Give the store's line the note that was edited in the file, unless the store's has changed since."""
    if line.get("redacted"):
        return NotedLine(line)  # an edited note may quote the text that was erased
    earlier = _earlier_line(line, index)
    if earlier is None or not earlier.has_edited_note:
        return NotedLine(line)
    if earlier.note_digest == line.get("note_digest"):
        return NotedLine({**line, "note": earlier.note})
    return NotedLine(line, replaces_edited_note=earlier.note not in (None, line.get("note")))


def _earlier_line(line: CaseLine, index: CaseIndex) -> IndexedCase | None:
    """Find the case's line in force or, failing that, the last line of it or of a case that it replaces."""
    if line["id"] in index.ledger.in_force:
        return index.ledger.in_force[line["id"]]
    ids = [id for id in (line["id"], *line.get("replaces", ())) if id in index.line_numbers]
    if not ids:
        return None
    last_id = max(ids, key=lambda id: index.line_numbers[id][-1])
    return index.latest[last_id]

"""Reads the key by which a join matches rows: their values in the columns of --on."""

from collections.abc import Sequence
from pathlib import Path

from demur_cli.importing.cells import text_of
from demur_cli.importing.columns import ABSENT, find
from demur_cli.importing.findings import quote_all
from demur_cli.importing.rows import ColumnsError, Row


class KeyColumns:
    """The columns of --on in one file. In JSON that is keyed by id, a row without its column has its key."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._never_found = list(names)
        self._has_read = False

    def read(self, row: Row) -> list[str]:
        """Return a row's key as text, in which 7 and "7" are the same."""
        self._has_read = True
        key = []
        for name in self._names:
            cell = find(row.fields, name)
            if cell is ABSENT and row.key is not None and len(self._names) == 1:
                cell = row.key
            if cell is not ABSENT and name in self._never_found:
                self._never_found.remove(name)
            key.append(text_of(cell))
        return key

    def require_found(self, path: Path) -> None:
        """Raise ColumnsError if there is a column that no row had."""
        if self._has_read and self._never_found:
            raise ColumnsError(
                f"{path}: no row has {quote_all(self._never_found)}, which --on names. "
                "To match on several columns, repeat --on."
            )


def stored_key(key: list[str]) -> str | None:
    """Return a key as the database holds it. An empty one is None, and never matches."""
    if not any(key):
        return None
    return ascii(key)

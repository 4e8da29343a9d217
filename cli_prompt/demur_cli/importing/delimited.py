"""Rows of a CSV or TSV file. Its separator and header are found by looking for the columns asked for."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import ObjectWithRepeatedKey, quote
from demur_cli.importing.columns import Row, fold_name, listing, starts_in, too_long

_SEPARATORS = ",;\t|"
_ENDINGS = ("```", "\x1a")  # of a table copied from Markdown, and of a file joined by Windows' `copy`
_QUOTED = re.compile(r'"[^"]*"?')
_HEADER_WITHIN = 100  # lines


class Header(NamedTuple):
    line: int
    names: list[str]
    separator: str
    padded: bool  # a space follows every separator, and is no part of the cells


def find_header(text: TextIO, path: Path, wanted: Sequence[str]) -> Header:
    header = likeliest_header(text, path, wanted)
    names = {fold_name(name) for name in header.names if name}
    if lacking := [column for column in dict.fromkeys(wanted) if not starts_in(column, names)]:
        raise InputError(
            f"{path} has no column {' or '.join(map(quote, lacking))}. "
            f"Its header, on line {header.line}, has {listing([name for name in header.names if name])}."
        )
    return header


def likeliest_header(text: TextIO, path: Path, wanted: Sequence[str]) -> Header:
    """The first line that names the most of the `wanted` columns."""
    # The limit is the whole process's, and its default is less than a long document.
    csv.field_size_limit(max(csv.field_size_limit(), limits.row_chars()))
    best, found = None, (0, 0)
    for header in _candidates(text):
        names = {fold_name(name) for name in header.names if name}
        matches = sum(starts_in(column, names) for column in wanted)
        # Where nothing matches, the first line with several cells is the likeliest.
        rank = (matches, min(len(names), 2))
        if rank > found:
            best, found = header, rank
        if found == (len(wanted), 2):
            break
    if best is None:
        raise InputError(f"{path} has no header. Its first line must name the columns.")
    return best


def _candidates(text: TextIO) -> Iterator[Header]:
    for number in range(1, _HEADER_WITHIN + 1):
        for separator in _SEPARATORS:
            # A header may span lines, so each try reads on from its own start.
            text.seek(0)
            lines = list(islice(text, number - 1, number + 19))
            if not lines:
                return
            padded = separator != "\t" and _is_padded(_QUOTED.sub('"', "".join(lines)), separator)
            with suppress(csv.Error):
                reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded)
                yield Header(number, [name.strip() for name in next(reader)], separator, padded)


def _is_padded(text: str, separator: str) -> bool:
    """Whether a space follows each separator, also below the header. Some put none before a quote."""
    return f"{separator} " in text.partition("\n")[0] and not re.search(f'[{separator}][^\\s"]', text)


def read_rows(text: TextIO, path: Path, header: Header, notes: list[str]) -> Iterator[Row]:
    quoted = header.separator != "\t" or _is_quoted(text, header)
    line_end = _only_line_end(text)
    names, distinct = header.names, len(set(header.names)) == len(header.names)
    text.seek(0)
    if title := [line for line in islice(text, header.line - 1) if line.strip()]:
        notes.append(
            f"The header is on line {header.line}. What is above it was left out: {quote(title[0].strip())}"
        )
    reader = csv.reader(
        text if line_end == "\n" else (line.replace(line_end, "\n") for line in text),
        delimiter=header.separator,
        skipinitialspace=header.padded,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
    )
    line = header.line
    widths = _Widths(path, header)
    try:
        for cells in reader:
            start, line = line, header.line + reader.line_num
            if start == header.line or not any(map(str.strip, cells)):
                continue
            if len(cells) == 1 and cells[0].strip() in _ENDINGS:
                continue
            # Files joined end to end repeat their header.
            if names[0] in cells[0] and [cell.strip(' "\ufeff') for cell in cells] == names:
                continue
            widths.check(cells, start)
            pairs = zip(names, cells, strict=False)
            yield Row(start, dict(pairs) if distinct else ObjectWithRepeatedKey(list(pairs)))
        widths.finish()
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError(f"{path}, line {line}: a quote is never closed, or {too_long('cell')}") from None
        cause = (
            "text follows a closing quote" if "expected after" in str(error) else "a quote is never closed"
        )
        raise InputError(
            f'{path}, line {line}: {cause}. Put the whole cell in quotes, with each quote inside it as "".'
        ) from None


def _is_quoted(text: TextIO, header: Header) -> bool:
    """Spreadsheets quote the cells of a TSV file. Databases and scripts leave quotes as they are."""
    text.seek(0)
    try:
        for _ in csv.reader(islice(text, header.line - 1, None), delimiter="\t", strict=True):
            pass
    except csv.Error as error:
        return "expected after" not in str(error)
    return True


def _only_line_end(text: TextIO) -> str:
    """CRLF or CR if the file has no plain LF.

    An editor or git that converts a file's line ends also converts those inside its cells. A file that
    mixes two kinds was not converted, so its cells are left exactly as they are.
    """
    text.seek(0)
    found = "\r"
    for line in text:
        if line.endswith("\r\n"):
            found = "\r\n"
        elif line.endswith("\n"):
            return "\n"
    return found


class _Widths:
    """Refuses a ragged row, in which any cell may be in the wrong column.

    Some programs end every row but the header with a separator, or the header alone. One such row proves
    nothing: a stray separator before an empty last cell looks the same.
    """

    def __init__(self, path: Path, header: Header) -> None:
        self._path, self._header = path, header
        self._named = max(place for place, name in enumerate(header.names, 1) if name)
        self._first: tuple[int, int] | None = None  # the first row's line and width
        self._rows = 0

    def check(self, cells: list[str], line: int) -> None:
        self._first = self._first or (line, len(cells))
        self._rows += 1
        columns = len(self._header.names)
        if len(cells) != self._first[1]:
            raise self._ragged(*(self._first if len(cells) == columns else (line, len(cells))))
        if len(cells) != columns and (len(cells) < self._named or any(map(str.strip, cells[self._named :]))):
            raise self._ragged(line, len(cells))

    def finish(self) -> None:
        if self._first and self._rows == 1 and self._first[1] > len(self._header.names):
            raise self._ragged(*self._first)

    def _ragged(self, line: int, width: int) -> InputError:
        columns = len(self._header.names)
        fix = (
            f"Put quotes around any cell that holds {quote(self._header.separator)}."
            if width > columns
            else "Add the missing cells, or put quotes around a cell that holds a line break."
        )
        return InputError(
            f"{self._path}, line {line}: the header has {columns} columns, but this row has {width}. {fix}"
        )

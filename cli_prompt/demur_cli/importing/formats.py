"""Opens a file of rows, whatever its format, and reads JSON and Parquet. `spreadsheets` reads the others.

Each format has a `LogFile`, and `open_log` chooses among them by the file's content. CSV, JSON Lines and
Parquet are read a row at a time. A JSON document and a workbook are read whole, and so have a limit.
"""

import codecs
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from functools import cached_property, partial
from itertools import count, islice
from pathlib import Path
from typing import IO, TextIO
from uuid import UUID

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject, quote
from demur.files.jsonl import BLANK, explain_slip
from demur.files.text import decode, open_bytes, read_head
from demur_cli.importing import paths
from demur_cli.importing.findings import ColumnsError, Tally
from demur_cli.importing.options import NATIVE_COLUMNS, LogOptions, Source
from demur_cli.importing.rows import LogFile, Row, is_decision, with_columns
from demur_cli.importing.spreadsheets import DelimitedFile, Workbook

MAX_DOCUMENT_CHARS = 512 * limits.MIB

_KeyedRows = Iterable[tuple[str | None, Json]]  # each row's fields, with its key if it has one

# The first bytes of files that are not text.
_ZIP_SIGNATURE = b"PK\x03\x04"
_PARQUET_SIGNATURE = b"PAR1\x15"
_XLS_AND_SQLITE_SIGNATURES = (b"\xd0\xcf\x11\xe0", b"SQLite format 3\0")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_JSON_START = re.compile(r'[\s\ufeff]*(\{\s*["}]|\[\s*[{\]])')
_START_CHARS = 4096
_PARQUET_ROWS_PER_BATCH = 64
_NOT_BLANK = re.compile(f"[^{BLANK}]")
_DECODER = json.JSONDecoder()
_SURVEYED_DEPTH = 7
_SURVEYED_ENTRIES = 50  # of each list and object
_MAX_PLACES = 10


@contextmanager
def open_log(source: Source, options: LogOptions, notes: Tally) -> Iterator[LogFile]:
    """Open a log for reading its rows. What the user should know of how it was read is added to `notes`."""
    path, mapping = source.path, options.mapping or NATIVE_COLUMNS
    # With a join, any column but the keys may be in the other file.
    key_columns = source.keys or (*mapping.input, *mapping.output_columns)
    about = (path, key_columns, (*source.keys, *dict(source.where), *mapping.columns), notes)
    with ExitStack() as stack:
        raw = stack.enter_context(open_bytes(path))
        head = read_head(raw)
        if head.startswith(_XLS_AND_SQLITE_SIGNATURES):
            raise InputError(f"{path} is an xls workbook or a database, or has a password. Save it as CSV.")
        if head.startswith(_ZIP_SIGNATURE):
            file: LogFile = Workbook(*about, raw)
        elif head.startswith(_PARQUET_SIGNATURE):
            file = ParquetFile(*about, raw)
        else:
            text = stack.enter_context(_as_text(raw, path, options.encoding, notes))
            start = text.read(_START_CHARS)
            if len(start) < _START_CHARS and not start.strip():
                raise InputError(f"{path} is empty. If a program wrote it, check that it finished.")
            is_json = _JSON_START.match(start) or path.suffix.lower() in _JSON_SUFFIXES
            file = JsonFile(*about, text) if is_json else DelimitedFile(*about, text)
        if source.place and isinstance(file, ParquetFile | DelimitedFile):
            raise InputError(f"{path} holds one table, so --rows has no meaning for it. Leave it out.")
        yield file


def _as_text(raw: IO[bytes], path: Path, encoding: str | None, notes: Tally) -> TextIO:
    try:
        text = decode(raw, path, encoding and codecs.lookup(encoding).name)
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try utf-8, cp1252 or shift_jis.") from None
    except InputError as error:
        raise InputError(f"{error} Or name its encoding, as in --encoding cp1250.") from None
    if not encoding and text.encoding.lower() != "utf-8-sig":
        notes.add(f"{path} was read as {text.encoding}. If that is wrong, name another with --encoding.")
    return text


@dataclass
class ParquetFile(LogFile):
    """A Parquet file. It needs the extra `parquet`."""

    raw: IO[bytes]

    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        try:
            import pyarrow.parquet
        except ImportError:
            raise InputError(f"{self.path} needs the extra demur[parquet]: pip install pyarrow") from None
        numbers = count(1)
        try:
            # Without a buffer's size, pyarrow reads a whole group of rows, which may be the whole file.
            file = pyarrow.parquet.ParquetFile(self.raw, buffer_size=limits.MIB, pre_buffer=False)
            for batch in file.iter_batches(_PARQUET_ROWS_PER_BATCH, use_threads=False):
                for index, field in enumerate(batch.schema):
                    if pyarrow.types.is_timestamp(field.type):  # a datetime cannot hold pandas' nanoseconds
                        column = batch.column(index).cast(pyarrow.timestamp("us", field.type.tz), safe=False)
                        batch = batch.set_column(index, field.name, column)
                for fields in batch.to_pylist(maps_as_pydicts="strict"):
                    yield Row(f"row {next(numbers)}", _as_json(fields))
        except (pyarrow.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
            raise InputError(f"{self.path} cannot be read as Parquet: {error}. Write it again.") from None


def _as_json(value: object) -> Json:
    """Write dates, decimals and UUIDs as text. Bytes stay, and are refused if their column is used."""
    if isinstance(value, dict):
        return {str(key): _as_json(child) for key, child in value.items()}
    if isinstance(value, list):
        return [_as_json(child) for child in value]
    if isinstance(value, date | time | timedelta | Decimal | UUID):
        return str(value)
    return value


@dataclass
class JsonFile(LogFile):
    """A file of JSON or JSON Lines, whose places are paths.

    Its rows are lines, an array, an object that is keyed by id, or the one list in an object.
    """

    text: TextIO

    def rows(self, place: str | None, required: Sequence[str] = ()) -> Iterator[Row]:
        number = 0
        for line, value in self._values():
            found: _KeyedRows = [(None, value)]
            if place:
                found = _rows_at(value, place, parents={})
            elif isinstance(value, list):
                found = _keyed_rows(value)
            elif isinstance(value, dict) and len(self._document) == 1:
                found = self._rows_of_only_object(value)
            for key, fields in found:
                number += 1
                position = f"line {line}" if fields is value else f"row {number}"
                if not isinstance(fields, dict):
                    raise ColumnsError(f"{self.path}, {position}: {quote(fields)} is not a row of columns.")
                yield Row(position, fields, key)
        if place and not number:
            raise ColumnsError(f"{self.path} has no rows at {quote(place)}. [*] leads through an array.")

    def places(self) -> list[str]:
        row_counts: Counter[str] = Counter()
        with suppress(InputError):  # reading the rows says what is wrong with the file
            for _, value in islice(self._values(), 1):
                # Each line of JSON Lines is a row, except where OpenTelemetry wrote a batch of spans on it.
                if isinstance(value, dict) and (len(self._document) == 1 or "resourceSpans" in value):
                    row_counts = _count_rows(value, "", _SURVEYED_DEPTH)
        return [place for place, _ in row_counts.most_common(_MAX_PLACES) if place]

    @cached_property
    def _document(self) -> list[tuple[int, Json]]:
        """All the file's values, each with the line on which it starts. For JSON Lines, it is empty."""
        first_lines = [line for _, line in islice(self._lines(), 2)]
        with suppress(InputError):
            if len(first_lines) == 2 and self._parse(first_lines[0], 1):
                return []
        del first_lines
        self.text.seek(0)
        return self._parse(self.text.read(MAX_DOCUMENT_CHARS + 1), 1)

    def _values(self) -> Iterator[tuple[int, Json]]:
        yield from self._document
        if not self._document:
            for number, line in self._lines():
                yield from self._parse(line, number)

    def _lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line that is not blank, with its number."""
        self.text.seek(0)
        lines = iter(partial(self.text.readline, MAX_DOCUMENT_CHARS + 1), "")
        for number, line in enumerate(lines, 1):
            if _NOT_BLANK.search(line):
                yield number, line

    def _parse(self, text: str, line: int) -> list[tuple[int, Json]]:
        """Parse the values in a text that starts on this line. `jq` writes several, one after another."""
        if len(text) > MAX_DOCUMENT_CHARS:
            raise InputError(
                f"{self.path} is a JSON document of more than {MAX_DOCUMENT_CHARS // limits.MIB} MiB. "
                "Write it as JSON Lines, with one row on each line, which may have any size."
            )
        values = []
        previous_start = end = 0
        while start := _NOT_BLANK.search(text, end):
            line += text.count("\n", previous_start, start.start())
            previous_start = start.start()
            try:
                value, end = _DECODER.raw_decode(text, start.start())
            except json.JSONDecodeError as error:
                line += text.count("\n", start.start(), min(error.pos, len(text.rstrip())))
                raise InputError(f"{self.path}, line {line}: {_explain(error)}") from None
            except (RecursionError, ValueError):
                problem = f"this is nested more than {limits.NESTING} levels deep, or has an endless number."
                raise InputError(f"{self.path}, line {line}: {problem}") from None
            values.append((line, value))
        return values

    def _rows_of_only_object(self, whole: JsonObject) -> _KeyedRows:
        """Tell whether an object is a row, is keyed by id, or wraps a list of rows."""
        has_column = [paths.starts_in(column, whole) for column in self.key_columns]
        list_keys = [key for key, value in whole.items() if _is_row_list(value)]
        if all(has_column):
            return [(None, whole)]
        if len(list_keys) > 1:
            raise ColumnsError(f"{self.path} has several lists of rows. Name one with --rows.")
        if list_keys and not any(has_column):
            self.notes.add(f"The rows were read from the list under {quote(list_keys[0])}.")
            return _keyed_rows(whole[list_keys[0]])
        if all(isinstance(value, dict) for value in whole.values()):
            return whole.items()
        return [(None, whole)]  # a row that lacks some of the columns, which the error will name


def _explain(error: json.JSONDecodeError) -> str:
    if not error.doc[error.pos :].strip():
        return "the JSON ends too soon. Was the file cut short?"
    wrong_text, _, _ = error.doc[error.pos : error.pos + 20].partition("\n")
    advice = explain_slip(wrong_text) or "Correct it there."
    return f"not valid JSON: {error.msg.removesuffix(' at')} at {quote(wrong_text)}. {advice}"


def _keyed_rows(value: Json) -> _KeyedRows:
    """List the rows of a list, or of an object that is keyed by id."""
    if isinstance(value, dict):
        return value.items()
    return [(None, fields) for fields in value] if isinstance(value, list) else []


def _rows_at(value: Json, path: str | None, parents: JsonObject) -> _KeyedRows:
    """Yield the rows at a path, each with the columns of the objects around it, the nearest first."""
    value = paths.parse_embedded_json(value)
    if path is None:
        for key, fields in _keyed_rows(value):
            if isinstance(fields, dict) and not is_decision(fields):
                fields = with_columns(fields, parents)
            yield key, fields
        return
    for step, rest in paths.path_splits(path):
        if step == paths.EVERY:
            for _, child in _keyed_rows(value):
                yield from _rows_at(child, rest, parents)
        elif (child := paths.child_of(value, step)) is not paths.ABSENT:
            # The field that holds the rows is no column: as an input, it would give away their verdicts.
            columns = {key: other for key, other in _keyed_rows(value) if key and other is not child}
            yield from _rows_at(child, rest, with_columns(columns, parents))


def _is_row_list(value: Json) -> bool:
    is_list = isinstance(value, list) and bool(value) and not paths.is_attribute_list(value)
    return is_list and all(isinstance(entry, dict) for entry in value)


def _count_rows(value: Json, path: str, depth: int) -> Counter[str]:
    """Count the rows at each path inside a value."""
    counts: Counter[str] = Counter()
    if depth and _is_row_list(value):
        counts[path] = len(value)
        for entry in value[:_SURVEYED_ENTRIES]:
            counts += _count_rows(entry, path + paths.EVERY_ENTRY, depth - 1)
    elif depth and isinstance(value, dict):
        children = dict(islice(value.items(), _SURVEYED_ENTRIES))
        keys_of_children = [set(child) for child in children.values() if isinstance(child, dict)]
        # Several objects that share a key, with nothing else beside them, are rows that are keyed by id.
        if len(keys_of_children) == len(children) > 1 and set.intersection(*keys_of_children):
            return Counter({path: len(value)})
        for key, child in children.items():
            counts += _count_rows(child, f"{path}.{key}".removeprefix("."), depth - 1)
    return counts

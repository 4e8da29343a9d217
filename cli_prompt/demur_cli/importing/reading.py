"""Checking a whole log, and staging its decisions. Nothing here writes to the store."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from demur.domain.errors import InputError, UnavailableError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import quote
from demur_cli.importing import delimited, json_rows, native
from demur_cli.importing.cells import fold, text_of
from demur_cli.importing.column_mapping import Layout, Pairs
from demur_cli.importing.columns import Columns, Row, listing
from demur_cli.importing.encoding import open_text
from demur_cli.importing.findings import Findings, Sample
from demur_cli.importing.staging import Staging
from demur_cli.importing.table import Table

_STARTS_AS_JSON = re.compile(r'[\s\ufeff]*(\{\s*["}]|\[\s*[{\]])')


@dataclass(frozen=True)
class Log:
    path: Path
    layout: Layout | None = None  # None for native decisions
    where: Pairs = ()
    encoding: str | None = None
    id_prefix: str = ""


@contextmanager
def checked(
    log: Log, feature: FeatureDefinition, progress: Callable[[], None] = lambda: None
) -> Iterator[tuple[Staging, Findings]]:
    """The log's decisions, if all of it is sound. Otherwise an InputError names what is not."""
    if log.layout:
        log.layout.check(feature.kind)
    findings = Findings(log.path)
    with closing(Staging(log.id_prefix)) as staging:
        try:
            with open_text(log.path, log.encoding, findings.notes) as text:
                _stage(text, log, feature, staging, findings, progress)
        except InputError as error:
            findings.faults.append(str(error))
        except sqlite3.OperationalError as error:
            raise UnavailableError(
                f"Cannot hold {log.path} in the temporary folder while it is checked: {error}. "
                "Free some space there, or name another folder in TMPDIR. Nothing was imported."
            ) from None
        if findings.faults:
            more = "There may be more. " if findings.enough else ""
            raise InputError("\n".join([*findings.faults, f"{more}Nothing was imported."]))
        yield staging, findings


def _stage(
    text: TextIO,
    log: Log,
    feature: FeatureDefinition,
    staging: Staging,
    findings: Findings,
    progress: Callable[[], None],
) -> None:
    rows, semicolons = _rows(text, log, findings)
    where = _Where(log.where)
    layout = log.layout
    maker = (
        Table(layout, feature, staging, findings, semicolons=semicolons)
        if layout
        else native.Native(staging, findings)
    )
    for row in rows:
        findings.rows += 1
        progress()
        try:
            if not isinstance(row.fields, dict):
                raise InputError(f"{quote(row.fields)} is not a row. Each row is a JSON object.")
            if log.where and not where.passes(row):
                findings.filtered += 1
                continue
            maker.add(row)
        except InputError as error:
            findings.fault(row.line, str(error))
            if findings.enough or isinstance(error, native.NotNativeError):
                break
    if not findings.rows:
        findings.notes.append(f"{log.path} has no rows.")
    elif findings.filtered == findings.rows:
        findings.fault(None, where.why_none())
    else:
        maker.finish()


def _rows(text: TextIO, log: Log, findings: Findings) -> tuple[Iterator[Row], bool]:
    """The rows, and whether semicolons part their cells, as they do where the decimal mark is a comma."""
    head = text.read(4096)
    if len(head) < 4096 and not head.strip():
        raise InputError(f"{log.path} is empty. If a program wrote it, check that it finished.")
    layout, path = log.layout, log.path
    if _STARTS_AS_JSON.match(head) or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        telling = (*layout.input, layout.verdict) if layout else native.REQUIRED
        return json_rows.read_rows(text, path, telling, findings.notes), False
    if layout is None:
        names = [name for name in delimited.likeliest_header(text, path, ()).names if name]
        raise InputError(f"{path} is not JSON. Its columns are {listing(names)}. {native.TABLE_ADVICE}")
    header = delimited.find_header(text, path, [*layout.columns, *(column for column, _ in log.where)])
    return delimited.read_rows(text, path, header, findings.notes), header.separator == ";"


class _Where:
    """A row passes if each column named holds one of the values given for it."""

    def __init__(self, conditions: Pairs) -> None:
        self._wanted: dict[str, set[str]] = {}
        for column, value in conditions:
            self._wanted.setdefault(column, set()).add(fold(value))
        self._columns = Columns(list(self._wanted))
        self._seen = {column: Sample() for column in self._wanted}

    def passes(self, row: Row) -> bool:
        texts = {column: text_of(cell) for column, cell in self._columns.cells(row).items()}
        for column, text in texts.items():
            self._seen[column].add(text, row.line)
        return all(fold(text) in self._wanted[column] for column, text in texts.items())

    def why_none(self) -> str:
        held = (
            f"{quote(name)} holds values such as {listing(list(seen.counts))}."
            for name, seen in self._seen.items()
        )
        return self._columns.lacking() or f"no row passes --where. {' '.join(held)}"

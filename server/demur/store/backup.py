"""Backing up a store, and restoring one. A backup is itself a SQLite store, whichever database it came from.

Both work on a draft, which holds people's data. `files.atomic` removes it afterwards, or at the next run if
the process was killed.
"""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypedDict

from sqlalchemy import URL, Connection, MetaData, Table, func, insert, select, text

from demur.domain.errors import ConflictError, InputError
from demur.files import atomic
from demur.store.case_content import IN_FORCE
from demur.store.connection.database import Database
from demur.store.migrate import HEAD, revision, upgrade
from demur.store.tables import cases, decisions, features, metadata

_ROWS_AT_A_TIME = 200
_RESTORE_DRAFT_PREFIX = "demur-restore-"  # in the temporary folder


class BackupTotals(TypedDict):
    """How much a backup holds. `cases` counts those in force."""

    features: int
    decisions: int
    cases: int


def back_up(database: Database, path: Path) -> BackupTotals:
    """Write one moment of the store to a file, which ends up whole or absent.

    It only reads the store, and never upgrades it, so other writers never wait for it.
    """
    path = path.resolve()
    if _has_log(path):
        raise InputError(f"{path} is a store in use, or has the log of one beside it. Name another file.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Make it first.")
    # Backups run far more often than restores, so they also clear up after one that was killed.
    atomic.sweep_drafts(Path(tempfile.gettempdir()), _RESTORE_DRAFT_PREFIX)
    with atomic.draft_folder(path.parent, atomic.draft_prefix(path)) as folder:
        draft = folder / "draft.db"
        draft.touch(0o600)
        totals = _write_draft(database, draft)
        atomic.publish(draft, path)
    return totals


def _write_draft(database: Database, draft: Path) -> BackupTotals:
    """Copy the store under the schema that it has, so that the release which wrote it can open the copy."""
    with database.connect() as connection:
        schema = revision(connection)
        if schema is None or schema > HEAD:
            raise InputError(f"{database.name} is empty, or belongs to a newer Demur or to another program.")
        if database.path:
            connection.execute(text("VACUUM INTO :path"), {"path": str(draft)})
    with Database(_sqlite_url(draft)) as copy:
        if not database.path:
            upgrade(copy, to=schema)
            with database.read() as source, copy.write() as target:
                _copy_rows(source, target, _tables(target))
        with copy.read() as connection:
            totals = _totals(connection)
        copy.empty_log()  # closing would do that too, but would keep quiet about a full disk
    return totals


def restore(database: Database, path: Path) -> BackupTotals:
    """Fill an empty store from a backup, in one transaction."""
    is_postgresql = database.path is None
    with _open_backup(path) as backup:
        with database.connect() as connection:
            _require_empty(database, connection)  # a store that is named by a slip must not be upgraded
        upgrade(database)
        with backup.read() as source, database.write() as target:
            if is_postgresql:
                target.execute(text(f"LOCK TABLE {', '.join(metadata.tables)} IN EXCLUSIVE MODE"))
            _require_empty(database, target)
            _copy_rows(source, target, metadata.sorted_tables)
            if is_postgresql:
                _update_sequences_and_statistics(target)
            return _totals(target)


def _tables(connection: Connection) -> list[Table]:
    """Return the tables as the database has them, which may be as an older release made them."""
    found = MetaData()
    found.reflect(connection)
    return [table for table in found.sorted_tables if table.name != "alembic_version"]


def _require_empty(database: Database, connection: Connection) -> None:
    for table in _tables(connection):
        if table.name in metadata.tables and connection.scalar(select(1).select_from(table).limit(1)):
            raise ConflictError(
                f"{database.name} already holds data, which a restore never replaces. Name an empty database."
            )


def _update_sequences_and_statistics(connection: Connection) -> None:
    """Tell PostgreSQL about the copied rows: where new primary keys start, and how large the tables are."""
    for table in metadata.sorted_tables:
        if "pk" in table.c:
            sequence = func.pg_get_serial_sequence(table.name, "pk")
            connection.execute(select(func.setval(sequence, func.max(table.c.pk))))
        connection.execute(text(f"ANALYZE {table.name}"))


@contextmanager
def _open_backup(path: Path) -> Iterator[Database]:
    """Open a verified copy of a backup. Upgrading an old one then leaves the file itself as it was."""
    if _has_log(path):
        raise InputError(f"{path} is a store in use, and no backup. Make one of it with demur backup.")
    with atomic.draft_folder(Path(tempfile.gettempdir()), _RESTORE_DRAFT_PREFIX) as folder:
        copy = shutil.copyfile(path, folder / "backup.db")
        if damage := _find_damage(copy):
            raise InputError(f"{path} is not a whole Demur backup ({damage}). Use another copy.")
        with Database(_sqlite_url(copy)) as database:
            database.name = f"a copy of {path}"
            upgrade(database)
            yield database


def _find_damage(path: Path) -> str | None:
    """Return the first thing that keeps a file from being a whole store."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("SELECT 1 FROM alembic_version, disagreements")
            (finding,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.Error as error:
        return str(error)
    return None if finding == "ok" else str(finding)


def _has_log(path: Path) -> bool:
    return Path(f"{path}-wal").exists()


def _sqlite_url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path.absolute()))


def _copy_rows(source: Connection, target: Connection, tables: list[Table]) -> None:
    for table in tables:
        result = source.execute(select(table).execution_options(yield_per=_ROWS_AT_A_TIME))
        for rows in result.mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])


def _totals(connection: Connection) -> BackupTotals:
    count = select(func.count())
    return {
        "features": connection.execute(count.select_from(features)).scalar_one(),
        "decisions": connection.execute(count.select_from(decisions)).scalar_one(),
        "cases": connection.execute(count.where(cases.c.state == IN_FORCE)).scalar_one(),
    }

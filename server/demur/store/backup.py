"""Copying a store. A backup is itself a SQLite store, whichever database it came from."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, func, insert, select, text

from demur.domain.errors import ConflictError, InputError, UnavailableError
from demur.files.atomic import sync_folder
from demur.store.connection.database import Database
from demur.store.migrate import open_database, upgrade
from demur.store.tables import cases, decisions, features, metadata

_ROWS = 200


def back_up(database: Database, path: Path) -> dict[str, int]:
    """Write one moment of the store to a file, while others go on writing. The file is whole or absent."""
    path = path.resolve()
    if Path(f"{path}-wal").exists():
        raise InputError(f"{path} is a store in use, or has the log of one beside it. Name another file.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Make it first.")
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        draft = Path(folder, "draft.db")
        draft.touch(0o600)
        if database.path:
            with database.connect() as connection:
                connection.execute(text("VACUUM INTO :path"), {"path": str(draft)})
        with open_database(_url(draft)) as copy:
            with copy.write() as target:
                if not database.path:
                    with database.read() as source:
                        _copy(source, target)
                totals = _totals(target)
            copy.empty_log()  # closing would do it too, but keeps quiet about a full disk
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    sync_folder(path.parent)
    return totals


def restore(database: Database, path: Path) -> dict[str, int]:
    """Fill an empty store from a backup, in one transaction."""
    with _opened(path) as backup:
        upgrade(database)
        return _fill(database, backup)


def _fill(database: Database, backup: Database) -> dict[str, int]:
    with backup.read() as source, database.write() as target:
        if not database.path:
            target.execute(text(f"LOCK TABLE {', '.join(metadata.tables)} IN EXCLUSIVE MODE"))
        if any(
            target.execute(select(1).select_from(table).limit(1)).first() for table in metadata.sorted_tables
        ):
            raise ConflictError(
                f"{database.name} already holds data, which a restore never replaces. Name an empty database."
            )
        _copy(source, target)
        if not database.path:
            for table in metadata.sorted_tables:
                if "pk" in table.c:
                    sequence = func.pg_get_serial_sequence(table.name, "pk")
                    target.execute(select(func.setval(sequence, func.max(table.c.pk))))
                target.execute(text(f"ANALYZE {table.name}"))
        return _totals(target)


def _url(path: Path) -> URL:
    return URL.create("sqlite", database=str(path.absolute()))


@contextmanager
def _opened(path: Path) -> Iterator[Database]:
    """A checked copy of the backup, so that upgrading an old one leaves the file as it was."""
    with tempfile.TemporaryDirectory(prefix="demur-restore-") as folder:
        copy = Path(folder, "backup.db")
        try:
            if Path(f"{path}-wal").exists():  # a live store, part of which is in its log
                with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(copy)) as draft:
                    live.backup(draft)
            else:
                shutil.copyfile(path, copy)
            with closing(sqlite3.connect(copy)) as connection:
                connection.execute("SELECT 1 FROM alembic_version, disagreements")
                (found,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        except sqlite3.Error as error:
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise UnavailableError(f"Cannot copy {path} to {folder}: {error}.") from None
            found = str(error)
        if found != "ok":
            raise InputError(f"{path} is not a whole Demur backup ({found}). Use another copy.")
        with open_database(_url(copy)) as database:
            yield database


def _copy(source: Connection, target: Connection) -> None:
    for table in metadata.sorted_tables:
        rows = source.execute(select(table).execution_options(yield_per=_ROWS))
        for part in rows.mappings().partitions():
            target.execute(insert(table), [dict(row) for row in part])


def _totals(connection: Connection) -> dict[str, int]:
    count = select(func.count())
    wanted = {
        "features": count.select_from(features),
        "decisions": count.select_from(decisions),
        "cases": count.where(cases.c.state == "in_force"),
    }
    return {name: connection.scalar(statement) or 0 for name, statement in wanted.items()}

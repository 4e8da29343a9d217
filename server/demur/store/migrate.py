"""Bringing a database to this release's schema when it is opened."""

import logging
from pathlib import Path

from sqlalchemy import URL, Connection, inspect, text

from demur import forks
from demur.domain.errors import NoStoreError, UnavailableError
from demur.store.connection.database import Database

# The latest migration. It is stated here so that a database that is up to date opens without loading Alembic.
HEAD = "0009"
MIGRATIONS = Path(__file__).with_name("migrations")

log = logging.getLogger("demur")

_REVISION = text("SELECT version_num FROM alembic_version")
_ADVISORY_LOCK = int.from_bytes(b"demur")  # any number would do, if every release uses the same


def open_database(url: str | URL, *, create: bool = True) -> Database:
    """Open a database, and upgrade it if it is empty or old. Without `create`, a SQLite file must exist."""
    database = Database(url)
    try:
        if not create:
            require_store(database)
        upgrade(database)
    except BaseException:
        database.close()
        raise
    return database


def require_store(database: Database) -> None:
    """Raise NoStoreError if the database is a SQLite file that is absent. Connecting would make it."""
    if _is_missing_file(database):
        raise NoStoreError(
            f"There is no store at {database.name}. Check the folder, and DEMUR_URL or --url. "
            "To start one, declare a feature with demur feature, or try demur demo."
        )


def _is_missing_file(database: Database) -> bool:
    return database.path is not None and not database.path.exists()


def revision(connection: Connection) -> str | None:
    """Return the last migration that the database has had, or None if it has had none."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    latest: str | None = connection.scalar(_REVISION)
    return latest


def is_current(database: Database) -> bool:
    """Return whether the database has this release's schema."""
    with database.connect() as connection:
        return revision(connection) == HEAD


def require_unchanged(database: Database) -> None:
    """Raise UnavailableError unless the database answers, and is still the one that was opened."""
    with database.connect() as connection:
        latest = connection.scalar(_REVISION)
    if latest != HEAD or _is_missing_file(database):
        raise UnavailableError(f"{database.name} has been upgraded or removed under this server. Restart it.")


def upgrade(database: Database, to: str = "head") -> None:
    """Run the migrations that the database lacks, up to the one named `to`.

    They run in one transaction and under a lock, so it is all or nothing, and it happens once however many
    servers start together.
    """
    if is_current(database):
        return

    with forks.postponed():  # a child that was forked during an import would hang on the same import
        from alembic import command
        from alembic.config import Config
        from alembic.script import ScriptDirectory

        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        known_revisions = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}

    is_sqlite = database.path is not None
    with database.write(migrating=True) as connection:
        if not is_sqlite:
            connection.execute(text("SELECT pg_advisory_xact_lock(:lock)"), {"lock": _ADVISORY_LOCK})
        latest = revision(connection)
        if latest is not None and latest not in known_revisions:
            raise UnavailableError(
                f"{database.name} has the schema {latest!r}, and this Demur knows up to {HEAD!r}. It belongs "
                "to a newer Demur, or to another program. Upgrade Demur, or give it a database of its own.",
                code="newer_schema",
            )
        config.attributes["connection"] = connection
        command.upgrade(config, to)
        # SQLite migrates with its foreign keys switched off.
        if is_sqlite and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise UnavailableError(f"Upgrading {database.name} would leave rows orphaned, so it was undone.")
    if latest not in (None, HEAD):
        log.warning("Upgraded %s to this release. Older releases can no longer open it.", database.name)

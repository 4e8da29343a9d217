"""Bringing a database to this release's schema when it is opened."""

from pathlib import Path

from sqlalchemy import URL, Connection, inspect, text

from demur.domain.errors import NoStoreError, UnavailableError
from demur.store.connection.database import Database

# Stated here so that a database that is up to date opens without importing Alembic.
HEAD = "0003"
MIGRATIONS = Path(__file__).with_name("migrations")

_REVISION = text("SELECT version_num FROM alembic_version")
_LOCK = int.from_bytes(b"demur")


def open_database(url: str | URL, *, create: bool = True) -> Database:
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
    """Connecting to a SQLite file that is absent would make it."""
    if database.path and not database.path.exists():
        raise NoStoreError(
            f"There is no store at {database.name}. Check the folder, and DEMUR_URL or --url. "
            "To start one, declare a feature with demur feature, or try demur demo."
        )


def revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    found: str | None = connection.scalar(_REVISION)
    return found


def is_current(database: Database) -> bool:
    with database.connect() as connection:
        return revision(connection) == HEAD


def check(database: Database) -> None:
    """Fail unless the database answers, and is still the one that was opened."""
    with database.connect() as connection:
        found = connection.scalar(_REVISION)
    if found != HEAD or (database.path and not database.path.exists()):
        raise UnavailableError(f"{database.name} has been upgraded or removed under this server. Restart it.")


def upgrade(database: Database) -> None:
    """Migrate in one transaction, under a lock: all of it or none, and once however many servers start."""
    if is_current(database):
        return

    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    with database.write(migrating=True) as connection:
        if not database.path:
            connection.execute(text("SELECT pg_advisory_xact_lock(:lock)"), {"lock": _LOCK})
        if (found := revision(connection)) is not None and found not in known:
            raise UnavailableError(
                f"{database.name} has the schema {found!r}, and this Demur knows up to {HEAD!r}. It belongs "
                "to a newer Demur, or to another program. Upgrade Demur, or give it a database of its own.",
                code="newer_schema",
            )
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
        if database.path and connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise UnavailableError(f"Upgrading {database.name} would leave rows orphaned, so it was undone.")

"""Makes new SQLite stores by copying a migrated file, which takes a tenth of the time of migrating."""

import os
import tempfile
from contextlib import suppress

from demur.store import migrate


def empty_store_bytes(folder):
    """Migrate a new store, and return its file's content."""
    path = folder / "empty.db"
    migrate.open_database(f"sqlite:///{path}").close()
    return path.read_bytes()


def copy_instead_of_migrating(monkeypatch, content):
    """Put `content` in place of a SQLite file that is about to be made. The real upgrade then runs on it."""
    upgrade = migrate.upgrade

    def copy_and_upgrade(database):
        if database.path and not database.path.exists():
            # A link appears whole or not at all. If it fails, the real code meets the same trouble.
            with suppress(OSError), tempfile.NamedTemporaryFile(dir=database.path.parent) as draft:
                draft.write(content)
                draft.flush()
                os.link(draft.name, database.path)
        upgrade(database)

    monkeypatch.setattr(migrate, "upgrade", copy_and_upgrade)

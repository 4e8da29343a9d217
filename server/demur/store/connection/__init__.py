"""Connection plumbing for SQLite and PostgreSQL. The queries are in the package above.

The rest of the store uses `database.Database`, of which `sqlite` and `postgresql` each have a subclass.
"""

# Both are imported now, because a child that was forked during a later import would hang on it.
from demur.store.connection import postgresql, sqlite

__all__ = ["postgresql", "sqlite"]

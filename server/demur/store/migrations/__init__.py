"""Alembic's migrations. `store.schema.upgrade` runs them, inside its own transaction."""

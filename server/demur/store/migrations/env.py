"""The script that Alembic runs to apply the migrations."""

from alembic import context

from demur.store import case_sync

attributes = context.config.attributes
context.configure(connection=attributes["connection"], transactional_ddl=True)
context.run_migrations()

# A migration cannot call the store's code, which expects the latest schema. It asks for this instead.
if attributes.get("sync_reported_items"):
    case_sync.sync_reported_items(attributes["connection"])

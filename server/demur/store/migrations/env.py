"""The script that Alembic runs to apply the migrations."""

from alembic import context

from demur.store import retention

attributes = context.config.attributes
context.configure(connection=attributes["connection"], transactional_ddl=True)
context.run_migrations()

# A migration cannot call the store's code, which expects the latest schema. It asks for this instead.
if attributes.get("sync_reported_items"):
    retention.refresh_after_upgrade(attributes["connection"])

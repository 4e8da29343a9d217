"""Add the role `read`, keys that are limited to some features, and links."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    """Add the columns to `keys`. They are null for existing keys, which so keep their reach."""
    op.drop_index("ix_keys_name", "keys")
    with op.batch_alter_table("keys") as keys:
        keys.add_column(sa.Column("reach", sa.Text(), nullable=True))
        keys.add_column(sa.Column("reviewer", sa.Text(), nullable=True))
        keys.add_column(sa.Column("expires", sa.BigInteger(), nullable=True))
        keys.drop_constraint(op.f("ck_keys_role"), type_="check")
        keys.create_check_constraint(op.f("ck_keys_role"), "role IN ('read', 'record', 'review', 'admin')")
    is_key_in_use = sa.text("revoked IS NULL AND reviewer IS NULL")
    op.create_index(
        "ix_keys_name",
        "keys",
        ["name"],
        unique=True,
        sqlite_where=is_key_in_use,
        postgresql_where=is_key_in_use,
    )

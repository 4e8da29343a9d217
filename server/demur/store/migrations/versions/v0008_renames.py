"""Add what renaming a verdict and reaffirming a case need."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    """Create the table `renames`, and add the columns `reaffirmed_version` and `replaces`."""
    op.create_table(
        "renames",
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("old", sa.Text(), nullable=False),
        sa.Column("new", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["feature_pk"], ["features.pk"], name="fk_renames_features"),
        sa.PrimaryKeyConstraint("feature_pk", "version", name="pk_renames"),
    )
    op.add_column("answers", sa.Column("reaffirmed_version", sa.Integer(), nullable=True))
    op.add_column("cases", sa.Column("reaffirmed_version", sa.Integer(), nullable=True))
    op.add_column("cases", sa.Column("replaces", sa.Text(), nullable=True))

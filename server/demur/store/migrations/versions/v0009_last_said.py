"""Keep when answers were said and what became of reports, count losses, and drop the reports' totals."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    """Change the schema, and ask for reports and contests to be resolved again."""
    op.drop_table("report_totals")
    op.add_column("answers", sa.Column("said_at", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("answers", sa.Column("read_at", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("answers", sa.Column("outcome", sa.Text(), nullable=False, server_default="waiting"))
    op.execute("UPDATE answers SET said_at = at, read_at = at WHERE NOT is_viewer")
    op.create_table(
        "last_said",
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("about_hash", sa.Text(), nullable=False),
        sa.Column("viewer_hash", sa.Text(), nullable=True),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["feature_pk"], ["features.pk"], name="fk_last_said_features"),
        sa.PrimaryKeyConstraint("feature_pk", "about_hash", name="pk_last_said"),
    )
    op.create_table(
        "losses",
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("calls", sa.Integer(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["feature_pk"], ["features.pk"], name="fk_losses_features"),
        sa.PrimaryKeyConstraint("feature_pk", "id", name="pk_losses"),
    )
    config = op.get_context().config
    assert config is not None
    config.attributes["sync_reported_items"] = True  # see env.py

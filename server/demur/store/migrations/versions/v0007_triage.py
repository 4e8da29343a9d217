"""Give waiting reports a direction, and let reviewers defer them.

`report_counts` follows from the answers, so it is made again from them.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    """Change the schema, and ask for the reported items to be counted again."""
    op.drop_table("report_counts")
    op.create_table(
        "report_counts",
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("input_hash", sa.Text(), nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("group_key", sa.Text(), nullable=False),
        sa.Column("domain", sa.Text(), nullable=True),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("latest", sa.BigInteger(), nullable=False),
        sa.Column("viewers", sa.Integer(), nullable=False),
        sa.Column("direction", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.Column("expected", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["feature_pk"], ["features.pk"], name="fk_report_counts_features"),
        sa.PrimaryKeyConstraint("feature_pk", "input_hash", "item", "group_key", name="pk_report_counts"),
    )
    in_order_of_asking: list[Any] = ["feature_pk", "direction", sa.text("viewers DESC"), "since"]
    op.create_index("ix_report_counts_direction", "report_counts", in_order_of_asking)
    op.create_table(
        "report_totals",
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("group_hash", sa.Text(), nullable=False),
        sa.Column("direction", sa.Text(), nullable=False),
        sa.Column("domain", sa.Text(), nullable=True),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.Column("expected", sa.Text(), nullable=True),
        sa.Column("item_count", sa.Integer(), nullable=False),
        sa.Column("viewers", sa.Integer(), nullable=False),
        sa.Column("latest", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["feature_pk"], ["features.pk"], name="fk_report_totals_features"),
        sa.PrimaryKeyConstraint("feature_pk", "group_hash", name="pk_report_totals"),
    )
    op.create_table(
        "direction_visits",
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("group_hash", sa.Text(), nullable=False),
        sa.Column("direction", sa.Text(), nullable=False),
        sa.Column("domain", sa.Text(), nullable=True),
        sa.Column("seen_at", sa.BigInteger(), nullable=False),
        sa.Column("deferred_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["feature_pk"], ["features.pk"], name="fk_direction_visits_features"),
        sa.PrimaryKeyConstraint("feature_pk", "reviewer", "group_hash", name="pk_direction_visits"),
    )
    op.add_column("answers", sa.Column("deferred_at", sa.BigInteger(), nullable=True))
    _index_answers("deferred_since", ["feature_pk", "person"], "deferred_at IS NOT NULL")
    _index_answers("reviewers", ["feature_pk", "input_hash"], "NOT is_viewer")
    _index_answers("unconfirmed", ["feature_pk", "at"], "is_viewer AND state IN ('reported', 'contested')")
    config = op.get_context().config
    assert config is not None
    config.attributes["sync_reported_items"] = True  # see env.py


def _index_answers(name: str, columns: list[str], condition: str) -> None:
    where = sa.text(condition)
    op.create_index(f"ix_answers_{name}", "answers", columns, sqlite_where=where, postgresql_where=where)

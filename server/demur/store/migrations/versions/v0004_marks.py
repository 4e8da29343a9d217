"""Add marks, and the index of the latest answers that the queue learns from."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    """Create the table `marks`, and index reviewers' explicit answers by time."""
    op.create_table(
        "marks",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("decision_pk", KEY, nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("because", sa.Text(), nullable=False),
        sa.Column("note_hash", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["decision_pk"], ["decisions.pk"], name="fk_marks_decisions", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_marks"),
        sa.UniqueConstraint(
            "decision_pk", "item", "because", "note_hash", name="uq_marks_decision_pk_item_because_note_hash"
        ),
    )
    op.create_index("ix_marks_recent", "marks", ["feature_pk", "because", "at"])
    is_reviewed = sa.text("NOT is_viewer AND answer <> 'deferred'")
    op.create_index(
        "ix_answers_reviewed",
        "answers",
        ["feature_pk", "at"],
        sqlite_where=is_reviewed,
        postgresql_where=is_reviewed,
    )

"""Add the queue's index of partly answered decisions.

It starts empty. A decision that was partly answered before keeps its old ranks, which are slower to pass
over but give the same list, until it leaves the window.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
RANKS = ("shown", "near_line", "spot_check")


def upgrade() -> None:
    """Create the table `open_ranks` and its indexes."""
    op.create_table(
        "open_ranks",
        sa.Column("pk", KEY, autoincrement=False, nullable=False),
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("arrived", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        *(sa.Column(rank, sa.Double(), nullable=True) for rank in RANKS),
        sa.ForeignKeyConstraint(["pk"], ["decisions.pk"], name="fk_open_ranks_decisions", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("pk", name="pk_open_ranks"),
    )
    for rank in RANKS:
        has_rank = sa.text(f"{rank} IS NOT NULL")
        op.create_index(
            f"ix_open_ranks_{rank}",
            "open_ranks",
            ["feature_pk", "day", rank, "pk"],
            sqlite_where=has_rank,
            postgresql_where=has_rank,
        )

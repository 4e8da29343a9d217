"""Let a disagreement be a list of checks, and a pin have its own. No row changes."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

ONE_FORM = (
    '(checks IS NULL AND (expected IS NULL) <> ("before" IS NULL)) '
    "OR (checks IS NOT NULL AND checks <> '[]' AND expected IS NULL AND \"before\" IS NULL)"
)


def upgrade() -> None:
    """Add the columns `checks` and `feature_version`, and widen the constraint on disagreements."""
    with op.batch_alter_table("disagreements") as disagreements:
        disagreements.add_column(sa.Column("checks", sa.Text(), nullable=True))
        disagreements.drop_constraint(op.f("ck_disagreements_expectation"), type_="check")
        disagreements.create_check_constraint(op.f("ck_disagreements_expectation"), ONE_FORM)
    op.add_column("pins", sa.Column("checks", sa.Text(), nullable=True))
    op.add_column("answers", sa.Column("feature_version", sa.Integer(), nullable=True))
    op.add_column("cases", sa.Column("feature_version", sa.Integer(), nullable=True))

"""Tie viewers' answers to what they saw, group them, and count the waiting reports.

Release 0.1.0 could store several answers of one viewer about one item of the same input and output. They are
all kept: the latest stands, and the others get the state `replaced`.

The two hashes are written out here, because a migration must not change when the code does.
"""

import hashlib
import json
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
ITEM = ["feature_pk", "input_hash", "item"]
ANSWERS_AT_ONCE = 100

VIEWERS_ANSWERS = sa.text(
    """
    SELECT answers.pk, answers.answer, verdict, hidden, expected, "before", domain, output_text
    FROM answers
    JOIN decisions ON decisions.pk = answers.decision_pk
    LEFT JOIN disagreements ON disagreements.answer_pk = answers.pk
    WHERE is_viewer AND answers.pk > :after
    ORDER BY answers.pk LIMIT :limit
    """
)
SET_HASHES = sa.text("UPDATE answers SET output_hash = :output_hash, group_key = :group_key WHERE pk = :pk")
# A deferral never replaces an explicit answer, however late it is.
MARK_REPLACED = """
    UPDATE answers SET state = 'replaced', holds = false, group_key = NULL
    WHERE pk IN (
        SELECT pk FROM (
            SELECT pk, row_number() OVER (
                PARTITION BY feature_pk, input_hash, output_hash, item, person
                ORDER BY answer = 'deferred', at DESC, pk DESC
            ) AS latest_first
            FROM answers WHERE is_viewer
        ) AS numbered
        WHERE latest_first > 1
    )
"""


def upgrade() -> None:
    """Change the schema, fill in the new columns, and ask for the reported items to be resolved again."""
    _change_answers()
    _create_tables()
    _fill_in_hashes()
    op.execute(MARK_REPLACED)
    config = op.get_context().config
    assert config is not None
    config.attributes["sync_reported_items"] = True  # see env.py


def _change_answers() -> None:
    op.drop_index("ix_answers_reported", "answers")
    op.drop_index("ix_answers_twins", "answers")
    with op.batch_alter_table("answers") as answers:
        answers.add_column(sa.Column("output_hash", sa.Text(), nullable=True))
        answers.add_column(sa.Column("group_key", sa.Text(), nullable=True))
        answers.drop_constraint("uq_answers_decision_pk_item_is_viewer_person", type_="unique")
        answers.create_unique_constraint(
            "uq_answers_decision_pk_is_viewer_item_person", ["decision_pk", "is_viewer", "item", "person"]
        )
    op.create_index("ix_answers_twins", "answers", [*ITEM, "is_viewer", "person"])
    in_groups = [*ITEM, "state", "group_key", "at"]
    _create_partial_index("groups", in_groups, "group_key IS NOT NULL")
    _create_partial_index("notes", in_groups, "group_key IS NOT NULL AND note IS NOT NULL")
    seen = ["feature_pk", "input_hash", "output_hash", "person"]
    _create_partial_index("seen", seen, "output_hash IS NOT NULL")


def _create_partial_index(name: str, columns: list[str], condition: str) -> None:
    where = sa.text(condition)
    op.create_index(f"ix_answers_{name}", "answers", columns, sqlite_where=where, postgresql_where=where)


def _create_tables() -> None:
    op.create_table(
        "report_counts",
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("input_hash", sa.Text(), nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("group_key", sa.Text(), nullable=False),
        sa.Column("domain", sa.Text(), nullable=True),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("viewers", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["feature_pk"], ["features.pk"], name="fk_report_counts_features"),
        sa.PrimaryKeyConstraint(*ITEM, "group_key", name="pk_report_counts"),
    )
    op.create_table(
        "sealed_decisions",
        sa.Column("decision_pk", KEY, autoincrement=False, nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["decision_pk"], ["decisions.pk"], name="fk_sealed_decisions_decisions", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("decision_pk", name="pk_sealed_decisions"),
    )
    op.create_index("ix_sealed_decisions_fingerprint", "sealed_decisions", ["fingerprint"])


def _fill_in_hashes() -> None:
    connection = op.get_bind()
    last_pk = 0
    while True:
        rows = connection.execute(VIEWERS_ANSWERS, {"after": last_pk, "limit": ANSWERS_AT_ONCE}).all()
        if not rows:
            return
        connection.execute(SET_HASHES, [_hashes(row) for row in rows])
        last_pk = rows[-1].pk


def _hashes(row: Any) -> dict[str, int | str | None]:
    output = json.loads(row.output_text)
    group_key = None
    if row.answer == "agreed":
        group_key = _sha256([row.answer, row.verdict, bool(row.hidden), output.get("selection", [])])[:32]
    elif row.answer == "disagreed":
        group_key = _sha256([row.answer, row.domain, row.expected, row.before])[:32]
    return {"pk": row.pk, "output_hash": _sha256(output), "group_key": group_key}


def _sha256(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()

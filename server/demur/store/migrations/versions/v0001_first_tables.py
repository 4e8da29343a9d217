"""The first tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _where(condition: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(condition), "postgresql_where": sa.text(condition)}


def upgrade() -> None:
    op.create_table(
        "erasures",
        sa.Column("subject_hash", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("subject_hash", name="pk_erasures"),
    )
    op.create_table(
        "features",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("created", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("pk", name="pk_features"),
        sa.UniqueConstraint("name", name="uq_features_name"),
    )
    op.create_table(
        "keys",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.Column("created", sa.BigInteger(), nullable=False),
        sa.Column("revoked", sa.BigInteger(), nullable=True),
        sa.CheckConstraint("role IN ('record', 'review', 'admin')", name="ck_keys_role"),
        sa.PrimaryKeyConstraint("pk", name="pk_keys"),
        sa.UniqueConstraint("hash", name="uq_keys_hash"),
    )
    op.create_index("ix_keys_name", "keys", ["name"], unique=True, **_where("revoked IS NULL"))
    op.create_table(
        "secrets",
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("created", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("number", name="pk_secrets"),
    )
    op.create_table(
        "counts",
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("labels_hash", sa.Text(), nullable=False),
        sa.Column("list", sa.Text(), nullable=False),
        sa.Column("labels", sa.Text(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.Column("item_count", sa.BigInteger(), nullable=False),
        sa.Column("hidden_count", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["feature_pk"], ["features.pk"], name="fk_counts_features"),
        sa.PrimaryKeyConstraint("feature_pk", "labels_hash", name="pk_counts"),
    )
    op.create_table(
        "versions",
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["feature_pk"], ["features.pk"], name="fk_versions_features"),
        sa.PrimaryKeyConstraint("feature_pk", "version", name="pk_versions"),
    )
    op.create_table(
        "decisions",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("arrived", sa.BigInteger(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("domain", sa.Text(), nullable=True),
        sa.Column("subject", sa.Text(), nullable=True),
        sa.Column("model", sa.Text(), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("item_count", sa.Integer(), nullable=False),
        sa.Column("hidden_count", sa.Integer(), nullable=False),
        sa.Column("seed", sa.Text(), nullable=False),
        sa.Column("answered", sa.Boolean(), nullable=False),
        sa.Column("shown", sa.Double(), nullable=True),
        sa.Column("near_line", sa.Double(), nullable=True),
        sa.Column("spot_check", sa.Double(), nullable=True),
        sa.Column("meta_text", sa.Text(), nullable=True),
        sa.Column("output_text", sa.Text(), nullable=False),
        sa.Column("input_text", sa.Text(), nullable=False),
        sa.CheckConstraint("status IN ('ok', 'failed', 'invalid', 'prose_only')", name="ck_decisions_status"),
        sa.ForeignKeyConstraint(
            ["feature_pk", "version"],
            ["versions.feature_pk", "versions.version"],
            name="fk_decisions_versions",
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_decisions"),
        sa.UniqueConstraint("feature_pk", "id", name="uq_decisions_feature_pk_id"),
    )
    op.create_index("ix_decisions_arrived", "decisions", ["feature_pk", "arrived", "pk"])
    op.create_index(
        "ix_decisions_near_line",
        "decisions",
        ["feature_pk", "answered", "day", "near_line", "pk"],
        **_where("near_line IS NOT NULL"),
    )
    op.create_index(
        "ix_decisions_shown",
        "decisions",
        ["feature_pk", "answered", "day", "shown", "pk"],
        **_where("shown IS NOT NULL"),
    )
    op.create_index(
        "ix_decisions_spot_check",
        "decisions",
        ["feature_pk", "answered", "day", "spot_check", "pk"],
        **_where("spot_check IS NOT NULL"),
    )
    op.create_index("ix_decisions_subject", "decisions", ["subject"], **_where("subject IS NOT NULL"))
    op.create_index(
        "ix_decisions_unreviewable",
        "decisions",
        ["feature_pk", "arrived", "status"],
        **_where("status <> 'ok'"),
    )
    op.create_table(
        "actions",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("decision_pk", KEY, nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("viewer", sa.Text(), nullable=False),
        sa.Column("did", sa.Text(), nullable=False),
        sa.Column("differs", sa.Boolean(), nullable=False),
        sa.Column("arrived", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["decision_pk"], ["decisions.pk"], name="fk_actions_decisions", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_actions"),
        sa.UniqueConstraint("decision_pk", "item", "viewer", name="uq_actions_decision_pk_item_viewer"),
    )
    op.create_index("ix_actions_differs", "actions", ["feature_pk", "differs", "arrived"])
    op.create_table(
        "answers",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("decision_pk", KEY, nullable=False),
        sa.Column("input_hash", sa.Text(), nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("is_viewer", sa.Boolean(), nullable=False),
        sa.Column("person", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("ruling", sa.Boolean(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.Column("hidden", sa.Boolean(), nullable=False),
        sa.Column("spot_rank", sa.Double(), nullable=True),
        sa.Column("drawn", sa.Boolean(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("holds", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.CheckConstraint("answer IN ('deferred', 'agreed', 'disagreed')", name="ck_answers_answer"),
        sa.ForeignKeyConstraint(
            ["decision_pk"], ["decisions.pk"], name="fk_answers_decisions", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_answers"),
        sa.UniqueConstraint(
            "decision_pk", "item", "is_viewer", "person", name="uq_answers_decision_pk_item_is_viewer_person"
        ),
        sa.UniqueConstraint("pk", "answer", name="uq_answers_pk_answer"),
    )
    op.create_index("ix_answers_contested", "answers", ["feature_pk", "at"], **_where("state = 'contested'"))
    op.create_index(
        "ix_answers_deferred", "answers", ["feature_pk", "person", "at"], **_where("answer = 'deferred'")
    )
    op.create_index("ix_answers_reported", "answers", ["feature_pk", "at"], **_where("state = 'reported'"))
    op.create_index("ix_answers_twins", "answers", ["feature_pk", "input_hash", "item"])
    op.create_index(
        "ix_answers_undrawn", "answers", ["feature_pk", "spot_rank"], **_where("spot_rank IS NOT NULL")
    )
    op.create_table(
        "cases",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("why", sa.Text(), nullable=True),
        sa.Column("redacted", sa.Boolean(), nullable=False),
        sa.Column("subjects", sa.Text(), nullable=False),
        sa.Column("decision_pk", KEY, nullable=True),
        sa.Column("input_hash", sa.Text(), nullable=True),
        sa.Column("item", sa.Text(), nullable=True),
        sa.Column("checks", sa.Text(), nullable=True),
        sa.Column("fault", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("shape", sa.Text(), nullable=True),
        sa.Column("at", sa.BigInteger(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.CheckConstraint("state IN ('in_force', 'unconfirmed', 'withdrawn')", name="ck_cases_state"),
        sa.ForeignKeyConstraint(
            ["decision_pk"],
            ["decisions.pk"],
            name="fk_cases_decisions",
            initially="DEFERRED",
            deferrable=True,
        ),
        sa.ForeignKeyConstraint(["feature_pk"], ["features.pk"], name="fk_cases_features"),
        sa.PrimaryKeyConstraint("pk", name="pk_cases"),
        sa.UniqueConstraint("feature_pk", "id", name="uq_cases_feature_pk_id"),
    )
    op.create_index("ix_cases_decision", "cases", ["decision_pk"])
    op.create_index("ix_cases_twins", "cases", ["feature_pk", "input_hash", "item"])
    op.create_table(
        "pins",
        sa.Column("pk", KEY, nullable=False),
        sa.Column("feature_pk", KEY, nullable=False),
        sa.Column("decision_pk", KEY, nullable=False),
        sa.Column("input_hash", sa.Text(), nullable=False),
        sa.Column("item", sa.Text(), nullable=False),
        sa.Column("shape", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["decision_pk"], ["decisions.pk"], name="fk_pins_decisions", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pk", name="pk_pins"),
        sa.UniqueConstraint("decision_pk", "item", name="uq_pins_decision_pk_item"),
    )
    op.create_index("ix_pins_twins", "pins", ["feature_pk", "input_hash", "item"])
    op.create_table(
        "disagreements",
        sa.Column("answer_pk", KEY, autoincrement=False, nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Column("expected", sa.Text(), nullable=True),
        sa.Column("before", sa.Text(), nullable=True),
        sa.Column("fault", sa.Text(), nullable=False),
        sa.CheckConstraint("answer = 'disagreed'", name="ck_disagreements_answer"),
        sa.CheckConstraint("fault IN ('model', 'rule')", name="ck_disagreements_fault"),
        sa.CheckConstraint('(expected IS NULL) <> ("before" IS NULL)', name="ck_disagreements_expectation"),
        sa.ForeignKeyConstraint(
            ["answer_pk", "answer"],
            ["answers.pk", "answers.answer"],
            name="fk_disagreements_answers",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("answer_pk", name="pk_disagreements"),
    )

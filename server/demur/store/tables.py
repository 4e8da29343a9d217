"""The tables. A change needs a migration, and the migrations alone declare the indexes.

Times are microseconds since the epoch. JSON is held as text, because JSON column types rewrite it.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    ForeignKeyConstraint,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

# SQLite drops an unnamed constraint when a migration rebuilds its table.
metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(referred_table_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)

Key = BigInteger().with_variant(Integer, "sqlite")  # only INTEGER is SQLite's row id


def _required(name: str, *arguments: Any) -> Column[Any]:
    return Column(name, *arguments, nullable=False)


def _decision_pk(name: str = "decision_pk", **options: Any) -> Column[Any]:
    return Column(name, Key, ForeignKey("decisions.pk", ondelete="CASCADE"), nullable=False, **options)


features = Table(
    "features",
    metadata,
    Column("pk", Key, primary_key=True),
    _required("name", Text),
    _required("version", Integer),
    _required("created", BigInteger),
    UniqueConstraint("name"),
)

versions = Table(
    "versions",
    metadata,
    Column("feature_pk", Key, ForeignKey("features.pk"), primary_key=True),
    Column("version", Integer, primary_key=True),
    _required("at", BigInteger),
    _required("definition", Text),
)

# Each makes a version, and applies to all the earlier ones.
renames = Table(
    "renames",
    metadata,
    Column("feature_pk", Key, ForeignKey("features.pk"), primary_key=True),
    Column("version", Integer, primary_key=True),
    _required("old", Text),
    _required("new", Text),
)

decisions = Table(
    "decisions",
    metadata,
    Column("pk", Key, primary_key=True),
    _required("feature_pk", Key),
    _required("version", Integer),
    _required("id", Text),
    _required("status", Text),
    _required("arrived", BigInteger),
    _required("day", Integer),  # of arrival
    _required("at", BigInteger),
    Column("domain", Text),
    Column("subject", Text),
    Column("model", Text),
    _required("attempts", Integer),
    _required("item_count", Integer),
    _required("hidden_count", Integer),
    _required("seed", Text),
    _required("answered", Boolean),  # reviewers have answered a best item: see `open_ranks` below
    # The lowest rank among its items, for each part of the queue. Items have no rows of their own.
    Column("shown", Double),
    Column("near_line", Double),
    Column("spot_check", Double),
    # The long texts come last, so that SQLite reads the rest without following their pages.
    Column("meta_text", Text),
    _required("output_text", Text),
    _required("input_text", Text),
    ForeignKeyConstraint(["feature_pk", "version"], ["versions.feature_pk", "versions.version"]),
    UniqueConstraint("feature_pk", "id"),
    CheckConstraint("status IN ('ok', 'failed', 'invalid', 'prose_only')", name="status"),
)

# For a decision that is flagged `answered`: the lowest ranks among the items that are still unanswered.
open_ranks = Table(
    "open_ranks",
    metadata,
    _decision_pk("pk", primary_key=True, autoincrement=False),
    _required("feature_pk", Key),
    _required("arrived", BigInteger),
    _required("day", Integer),
    Column("shown", Double),
    Column("near_line", Double),
    Column("spot_check", Double),
)

answers = Table(
    "answers",
    metadata,
    Column("pk", Key, primary_key=True),
    _required("feature_pk", Key),
    _decision_pk(),
    _required("input_hash", Text),
    _required("item", Text),
    _required("is_viewer", Boolean),
    _required("person", Text),
    _required("answer", Text),
    _required("ruling", Boolean),
    _required("source", Text),
    _required("why", Text),
    _required("at", BigInteger),
    Column("verdict", Text),  # the model's verdict on the item
    _required("hidden", Boolean),
    Column("spot_rank", Double),  # of a hidden item, until the uniform draw reaches it
    _required("drawn", Boolean),
    _required("state", Text),
    _required("holds", Boolean),
    Column("note", Text),
    Column("output_hash", Text),  # for a viewer's answer, the hash of the output that they saw
    Column("group_key", Text),  # the same for viewers' explicit answers that are interchangeable
    Column("feature_version", Integer),  # the latest when it was given; release 0.1.0 did not store it
    Column("reaffirmed_version", Integer),  # whose rule the item was judged by again
    Column("deferred_at", BigInteger),  # when its reviewer deferred the reports and marks that came after it
    # `domain.resolution.StoredAnswer` explains these three.
    Column("said_at", BigInteger, nullable=False, server_default="0"),
    Column("read_at", BigInteger, nullable=False, server_default="0"),
    Column("outcome", Text, nullable=False, server_default="waiting"),
    UniqueConstraint("decision_pk", "is_viewer", "item", "person"),
    UniqueConstraint("pk", "answer"),
    CheckConstraint("answer IN ('deferred', 'agreed', 'disagreed')", name="answer"),
)

# Law 4 as constraints: a row needs an answer that says `disagreed`, and says what should have been, in
# exactly one form. A viewer's note alone is no real disagreement, and has no row here.
disagreements = Table(
    "disagreements",
    metadata,
    Column("answer_pk", Key, primary_key=True, autoincrement=False),
    _required("answer", Text),
    Column("expected", Text),
    Column("before", Text),
    _required("fault", Text),
    Column("checks", Text),  # as JSON, unless `expected` or `before` can say it
    ForeignKeyConstraint(["answer_pk", "answer"], ["answers.pk", "answers.answer"], ondelete="CASCADE"),
    CheckConstraint("answer = 'disagreed'", name="answer"),
    CheckConstraint(
        '(checks IS NULL AND (expected IS NULL) <> ("before" IS NULL)) '
        "OR (checks IS NOT NULL AND checks <> '[]' AND expected IS NULL AND \"before\" IS NULL)",
        name="expectation",
    ),
    CheckConstraint("fault IN ('model', 'rule')", name="fault"),
)

# `store.reports` derives these from the answers: a row for each group of reports that wait for a reviewer.
report_counts = Table(
    "report_counts",
    metadata,
    Column("feature_pk", Key, ForeignKey("features.pk"), primary_key=True),
    Column("input_hash", Text, primary_key=True),
    Column("item", Text, primary_key=True),
    Column("group_key", Text, primary_key=True),
    Column("domain", Text),
    _required("since", BigInteger),  # when the group began to wait
    _required("latest", BigInteger),  # when its last report came
    _required("viewers", Integer),
    _required("direction", Text),
    Column("verdict", Text),
    Column("expected", Text),
)

# When a person last said something about an item, where no answer's row tells. See `store.last_said`.
last_said = Table(
    "last_said",
    metadata,
    Column("feature_pk", Key, ForeignKey("features.pk"), primary_key=True),
    Column("about_hash", Text, primary_key=True),
    Column("viewer_hash", Text),  # for erasure
    _required("at", BigInteger),
)

# The calls that Demur itself failed with, as clients have told of them.
losses = Table(
    "losses",
    metadata,
    Column("feature_pk", Key, ForeignKey("features.pk"), primary_key=True),
    Column("id", Text, primary_key=True),
    _required("kind", Text),
    _required("reason", Text),
    _required("calls", Integer),
    _required("at", BigInteger),
)

# When a reviewer last saw a direction of reports, and whether they deferred it. See `store.reports`.
direction_visits = Table(
    "direction_visits",
    metadata,
    Column("feature_pk", Key, ForeignKey("features.pk"), primary_key=True),
    Column("reviewer", Text, primary_key=True),
    Column("group_hash", Text, primary_key=True),  # of the next two, which may be too long for an index
    _required("direction", Text),
    Column("domain", Text),  # null means every domain
    _required("seen_at", BigInteger),
    Column("deferred_at", BigInteger),  # the time of the last report that the deferral covers
)

# The decisions that were stored from sealed tickets, so that sealing one again does not store it again.
sealed_decisions = Table(
    "sealed_decisions",
    metadata,
    _decision_pk(primary_key=True, autoincrement=False),
    _required("fingerprint", Text),
)

actions = Table(
    "actions",
    metadata,
    Column("pk", Key, primary_key=True),
    _required("feature_pk", Key),
    _decision_pk(),
    _required("item", Text),
    _required("viewer", Text),  # empty when the product reported it with a key
    _required("did", Text),
    _required("differs", Boolean),
    _required("arrived", BigInteger),  # of the decision
    UniqueConstraint("decision_pk", "item", "viewer"),
)

# Reasons to ask about an item first. `store.signals` explains them.
marks = Table(
    "marks",
    metadata,
    Column("pk", Key, primary_key=True),
    _required("feature_pk", Key),
    _decision_pk(),
    _required("item", Text),
    _required("because", Text),
    _required("note_hash", Text),
    _required("at", BigInteger),
    Column("note", Text),
    UniqueConstraint("decision_pk", "item", "because", "note_hash"),
)

pins = Table(
    "pins",
    metadata,
    Column("pk", Key, primary_key=True),
    _required("feature_pk", Key),
    _decision_pk(),
    _required("input_hash", Text),
    _required("item", Text),  # empty when the decision itself is pinned
    _required("shape", Text),
    _required("at", BigInteger),
    Column("note", Text),
    Column("checks", Text),  # as JSON, if the person chose them
    UniqueConstraint("decision_pk", "item"),
)

# `case_sync` derives these from answers and pins. A withdrawn case keeps its id, and none of its text.
cases = Table(
    "cases",
    metadata,
    Column("pk", Key, primary_key=True),
    _required("feature_pk", Key, ForeignKey("features.pk")),
    _required("id", Text),
    _required("state", Text),
    Column("why", Text),  # why it last went out of force
    _required("redacted", Boolean),  # an earlier line of it may hold text that has been erased
    _required("subjects", Text),  # hashes of everyone whose data any line of it has held
    Column("decision_pk", Key, ForeignKey("decisions.pk", deferrable=True, initially="DEFERRED")),
    Column("input_hash", Text),
    Column("item", Text),
    Column("checks", Text),
    Column("fault", Text),
    Column("source", Text),
    Column("shape", Text),
    Column("at", BigInteger),
    Column("note", Text),
    Column("feature_version", Integer),  # whose verdicts, fields and choices the checks may use
    Column("reaffirmed_version", Integer),
    Column("replaces", Text),  # the ids that it had before verdicts were renamed, with spaces between
    UniqueConstraint("feature_pk", "id"),
    CheckConstraint("state IN ('in_force', 'unconfirmed', 'withdrawn')", name="state"),
)

# The daily counts of decisions that have been pruned.
counts = Table(
    "counts",
    metadata,
    Column("feature_pk", Key, ForeignKey("features.pk"), primary_key=True),
    Column("labels_hash", Text, primary_key=True),
    _required("list", Text),
    _required("labels", Text),
    _required("count", BigInteger),
    _required("item_count", BigInteger),
    _required("hidden_count", BigInteger),
)

keys = Table(
    "keys",
    metadata,
    Column("pk", Key, primary_key=True),
    _required("name", Text),
    _required("role", Text),
    _required("hash", Text),
    _required("created", BigInteger),
    Column("revoked", BigInteger),
    Column("reach", Text),  # the names of the only features that it may use, or null for all
    Column("reviewer", Text),  # of a link
    Column("expires", BigInteger),
    UniqueConstraint("hash"),
    CheckConstraint("role IN ('read', 'record', 'review', 'admin')", name="role"),
)

secrets = Table(
    "secrets",
    metadata,
    Column("number", Integer, primary_key=True, autoincrement=False),
    _required("secret", Text),
    _required("created", BigInteger),
)

erasures = Table(
    "erasures",
    metadata,
    Column("subject_hash", Text, primary_key=True),
    _required("at", BigInteger),
)

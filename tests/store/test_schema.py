"""Migrations, and the constraints that guard the data."""

import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, text

from demur import Client, UnavailableError
from demur.store import migrate
from demur.store.connection.database import Database
from demur.store.tables import metadata
from support.api import THREADS, checks, decision, dump, rows
from support.command import demur
from support.history import fill

REBUILD = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "later", {head!r}

def upgrade():
    recreate = "always" if op.get_bind().dialect.name == "sqlite" else "never"
    for table in ("decisions", "answers"):
        with op.batch_alter_table(table, recreate=recreate) as batch:
            batch.alter_column("at", existing_type=sa.BigInteger, comment="Rebuilt.")
    {more}
"""


@pytest.fixture
def later_release(monkeypatch, tmp_path):
    """A function that gives this release one more migration, which rebuilds tables that have children."""

    def release(more=""):
        folder = shutil.copytree(migrate.MIGRATIONS, tmp_path / "migrations")
        (folder / "versions" / "later.py").write_text(REBUILD.format(head=migrate.HEAD, more=more))
        monkeypatch.setattr(migrate, "MIGRATIONS", folder)
        monkeypatch.setattr(migrate, "HEAD", "later")

    return release


def structure(url):
    """Describe what Alembic's comparison leaves out: constraints, and the conditions of partial indexes."""
    described = set()
    with Database(url) as database, database.read() as connection:
        inspector = inspect(connection)
        condition_option = f"{connection.dialect.name}_where"
        for table in metadata.tables:
            for constraint in inspector.get_check_constraints(table):
                described.add((table, constraint["name"], constraint["sqltext"]))
            for index in inspector.get_indexes(table):
                condition = index.get("dialect_options", {}).get(condition_option)
                described.add((table, index["name"], str(condition)))
            for foreign_key in inspector.get_foreign_keys(table):
                described.add((table, foreign_key["name"], str(foreign_key["options"])))
    return described


def test_the_migrations_make_the_tables_that_the_code_expects(database_url):
    with migrate.open_database(database_url) as database, database.read() as connection:
        assert migrate.revision(connection) == migrate.HEAD
        differences = compare_metadata(MigrationContext.configure(connection), metadata)
    assert {difference[0] for difference in differences} == {"remove_index"}
    migrated = {entry for entry in structure(database_url) if not entry[1].startswith("ix_")}
    with Database(database_url) as database, database.write() as connection:
        metadata.drop_all(connection)
        metadata.create_all(connection)
    assert migrated == structure(database_url)


def test_an_older_database_is_upgraded_on_opening_and_loses_nothing(database_url, later_release):
    fill(database_url)
    before = dump(database_url), structure(database_url)
    later_release()
    with Client(database_url) as client:
        assert checks(client.feature("threads"))
    assert rows(database_url, "SELECT version_num FROM alembic_version") == [("later",)]
    assert (dump(database_url), structure(database_url)) == before


@pytest.mark.parametrize(
    "bad_step", ['op.execute("SELECT nothing FROM nowhere")', 'op.execute("DELETE FROM versions")']
)
def test_a_failed_migration_changes_nothing(database_url, later_release, bad_step):
    fill(database_url)
    before, head = dump(database_url), migrate.HEAD
    later_release(f'op.execute("DELETE FROM pins"); op.drop_table("erasures"); {bad_step}')
    with Client(database_url) as client, pytest.raises(UnavailableError):
        client.features()
    assert dump(database_url) == before
    assert rows(database_url, "SELECT version_num FROM alembic_version") == [(head,)]


def test_a_newer_database_is_refused_untouched(database_url):
    fill(database_url)
    with Database(database_url) as database, database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    before = dump(database_url)
    assert "newer Demur" in demur("prune", "--url", database_url, code=3).stderr
    with Client(database_url) as client, pytest.raises(UnavailableError, match="newer Demur"):
        client.features()
    assert dump(database_url) == before


def test_nothing_but_a_disagreement_can_enter_its_table(database_url):
    with Client(database_url) as client:
        threads = client.feature("threads", **THREADS)
        threads.record(**decision(a="skip", b="skip", c="skip"))
        threads.answer("d", "a")
        threads.answer("d", "b", "agreed")
        threads.answer("d", "c", "disagreed", expected="comment")
    add = "INSERT INTO disagreements (answer_pk, answer, expected, fault) "
    add += "SELECT pk, {}, 'comment', 'model' FROM answers WHERE item = '{}'"
    refused = [add.format(answer, item) for answer in ("answer", "'disagreed'") for item in "ab"]
    refused += ["UPDATE disagreements SET expected = NULL", "UPDATE answers SET answer = 'deferred'"]
    refused += [
        "UPDATE disagreements SET expected = NULL, checks = '[]'",
        "UPDATE disagreements SET checks = '[{}]'",
    ]
    for statement in refused:
        with Database(database_url) as database, pytest.raises(UnavailableError, match="constraint"):  # noqa: SIM117
            with database.write() as connection:
                connection.execute(text(statement))
    assert rows(database_url, "SELECT expected FROM disagreements") == [("comment",)]

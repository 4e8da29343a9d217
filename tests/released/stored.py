"""Putting what a release stored where today's code will find it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from demur.client.spool import Spool
from demur.domain import clock
from demur.files.case_file import read_cases
from support.api import rows
from support.command import demur


def load(dump, path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(Path(dump).read_text("utf-8"))


def unpack(release, monkeypatch):
    """Copy a release's files here, and set the clock to the day after they were written."""
    shutil.copytree(Path(__file__).with_name(release), ".", dirs_exist_ok=True)
    load("store.sql", "demur.db")
    ((then,),) = rows("sqlite:///demur.db", "SELECT max(arrived) FROM decisions")
    monkeypatch.setattr(clock, "now", lambda: then + clock.DAY)


def load_spool(client):
    path = Spool(client.store_id).path
    path.parent.mkdir(exist_ok=True)
    load("spool.sql", path)


def assert_exports_the_same_cases(feature, file):
    """An export must leave the release's case file as it is, and a new file must get the same cases."""
    before = Path(file).read_bytes()
    for name in (file, "afresh.jsonl"):
        demur("export", feature, name)
    assert Path(file).read_bytes() == before
    old, new = ({case.id: case.checks for case in read_cases(name)} for name in (file, "afresh.jsonl"))
    assert old == new != {}

"""What release 0.1.0 stored opens whole in this one. The files are invented, and are never made again."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from demur import Client
from demur.domain import clock
from support.api import asked, checks, rows, widget
from support.command import demur


@pytest.fixture(autouse=True)
def _release():
    shutil.copytree(Path(__file__).with_name("0.1.0"), ".", dirs_exist_ok=True)
    with closing(sqlite3.connect("demur.db")) as connection:
        connection.executescript(Path("store.sql").read_text("utf-8"))


def test_the_store_gives_the_same_cases_and_takes_the_same_tickets(monkeypatch):
    before = Path("cases.jsonl").read_bytes()
    for name in ("cases.jsonl", "afresh.jsonl"):
        demur("export", "threads", name)
    assert Path("cases.jsonl").read_bytes() == before
    for old, new in zip(before.splitlines(), Path("afresh.jsonl").read_bytes().splitlines(), strict=True):
        assert json.loads(old).items() <= json.loads(new).items()

    ((then,),) = rows("sqlite:///demur.db", "SELECT max(arrived) FROM decisions")
    monkeypatch.setattr(clock, "now", lambda: then + clock.DAY)
    tickets = json.loads(Path("tickets.json").read_text())
    with Client() as client:
        threads = client.feature("threads")
        assert [why for *_, why in asked(threads)] == ["reported", "acted_otherwise", "spot_check"]
        for kind, item in {"sealed": "t1", "recorded": "b"}.items():
            assert (
                widget(
                    client, "answers", tickets[kind], item=item, answer="disagreed", expected="skip"
                ).status
                == 200
            )
        assert len(checks(threads, unconfirmed=True)) == 5


def test_the_case_file_baseline_and_run_file_are_read():
    Path("app.py").write_text('def judge(input):\n    return {"verdicts": {"t1": "upvote", "t2": "skip"}}\n')
    flags = ["--run", "app:judge", "--baseline", "baseline.json", "--save", "new.jsonl"]
    assert "1 regression" in demur("check", "cases.jsonl", *flags, code=1).stdout
    demur("compare", "start", "run.jsonl", "new.jsonl", "--out", "edit")
    assert demur("compare", "report", "edit", "--json", code=1).json()["floor"]["new_broke"] == 1

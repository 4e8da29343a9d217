"""What release 0.2.0 stored opens whole in this one. The files are invented, and are never made again."""

import json
from pathlib import Path

import pytest

from demur import Client
from released.stored import assert_exports_the_same_cases, load_spool, unpack
from support.api import asked, widget
from support.command import demur

CASE_FILES = {
    "threads": "cases.jsonl",
    **{name: f"{name}.jsonl" for name in ("scores", "invoices", "replies")},
}


@pytest.fixture(autouse=True)
def _release(monkeypatch):
    unpack("0.2.0", monkeypatch)


@pytest.mark.parametrize(("feature", "file"), CASE_FILES.items())
def test_the_store_gives_the_same_cases(feature, file):
    assert_exports_the_same_cases(feature, file)


def test_a_backup_of_it_restores_on_either_database(database_url):
    url = database_url.replace("demur.db", "restored.db")
    demur("backup", "demur.db", "--restore", "--url", url)
    with Client() as old, Client(url) as new:
        for feature in CASE_FILES:
            assert list(new.feature(feature).cases()) == list(old.feature(feature).cases())


def test_its_queue_tickets_keys_and_spool_work():
    secrets = json.loads(Path("tickets.json").read_text())
    with Client() as client:
        threads = client.feature("threads")
        assert [entry[1:] for entry in asked(threads)[:3]] == [
            ("a", "reported"),
            ("e", "acted_otherwise"),
            ("b", "acted_otherwise"),
        ]
        for kind, item in {"sealed": "t1", "recorded": "b"}.items():
            reply = widget(client, "answers", secrets[kind], item=item, answer="disagreed", expected="skip")
            assert reply.status == 200

        web = client.wsgi_app().test_client()
        for key in (secrets["key"], secrets["link"].rpartition("#")[2]):
            headers = {"Authorization": f"Bearer {key}"}
            assert web.get("/api/v1/features/threads/queue", headers=headers).status_code == 200
            assert web.get("/api/v1/features/scores/queue", headers=headers).status_code in (403, 404)

        load_spool(client)
        assert threads.flush() == 1
        assert ("spooled", "t1", "acted_otherwise") in asked(threads)


def test_its_baseline_run_file_and_comparison_are_read():
    Path("app.py").write_text('def judge(input):\n    return {"verdicts": {"t1": "upvote", "t2": "skip"}}\n')
    flags = ["--run", "app:judge", "--baseline", "baseline.json", "--save", "new.jsonl"]
    assert "2 regressions" in demur("check", "cases.jsonl", *flags, code=1).stdout
    demur("compare", "start", "run.jsonl", "new.jsonl", "--out", "edit")
    assert demur("compare", "report", "edit", "--json", code=1).json()["floor"]["new_broke"] == 1
    assert "answer" in demur("compare", "report", "comparison", code=None).stdout

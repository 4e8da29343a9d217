"""What release 0.3.0 stored opens whole. The files are invented, and are never made again."""

import json
from pathlib import Path

import pytest

from demur import Client
from released.stored import assert_exports_the_same_cases, load_spool, unpack
from support.api import asked, widget
from support.command import demur


@pytest.fixture(autouse=True)
def _release(monkeypatch):
    unpack("0.3.0", monkeypatch)


@pytest.mark.parametrize("feature", ["threads", "invoices", "support"])
def test_the_store_gives_the_same_cases(feature):
    assert_exports_the_same_cases(feature, f"{feature}.jsonl")


@pytest.mark.parametrize(
    ("feature", "function"), [("threads", "judge"), ("invoices", "read_invoice"), ("support", "turn")]
)
def test_its_classes_files_kept_values_and_tool_results_replay(feature, function):
    cases = f"{feature}.jsonl"
    demur("check", cases, "--run", f"app:{function}", "--save", "again.jsonl", code=None)
    replayed = json.loads(Path("again.jsonl").read_text())["output"]
    assert replayed == json.loads(Path(cases).read_text().splitlines()[0])["recorded"]


def test_its_tickets_key_and_spool_work():
    secrets = json.loads(Path("tickets.json").read_text())
    with Client() as client:
        for kind, expected in {"sealed": "skip", "recorded": "comment"}.items():
            reply = widget(client, "answers", secrets[kind], item="t3", answer="disagreed", expected=expected)
            assert reply.status == 200
        headers = {"Authorization": f"Bearer {secrets['key']}"}
        assert client.wsgi_app().test_client().get("/api/v1/features", headers=headers).status_code == 200

        load_spool(client)
        threads = client.feature("threads")
        assert threads.flush() == 1
        assert ("spooled", "t9", "acted_otherwise") in asked(threads)


def test_its_baseline_run_file_and_comparison_are_read():
    Path("new.py").write_text('def judge(input):\n    return {"verdicts": {"t1": "skip", "t2": "skip"}}\n')
    flags = ["--run", "new:judge", "--baseline", "baseline.json", "--save", "new.jsonl"]
    assert "1 regression" in demur("check", "threads.jsonl", *flags, code=1).stdout
    demur("compare", "start", "run.jsonl", "new.jsonl", "--out", "edit")
    assert demur("compare", "report", "edit", "--json", code=None).json()["floor"]["masked"]
    assert demur("compare", "report", "comparison", "--json", code=None).json()["floor"]["new_fixed"] == 1

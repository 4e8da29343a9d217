"""The examples of the README and of the server's pages, and what all pages must get right."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from cli.review_ui.scene import disagree, done, leave
from demur import Client
from demur.files.case_file import read_cases
from support.api import THREADS, request
from support.console import blocks, run_console
from support.model_stand_in import stand_in_model
from support.server import Served
from support.shared import ROOT
from support.terminal import Terminal

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.system
def test_the_readmes_example_leads_to_a_case(monkeypatch):
    Path("app.py").write_text(*blocks("../README.md", "python"))
    with stand_in_model(lambda *_: {"reasoning": "It is about chats.", "action": "skip"}) as env:
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        call = "import app; app.triage('Rumours in group chats', 'We follow 900 messages.')"
        subprocess.run([sys.executable, "-c", call], check=True)
        with Terminal("review", "papers") as terminal:
            terminal.wait_for(done(0))
            disagree(terminal, "1")
            leave(terminal)
        run_console(*blocks("../README.md", "console"))
    assert [case.direction for case in read_cases("cases.jsonl")] == ["skip → read"]


def test_the_python_page():
    names = {}
    exec("".join(blocks("python.md", "python")), names)
    with names["threads"].client:
        assert sum(row["count"] for row in names["threads"].counts()["decisions"]) == 3


def test_the_decision_of_the_concepts_page():
    with Client() as client:
        recorded = client.feature("threads", **THREADS).record(**json.loads(*blocks("concepts.md", "json")))
    assert (recorded.status, recorded.problems) == ("ok", [])


def test_the_deploying_page(postgres_url, monkeypatch):
    monkeypatch.setenv("POSTGRES_URL", postgres_url)
    for block in blocks("deploying.md", "console"):
        run_console(block)
    _, _, _, _, *flags = shlex.split(*blocks("deploying.md", "sh"))  # all but the port
    with Served(postgres_url, *flags) as served:
        assert request(served.url, "GET", "/demur/widget.js").status == 200


def test_the_api_page_has_every_route_and_the_shape_of_the_queue(served):
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    for path in request(served.url, "GET", "/openapi.json").json["paths"]:
        assert re.sub(r"^/(api/v1/features/\{name\}|widget/v1)(?=/)", "", path) in page

    shown, problem = map(json.loads, blocks("api.md", "json"))
    with Client(served.url, served.key()) as client:
        threads = client.feature("threads", **THREADS)
        threads.record(**json.loads(*blocks("concepts.md", "json")))
        queue = threads.queue()
        assert threads.record_many([{"input": {"items": [{}]}, "output": {}}]) == [{"error": problem}]
    for part in (lambda q: q, lambda q: q["items"][0], lambda q: q["decisions"]["2026-12-24"]):
        assert part(queue).keys() == part(shown).keys()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text("utf-8"), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")

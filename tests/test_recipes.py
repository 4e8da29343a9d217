"""docs/recipes.md, and the files in deploy/ as far as they can run without Docker or systemd."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import types
from contextlib import contextmanager
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from demur import Client
from demur_cli.commands.serve import command as serve
from support.api import THREADS, request
from support.browser import site
from support.command import DEMUR
from support.console import blocks
from support.server import free_port, wait_for
from support.shared import ROOT, missing
from support.tools import QUIET, environment

pytestmark = pytest.mark.system
on_sqlite = pytest.mark.parametrize("served", ["sqlite"], indirect=True)

FASTAPI, STREAMLIT = blocks("recipes.md", "python")

SCREENING = """
from typing import Literal
import demur

@demur.watch("papers", rule="Include trials.")
def screen(abstract: str) -> Literal["include", "exclude"]:
    return "exclude"
"""
STREAMLIT_USER = """
import sys
sys.path += sys.argv[1:]  # Demur and what it needs, behind Streamlit's own environment
from streamlit.testing.v1 import AppTest

app = AppTest.from_file("app.py", default_timeout=120).run()
for abstract, choice in (("A survey.", 1), ("A trial.", 2), ("A letter.", None)):
    app.text_area[0].set_value(abstract)
    app.button[0].click().run()
    if choice:
        app.button[choice].click().run()
        assert [message.value for message in app.success] == ["Saved."], app.exception
    assert not app.run().exception
"""


def post_a_message(monkeypatch, url, key):
    """Run the FastAPI recipe against a server, and return its reply to one message."""

    async def ask_model(text):
        return "login"

    product = types.SimpleNamespace(
        RULE="Choose a team.", ask_model=ask_model, current_user=lambda: "user-42"
    )
    monkeypatch.setitem(sys.modules, "product", product)
    monkeypatch.setenv("DEMUR_URL", url)
    monkeypatch.setenv("DEMUR_KEY", key)
    names = {}
    exec(FASTAPI, names)
    with TestClient(names["app"]) as web, names["route"].feature.client:
        return web.post("/messages", json="Okta rejects me").json()


@on_sqlite
def test_fastapi_gives_a_ticket_that_a_viewer_can_report_with(served, monkeypatch):
    monkeypatch.setattr("demur.client.sender.WAIT_SECONDS", 60)
    reply = post_a_message(monkeypatch, served.url, served.key("record"))
    assert reply["team"] == "login"
    answer = {"ticket": reply["ticket"], "item": "1", "answer": "disagreed", "expected": "sso"}
    assert request(served.url, "POST", "/widget/v1/answers", answer).status == 200
    with Client(served.url, served.key()) as client:
        (item,) = client.feature("routing").queue()["items"]
    assert (item["fields"]["text"], item["reports"][0]["expected"]) == ("Okta rejects me", "sso")


def test_fastapi_replies_while_demur_is_down(monkeypatch):
    with site(lambda _, start: start("503 Service Unavailable", [("Retry-After", "60")]) and []) as url:
        assert post_a_message(monkeypatch, url, "key") == {"team": "login", "ticket": ""}


@pytest.mark.tools
def test_streamlit_records_each_call_once_and_only_a_click_answers():
    for name, text in {"product.py": SCREENING, "app.py": STREAMLIT, "user.py": STREAMLIT_USER}.items():
        Path(name).write_text(text)
    python = environment("streamlit") / "bin" / "python"
    env = {**os.environ, **QUIET, "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false"}
    subprocess.run([python, "user.py", *sys.path], env=env, check=True)
    with Client() as client:
        papers = client.feature("papers")
        assert sum(row["count"] for row in papers.counts()["decisions"]) == 3
        judged = {item["fields"]["abstract"]: item["expected"] for item in papers.judged()}
    assert judged == {"A survey.": "exclude", "A trial.": "include"}


@on_sqlite
def test_the_daily_message_is_silent_until_something_waits(served):
    if not shutil.which("jq"):
        missing("jq")
    *settings, job = blocks("recipes.md", "crontab")[0].splitlines()
    env = dict(line.split("=", 1) for line in settings)
    env["PATH"] = f"{Path(DEMUR).parent}:{env['PATH']}:{os.environ['PATH']}"
    env |= {"DEMUR_URL": served.url, "DEMUR_KEY": served.key("read")}
    command = job.split(" ", 5)[-1]
    assert "%" not in command  # cron would end the command there

    def mail():
        return subprocess.check_output(command, shell=True, env=env, stderr=subprocess.STDOUT, text=True)

    with Client(served.url, served.key()) as client:
        threads = client.feature("threads", **THREADS)
        assert mail() == ""
        ticket = threads.seal({"items": [{"id": "t1"}]}, {"verdicts": {"t1": "comment"}}, viewer="user-42")
    answer = {"ticket": ticket, "item": "t1", "answer": "disagreed", "expected": "skip"}
    request(served.url, "POST", "/widget/v1/answers", answer)
    assert mail() == "threads: 1 reported, 0 contested, 0 failed\n"


@contextmanager
def running(command, env, is_healthy):
    """Run a server until it is healthy. Afterwards, require that SIGTERM stops it cleanly."""
    with subprocess.Popen(command, env=env) as process:
        try:
            wait_for(lambda: process.poll() is not None or is_healthy(), "the server")
            assert process.poll() is None
            yield
        finally:
            process.terminate()
    assert process.returncode == 0


def test_systemd_accepts_the_unit():
    if not shutil.which("systemd-analyze"):
        missing("systemd-analyze")
    unit = (ROOT / "deploy/demur.service").read_text("utf-8").replace("/opt/demur/bin/demur", str(DEMUR))
    Path("demur.service").write_text(unit)
    done = subprocess.run(["systemd-analyze", "verify", "./demur.service"], capture_output=True, text=True)
    # A misspelt setting is only a warning, which names the unit.
    assert done.returncode == 0 and "demur.service" not in done.stderr, done.stderr
    _, *arguments = shlex.split(re.search(r"^ExecStart=(.+)", unit, re.M)[1])
    serve.make_context(arguments[0], arguments[1:])  # raises for a flag that `serve` does not take


@pytest.mark.tools
@pytest.mark.timeout(900)
def test_the_containers_commands_install_a_server_that_becomes_healthy(tmp_path):
    port = free_port()
    text = (ROOT / "deploy/Containerfile").read_text("utf-8")
    text = text.replace("0.0.0.0", "127.0.0.1").replace("8000", str(port)).replace("/data", str(tmp_path))

    def instructions(name):
        return re.findall(rf"^{name} (.+)", text, re.M)

    for line in instructions("COPY"):
        *sources, target = line.split()
        for source in sources:
            copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copy
            copy(ROOT / source, target)
    subprocess.run([sys.executable, "-m", "venv", "env"], check=True)
    env = {**os.environ, **dict(line.split("=", 1) for line in instructions("ENV"))}
    env["PATH"] = f"{tmp_path / 'env/bin'}:{env['PATH']}"
    install, _make_the_user = instructions("RUN")
    subprocess.run(install, shell=True, env=env, check=True)

    entry, arguments, check = (
        json.loads(*instructions(name)) for name in ("ENTRYPOINT", "CMD", "HEALTHCHECK CMD")
    )
    key = subprocess.check_output(
        [*entry, "key", "create", "product", "--role", "record"], env=env, text=True
    )

    def is_healthy():
        return subprocess.run(check, env=env, capture_output=True).returncode == 0

    with running([*entry, *arguments], env, is_healthy), Client(f"http://127.0.0.1:{port}", key) as client:
        assert client.features() == []
        assert request(client.url, "GET", "/widget.js").status == 200

"""The guide's loop, the commands of its workflow, and the examples in docs/checking.md."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy

from demur import Client
from support.case_lines import write_app
from support.console import blocks, run_console
from support.server import Served

# A stand-in for the model, which reads a paper if the prompt has a word of its title.
MODEL = """
def ask(prompt, title):
    return "read" if set(prompt.strip(".\\n").split()) & set(title.lower().split()) else "skip"
"""
ANSWERS = {
    "Rumours in group chats": {"answer": "agreed"},
    "Myths around vaccines": {"answer": "disagreed", "expected": "read"},
    "Storing vaccines": {"answer": "agreed"},
    "Pricing vaccines": {},
    "Why myths on vaccines last": {},
}


@pytest.fixture
def after_the_guide(monkeypatch):
    Path("model.py").write_text(MODEL)
    Path("prompt.txt").write_text("Read about rumours.")
    Path("app.py").write_text(*blocks("guide.md", "python"))
    monkeypatch.syspath_prepend(Path.cwd())
    triage = runpy.run_path("app.py")["triage"]
    del sys.modules["model"]
    for title in ANSWERS:
        triage(title)
    with Client() as client:
        papers = client.feature("papers")
        for line in list(papers.traffic()):
            papers.answer(line["decision"], "1", **ANSWERS[line["input"]["items"][0]["title"]])
    for block in blocks("guide.md", "console"):
        run_console(block)


@pytest.mark.system
def test_the_guide_s_workflow(after_the_guide, monkeypatch):
    commands = re.findall(r"run: (demur .+)", *blocks("guide.md", "yaml"))
    assert len(commands) == 2
    with Served(f"sqlite:///{Path('demur.db').resolve()}") as served:
        monkeypatch.setenv("DEMUR_KEY", served.key("read", "ci"))
        monkeypatch.setenv("DEMUR_URL", served.url)
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
        for command in commands:
            run_console(f"$ {command}\n")
        Path("prompt.txt").write_text("Read about vaccines.")
        for command in commands:
            run_console(f"$ {command}\n$ echo $?\n1\n")
    assert "Storing vaccines" in Path("summary.md").read_text("utf-8")


@pytest.mark.system
def test_the_checking_page_goes_on_from_the_guide(after_the_guide):
    with Client() as client:
        papers = client.feature("papers")
        before = papers.describe(), papers.counts()
        write_app(blocks("checking.md", "python")[0], "test_papers.py")
        command = [sys.executable, "-B", "-m", "pytest", "--disable-plugin-autoload"]
        assert "3 passed" in subprocess.check_output(command, text=True)
        run_console(*blocks("checking.md", "console"))
        # The replays neither recorded their calls nor declared the prompts that they tried.
        assert (papers.describe(), papers.counts()) == before


def test_the_checking_page_s_unordered_query_is_caught():
    example = {}
    exec(blocks("checking.md", "python")[1], example)
    with sqlalchemy.create_engine("sqlite://", poolclass=sqlalchemy.NullPool).connect() as database:
        database.exec_driver_sql("CREATE TABLE threads (id, title)")
        with pytest.raises(AssertionError, match="FROM threads LIMIT 20"):
            example["test_the_input_can_be_frozen"](database)

"""The first guide's loop, and the commands of its workflow."""

import re
import runpy
import sys
from pathlib import Path

import pytest

from demur import Client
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


@pytest.mark.system
def test_the_guide_and_its_workflow(monkeypatch):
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

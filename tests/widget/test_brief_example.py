"""The example's brief goes from a reader's click, through a review, to a case that a fix turns green."""

import runpy
from pathlib import Path

from support.command import demur
from support.model_stand_in import stand_in_model
from support.shared import ROOT
from support.terminal import Terminal

FIX = "Money comes first. "


def model(prompt, message):
    return {"ids": ["cards", "lunch"] if FIX in prompt else ["lunch"], "text": "Good morning."}


def test_a_reader_finds_what_the_brief_left_out(host, server, admin_key, monkeypatch):
    source = (ROOT / "examples" / "brief.py").read_text("utf-8")
    Path("old.py").write_text(source)
    Path("fixed.py").write_text(source.replace('PROMPT = "', f'PROMPT = "{FIX}'))
    with stand_in_model(model) as env:
        env |= {"DEMUR_URL": server.url, "DEMUR_KEY": admin_key}
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        example = runpy.run_path("old.py", run_name="old")
        with example["client"]:
            host.show(example["page"](example["USER"], example["ITEMS"]))
        host.widget(-1).open().click("Card payments are failing", says="Saved. Thanks.")

        with Terminal("review", "brief", env=env) as terminal:
            terminal.wait_for("Card payments are failing")
            terminal.press("c", until="1 of 2")
            terminal.press("q")
            assert terminal.wait_for_exit() == 0
        demur("export", "brief", "cases.jsonl", env=env)
        red = demur("check", "cases.jsonl", "--run", "old:brief", "--json", env=env, code=1).json()
        green = demur("check", "cases.jsonl", "--run", "fixed:brief", "--json", env=env).json()
    assert (red["failed"], green["passed"]) == (1, 1)

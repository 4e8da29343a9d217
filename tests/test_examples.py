"""Each example goes from a call, through a review, to a case that is red until its prompt is fixed."""

import random
import sys
from pathlib import Path

import pytest

from cli.review_ui.scene import done, leave
from demur.files.case_file import read_cases
from support.command import demur
from support.model_stand_in import stand_in_model
from support.shared import ROOT
from support.terminal import Terminal

FIX = "Take more care. "
ASKED = "By the rule,"
SAVED = "Kept as a case"
INVOICE = {"vendor": "Ash & Birch Ltd", "due": "2026-04-01"}
T1 = {"id": "t1", "why": "They know about retries.", "action": "comment"}
T2 = {"id": "t2", "why": "It has replies."}
CATCH_THE_HIDDEN_ITEM = [("down", "Item 2 · spot check"), ("x", ASKED)]

# For each example: its feature and function, the model's replies before and after the fix, each key with
# what the screen then shows, and the check that the case makes.
EXAMPLES = {
    "classifier": (
        "papers",
        "triage",
        {"reasoning": "It is about chats.", "action": "skip"},
        {"reasoning": "Rumours are misinformation.", "action": "read"},
        [("x", ASKED), ("1", SAVED)],
        {"op": "verdict", "is": "read"},
    ),
    "judge": (
        "helpfulness",
        "grade",
        {"explanation": "It is polite.", "score": 5},
        {"explanation": "It answers nothing.", "score": 1},
        [("x", ASKED), ("2", SAVED)],
        {"op": "at_most", "is": "2"},
    ),
    "tagger": (
        "tickets",
        "tagger.tag",
        {"tags": ["billing"]},
        {"tags": ["urgent", "billing", "bug"]},
        [("x", ASKED), ("1", "[ ] urgent"), ("3", "[x] urgent"), ("enter", "s save"), ("s", SAVED)],
        {"op": "has", "name": "tags", "value": "urgent"},
    ),
    "extractor": (
        "invoices",
        "extract",
        {**INVOICE, "total": "12.00"},
        {**INVOICE, "total": "14.5", "vendor": "Ash & Birch"},
        [("x", ASKED), ("2", "should be"), ("14.50", "14.50"), ("enter", "s save"), ("s", SAVED)],
        {"op": "field", "name": "total", "is": "14.50"},
    ),
    "chat": (
        "support",
        "answer",
        "You get your refund within 15 days.",
        "Within 5 days. See /help/refunds.",
        [("x", ASKED), ("1", "Tab pick"), ("5 days", None), ("enter", "s save"), ("s", SAVED)],
        {"op": "must", "any": ["5 days"]},
    ),
    "threads": (
        "threads",
        "judge",
        {"judgements": [{**T2, "action": "skip"}, T1]},
        {"judgements": [T1, {**T2, "action": "comment"}]},
        [*CATCH_THE_HIDDEN_ITEM, ("1", SAVED)],
        {"op": "verdict", "item": "t2", "is": "comment"},
    ),
    "newsletter": (
        "letter",
        "scorer.score",
        {"/indexes": 4, "/outage": 2},
        {"/indexes": 4, "/outage": 5},
        [*CATCH_THE_HIDDEN_ITEM, ("4", SAVED)],
        {"op": "at_least", "item": "/outage", "is": "4"},
    ),
    "brief": (
        "brief",
        "brief",
        {"ids": ["lunch"], "text": "Lunch has moved."},
        {"ids": ["cards", "lunch"], "text": "Cards are failing. Lunch has moved."},
        [*CATCH_THE_HIDDEN_ITEM, ("1", SAVED)],
        {"op": "include", "item": "cards"},
    ),
}


def test_every_example_is_run():
    names = {path.stem for path in (ROOT / "examples").glob("*.py")}
    assert names - {"agent"} == EXAMPLES.keys()  # that one is run with the tests of tools


@pytest.mark.system
@pytest.mark.parametrize("name", EXAMPLES)
def test_from_a_call_to_a_case_that_a_fix_turns_green(name):
    feature, function, wrong, right, keys, check = EXAMPLES[name]
    source = (ROOT / "examples" / f"{name}.py").read_text("utf-8")
    Path("old.py").write_text(source)
    Path("fixed.py").write_text(source.replace('PROMPT = "', f'PROMPT = "{FIX}'))
    messages = []

    def model(prompt, message):
        messages.append(message)
        return right if FIX in prompt else wrong

    with stand_in_model(model) as env:
        with Terminal("old.py", program=sys.executable, env=env) as terminal:
            terminal.wait_for(done(0))
            for key, shown in keys:
                if len(key) > 1 and key not in ("enter", "down"):
                    terminal.paste(key)
                    terminal.wait_for(shown or key)
                else:
                    terminal.press(key, until=shown)
            leave(terminal)
        demur("export", feature, "cases.jsonl")
        (case,) = read_cases("cases.jsonl")
        assert list(case.checks) == [{"item": "1", **check}]

        red = demur("check", "cases.jsonl", "--run", f"old:{function}", "--json", env=env, code=1).json()
        assert (red["failed"], red["errors"]) == (1, 0)
        assert (
            demur("check", "cases.jsonl", "--run", f"fixed:{function}", "--json", env=env).json()["passed"]
            == 1
        )
    assert messages == messages[:1] * 3


SCANS = """
from pathlib import Path

import demur
from demur_cli import review

@demur.watch("scans", rule="Say whether it is an invoice.", files=["scan"])
def is_invoice(scan: Path) -> bool:
    return scan.suffix == ".pdf" and scan.read_bytes().endswith(b"{}")

if __name__ == "__main__":
    is_invoice(Path("scan.pdf"))
    Path("scan.pdf").unlink()
    review(is_invoice.feature)
"""


@pytest.mark.system
def test_a_pdf_of_10_mb_is_recorded_reviewed_exported_and_replayed():
    Path("scan.pdf").write_bytes(b"%PDF-1.7" + random.Random(1).randbytes(10 * 2**20) + b"invoice")
    Path("old.py").write_text(SCANS.format("receipt"))
    Path("fixed.py").write_text(SCANS.format("invoice"))
    with Terminal("old.py", program=sys.executable) as terminal:
        terminal.wait_for(done(0))
        assert "pdf" in terminal.text.lower()
        assert "JVBER" not in terminal.text  # how its content begins
        terminal.press("x", until=ASKED)
        terminal.press("1", until=SAVED)
        leave(terminal)
    demur("export", "scans", "cases.jsonl")
    assert demur("check", "cases.jsonl", "--run", "old:is_invoice", "--json", code=1).json()["failed"] == 1
    assert demur("check", "cases.jsonl", "--run", "fixed:is_invoice", "--json").json()["passed"] == 1

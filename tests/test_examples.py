"""Each example goes from a call, through a review, to a case that is red until its prompt is fixed."""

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
}


def test_every_example_is_run():
    assert {path.stem for path in (ROOT / "examples").glob("*.py")} == EXAMPLES.keys()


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
                if len(key) > 1 and key != "enter":
                    terminal.paste(key)
                    terminal.wait_for(shown or key)
                else:
                    terminal.press(key, until=shown)
            leave(terminal)
        demur("export", feature, "cases.jsonl")
        (case,) = read_cases("cases.jsonl")
        assert list(case.checks) == [{**check, "item": "1"}]

        red = demur("check", "cases.jsonl", "--run", f"old:{function}", "--json", env=env, code=1).json()
        assert (red["failed"], red["errors"]) == (1, 0)
        assert (
            demur("check", "cases.jsonl", "--run", f"fixed:{function}", "--json", env=env).json()["passed"]
            == 1
        )
    assert messages == messages[:1] * 3

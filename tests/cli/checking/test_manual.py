"""The examples in docs/checking.md."""

import subprocess
import sys
from pathlib import Path

import pytest
import sqlalchemy

from demur import Client
from support.case_lines import write_app
from support.console import blocks, run_console

APP, PYTEST, FREEZING = blocks("checking.md", "python")
MODEL = """
    def ask(prompt, title):
        return "comment" if "every" in prompt or ("problems" in prompt and "bill" in title) else "skip"
"""
MORNING = """
import demur
from app import judge
with demur.recording() as decisions:
    judge("Retries double my bill")
    judge("Show off: my new desk")
print(*(decision.id for decision in decisions))
"""


@pytest.mark.system
def test_from_a_disagreement_to_a_fixed_prompt():
    write_app(APP)
    write_app(MODEL, "model.py")
    Path("prompt.txt").write_text("Comment on questions.")
    bill, desk = subprocess.check_output([sys.executable, "-c", MORNING], text=True).split()
    with Client() as client:
        threads = client.feature("threads")
        threads.answer(bill, "1", "disagreed", expected="comment", note="A problem that I can help with.")
        threads.answer(desk, "1", "agreed")
        before = threads.describe(), threads.counts()

        for block in blocks("checking.md", "console"):
            run_console(block)
        write_app(PYTEST, "test_threads.py")
        tested = subprocess.check_output(
            [sys.executable, "-m", "pytest", "--disable-plugin-autoload"], text=True
        )
        assert "2 passed" in tested

        # The replays neither recorded their calls nor declared the prompts that they tried.
        assert (threads.describe(), threads.counts()) == before


def test_the_unordered_query_is_caught():
    example = {}
    exec(FREEZING, example)
    with sqlalchemy.create_engine("sqlite://", poolclass=sqlalchemy.NullPool).connect() as database:
        database.exec_driver_sql("CREATE TABLE threads (id, title)")
        with pytest.raises(AssertionError, match="FROM threads LIMIT 20"):
            example["test_the_input_can_be_frozen"](database)

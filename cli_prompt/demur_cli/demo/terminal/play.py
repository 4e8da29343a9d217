"""Runs the demo, on a database that is deleted afterwards."""

import os
import tempfile
import textwrap
from pathlib import Path

from demur import Client
from demur_cli.demo.terminal.cases import show_result
from demur_cli.demo.terminal.threads import RULE, THREADS, record_morning
from demur_cli.output import print_err, print_out
from demur_cli.review_ui import wording
from demur_cli.review_ui.lists import ReviewQuery
from demur_cli.review_ui.run import run_review
from demur_cli.review_ui.screen import ReviewScreen
from demur_cli.terminal import screen
from demur_cli.terminal.screen import has_terminal

_ITEMS_TO_ASK = 7

_OWN_FEATURE = """
The demo's database is gone. For a feature of your own:

  from demur import Client
  from demur_cli import review
  threads = Client().feature("threads", verdicts=["comment", "skip"], rule=RULE)
  threads.record(input={"items": items}, output={"verdicts": verdicts})
  review(threads)

Or start from a log that you already have: demur import --help"""


def play() -> None:
    """Record the invented morning, review it and print its cases. Without a terminal, a script answers."""
    with (
        tempfile.TemporaryDirectory(prefix="demur-demo-") as folder,
        Client(f"sqlite:///{Path(folder) / 'demo.db'}", reviewer="you") as client,
    ):
        os.environ["DEMUR_SPOOL"] = folder
        feature = record_morning(client)
        result = run_review(
            feature,
            ReviewQuery(limit=_ITEMS_TO_ASK),
            tips={thread.id: thread.tip for thread in THREADS},
            drive=screen.run if has_terminal() else _answer_by_script,
        )
        show_result(feature, result)
    print_err(_OWN_FEATURE)


def _answer_by_script(review_screen: ReviewScreen) -> None:
    """Press the real review's keys, and print what was pressed and why."""
    print_out("There is no terminal, so this is a scripted morning. In one, you answer yourself.")
    print_out("A model has sorted some invented forum threads by this rule:\n")
    print_out(textwrap.indent(RULE, "  ") + "\n")
    threads = {thread.id: thread for thread in THREADS}
    session = review_screen.session
    while not session.at_end:
        item = session.current
        thread = threads[item.id]
        for key in thread.keys:
            review_screen.press(key)
        print_out(item.title)
        print_out(f"  model: {item.verdict} ({wording.why_asked(item)})")
        print_out(f"  press {' '.join(thread.keys)}: {item.state.answer_value}")
        print_out(f"  {thread.remark}\n")
    review_screen.press("enter")

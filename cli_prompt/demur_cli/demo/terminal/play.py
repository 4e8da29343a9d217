"""Running the demo, on a database that is deleted afterwards."""

import tempfile
from pathlib import Path

from demur import Client
from demur_cli.demo.terminal.cases import show_cases
from demur_cli.demo.terminal.threads import RULE, THREADS, record_morning
from demur_cli.output import print_err, print_out
from demur_cli.review_ui import messages
from demur_cli.review_ui.query import Wanted
from demur_cli.review_ui.run import sit
from demur_cli.review_ui.screen import ReviewScreen
from demur_cli.review_ui.session import Sitting
from demur_cli.review_ui.summary import say_summary
from demur_cli.terminal.check import has_terminal

_OWN_FEATURE = """
The demo's database is gone. For a feature of your own:

  from demur import Client
  from demur_cli import review
  threads = Client().feature("threads", verdicts=["comment", "skip"], rule=RULE)
  threads.record(input={"items": items}, output={"verdicts": verdicts})
  review(threads)

Or start from a log that you already have: demur import --help"""


def play() -> None:
    with (
        tempfile.TemporaryDirectory(prefix="demur-demo-") as folder,
        Client(f"sqlite:///{Path(folder) / 'demo.db'}", reviewer="you") as client,
    ):
        feature, wanted = record_morning(client), Wanted(limit=7)
        tips = {thread.id: thread.tip for thread in THREADS}
        summary, _ = sit(
            feature, wanted, tips=tips, spool=Path(folder), drive=None if has_terminal() else _script
        )
        say_summary(summary, wanted.nothing)
        show_cases(feature)
    print_err(_OWN_FEATURE)


def _script(screen: ReviewScreen, sitting: Sitting) -> None:
    """Press the real review's keys, and tell what was pressed."""
    print_out("There is no terminal, so this is a scripted morning. In one, you answer yourself.")
    print_out("A model has sorted some invented forum threads by this rule:\n")
    print_out("".join(f"  {line}\n" for line in RULE.splitlines()))
    threads = {thread.id: thread for thread in THREADS}
    while not sitting.at_end:
        entry = sitting.entry
        thread = threads[entry.row["item"]]
        for key in thread.keys:
            screen.press(key)
        print_out(f"{entry.title}\n  model: {entry.verdict} ({messages.why(entry)})")
        print_out(f"  press {' '.join(thread.keys)}: {entry.standing.said}\n  {thread.remark}\n")
    screen.press("enter")

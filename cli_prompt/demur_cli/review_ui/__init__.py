"""The morning review in a terminal.

`run` takes a review from the queue to its closing summary. On the way, a key press goes through:

    screen    draws the review, and hands each key to the current mode
    modes     say what a key means; `questions` has the question for each kind of feature
    session   changes an item's state, and remembers how to undo that
    triage    swaps the session's list for a narrower one, and defers groups of reports
    writes    works out the calls that bring the store to the new state
    outbox    keeps those calls on disk (`pending_writes`), and sends them from a thread

`answer_text` is the one place where an answer is put into words.
"""

from demur_cli.review_ui.run import review
from demur_cli.review_ui.summary import ReviewSummary

__all__ = ["ReviewSummary", "review"]

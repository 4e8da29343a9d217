"""Draws the pages that are only read: the help, the failures, and the end of the list."""

from collections.abc import Iterator

from demur.domain.answers import AGREED, DEFERRED, DISAGREED
from demur_cli.review_ui import answer_text, messages
from demur_cli.review_ui.listing import MARKS
from demur_cli.review_ui.session import ReviewSession
from demur_cli.review_ui.triage import Triage
from demur_cli.terminal.text import ALERT, KEY, PLAIN, QUIET, STRONG, Line, labelled, paragraph

_KEY_CELLS = 10
_INDENT = "  "

_HELP = {
    "On an item": {
        "a": "Agree: the model followed the rule. This rejects a viewer's report.",
        "x": "Disagree: shows the rule and asks about it.",
        "d Enter": "Defer. It asserts nothing, and --deferred brings the item back.",
        "D": "Defer the rest of the list and finish.",
        "u": "Undo. Backspace takes back this item's answer, however old.",
        "n": "Write a note on this item, before or after you answer.",
        "p": "Pin an item that the model got right, as a case. Or remove its pin.",
        "c": "Confirm a viewer's report, which makes it a case. For a note, you give the check.",
        "g": "List the groups of reports and the domains, and narrow the list to one.",
        "G": "Defer the rest of this item's group of reports, until it grows.",
        "o": "Open the item's link. That asserts nothing.",
        "y w": "When the rule has changed: reaffirm the answer, or withdraw it.",
        "f": "On a contested item, make your answer a final ruling (admins).",
        "↑ ↓ k j": "Move in the list. Space, ← →, PgUp and PgDn scroll the item.",
        "!": "List the failed and invalid decisions.",
        "q Ctrl-C": "Leave. Your answers are saved, and the rest stays unanswered.",
    },
    "In the rule question": {
        "0…9 /": "Choose a verdict or a field, or what a text must say. / finds one by name.",
        "=": "On a scale: exactly this verdict, not at most or at least. It also works just after.",
        "s": "Save your changes to the fields, or your checks on a text. Nothing else saves them.",
        "t": "The text that came with a selection is wrong.",
        "b": "It should have come before another selected item.",
        "a": "The model followed the rule; you just chose otherwise.",
        "r": "Toggle: the model followed the rule, but the rule itself is wrong.",
        "d Enter": "Defer, as Esc does. u goes back without a word.",
        "↑ ↓ k j": "Scroll the rule.",
    },
    "Why an item is here": {
        "reported": "A viewer disagreed with it in the product.",
        "acted": "What someone did with it differs from what the model said.",
        "flagged": "Someone gave it a thumbs-down or the like.",
        "versions": "demur try found that another version decides it otherwise.",
        "shown": "The product showed it. The likeliest to be wrong come first.",
        "near": "It was hidden, but may well be wrong.",
        "spot": "It was hidden, and drawn at random to estimate what the model misses.",
    },
}


def help_page(width: int) -> Iterator[Line]:
    """Draw every key, and the reasons for which an item is asked about."""
    for heading, meanings in _HELP.items():
        yield []
        yield [(STRONG, heading)]
        for key, meaning in meanings.items():
            yield from labelled([(KEY, key.ljust(_KEY_CELLS))], paragraph(meaning, width - _KEY_CELLS))


def failures_page(session: ReviewSession, width: int) -> Iterator[Line]:
    """Draw the latest decisions that cannot be reviewed, with their problems."""
    counts = messages.describe_unreviewable(session.unreviewable)
    yield from paragraph(f"{counts} left nothing to ask about. The latest:", width)
    for failure in session.unreviewable["latest"]:
        yield []
        yield [(ALERT, failure["status"].replace("_", " ")), (STRONG, f"  {failure['decision']}")]
        for problem in failure["problems"]:
            yield from labelled([(PLAIN, _INDENT)], paragraph(problem, width - len(_INDENT)))
    yield []
    advice = "To keep a failed or invalid one as a case that requires a valid output:"
    yield from paragraph(advice, width, QUIET)
    yield from paragraph(f"  demur pin {session.feature_name} DECISION", width)


def end_page(triage: Triage) -> Iterator[Line]:
    """Draw the counts of the answers, and each disagreement."""
    session = triage.session
    next_step = "Enter goes back to the first." if triage.is_narrowed else "Enter finishes."
    yield []
    yield [(STRONG, "  That is the whole list."), (QUIET, f" {next_step}")]
    yield []
    counts = session.count_answers()
    for answer in (AGREED, DEFERRED, DISAGREED):
        style, mark = MARKS[answer]
        yield [(style, f"  {mark} "), (PLAIN, f"{counts[answer]:,} {answer}")]
    for item in session.items:
        if item.handled and item.state.disagreement:
            direction = ", ".join(answer_text.directions(item, item.state.disagreement))
            yield [(PLAIN, f"      {direction}  "), (QUIET, item.title)]

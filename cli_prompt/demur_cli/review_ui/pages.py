"""The pages that are read and not answered: help, the failures, and the end of the list."""

from collections.abc import Iterator

from demur.domain.answers import AGREED, DEFERRED, DISAGREED
from demur_cli.review_ui import messages
from demur_cli.review_ui.listing import MARKS
from demur_cli.review_ui.session import Sitting
from demur_cli.terminal.style import ALERT, KEY, PLAIN, QUIET, STRONG
from demur_cli.terminal.text import Line, labelled, paragraph

_HELP = {
    "On an item": {
        "a": "Agree: the model followed the rule. This rejects a viewer's report.",
        "x": "Disagree: shows the rule and asks about it.",
        "d Enter": "Defer. It asserts nothing, and --deferred brings the item back.",
        "D": "Defer the rest of the list and finish.",
        "u": "Undo. Backspace takes back this item's answer, however old.",
        "n": "Write a note on this item, before or after you answer.",
        "p": "Pin an item that the model got right, as a case. Or remove its pin.",
        "c": "Confirm a viewer's report, which makes it a case.",
        "f": "On a contested item, make your answer a final ruling (admins).",
        "↑ ↓ k j": "Move in the list. Space, ← →, PgUp and PgDn scroll the item.",
        "!": "List the failed and invalid decisions.",
        "q Ctrl-C": "Leave. Your answers are saved, and the rest stays unanswered.",
    },
    "In the rule question": {
        "1…9 /": "It should have been this verdict. / finds one by name.",
        "b": "It should have come before another selected item.",
        "a": "The model followed the rule; you just chose otherwise.",
        "r": "Toggle: the model followed the rule, but the rule itself is wrong.",
        "d Enter": "Defer, as Esc does. u goes back without a word.",
        "↑ ↓ k j": "Scroll the rule.",
    },
    "Why an item is here": {
        "reported": "A viewer disagreed with it in the product.",
        "acted": "What someone did with it differs from what the model said.",
        "shown": "The product showed it. The least confident come first.",
        "near": "It was hidden, but close to the line.",
        "spot": "It was hidden, and drawn at random to estimate what the model misses.",
    },
}


def help_page(width: int) -> Iterator[Line]:
    for heading, rows in _HELP.items():
        yield []
        yield [(STRONG, heading)]
        for key, meaning in rows.items():
            yield from labelled([(KEY, f"{key:<10}")], paragraph(meaning, width - 10))


def failures(sitting: Sitting, width: int) -> Iterator[Line]:
    counts = sitting.unreviewable
    yield from paragraph(f"{messages.unreviewable(counts)} left nothing to ask about. The latest:", width)
    for failure in counts["latest"]:
        yield []
        yield [(ALERT, failure["status"].replace("_", " ")), (STRONG, f"  {failure['decision']}")]
        for problem in failure["problems"]:
            yield from labelled([(PLAIN, "  ")], paragraph(problem, width - 2))
    yield []
    yield from paragraph(
        "To keep a failed or invalid one as a case that requires a valid output:", width, QUIET
    )
    yield from paragraph(f"  demur pin {sitting.feature} DECISION --shape NAME", width)


def end_of_list(sitting: Sitting, width: int) -> Iterator[Line]:
    tally = sitting.tally()
    yield []
    yield [(STRONG, "  That is the whole list."), (QUIET, " Enter finishes.")]
    yield []
    for answer in (AGREED, DEFERRED, DISAGREED):
        style, mark = MARKS[answer]
        yield [(style, f"  {mark} "), (PLAIN, f"{tally[answer]:,} {answer}")]
    for entry in sitting.entries:
        if entry.handled and entry.standing.answer and entry.standing.said == DISAGREED:
            yield [
                (PLAIN, f"      {messages.direction(entry, entry.standing.answer)}  "),
                (QUIET, entry.title),
            ]

"""What a review came to."""

from collections import Counter
from dataclasses import dataclass, field

from demur.domain.answers import AGREED, DEFERRED, DISAGREED
from demur_cli.output import count, one_line, print_err, print_out
from demur_cli.review_ui import messages
from demur_cli.review_ui.session import Sitting


@dataclass
class Summary:
    """The three answers count only what the store has acknowledged."""

    feature: str
    items: int = 0
    agreed: int = 0
    deferred: int = 0
    disagreed: int = 0
    unanswered: int = 0
    unsaved: int = 0
    pinned: int = 0
    contested: int = 0
    directions: dict[str, int] = field(default_factory=dict)
    failed: int = 0
    invalid: int = 0
    prose_only: int = 0
    pruned: int = 0


def summarise(sitting: Sitting) -> Summary:
    saved = [entry for entry in sitting.entries if entry.handled and not (entry.unsaved or entry.gone)]
    unsaved = sum(bool(entry.unsaved) for entry in sitting.entries)
    answers = Counter(entry.saved.said for entry in saved)
    directions = Counter(
        messages.direction(entry, entry.saved.answer)
        for entry in saved
        if entry.saved.answer and entry.saved.said == DISAGREED
    )
    return Summary(
        sitting.feature,
        items=len(sitting.entries),
        agreed=answers[AGREED],
        deferred=answers[DEFERRED],
        disagreed=answers[DISAGREED],
        unanswered=len(sitting.entries) - len(saved) - unsaved,
        unsaved=unsaved,
        pinned=sum(entry.saved.pin not in (None, entry.row["pin"]) for entry in saved),
        contested=sum(entry.contested and entry.saved.explicit for entry in saved),
        directions=dict(directions.most_common()),
        **{status: sitting.unreviewable[status] for status in ("failed", "invalid", "prose_only")},
    )


def say_summary(summary: Summary, nothing: str) -> None:
    """`nothing` says what an empty list means."""
    failures = messages.unreviewable(vars(summary))
    if not summary.items:
        print_out(
            f"{summary.feature}: " + (f"{failures}, and no item to ask about." if failures else nothing)
        )
        return
    rest = [f"{number:,} {what}" for what in ("unanswered", "unsaved") if (number := vars(summary)[what])]
    answers = [f"{vars(summary)[answer]:,} {answer}" for answer in (AGREED, DEFERRED, DISAGREED)]
    print_out(f"{summary.feature}: {', '.join(answers + rest)}.")
    for direction, number in summary.directions.items():
        print_out(f"  {one_line(direction)}: {number:,}")
    if summary.pinned:
        print_out(f"  pinned: {summary.pinned:,}")
    if failures:
        print_out(f"  {failures} could not be reviewed.")


def tell_loose_ends(sitting: Sitting) -> None:
    """What the screen showed only in passing, and what the store never got."""
    for refusal in sitting.refusals:
        print_err(refusal)
    for entry in sitting.entries:
        if entry.draft:
            print_err(f"Your note on “{one_line(entry.title[:60])}” was not saved: {entry.draft}")
    if not sitting.entries:
        for failure in sitting.unreviewable["latest"][:3]:
            print_err(one_line(f"{failure['decision']}: {' '.join(failure['problems'][:1])}"))


def tell_next_steps(summary: Summary, flags: str) -> None:
    """`flags` are those that reach the same store again."""
    name, steps = summary.feature, []
    if summary.items:
        steps.append(("Export the cases:", f"export {name} cases.jsonl"))
    if summary.deferred:
        steps.append(("Return to the deferred:", f"review {name} --deferred"))
    if summary.contested:
        steps.append((f"See {count(summary.contested, 'contested item')}:", f"review {name} --contested"))
    if steps:
        print_err()
    for purpose, command in steps:
        print_err(f"{purpose:<24} demur {command}{flags}")

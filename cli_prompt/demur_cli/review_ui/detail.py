"""Draws all that is known about one item, apart from the rule.

What people said comes first, then the last turn of a conversation, the model's output and its calls, and
then the input with what was kept.
"""

import re
from collections.abc import Iterator
from difflib import unified_diff
from itertools import islice

from demur.domain.conversation import Transcript, Turn
from demur.domain.payloads import MarkKind, RuleChange
from demur.domain.words import without_markdown
from demur_cli.formatting import count
from demur_cli.output import one_line
from demur_cli.review_ui import reading, wording
from demur_cli.review_ui.item import ReviewItem, read_answer
from demur_cli.review_ui.reading import LABEL_CELLS, View, labelled_lines, labelled_text
from demur_cli.terminal.text import ACCENT, DIFFERS, GOOD, PLAIN, QUIET, STRONG, Line, fit, paragraph

# Blank lines that mark places in the body. A pane finds them by their identity.
END_OF_EARLIER_TURNS: Line = []
END_OF_OUTPUT: Line = []

_OUTPUT_STYLE = f"{STRONG} {ACCENT}"
_MARK_TEXTS: dict[MarkKind, tuple[str, str]] = {
    "flagged": ("Asked", "Someone asked for a look, with a thumbs-down or the like."),
    "versions_differ": ("Tried", "Another version decides it otherwise."),
}
_TITLE_CHARS = 2_000  # More than the heading can show, so that a huge title costs no time.
_REPLY_LINES_KEPT_IN_VIEW = 2
_MAX_TEXT_WIDTH = 110  # Longer lines are hard to read, however wide the terminal is.
# A prompt is often one long line, which a comparison of lines would only repeat.
_BETWEEN_SENTENCES = re.compile(r"\n|(?<=\D[.!?])\s|(?<=[。！？])")


def caption(item: ReviewItem) -> str:
    """Say why the item is asked about, and its decision's domain and day."""
    day, _, _ = item.decision["at"].partition("T")
    suspicion = wording.SUSPICIONS.get(item.queued["because"])
    return " · ".join(filter(None, [wording.why_asked(item), suspicion, item.decision["domain"], day]))


def draw_heading(item: ReviewItem, width: int) -> list[Line]:
    """Draw what stays in place while the rest scrolls: the title, the verdict and the tools called."""
    title = _shown_title(item, width)
    lines = list(paragraph(title, width, STRONG)) if title else []
    if item.spec.verdict or not item.is_judged:
        remarks = "".join(f" · {remark}" for remark in _remarks(item))
        lines += labelled_lines("Model", [[(_OUTPUT_STYLE, wording.word_output(item)), (QUIET, remarks)]])
    if item.has_tools:
        called = ", ".join(call["tool"] for call in item.calls) or "no tool"
        lines += labelled_lines("Called", [[(_OUTPUT_STYLE, called)]])
    return lines


def draw_start_of_reply(item: ReviewItem, width: int) -> list[Line]:
    """Draw the part of the reply that stays in view when the reviewer has scrolled on to the input."""
    texts = [text for field, text in item.texts.items() if field in item.spec.values]
    if not texts:
        return []
    start = one_line(without_markdown(texts[0][:_TITLE_CHARS]))
    return list(islice(labelled_text("Reply", start, width, ACCENT), _REPLY_LINES_KEPT_IN_VIEW))


def _shown_title(item: ReviewItem, width: int) -> str:
    """Cut the title to about two lines. A conversation's is its last turn, which only the body shows."""
    if item.transcript and "title" not in item.queued["fields"]:
        return ""
    return fit(item.title[:_TITLE_CHARS], width * 7 // 4)


def _remarks(item: ReviewItem) -> Iterator[str]:
    if item.id in item.selection:
        yield f"number {len(item.selected_ahead) + 1} of {len(item.selection)}"
    elif item.verdict in item.decision["hidden"]:
        yield "hidden"
    if item.queued["confidence"] is not None:
        yield f"confidence {item.queued['confidence']:.3g}"
    if item.queued["score"] is not None:
        yield f"score {item.queued['score']:.3g}"


def draw_body(item: ReviewItem, width: int) -> Iterator[Line]:
    """Draw the part that scrolls. Lines are made as they are needed, so that a huge item opens at once."""
    fields, context = item.inputs
    title = _shown_title(item, width)
    if fields.get("title") == title or list(fields.values()) == [title]:  # The heading shows it whole.
        fields = {name: value for name, value in fields.items() if value != title}
    width = min(width, _MAX_TEXT_WIDTH)
    if item.rule_change:
        yield from _draw_rule_change(item.rule_change, width)
    yield from _draw_people(item, width)
    if item.transcript:
        yield from _draw_transcript(item.transcript, width, item.view, has_reply=bool(item.texts))
    if item.is_judged and not item.spec.verdict:
        yield from _draw_output(item, width)
    if reason := item.queued["reason"]:
        lines = paragraph(reason.strip(), width - LABEL_CELLS)
        yield from labelled_lines("Reason", reading.fold(lines, item.view))
    yield END_OF_OUTPUT

    for number, call in enumerate(item.calls, start=1):
        lines = reading.draw_call(call, width - LABEL_CELLS, item.view, ACCENT)
        yield from labelled_lines(f"Call {number}", lines)
    for values in filter(None, (fields, context)):
        yield from reading.draw_object(values, width)
        yield []
    if item.spec.verdict and item.decision["prose"]:
        prose = reading.draw_prose(item.decision["prose"], width - LABEL_CELLS, item.view, ACCENT)
        yield from labelled_lines("Text", prose)
    for number, (selected_id, title) in enumerate(item.selection.items(), start=1):
        line = [(STRONG if selected_id == item.id else PLAIN, f"{number}. {title}")]
        yield from labelled_lines("Selected" if number == 1 else "", [line])
    if item.decision["link"]:
        yield from labelled_text("Link", item.decision["link"], width, QUIET)
    yield from labelled_text("Id", f"{item.id} in decision {item.queued['decision']}", width, QUIET)


def _draw_transcript(transcript: Transcript, width: int, view: View, *, has_reply: bool) -> Iterator[Line]:
    """Draw the user's last turn and what followed it, under the earlier turns or a line that counts them."""
    earlier = transcript["turns"][: transcript["question"]]

    def draw_turns(turns: list[Turn], view: View) -> Iterator[Line]:
        for turn in turns:
            lines = reading.draw_turn(turn, width - LABEL_CELLS, view)
            yield from labelled_lines(turn["role"].capitalize(), lines)

    if earlier and view.unfolded:
        yield from draw_turns(earlier, view)
        yield END_OF_EARLIER_TURNS
    elif earlier:
        spoken = [turn for turn in earlier if turn["role"] != "system"]
        folded = [count(len(spoken), "earlier turn")] if spoken else []
        if len(spoken) < len(earlier):
            folded.append("the system prompt")
        yield [(QUIET, f"▸ h shows {' and '.join(folded)}")]
    if not has_reply:
        view = view._replace(unfolded=True)  # These turns are what the model judged.
    yield from draw_turns(transcript["turns"][transcript["question"] :], view)


def _draw_output(item: ReviewItem, width: int) -> Iterator[Line]:
    """Draw the model's fields, and then its prose, which may be long."""
    texts = item.texts
    values = {field.name: item.value(field) for field in item.spec.values if field.form != "text"}
    yield from labelled_lines("Model", reading.draw_object(values, width - LABEL_CELLS, _OUTPUT_STYLE))
    for field in item.spec.values:
        if field.form == "text":
            prose = reading.draw_prose(texts.get(field, ""), width - LABEL_CELLS, item.view, ACCENT)
            yield from labelled_lines(field.name if field.part == "field" else "Reply", prose)
    for remark in _remarks(item):
        yield from labelled_text("", remark, width, QUIET)


def _draw_people(item: ReviewItem, width: int) -> Iterator[Line]:
    """Draw what someone did with the item, what viewers reported, and what reviewers answered."""

    def draw_remark(label: str, text: str, *notes: str | None) -> Iterator[Line]:
        yield from labelled_text(label, text, width, DIFFERS)
        for note in filter(None, notes):
            yield from labelled_text("", f"“{note.strip()}”", width)

    action = item.queued["did"]
    if action is not None and action != item.verdict:
        model = "gave no verdict" if item.verdict is None else f"said {item.verdict}"
        yield from draw_remark("Action", f"Treated as {action}, where the model {model}.")
    for mark in item.queued["marks"]:
        yield from draw_remark(*_MARK_TEXTS[mark["because"]], mark["note"])
    for report in item.reports:
        viewers_say = count(report["count"], "viewer says", "viewers say")
        claim = wording.word_checks(item, report["checks"])
        yield from draw_remark("Reported", f"{viewers_say} {claim}.", *report["notes"])
    for other in item.queued["others"]:
        description = wording.describe(item, read_answer(other))
        yield from draw_remark("Reviewer", f"{other['reviewer']}: {description}", other["note"])

    if item.state.answer:
        yield from labelled_text("You", wording.describe(item, item.state.answer), width)
    if item.note:
        yield from labelled_text("Note", item.note, width)
    if pin := item.state.pin:
        kept = [wording.word_check(item, check) for check in pin.checks]
        yield from labelled_text("Pinned", "; ".join([pin.shape, *kept]), width)


def _draw_rule_change(change: RuleChange, width: int) -> Iterator[Line]:
    """Draw the sentences of the rule that went, marked "−", and those that came, marked "+"."""
    yield from labelled_text("Rule", f"It has changed since version {change['version']}:", width)
    old, new = _sentences(change["old"]), _sentences(change["new"])
    if old == new:
        yield from labelled_text("", "Its words are the same.", width, QUIET)
    for line in islice(unified_diff(old, new, n=0), 2, None):  # Its first two lines name files.
        if line.startswith("-"):
            yield from labelled_text("", f"− {line[1:]}", width, DIFFERS)
        elif line.startswith("+"):
            yield from labelled_text("", f"+ {line[1:]}", width, GOOD)


def _sentences(rule: str) -> list[str]:
    return [" ".join(part.split()) for part in _BETWEEN_SENTENCES.split(rule) if part.strip()]

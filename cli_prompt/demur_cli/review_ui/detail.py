"""Draws all that is known about one item, apart from the rule."""

from collections.abc import Iterator
from itertools import islice

from demur.domain.jsontext import JsonObject
from demur.domain.payloads import MarkKind, RuleChange
from demur_cli.formatting import count
from demur_cli.output import one_line
from demur_cli.review_ui import answer_text, messages
from demur_cli.review_ui.item import ReviewItem, answer_from_reviewer
from demur_cli.review_ui.json_view import LABEL_CELLS, draw_object, labelled_lines, labelled_text
from demur_cli.review_ui.rule_diff import draw_rule_diff
from demur_cli.terminal.text import (
    ACCENT,
    DIFFERS,
    PLAIN,
    QUIET,
    STRONG,
    Line,
    cells,
    fit,
    labelled,
    paragraph,
    wrap,
)

_OUTPUT_STYLE = f"{STRONG} {ACCENT}"
_MARK_TEXTS: dict[MarkKind, tuple[str, str]] = {
    "flagged": ("Flagged", "Someone gave it a thumbs-down or the like."),
    "versions_differ": ("Tried", "Another version decides it otherwise."),
}
_MAX_NAME_CELLS = 24
_MAX_TITLE_LINES = 2
_TITLE_CHARS = 2_000  # More than those lines can show, so that a huge title costs no time.
_SHORT_REASON_LINES = 2
_MAX_TEXT_WIDTH = 110  # Longer lines are hard to read, however wide the terminal is.


def caption(item: ReviewItem) -> str:
    """Say why the item is asked about, and its decision's domain and day."""
    day, _, _ = item.decision["at"].partition("T")
    parts = [messages.why_asked(item), messages.why_suspected(item), item.decision["domain"], day]
    return " · ".join(part for part in parts if part)


def draw_heading(item: ReviewItem, width: int) -> list[Line]:
    """Draw the title and the model's verdict, which stay in place while the rest scrolls."""
    title_lines = _wrap_title(item, width)
    if len(title_lines) > _MAX_TITLE_LINES:
        last = _MAX_TITLE_LINES - 1
        if "title" not in item.queued["fields"]:
            last = 0  # It is only the start of a field, which is shown whole below.
        title_lines[last:] = [fit(" ".join(title_lines[last:]), width)]
    lines = [[(STRONG, text)] for text in title_lines]
    if item.is_judged and not item.has_verdicts:
        return lines  # Fields and text can be long, so they scroll.

    verdict_line = [(QUIET, "Model".ljust(LABEL_CELLS)), (_OUTPUT_STYLE, answer_text.word_output(item))]
    for remark in _verdict_remarks(item):
        verdict_line.append((QUIET, f" · {remark}"))
    return [*lines, verdict_line]


def _wrap_title(item: ReviewItem, width: int) -> list[str]:
    """Wrap the title, up to one line more than is shown. That line tells that the title does not fit."""
    lines = wrap(one_line(item.title[:_TITLE_CHARS]), width)
    return list(islice(lines, _MAX_TITLE_LINES + 1))


def _verdict_remarks(item: ReviewItem) -> list[str]:
    remarks = []
    if item.is_selected:
        remarks.append(f"number {len(item.selected_ahead) + 1} of {len(item.selection)}")
    elif not item.is_judged:
        remarks.append(f"it gave no {'verdict' if item.has_verdicts else 'fields'} for this item")
    elif item.verdict in item.decision["hidden"]:
        remarks.append("hidden")
    if item.queued["confidence"] is not None:
        remarks.append(f"confidence {item.queued['confidence']:.3g}")
    if item.queued["score"] is not None:
        remarks.append(f"score {item.queued['score']:.3g}")
    return remarks


def draw_body(item: ReviewItem, width: int, *, input_first: bool = False) -> Iterator[Line]:
    """Draw the part that scrolls. Lines are made as they are needed, so that a huge item opens at once.

    The model's fields or reply come before the input, unless `input_first` is set.
    """
    fields = _fields_not_in_heading(item, width)
    width = min(width, _MAX_TEXT_WIDTH)
    has_long_output = item.is_judged and not item.has_verdicts

    # A long reason would push the item itself out of view, so it comes after the fields.
    reason = (item.queued["reason"] or "").strip()
    first_reason_lines = list(islice(wrap(reason, width - LABEL_CELLS), _SHORT_REASON_LINES + 1))
    reason_is_long = len(first_reason_lines) > _SHORT_REASON_LINES

    if item.rule_change:
        yield from _draw_rule_change(item.rule_change, width)
    if has_long_output:
        yield from _draw_people(item, width)  # before the output, which may fill the screen
    if has_long_output and not input_first:
        yield from _draw_output(item, width)
    if reason and not reason_is_long:
        yield from labelled_text("Reason", reason, width)
    if not has_long_output:
        yield from _draw_people(item, width)
    if item.decision["link"]:
        yield from labelled_text("Link", item.decision["link"], width, QUIET)
    if fields:
        yield []
        yield from draw_object(fields, width)
    if has_long_output and input_first:
        yield []
        yield from _draw_output(item, width)
    if reason_is_long:
        yield []
        yield from labelled_text("Reason", reason, width)
    if item.prose and item.has_verdicts:
        yield []
        yield from labelled_text("Text", item.prose.strip(), width, ACCENT)
    if item.selection:
        yield []
        yield from labelled_lines("Selected", _draw_selection(item, width - LABEL_CELLS))
    if item.decision["context"] is not None:
        yield []
        yield from draw_object({"Context": item.decision["context"]}, width)
    yield []
    yield from labelled_text("Id", f"{item.id} in decision {item.decision_id}", width, QUIET)


def _fields_not_in_heading(item: ReviewItem, width: int) -> JsonObject:
    """Return the item's own fields, without its id or what the heading shows whole."""
    fields = dict(item.queued["fields"])
    del fields["id"]
    heading_has_whole_title = len(_wrap_title(item, width)) <= _MAX_TITLE_LINES
    if heading_has_whole_title and str(fields.get("title")) == item.title:
        del fields["title"]
    elif heading_has_whole_title and list(fields.values()) == [item.title]:
        fields = {}
    return fields


def _draw_rule_change(change: RuleChange, width: int) -> Iterator[Line]:
    yield from labelled_text("Rule", f"It has changed since version {change['version']}:", width)
    yield from labelled_lines("", draw_rule_diff(change["old"], change["new"], width - LABEL_CELLS))


def _draw_output(item: ReviewItem, width: int) -> Iterator[Line]:
    """Draw the model's reply, or its fields."""
    if item.spec.kind == "text":
        reply = (item.prose or "").strip() or answer_text.NO_VALUE
        yield from labelled_text("Reply", reply, width, ACCENT)
    else:
        yield from labelled_lines("Model", _draw_fields(item, width - LABEL_CELLS))
    if item.queued["confidence"] is not None:
        yield from labelled_text("", f"confidence {item.queued['confidence']:.3g}", width, QUIET)


def _draw_fields(item: ReviewItem, width: int) -> Iterator[Line]:
    values = item.output.fields(item.id)
    name_width = min(max(cells(field.name) for field in item.spec.fields), _MAX_NAME_CELLS, width // 2)
    for field in item.spec.fields:
        label = fit(field.name, name_width, pad=True) + "  "
        value = answer_text.word_value(values.get(field.name))
        yield from labelled([(PLAIN, label)], paragraph(value, width - cells(label), _OUTPUT_STYLE))


def _draw_people(item: ReviewItem, width: int) -> Iterator[Line]:
    yield from _draw_other_people(item, width)
    yield from _draw_own_answer(item, width)


def _draw_other_people(item: ReviewItem, width: int) -> Iterator[Line]:
    """Draw what someone did with the item, what viewers reported and what other reviewers answered."""
    action = item.queued["did"]
    if action is not None and action != item.verdict:
        model = "gave no verdict" if item.verdict is None else f"said {item.verdict}"
        yield from labelled_text("Action", f"Treated as {action}, where the model {model}.", width, DIFFERS)

    for mark in item.queued["marks"]:
        label, text = _MARK_TEXTS[mark["because"]]
        yield from labelled_text(label, text, width, DIFFERS)
        if mark["note"]:
            yield from labelled_text("", f"“{mark['note'].strip()}”", width)

    if item.reported_since:
        yield from labelled_text(
            "Reopened", "Viewers have reported it since it was answered.", width, DIFFERS
        )
    for report in item.reports:
        viewers_say = count(report["count"], "viewer says", "viewers say")
        claim = answer_text.word_disagreement(item, report["checks"]).claim
        yield from labelled_text("Reported", f"{viewers_say} {claim}.", width, DIFFERS)
        for note in report["notes"]:
            yield from labelled_text("", f"“{note.strip()}”", width)

    for other in item.queued["others"]:
        description = answer_text.describe(item, answer_from_reviewer(other))
        yield from labelled_text("Reviewer", f"{other['reviewer']}: {description}", width, DIFFERS)
        if other["note"]:
            yield from labelled_text("", f"“{other['note']}”", width)


def _draw_own_answer(item: ReviewItem, width: int) -> Iterator[Line]:
    if item.state.answer:
        yield from labelled_text("You", answer_text.describe(item, item.state.answer), width)
    if item.note:
        yield from labelled_text("Note", item.note, width)
    if item.state.pin:
        yield from labelled_text("Pinned", answer_text.word_pin(item, item.state.pin), width)


def _draw_selection(item: ReviewItem, width: int) -> Iterator[Line]:
    for number, (selected_id, title) in enumerate(item.selection.items(), start=1):
        style = STRONG if selected_id == item.id else PLAIN
        yield [(style, fit(f"{number}. {title}", width))]

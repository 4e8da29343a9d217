"""Draws the list of items.

A title comes last in its row, since terminals disagree on how wide some emoji are.
"""

from typing import NamedTuple

from demur.domain.answers import AGREED, DEFERRED, DISAGREED, AnswerValue
from demur.domain.queue import ACTED_OTHERWISE, REPORTED
from demur_cli.review_ui import answer_text, messages
from demur_cli.review_ui.item import ReviewItem
from demur_cli.review_ui.session import ReviewSession
from demur_cli.terminal.text import (
    ACCENT,
    ALERT,
    DIFFERS,
    GOOD,
    PLAIN,
    QUIET,
    STRONG,
    Line,
    cells,
    fit,
    spread,
)

# The style and the mark of each answer.
MARKS: dict[AnswerValue, tuple[str, str]] = {
    AGREED: (GOOD, "✓"),
    DEFERRED: (QUIET, "–"),
    DISAGREED: (DIFFERS, "✗"),
}

_STATUS_CELLS = 15
_MAX_VERDICT_CELLS = 14
_OUTPUT_PERCENT_OF_WIDTH = 30  # For fields and text, which need more room than a verdict.
_SPACING_CELLS = 8  # The pointer, the mark and the gaps between the columns.
_TITLE_CHARS = 500  # More than any row can show, so that a huge title costs no time.


class _RowStatus(NamedTuple):
    """What a row says of its item: why it is asked about or, once it has one, its answer."""

    style: str
    mark: str
    text: str


def draw_list(session: ReviewSession, width: int, height: int) -> list[Line]:
    """Draw a heading, and as many rows around the current item as fit."""
    items = session.items
    row_count = max(height - 1, 1)
    centred_top = session.position - (row_count - 1) // 2
    top = max(min(centred_top, len(items) - row_count), 0)
    outputs = {answer_text.word_output(item) for item in items} | {"model"}
    max_width = _MAX_VERDICT_CELLS
    if not items[0].has_verdicts:
        max_width = width * _OUTPUT_PERCENT_OF_WIDTH // 100
    output_width = min(max(map(cells, outputs)), max_width)

    heading = f"    {'model':<{output_width}}  {'why · answer':<{_STATUS_CELLS}}  item"
    out_of_view = _count_out_of_view(above=top, below=len(items) - top - row_count)
    lines = [spread([(QUIET, heading)], [(QUIET, out_of_view)], width)]
    for index, item in enumerate(items[top : top + row_count], start=top):
        lines.append(_draw_row(item, output_width, width, is_current=index == session.position))
    return lines


def _count_out_of_view(above: int, below: int) -> str:
    parts = []
    if above > 0:
        parts.append(f"↑{above}")
    if below > 0:
        parts.append(f"↓{below}")
    return " ".join(parts)


def _draw_row(item: ReviewItem, output_width: int, width: int, *, is_current: bool) -> Line:
    pointer, style = "  ", PLAIN
    if is_current:
        pointer, style = "▌ ", STRONG
    elif item.handled:
        style = QUIET
    status = _status(item)
    title_width = width - output_width - _STATUS_CELLS - _SPACING_CELLS
    return [
        (ACCENT, pointer),
        (status.style, f"{status.mark} "),
        (style, fit(answer_text.word_output(item), output_width, pad=True) + "  "),
        (status.style, fit(status.text, _STATUS_CELLS, pad=True) + "  "),
        (style, fit(item.title[:_TITLE_CHARS], title_width)),
    ]


def _status(item: ReviewItem) -> _RowStatus:
    if item.deleted:
        return _RowStatus(ALERT, "!", "deleted")
    if item.draft_checks:
        return _RowStatus(ALERT, "!", "changes unsaved")
    if item.deferred_with_group:
        return _RowStatus(*MARKS[DEFERRED], "group deferred")
    state = item.state
    if item.handled and state.answer is None:
        return _RowStatus(*MARKS[DEFERRED], "withdrawn")
    # An earlier deferral, or an answer from before the latest reports, still needs the reviewer.
    has_earlier_answer = state.is_explicit and not item.reported_since
    if state.answer is None or not (item.handled or has_earlier_answer):
        style = DIFFERS if item.why in (REPORTED, ACTED_OTHERWISE) else QUIET
        return _RowStatus(style, " ", messages.why_asked(item))

    style, mark = MARKS[state.answer.answer]
    if item.unsaved_writes:
        style, mark = QUIET, "…"
    if item.contested and state.is_explicit:
        return _RowStatus(style, mark, "contested")
    if state.disagreement:
        label = answer_text.word_disagreement(item, state.disagreement.checks).label
        return _RowStatus(style, mark, f"→ {label}")
    if state.pin and state.answer_value == AGREED:
        return _RowStatus(style, mark, "pinned")
    return _RowStatus(style, mark, state.answer.answer)

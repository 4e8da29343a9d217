"""Lays out the review's screen, and hands each key to the current mode.

From the top: the header, the list, the current item, the mode's panel, the status line and the keys.
"""

from functools import partial
from itertools import islice

from demur.domain.answers import AGREED, DEFERRED, DISAGREED, AnswerValue
from demur.domain.errors import DemurError
from demur.domain.queue import ACTED_OTHERWISE, REPORTED
from demur_cli.review_ui import detail, wording
from demur_cli.review_ui.browsing import Browsing
from demur_cli.review_ui.item import ReviewItem
from demur_cli.review_ui.lists import word_list
from demur_cli.review_ui.prompts import Mode
from demur_cli.review_ui.saving import count_answers
from demur_cli.review_ui.session import ReviewSession
from demur_cli.terminal.screen import Screen
from demur_cli.terminal.text import (
    ACCENT,
    ALERT,
    DIFFERS,
    GOOD,
    KEY,
    PLAIN,
    QUIET,
    STRONG,
    Line,
    cells,
    divider,
    fit,
    key_bar,
    labelled,
    line_cells,
    paragraph,
    title_bar,
)
from demur_cli.terminal.widgets import Pane

_MIN_WIDTH = 38
_MIN_HEIGHT = 14
_MIN_HEIGHT_FOR_LIST_AND_PANEL = 27  # Between the header and the status line.
_ITEM_LINES_ABOVE_PANEL = 9  # A panel leaves this many lines of the item in view, if it can.
_MIN_ITEM_LINES = 2
_MIN_PANEL_LINES = 4
_MAX_ALERT_LINES = 3
_TIP_LABEL = "Tip  "

_STATUS_CELLS = 16
_TITLE_CHARS = 500  # More than any row can show, so that a huge title costs no time.
# The style and the sign of each answer.
_SIGNS: dict[AnswerValue, tuple[str, str]] = {
    AGREED: (GOOD, "✓"),
    DEFERRED: (QUIET, "–"),
    DISAGREED: (DIFFERS, "✗"),
}


class ReviewScreen(Screen):
    """The morning review."""

    def __init__(self, session: ReviewSession) -> None:
        self.session = session
        self.tips: dict[str, str] = {}  # By item id. The demo coaches a newcomer with them.
        self._item_pane = Pane()
        self._mode: Mode = Browsing(session, self._item_pane)
        self._too_small = False

    @property
    def typing(self) -> bool:
        return self._mode.typing

    def press(self, key: str) -> None:
        self.session.notice = None
        if key == "c-c" or (self._too_small and key == "q"):
            self._mode.press("c-c")  # A note that is being typed is kept.
            self.session.leave_early()
        elif not self._too_small:  # Nobody should answer about an item that they cannot see.
            try:
                self._mode = self._mode.press(key)
            except DemurError as error:
                self.session.refuse(str(error))
        self.done = self.session.finished

    def paste(self, text: str) -> None:
        self._mode.paste(text)

    def draw(self, width: int, height: int) -> list[Line]:
        self.session.read_results()
        self._too_small = width < _MIN_WIDTH or height < _MIN_HEIGHT
        if self._too_small:
            return list(paragraph("The review needs a larger window, and takes no key but q.", width))

        top = self._draw_header(width)
        bottom = self._draw_status(width)
        bottom += key_bar([(key.names, key.meaning) for key in self._mode.list_keys() if key.meaning], width)
        room = height - len(top) - len(bottom)
        if self._mode.fills_screen:
            middle = self._mode.panel(width, room)
            middle += [[]] * (room - len(middle))
        else:
            # In a short window a question takes the list's room.
            middle = []
            if isinstance(self._mode, Browsing) or room >= _MIN_HEIGHT_FOR_LIST_AND_PANEL:
                middle = self._draw_list(width, min(len(self.session.items) + 1, room // 3))
            middle += self._draw_current(width, room - len(middle))
        return [*top, *middle, *bottom]

    def _draw_header(self, width: int) -> list[Line]:
        """Draw the feature's name, the progress, and any decisions that cannot be reviewed."""
        session = self.session
        title, _ = word_list(session.query)
        done, total = sum(item.is_done for item in session.items), len(session.items)
        lines = [title_bar(session.feature.name, f"{title} · {session.reviewer}", done, total, width)]
        if failures := wording.count_unreviewable(session.unreviewable):
            lines.append([(ALERT, f"{failures} cannot be reviewed"), (KEY, "  !"), (QUIET, " details")])
        return lines

    def _draw_status(self, width: int) -> list[Line]:
        """Draw the divider that says what became of the last key, under any outage or refusal."""
        alerts = []
        error, unsaved = self.session.sender.error, self.session.sender.unsent()
        if error and unsaved:
            where = "on this machine" if all(write.is_spooled for write in unsaved) else "in memory only"
            alerts.append(f"{count_answers(unsaved)} not saved yet. Kept {where}; retrying. {error}")
        notice = self.session.notice
        if notice and notice[0] == ALERT:
            alerts.append(notice[1])
            notice = None
        lines = [line for text in alerts for line in islice(paragraph(text, width, ALERT), _MAX_ALERT_LINES)]
        return [*lines, divider(width, [notice] if notice else None)]

    def _draw_current(self, width: int, height: int) -> list[Line]:
        """Draw exactly `height` lines: the end of the list, or the current item above the mode's panel."""
        if self.session.at_end:
            return [divider(width), [], [(STRONG, "  That is the whole list.")], *[[]] * height][:height]

        panel_room = max(min(height - _ITEM_LINES_ABOVE_PANEL, height * 2 // 3), _MIN_PANEL_LINES)
        panel = self._mode.panel(width, panel_room)
        tip = self.tips.get(self.session.current.id)
        if tip and isinstance(self._mode, Browsing) and not self.session.current.handled:
            panel = [[], *labelled([(KEY, _TIP_LABEL)], paragraph(tip, width - len(_TIP_LABEL), ACCENT))]
        item_height = height - len(panel)
        item_lines = self._draw_item(width, item_height)[: max(item_height, _MIN_ITEM_LINES)]
        return [*item_lines, *panel][:height]

    def _draw_item(self, width: int, height: int) -> list[Line]:
        item = self.session.current
        pane = self._item_pane
        heading = detail.draw_heading(item, width)
        version = (item.state, item.draft_note, item.view)
        show_body = partial(pane.view, (item, width), partial(detail.draw_body, item, width), version=version)
        # Once the reply has scrolled away, its start joins the heading.
        start_of_reply = detail.draw_start_of_reply(item, width)
        body = show_body(height - len(heading) - len(start_of_reply) - 1)
        if pane.has_passed(detail.END_OF_OUTPUT):
            heading += start_of_reply
        else:
            body = show_body(height - len(heading) - 1)
        hint = "← back up" if pane.top else ""
        if pane.more_below:
            hint = "Space ↓ more"
        title = [(PLAIN, f"Item {self.session.position + 1}"), (QUIET, f" · {detail.caption(item)}")]
        return [divider(width, title, hint), *heading, *body]

    def _draw_list(self, width: int, height: int) -> list[Line]:
        """Draw a heading, and as many rows around the current item as fit.

        A title comes last in its row, since terminals disagree on how wide some emoji are.
        """
        items, position = self.session.items, self.session.position
        row_count = max(height - 1, 1)
        top = max(min(position - (row_count - 1) // 2, len(items) - row_count), 0)
        output_width = width // 5
        if verdicts := items[0].spec.verdicts:
            output_width = min(max(map(cells, ["model", *verdicts])), output_width)

        heading = f"    {'model':<{output_width}}  {'why · answer':<{_STATUS_CELLS}}  item"
        lines = [[(QUIET, heading)]]
        for index, item in enumerate(items[top : top + row_count], start=top):
            pointer, style = "  ", QUIET if item.is_done else PLAIN
            if index == position:
                pointer, style = "▌ ", STRONG
            status_style, sign, status = _status(item)
            row = [
                (ACCENT, pointer),
                (status_style, f"{sign} "),
                (style, fit(wording.word_output(item), output_width, pad=True) + "  "),
                (status_style, fit(status, _STATUS_CELLS, pad=True) + "  "),
            ]
            lines.append([*row, (style, fit(item.title[:_TITLE_CHARS], width - line_cells(row)))])
        return lines


def _status(item: ReviewItem) -> tuple[str, str, str]:
    """Return the style, sign and words of an item's row: its answer, or else why it is asked about."""
    state = item.state
    if item.deleted:
        return ALERT, "!", "deleted"
    if item.draft_checks:
        return ALERT, "!", "changes unsaved"
    if item.deferred_with_group:
        return *_SIGNS[DEFERRED], "group deferred"
    if item.handled and state.answer is None:
        return *_SIGNS[DEFERRED], "report rejected" if state.settled else "taken back"
    # An earlier deferral, or an answer from before the latest reports, still needs the reviewer.
    if state.answer is None or not (item.handled or (state.is_explicit and not item.is_reopened)):
        style = DIFFERS if item.queued["why"] in (REPORTED, ACTED_OTHERWISE) else QUIET
        return style, " ", wording.why_asked(item)

    style, sign = _SIGNS[state.answer.answer]
    if item.unsaved_writes:
        style, sign = QUIET, "…"
    if item.contested and state.is_explicit:
        return style, sign, "reviewers differ"
    if state.checks:
        wanted = [wording.word_wanted(item, item.condition(check)) for check in state.checks]
        return style, sign, f"→ {', '.join(wanted)}"
    return style, sign, "pinned" if state.pin and state.is_explicit else state.answer.answer

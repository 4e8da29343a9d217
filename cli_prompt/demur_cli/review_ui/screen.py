"""Lays out the review's screen, and hands each key to the current mode.

From the top: the header, the list, the current item, the mode's panel, the status line and the keys. In a
wide window the list stands beside the item.
"""

from collections.abc import Mapping
from functools import partial
from itertools import islice

from demur_cli.formatting import count
from demur_cli.review_ui import detail, messages, pages
from demur_cli.review_ui.listing import draw_list
from demur_cli.review_ui.modes.base import Mode
from demur_cli.review_ui.modes.browsing import Browsing
from demur_cli.review_ui.triage import Triage
from demur_cli.terminal.screen import Screen
from demur_cli.terminal.text import (
    ACCENT,
    ALERT,
    GOOD,
    KEY,
    PLAIN,
    QUIET,
    STRONG,
    Line,
    clip,
    divider,
    key_bar,
    labelled,
    line_cells,
    paragraph,
    progress,
    spread,
)
from demur_cli.terminal.widgets import Pane

_MIN_WIDTH = 38
_MIN_HEIGHT = 14
_MIN_WIDTH_FOR_TWO_COLUMNS = 138
_MIN_HEIGHT_FOR_SPACERS = 28
_MIN_HEIGHT_FOR_LIST_AND_PANEL = 27  # Between the header and the status line.

_LIST_PERCENT_OF_WIDTH = 48
_MAX_LIST_WIDTH = 96
_MAX_PROGRESS_WIDTH = 30
_COLUMN_RULE = " │ "
_COLUMN_RULE_TOP = "─┬─"

_ITEM_LINES_ABOVE_PANEL = 6  # A panel leaves this many lines of the item in view, if it can.
_MIN_ITEM_LINES = 2
_MIN_PANEL_LINES = 4
_MAX_OUTAGE_LINES = 2
_MAX_REFUSAL_LINES = 3
_TIP_LABEL = "Tip  "


class ReviewScreen(Screen):
    """The morning review. `tips` has a line of coaching for each item id, which the demo shows a newcomer."""

    def __init__(self, triage: Triage, tips: Mapping[str, str]) -> None:
        self.session = triage.session
        self._triage = triage
        self._tips = tips
        self._item_pane = Pane()
        self._mode: Mode = Browsing(triage, self._item_pane)
        self._too_small = False

    @property
    def typing(self) -> bool:
        return self._mode.typing

    def press(self, key: str) -> None:
        self.session.notice = None
        if key == "c-c" or (self._too_small and key == "q"):
            self._mode.interrupt()
            self.session.leave_early()
        elif self._too_small:
            # Nobody should answer about an item that they cannot see.
            self.session.hint("That key was ignored.")
        else:
            self._mode = self._mode.press(key)
        self.done = self.session.finished

    def paste(self, text: str) -> None:
        self._mode.paste(text)

    def draw(self, width: int, height: int) -> list[Line]:
        self.session.read_results()
        self._too_small = width < _MIN_WIDTH or height < _MIN_HEIGHT
        if self._too_small:
            return self._draw_too_small(width)

        spacer: list[Line] = []
        if height >= _MIN_HEIGHT_FOR_SPACERS:
            spacer = [[]]
        top = [*self._draw_header(width), *spacer]
        bottom = [*self._draw_outage(width), *self._draw_status(width)]
        bottom += key_bar(self._mode.key_labels(), width)
        room = height - len(top) - len(bottom)
        if self._mode.fills_screen:
            middle = self._mode.panel(width, room)
            middle += [[]] * (room - len(middle))
        elif width >= _MIN_WIDTH_FOR_TWO_COLUMNS:
            middle = self._draw_two_columns(width, room)
        else:
            middle = self._draw_one_column(width, room, spacer)
        return [*top, *middle, *bottom]

    def _draw_too_small(self, width: int) -> list[Line]:
        lines = list(paragraph("The review needs a larger window. Enlarge it, or press q to leave.", width))
        if self.session.notice:
            lines.append([(STRONG, self.session.notice.text)])
        return lines

    def _draw_header(self, width: int) -> list[Line]:
        """Draw the feature's name, the progress, and any waiting reports and unreviewable decisions."""
        session = self.session
        name = [
            (f"{STRONG} {ACCENT}", session.feature_name),
            (QUIET, f" · {self._triage.query.title} · {session.reviewer}"),
        ]
        total = len(session.items)
        bar = progress(session.handled_count, total, min(width // 5, _MAX_PROGRESS_WIDTH))
        # The count is padded to its final width, so that the bar does not move.
        final_count = f" {total:,} of {total:,}"
        current_count = f"{session.handled_count:,} of {total:,}".rjust(len(final_count))
        lines = [spread(name, [*bar, (PLAIN, current_count)], width)]

        waiting = self._triage.count_waiting()
        if waiting:
            text = f"{count(waiting, 'reported item')} waiting"
            if len(self._triage.groups) > 1:
                text += f", in {len(self._triage.groups):,} directions"
            lines.append([(PLAIN, text), (KEY, "  g"), (QUIET, " groups")])
        failures = messages.describe_unreviewable(session.unreviewable)
        if failures:
            lines.append([(ALERT, f"{failures} cannot be reviewed"), (KEY, "  !"), (QUIET, " details")])
        return lines

    def _draw_outage(self, width: int) -> list[Line]:
        """Say how many answers are unsaved, while the outbox is retrying."""
        outbox = self.session.outbox
        error = outbox.error
        unsaved = outbox.unsaved()
        if not error or not unsaved:
            return []
        where = "on this machine"
        if outbox.unsaved(only_in_memory=True):
            where = "in memory only"
        text = f"{messages.count_answers(unsaved)} not saved yet. Kept {where}; retrying. {error}"
        return list(islice(paragraph(text, width, ALERT), _MAX_OUTAGE_LINES))

    def _draw_status(self, width: int) -> list[Line]:
        """Draw the divider above the keys, which says what became of the last key."""
        notice = self.session.notice
        if notice and notice.tone == "refused":
            return [*islice(paragraph(notice.text, width, ALERT), _MAX_REFUSAL_LINES), divider(width)]
        if notice:
            style = GOOD if notice.tone == "saved" else STRONG
            return [divider(width, [(style, notice.text)])]
        if self.session.next_is_ruling:
            return [divider(width, [(STRONG, "Your next answer is a ruling, which ends the contest.")])]
        return [divider(width)]

    def _draw_one_column(self, width: int, height: int, spacer: list[Line]) -> list[Line]:
        """Draw the list above the item. In a short window a question takes the list's room."""
        list_height = min(len(self.session.items) + 1, height // 3)
        has_room = isinstance(self._mode, Browsing) or height >= _MIN_HEIGHT_FOR_LIST_AND_PANEL
        lines = []
        if has_room and list_height > 1:
            lines = [*draw_list(self.session, width, list_height), *spacer]
        return [*lines, *self._draw_current(width, height - len(lines))]

    def _draw_two_columns(self, width: int, height: int) -> list[Line]:
        """Draw the list to the left of the item."""
        left_width = min(width * _LIST_PERCENT_OF_WIDTH // 100, _MAX_LIST_WIDTH)
        left_lines = [divider(left_width), *draw_list(self.session, left_width, height - 1)]
        right_lines = self._draw_current(width - left_width - len(_COLUMN_RULE), height)
        lines = []
        for index, right in enumerate(right_lines):
            left = []
            if index < len(left_lines):
                left = clip(left_lines[index], left_width)
            padding = " " * (left_width - line_cells(left))
            rule = _COLUMN_RULE if index else _COLUMN_RULE_TOP
            lines.append([*left, (QUIET, padding + rule), *right])
        return lines

    def _draw_current(self, width: int, height: int) -> list[Line]:
        """Draw exactly `height` lines: the end of the list, or the current item above the mode's panel."""
        if self.session.at_end:
            content_key = ("end", width, self._triage.query, *(item.state for item in self.session.items))
            page = self._item_pane.view(content_key, lambda: pages.end_page(self._triage), height - 1)
            return [divider(width), *page]

        panel_room = max(min(height - _ITEM_LINES_ABOVE_PANEL, height * 2 // 3), _MIN_PANEL_LINES)
        panel = [*self._draw_tip(width), *self._mode.panel(width, panel_room)]
        item_height = height - len(panel)
        item_lines = self._draw_item(width, item_height)[: max(item_height, _MIN_ITEM_LINES)]
        return [*item_lines, *panel][:height]

    def _draw_item(self, width: int, height: int) -> list[Line]:
        item = self.session.current
        pane = self._item_pane
        heading = detail.draw_heading(item, width)
        input_first = self._mode.puts_input_first
        content_key = (item, width, item.state, item.draft_note, input_first)
        draw_body = partial(detail.draw_body, item, width, input_first=input_first)
        body = pane.view(content_key, draw_body, height - len(heading) - 1)
        hint = ""
        if pane.more_below:
            hint = "Space ↓ more"
        elif pane.top:
            hint = "← back up"
        title = [(PLAIN, f"Item {self.session.position + 1}"), (QUIET, f" · {detail.caption(item)}")]
        return [divider(width, title, hint), *heading, *body]

    def _draw_tip(self, width: int) -> list[Line]:
        item = self.session.current
        tip = self._tips.get(item.id)
        if not tip or item.handled or not isinstance(self._mode, Browsing):
            return []
        return [[], *labelled([(KEY, _TIP_LABEL)], paragraph(tip, width - len(_TIP_LABEL), ACCENT))]

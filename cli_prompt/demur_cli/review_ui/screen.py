"""The review's screen: the list above the item, or beside it where there is room."""

from collections.abc import Mapping
from itertools import islice

from demur_cli.review_ui import detail, messages, pages
from demur_cli.review_ui.listing import listing
from demur_cli.review_ui.modes import Browsing, Mode, Reading
from demur_cli.review_ui.session import Sitting
from demur_cli.terminal.bars import divider, key_bar, progress
from demur_cli.terminal.pane import Pane
from demur_cli.terminal.screen import Screen
from demur_cli.terminal.style import ACCENT, ALERT, GOOD, KEY, PLAIN, QUIET, STRONG
from demur_cli.terminal.text import Line, clip, labelled, line_cells, paragraph, spread

_SIDE_BY_SIDE = 138  # columns
_ROOMY = 28  # rows
_LIST_AND_PROMPT = 27  # rows between the header and the keys
_SMALLEST = 38, 14
_ITEM_LINES = 6  # of the item that stay in view under any prompt


class ReviewScreen(Screen):
    """`tips` holds a line of coaching for each item id, which the demo gives to a newcomer."""

    def __init__(self, sitting: Sitting, title: str, tips: Mapping[str, str]) -> None:
        self._sitting = sitting
        self._title = title
        self._tips = tips
        self._mode: Mode = Browsing(sitting, Pane())
        self._too_small = False
        self._air: list[Line] = []  # a blank line between parts, where one can be spared

    @property
    def typing(self) -> bool:
        return self._mode.typing

    def press(self, key: str) -> None:
        self._sitting.notice = None
        if key == "c-c" or (self._too_small and key == "q"):
            self._mode.interrupt()
            self._sitting.leave(early=True)
        elif self._too_small:  # nobody can answer what they cannot see
            self._sitting.hint("That key was ignored.")
        else:
            self._mode = self._mode.press(key)
        self.done = self._sitting.over

    def paste(self, text: str) -> None:
        self._mode.paste(text)

    def draw(self, width: int, height: int) -> list[Line]:
        self._sitting.settle()
        self._too_small = width < _SMALLEST[0] or height < _SMALLEST[1]
        if self._too_small:
            notice = self._sitting.notice
            advice = "The review needs a larger window. Enlarge it, or press q to leave."
            return [*paragraph(advice, width), [(STRONG, notice.text if notice else "")]]
        self._air = [[]] if height >= _ROOMY else []
        top = [*self._header(width), *self._air]
        bottom = [*self._status(width), *key_bar(self._mode.keys(), width)]
        room = height - len(top) - len(bottom)
        if isinstance(self._mode, Reading):
            middle = self._mode.panel(width, room)
        elif width >= _SIDE_BY_SIDE:
            middle = self._side_by_side(width, room)
        else:
            middle = self._stacked(width, room)
        return [*top, *middle, *bottom]

    def _header(self, width: int) -> list[Line]:
        sitting = self._sitting
        done, total = sitting.handled, len(sitting.entries)
        name: Line = [
            (f"{STRONG} {ACCENT}", sitting.feature),
            (QUIET, f" · {self._title} · {sitting.reviewer}"),
        ]
        figure = f"{done:,} of {total:,}".rjust(2 * len(f"{total:,}") + 5)
        lines = [spread(name, [*progress(done, total, min(width // 5, 30)), (PLAIN, figure)], width)]
        if failures := messages.unreviewable(sitting.unreviewable):
            lines.append([(ALERT, f"{failures} cannot be reviewed"), (KEY, "  !"), (QUIET, " details")])
        return lines

    def _status(self, width: int) -> list[Line]:
        """The line above the keys, which says what became of the last one."""
        notice, outbox = self._sitting.notice, self._sitting.outbox
        lines: list[Line] = []
        if (trouble := outbox.trouble) and (waiting := outbox.waiting()):
            items = messages.answers(waiting)
            kept = "Kept in memory only" if outbox.waiting(only_in_memory=True) else "Kept on this machine"
            lines += islice(paragraph(f"{items} not saved yet. {kept}; retrying. {trouble}", width, ALERT), 2)
        if notice and notice.tone == "refused":
            lines += islice(paragraph(notice.text, width, ALERT), 3)
        elif notice and notice.text:
            return [*lines, divider(width, [(GOOD if notice.tone == "saved" else STRONG, notice.text)])]
        elif self._sitting.ruling:
            return [
                *lines,
                divider(width, [(STRONG, "Your next answer is a ruling, which ends the contest.")]),
            ]
        return [*lines, divider(width)]

    def _stacked(self, width: int, height: int) -> list[Line]:
        # Where lines are scarce a prompt takes the list's room, so that the item stays in view.
        fits = isinstance(self._mode, Browsing) or height >= _LIST_AND_PROMPT
        rows = min(len(self._sitting.entries) + 1, height // 3) if fits else 0
        lines = [*listing(self._sitting, width, rows), *self._air] if rows > 1 else []
        return [*lines, *self._item(width, height - len(lines))]

    def _side_by_side(self, width: int, height: int) -> list[Line]:
        left_width = min(width * 12 // 25, 96)
        left = [divider(left_width), *listing(self._sitting, left_width, height - 1)]
        lines: list[Line] = []
        for place, item in enumerate(self._item(width - left_width - 3, height)):
            row = clip(left[place], left_width) if place < len(left) else []
            gap = " " * (left_width - line_cells(row)) + (" │ " if lines else "─┬─")
            lines.append([*row, (QUIET, gap), *item])
        return lines

    def _item(self, width: int, height: int) -> list[Line]:
        """Exactly `height` lines: the current item, and under it whatever is being asked."""
        sitting, pane = self._sitting, self._mode.detail
        if sitting.at_end:
            showing = ("end", width, *(entry.standing for entry in sitting.entries))
            return [
                divider(width),
                *pane.view(showing, lambda: pages.end_of_list(sitting, width), height - 1),
            ]
        entry = sitting.entry
        panel = self._mode.panel(width, max(min(height - _ITEM_LINES, height * 2 // 3), 4))
        if (
            isinstance(self._mode, Browsing)
            and not entry.handled
            and (tip := self._tips.get(entry.row["item"]))
        ):
            panel = [[], *labelled([(KEY, "Tip  ")], paragraph(tip, width - 5, ACCENT)), *panel]
        heading = detail.heading(entry, width)
        showing = (sitting.place, width, entry.standing, entry.draft)
        body = pane.view(showing, lambda: detail.body(entry, width), height - len(heading) - len(panel) - 1)
        about = " · ".join(filter(None, [messages.why(entry), detail.origin(entry)]))
        hint = "Space ↓ more" if pane.more_below else "← back up" if pane.top else ""
        place: Line = [(PLAIN, f"Item {sitting.place + 1}"), (QUIET, f" · {about}")]
        lines = [divider(width, place, hint), *heading, *body]
        return [*lines[: max(height - len(panel), 2)], *panel][:height]

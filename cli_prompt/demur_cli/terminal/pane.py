"""A part of a screen that scrolls."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice

from demur_cli.terminal.text import Line

# How many lines, or pages, each key scrolls by.
LINE_KEYS = {"up": -1, "k": -1, "down": 1, "j": 1}
PAGE_KEYS = {"pageup": -1, "left": -1, "pagedown": 1, "right": 1, " ": 1}


class Pane:
    """A window onto some lines. It reads only as far as it has scrolled, so a long text opens at once."""

    def __init__(self) -> None:
        self.top = 0  # The index of the first line in view.
        self._height = 1
        self._content_key: Hashable = None
        self._read_lines: list[Line] = []
        self._unread_lines: Iterator[Line] = iter(())

    def view(
        self, content_key: Hashable, make_lines: Callable[[], Iterable[Line]], height: int
    ) -> list[Line]:
        """Return the `height` lines that are in view, padded with blank ones.

        `content_key` stands for all that the lines depend on, such as an item and the width. When it changes,
        the pane calls `make_lines` and goes back to the top.
        """
        if content_key != self._content_key:
            self._content_key = content_key
            self._read_lines = []
            self._unread_lines = iter(make_lines())
            self.top = 0
        self._height = max(height, 0)

        # One line more than is in view tells whether there is more below.
        missing = self.top + self._height + 1 - len(self._read_lines)
        self._read_lines += islice(self._unread_lines, max(missing, 0))
        last_top = max(len(self._read_lines) - self._height, 0)
        self.top = min(self.top, last_top)

        visible = self._read_lines[self.top : self.top + self._height]
        while len(visible) < self._height:
            visible.append([])
        return visible

    @property
    def more_below(self) -> bool:
        """Whether there are lines under the last one in view."""
        return len(self._read_lines) > self.top + self._height

    def press(self, key: str) -> bool:
        """Scroll with a key, and return whether it is one that scrolls."""
        if key in LINE_KEYS:
            self._scroll(LINE_KEYS[key])
        elif key in PAGE_KEYS:
            page_height = max(self._height - 1, 1)  # One line stays in view, to read on from.
            self._scroll(PAGE_KEYS[key] * page_height)
        elif key == "home":
            self.top = 0
        elif key == "end":
            self._read_lines += self._unread_lines
            self.top = len(self._read_lines)
        else:
            return False
        return True

    def _scroll(self, lines: int) -> None:
        """Scroll by some lines. It may pass the end, which the next `view` corrects."""
        self.top = max(self.top + lines, 0)

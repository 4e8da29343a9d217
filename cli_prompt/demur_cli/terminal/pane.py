"""A pane that scrolls."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice

from demur_cli.terminal.text import Line


class Pane:
    """It takes lines only as far as it has scrolled, so a very long text opens at once."""

    def __init__(self) -> None:
        self.top = 0
        self._height = 1
        self._showing: Hashable = None
        self._lines: list[Line] = []
        self._rest: Iterator[Line] = iter(())

    def view(self, showing: Hashable, lines: Callable[[], Iterable[Line]], height: int) -> list[Line]:
        """Exactly `height` lines. When `showing` (put the width in it) changes, start anew from `lines()`."""
        if showing != self._showing:
            self._showing, self._lines, self._rest, self.top = showing, [], iter(lines()), 0
        self._height = max(height, 0)
        self._lines += islice(self._rest, max(self.top + self._height + 1 - len(self._lines), 0))
        self.top = max(min(self.top, len(self._lines) - self._height), 0)
        visible = self._lines[self.top : self.top + self._height]
        return visible + [[] for _ in range(self._height - len(visible))]

    @property
    def more_below(self) -> bool:
        return len(self._lines) > self.top + self._height

    def scroll(self, lines: int) -> None:
        self.top = max(self.top + lines, 0)

    def page(self, pages: int) -> None:
        self.scroll(pages * max(self._height - 1, 1))

    def press(self, key: str) -> bool:
        """Scroll, if `key` is one that scrolls."""
        if key in ("up", "k", "down", "j"):
            self.scroll(1 if key in ("down", "j") else -1)
        elif key in ("pageup", "left", "pagedown", "right", " "):
            self.page(-1 if key in ("pageup", "left") else 1)
        elif key == "home":
            self.top = 0
        elif key == "end":
            self._lines += self._rest
            self.top = len(self._lines)
        else:
            return False
        return True

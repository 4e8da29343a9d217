"""A text field of one line."""

import re

from demur_cli.output import clean
from demur_cli.terminal.style import PLAIN, QUIET
from demur_cli.terminal.text import Line, cells

_CURSOR = "[SetCursorPosition]"  # prompt_toolkit puts the cursor at a fragment with this style


class Field:
    def __init__(self, text: str = "", *, placeholder: str = "") -> None:
        self.text = text
        self.cursor = len(text)
        self._placeholder = placeholder

    def insert(self, text: str) -> None:
        self._replace(self.cursor, self.cursor, clean(re.sub(r"[\r\n\t]+", " ", text)))

    def press(self, key: str) -> bool:
        """Edit, if `key` is one that edits. Enter and Escape are the screen's to handle."""
        at, end = self.cursor, len(self.text)
        moves = {
            "left": max(at - 1, 0),
            "right": min(at + 1, end),
            "home": 0,
            "c-a": 0,
            "end": end,
            "c-e": end,
        }
        cuts = {
            "backspace": (max(at - 1, 0), at),
            "delete": (at, at + 1),
            "c-u": (0, at),
            "c-k": (at, end),
            "c-w": (self.text[:at].rstrip().rfind(" ") + 1, at),
        }
        if len(key) == 1:
            self.insert(key)
        elif key in moves:
            self.cursor = moves[key]
        elif key in cuts:
            self._replace(*cuts[key], "")
        else:
            return False
        return True

    def _replace(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]
        self.cursor = start + len(text)

    def line(self, width: int) -> Line:
        """The part of the text around the cursor."""
        if not self.text:
            return [(_CURSOR, ""), (QUIET, self._placeholder or " ")]
        before = clean(self.text[max(self.cursor - width, 0) : self.cursor])
        while before and cells(before) > width - 2:
            before = before[1:]
        return [(PLAIN, before), (_CURSOR, ""), (PLAIN, self.text[self.cursor : self.cursor + width] + " ")]

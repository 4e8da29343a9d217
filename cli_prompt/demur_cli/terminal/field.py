"""A text field of one line."""

import re

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document

from demur_cli.output import clean
from demur_cli.terminal.style import PLAIN, QUIET
from demur_cli.terminal.text import Line, cells

_CURSOR = ("[SetCursorPosition]", "")  # prompt_toolkit puts the cursor at a fragment with this style.
_CELLS_AFTER_CURSOR = 2


class Field:
    """A line of text that edits as a shell's does.

    A prompt_toolkit Buffer does the editing. The screen hands it the keys, so that they pass the paste guard.
    """

    def __init__(self, text: str = "", *, placeholder: str = "") -> None:
        self._buffer = Buffer(document=Document(text))
        self._placeholder = placeholder

    @property
    def text(self) -> str:
        """What the field holds."""
        return self._buffer.text

    def insert(self, text: str) -> None:
        """Insert text at the cursor, with its line breaks as spaces and control characters spelled out."""
        self._buffer.insert_text(clean(re.sub(r"[\r\n\t]+", " ", text)))

    def press(self, key: str) -> bool:
        """Edit with a key, and return whether it is one that edits. Enter and Escape are not."""
        buffer = self._buffer
        match key:
            case "left":
                buffer.cursor_position -= 1
            case "right":
                buffer.cursor_position += 1
            case "home" | "c-a":
                buffer.cursor_position = 0
            case "end" | "c-e":
                buffer.cursor_position = len(buffer.text)
            case "backspace":
                buffer.delete_before_cursor()
            case "delete":
                buffer.delete()
            case "c-u":
                buffer.delete_before_cursor(buffer.cursor_position)
            case "c-k":
                buffer.delete(len(buffer.text))
            case "c-w":
                word_offset = buffer.document.find_start_of_previous_word(WORD=True)
                buffer.delete_before_cursor(-word_offset if word_offset else buffer.cursor_position)
            case _ if len(key) == 1:
                self.insert(key)
            case _:
                return False
        return True

    def line(self, width: int) -> Line:
        """Draw the part of the text that is around the cursor, or the placeholder if there is no text."""
        if not self.text:
            return [_CURSOR, (QUIET, self._placeholder or " ")]
        document = self._buffer.document
        before = clean(document.text_before_cursor[-width:])
        while before and cells(before) > width - _CELLS_AFTER_CURSOR:
            before = before[1:]
        # The space gives the cursor a cell to stand on at the end of the text.
        return [(PLAIN, before), _CURSOR, (PLAIN, document.text_after_cursor[:width] + " ")]

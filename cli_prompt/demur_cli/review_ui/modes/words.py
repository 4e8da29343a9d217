"""The modes that ask for words: typed, or picked from the model's prose."""

import re
from collections.abc import Callable

from demur.domain.words import UNSPACED_LETTERS
from demur_cli.output import one_line
from demur_cli.review_ui.modes.base import KeyLabels, Mode, NestedMode
from demur_cli.review_ui.modes.prompts import TextPrompt
from demur_cli.terminal.text import PLAIN, SELECTED, STRONG, Line, cells, divider
from demur_cli.terminal.widgets import Field

_SEPARATOR = "|"
# The spaces before a word, and the word. In a script without spaces, each character is a word.
_SPACES_AND_WORD = re.compile(rf"(\s*)([{UNSPACED_LETTERS}]|[^\s{UNSPACED_LETTERS}]+)")
_PUNCTUATION_AROUND_PHRASE = " .,;:!?\"'()[]*_`…“”‘’。、，！？「」"


class WordsPrompt(TextPrompt):
    """Asks for a phrase and its alternatives, and calls `on_phrases` with them. There may be none."""

    def __init__(self, parent: Mode, title: str, on_phrases: Callable[[list[str]], Mode]) -> None:
        placeholder = f"whole words, with {_SEPARATOR} between alternatives: 5 days {_SEPARATOR} five days"
        super().__init__(parent, title, Field(placeholder=placeholder))
        self._on_phrases = on_phrases

    def press(self, key: str) -> Mode:
        prose = self.session.current.prose or ""
        if key == "tab" and prose.strip():
            return _WordPicker(self, prose)
        return super().press(key)

    def add_alternative(self, phrase: str) -> None:
        """Put a phrase at the end of the field, where it can still be edited."""
        self.field.press("end")
        typed = self.field.text.strip()
        if typed and not typed.endswith(_SEPARATOR):
            self.field.insert(f" {_SEPARATOR} ")
        self.field.insert(phrase.replace(_SEPARATOR, "\\" + _SEPARATOR))

    def submit(self, text: str) -> Mode:
        phrases = []
        for part in re.split(rf"(?<!\\)[{_SEPARATOR}]", text):
            if part.strip():
                phrases.append(part.replace("\\" + _SEPARATOR, _SEPARATOR).strip())
        return self._on_phrases(phrases)

    def key_labels(self) -> KeyLabels:
        return [("Enter", "done"), ("Tab", "pick words from the text"), ("Esc", "back")]


class _WordPicker(NestedMode):
    """Shows the prose with one word highlighted. Space starts a phrase there, and moving extends it."""

    def __init__(self, prompt: WordsPrompt, prose: str) -> None:
        super().__init__(prompt)
        self._prompt = prompt
        self._words: list[tuple[str, str]] = _SPACES_AND_WORD.findall(prose.strip())
        self._cursor = 0
        self._anchor: int | None = None  # The phrase's other end, once it has been started.
        self._rows = [range(len(self._words))]  # The indexes of the words on each row.
        self._width = 0  # The width for which the rows were made.

    @property
    def _picked(self) -> range:
        anchor = self._cursor if self._anchor is None else self._anchor
        return range(min(anchor, self._cursor), max(anchor, self._cursor) + 1)

    @property
    def _phrase(self) -> str:
        words = self._words[self._picked.start : self._picked.stop]
        text = "".join(spaces + word for spaces, word in words)
        return " ".join(text.split()).strip(_PUNCTUATION_AROUND_PHRASE)

    @property
    def _cursor_row(self) -> int:
        return next(index for index, row in enumerate(self._rows) if self._cursor in row)

    def press(self, key: str) -> Mode:
        match key:
            case "left" | "h":
                self._cursor = max(self._cursor - 1, 0)
            case "right" | "l":
                self._cursor = min(self._cursor + 1, len(self._words) - 1)
            case "up" | "k":
                self._move_to_row(self._cursor_row - 1)
            case "down" | "j":
                self._move_to_row(self._cursor_row + 1)
            case " ":
                self._anchor = self._cursor if self._anchor is None else None
            case "enter":
                self._prompt.add_alternative(self._phrase)
                return self.parent
            case "escape" | "tab":
                return self.parent
        return self

    def _move_to_row(self, row_index: int) -> None:
        if 0 <= row_index < len(self._rows):
            column = self._cursor - self._rows[self._cursor_row].start
            row = self._rows[row_index]
            self._cursor = row[min(column, len(row) - 1)]

    def _make_rows(self, width: int) -> list[range]:
        rows = []
        start = used = 0
        for index, (spaces, word) in enumerate(self._words):
            needed = bool(spaces) + cells(one_line(word))
            if index > start and ("\n" in spaces or used + needed > width):
                rows.append(range(start, index))
                start, used = index, 0
            used += needed
        return [*rows, range(start, len(self._words))]

    def panel(self, width: int, height: int) -> list[Line]:
        if width != self._width:
            self._width = width
            self._rows = self._make_rows(width)
        room = height - 1
        top = max(min(self._cursor_row - room // 2, len(self._rows) - room), 0)
        hint = "↓ more" if top + room < len(self._rows) else ""
        lines = [divider(width, [(STRONG, "Pick words: "), (PLAIN, f"“{self._phrase}”")], hint)]
        return lines + [self._draw_row(row) for row in self._rows[top : top + room]]

    def _draw_row(self, row: range) -> Line:
        picked = self._picked
        line: Line = []
        for index in row:
            spaces, word = self._words[index]
            if spaces and index > row.start:
                line.append((SELECTED if index in picked[1:] else PLAIN, " "))
            line.append((SELECTED if index in picked else PLAIN, word))
        return line

    def key_labels(self) -> KeyLabels:
        if self._anchor is None:
            return [
                ("←→↑↓", "move"),
                ("Space", "start a phrase"),
                ("Enter", "take the word"),
                ("Esc", "back"),
            ]
        return [("←→↑↓", "extend"), ("Space", "start again"), ("Enter", "take the phrase"), ("Esc", "back")]

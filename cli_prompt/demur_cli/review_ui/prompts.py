"""What a mode of the review is, and the modes that open for a moment: to choose, to type and to read.

The review is always in one mode, and each key press returns the next one. An action that raises DemurError
leaves the mode as it is, and the screen shows the message.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.words import UNSPACED_LETTERS
from demur_cli.output import one_line
from demur_cli.review_ui.session import ReviewSession
from demur_cli.terminal.text import KEY, PLAIN, SELECTED, STRONG, Line, cells, divider
from demur_cli.terminal.widgets import Field, Pane, Picker

_KEY_NAMES = {
    "Enter": "enter",
    "Esc": "escape",
    "Tab": "tab",
    "Backspace": "backspace",
    "Ctrl-D": "c-d",
    "Space": " ",
    "↑": "up",
    "↓": "down",
}
_FIELD_MARK = "› "
# The spaces before a word, and the word. In a script without spaces, each character is a word.
_SPACES_AND_WORD = re.compile(rf"(\s*)([{UNSPACED_LETTERS}]|[^\s{UNSPACED_LETTERS}]+)")
_PUNCTUATION_AROUND_PHRASE = " .,;:!?\"'()[]*_`…“”‘’。、，！？「」"


class Key(NamedTuple):
    """A key, or several such as "d/Enter". The bar at the bottom of the screen shows those with a meaning."""

    names: str
    meaning: str
    action: Callable[[], "Mode | None"] | None = None  # It returns the next mode, or None to stay.


class Mode:
    """One set of meanings for the keys, with the panel that shows them under the item."""

    fills_screen = False  # Whether the panel takes the place of the list and the item.

    def __init__(self, session: ReviewSession, parent: "Mode | None" = None) -> None:
        self.session = session
        self.parent: Mode = parent or self  # The mode that this one was opened from.
        self.home: Mode = parent.home if parent else self  # The mode that shows the list.

    def list_keys(self) -> list[Key]:
        """List the keys that mean something now."""
        return []

    def press(self, key: str) -> "Mode":
        """Act on a key, and return the mode that takes the next one."""
        for names, _, action in self.list_keys():
            if action and key in [_KEY_NAMES.get(name, name) for name in names.split("/")]:
                return action() or self
        return self.press_other(key) or self

    def press_other(self, key: str) -> "Mode | None":
        """Act on a key that has no action in `list_keys`."""
        return None

    def panel(self, width: int, height: int) -> list[Line]:
        """Draw what this mode asks, in about `height` lines at most."""
        return []

    @property
    def typing(self) -> bool:
        """Whether a text field takes the keys."""
        return False

    def paste(self, text: str) -> None:
        """Take pasted text. It must never answer, so a mode without a text field ignores it."""
        self.session.hint("Pasted or very fast keys were ignored. Only a single key press answers.")


class Choosing(Mode):
    """Asks for one of a picker's options, and calls `on_choice` with its value.

    With `until_done`, choices are made one after another, and an Enter that chooses nothing goes back.
    """

    def __init__(
        self,
        parent: Mode,
        title: str,
        picker: Picker,
        on_choice: Callable[[Any], Mode | None],
        *,
        until_done: bool = False,
        more_keys: Sequence[Key] = (),
    ) -> None:
        super().__init__(parent.session, parent)
        self.picker = picker
        self._title = title
        self._on_choice = on_choice
        self._until_done = until_done
        self._more_keys = more_keys

    @property
    def typing(self) -> bool:
        return self.picker.typing

    def list_keys(self) -> list[Key]:
        keys = [Key("↑↓ Enter", "choose"), Key("Esc", "back", lambda: self.parent)]
        if self._until_done and self.picker.is_choosing:
            keys = [Key("↑↓ Enter", "choose"), Key("Esc", "done", lambda: self.parent)]
        elif self._until_done:
            keys = [Key("↑↓", "find one"), Key("Enter/Esc", "done", lambda: self.parent)]
        if self.typing:
            return keys
        return [*self._more_keys, *keys]

    def press_other(self, key: str) -> Mode | None:
        chosen = self.picker.press(key)
        if chosen:
            return self._on_choice(chosen.value) or self.parent
        if key == "enter":
            self.session.hint("Nothing is chosen yet. Esc goes back.")
        return None

    def paste(self, text: str) -> None:
        self.picker.insert(text.strip()[: limits.NAME_CHARS])

    def panel(self, width: int, height: int) -> list[Line]:
        return [divider(width, [(STRONG, self._title)]), *self.picker.draw(width, height - 1)]


class Typing(Mode):
    """Asks for a line of text, and calls `on_text` with it."""

    def __init__(
        self,
        parent: Mode,
        title: str,
        field: Field,
        on_text: Callable[[str], Mode | None],
        more_keys: Sequence[Key] = (),
    ) -> None:
        super().__init__(parent.session, parent)
        self.field = field
        self._title = title
        self._on_text = on_text
        self._more_keys = more_keys

    @property
    def typing(self) -> bool:
        return True

    def list_keys(self) -> list[Key]:
        submit = Key("Enter", "keep it", lambda: self._on_text(self.field.text.strip()) or self.parent)
        return [submit, *self._more_keys, Key("Esc", "back", lambda: self.parent)]

    def press_other(self, key: str) -> None:
        self.field.press(key)

    def paste(self, text: str) -> None:
        self.field.insert(text)

    def panel(self, width: int, height: int) -> list[Line]:
        field_line = [(KEY, _FIELD_MARK), *self.field.line(width - len(_FIELD_MARK))]
        return [divider(width, [(STRONG, self._title)]), field_line]


class TypingNote(Typing):
    """Edits the note on the current item."""

    def __init__(self, parent: Mode) -> None:
        parent.session.step_back_from_end()
        field = Field(parent.session.current.note or "", placeholder="Why? A case keeps its note.")
        super().__init__(parent, "Note on this item", field, self._keep)

    def _keep(self, text: str) -> None:
        excess = len(text) - limits.NOTE_CHARS
        if excess > 0:
            raise InputError(f"A note holds {limits.NOTE_CHARS:,} characters. Remove {excess:,}.")
        self.session.write_note(text)

    def keep_as_draft(self) -> None:
        """Keep the text as a draft, which is printed on the way out."""
        item = self.session.current
        text = self.field.text.strip()
        if text and text != item.note:
            item.draft_note = text


class TypingPhrases(Typing):
    """Asks for a phrase and its alternatives, and calls `on_phrases` with them. There may be none."""

    def __init__(
        self, parent: Mode, title: str, prose: str, on_phrases: Callable[[list[str]], Mode | None]
    ) -> None:
        field = Field(placeholder="whole words, with | between alternatives: 5 days | five days")
        keys = []
        if prose.strip():
            keys = [Key("Tab", "pick words from the text", lambda: _PickingWords(self, prose))]
        super().__init__(parent, title, field, lambda text: on_phrases(_split_phrases(text)), keys)

    def add_alternative(self, phrase: str) -> Mode:
        """Put a phrase at the end of the field, where it can still be edited."""
        self.field.press("end")
        typed = self.field.text.strip()
        if typed and not typed.endswith("|"):
            self.field.insert(" | ")
        self.field.insert(phrase.replace("|", r"\|"))
        return self


def _split_phrases(text: str) -> list[str]:
    parts = re.split(r"(?<!\\)\|", text)
    return [part.replace(r"\|", "|").strip() for part in parts if part.strip()]


class _PickingWords(Mode):
    """Shows the prose with one word highlighted. Space starts a phrase there, and moving extends it."""

    def __init__(self, prompt: TypingPhrases, prose: str) -> None:
        super().__init__(prompt.session, prompt)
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
        text = "".join("".join(self._words[index]) for index in self._picked)
        return " ".join(text.split()).strip(_PUNCTUATION_AROUND_PHRASE)

    @property
    def _cursor_row(self) -> int:
        return next(index for index, row in enumerate(self._rows) if self._cursor in row)

    def list_keys(self) -> list[Key]:
        return [
            Key("←→↑↓", "move"),
            Key("Space", "start a phrase here"),
            Key("Enter", "take the words", lambda: self._prompt.add_alternative(self._phrase)),
            Key("Esc/Tab", "back", lambda: self.parent),
        ]

    def press_other(self, key: str) -> None:
        match key:
            case "left":
                self._cursor = max(self._cursor - 1, 0)
            case "right":
                self._cursor = min(self._cursor + 1, len(self._words) - 1)
            case "up":
                self._cursor = self._rows[max(self._cursor_row - 1, 0)].start
            case "down":
                self._cursor = self._rows[min(self._cursor_row + 1, len(self._rows) - 1)].start
            case " ":
                self._anchor = self._cursor if self._anchor is None else None

    def panel(self, width: int, height: int) -> list[Line]:
        if width != self._width:
            self._width = width
            self._rows = self._make_rows(width)
        room = height - 1
        top = max(min(self._cursor_row - room // 2, len(self._rows) - room), 0)
        hint = "↓ more" if top + room < len(self._rows) else ""
        lines = [divider(width, [(STRONG, "Pick words: "), (PLAIN, f"“{self._phrase}”")], hint)]
        return lines + [self._draw_row(row) for row in self._rows[top : top + room]]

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

    def _draw_row(self, row: range) -> Line:
        picked = self._picked
        line: Line = []
        for index in row:
            spaces, word = self._words[index]
            if spaces and index > row.start:
                line.append((SELECTED if index in picked[1:] else PLAIN, " "))
            line.append((SELECTED if index in picked else PLAIN, word))
        return line


class Reading(Mode):
    """Shows a page, such as the help, on the whole screen. `draw_page` makes its lines for a width."""

    fills_screen = True

    def __init__(self, parent: Mode, title: str, draw_page: Callable[[int], Iterable[Line]]) -> None:
        super().__init__(parent.session, parent)
        self._title = title
        self._draw_page = draw_page
        self._pane = Pane()

    def list_keys(self) -> list[Key]:
        return [Key("↑↓ Space", "scroll"), Key("any other key", "back")]

    def press_other(self, key: str) -> Mode | None:
        if self._pane.press(key):
            return None
        return self.parent

    def panel(self, width: int, height: int) -> list[Line]:
        lines = self._pane.view(width, lambda: self._draw_page(width), height - 1)
        hint = "↓ more" if self._pane.more_below else ""
        return [divider(width, [(STRONG, self._title)], hint), *lines]

"""What a mode of the review is, and the modes that open for a moment: to choose, to type and to read.

The review is always in one mode, and each key press returns the next one. An action that raises DemurError
leaves the mode as it is, and the screen shows the message.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from demur.domain import limits
from demur.domain.errors import InputError
from demur.domain.words import without_markdown
from demur_cli.review_ui.session import ReviewSession
from demur_cli.terminal.text import KEY, STRONG, Line, divider
from demur_cli.terminal.widgets import Field, Pane, Picker, PickerOption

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
_BETWEEN_CLAUSES = re.compile(r"[.,;:!?]+(?:\s|$)|[\n|。、，！？]")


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
        if self._until_done and not self.picker.is_choosing:
            keys = [Key("↑↓", "find one"), Key("Enter/Esc", "done", lambda: self.parent)]
        if self.typing:
            return keys
        return [*self._more_keys, *keys]

    def press_other(self, key: str) -> Mode | None:
        chosen = self.picker.press(key)
        if chosen:
            return self._on_choice(chosen.value) or self.parent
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


def ask_for_phrases(parent: Mode, title: str, prose: str, on_phrases: Callable[[list[str]], None]) -> Mode:
    """Ask for a phrase and its alternatives, and call `on_phrases` with them. There may be none."""
    field = Field(placeholder="whole words, with | between alternatives: 5 days | five days")

    def pick_clause() -> Mode:
        clauses = dict.fromkeys(filter(None, map(str.strip, _BETWEEN_CLAUSES.split(without_markdown(prose)))))
        options = [PickerOption(number, clause, clause) for number, clause in enumerate(clauses, start=1)]
        return Choosing(prompt, "Pick words, which you can then shorten", Picker(options), add_alternative)

    def add_alternative(phrase: str) -> None:
        field.replace(" | ".join([*_split_phrases(field.text), phrase]))

    keys = [Key("Tab", "pick words from the text", pick_clause)]
    prompt = Typing(parent, title, field, lambda text: on_phrases(_split_phrases(text)), keys)
    return prompt


def _split_phrases(text: str) -> list[str]:
    return [part.strip() for part in text.split("|") if part.strip()]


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

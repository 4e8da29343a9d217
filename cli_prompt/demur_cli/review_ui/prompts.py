"""What a mode of the review is, and the modes that open for a moment: to choose, to type and to read.

The review is always in one mode, and each key press returns the next one. An action that raises DemurError
leaves the mode as it is, and the screen shows the message.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from demur.domain import limits
from demur.domain.words import without_markdown
from demur_cli.review_ui.session import ReviewSession
from demur_cli.terminal.text import KEY, Line, heading_line, paragraph
from demur_cli.terminal.widgets import Field, Pane, Picker, PickerOption

_KEY_NAMES = {"Enter": "enter", "Esc": "escape", "Tab": "tab", "Backspace": "backspace", "Ctrl-D": "c-d"}
_FIELD_MARK = "› "
_BETWEEN_CLAUSES = re.compile(r"[.,;:!?]+(?:\s|$)|[\n|。、，！？]")


class Key(NamedTuple):
    """A key, or several such as "d/Enter". The bar at the bottom of the screen shows those with a meaning."""

    names: str
    meaning: str
    action: Callable[[], "Mode | None"] | None = None  # It returns the next mode, or None to stay.


class Mode:
    """One set of meanings for the keys, with the panel that shows them under the item."""

    session: ReviewSession
    fills_screen = False  # Whether the panel takes the place of the list and the item.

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


@dataclass
class Prompt(Mode):
    """A mode that opens for a moment, and then goes back to its `parent`."""

    parent: Mode
    title: str

    def __post_init__(self) -> None:
        self.session = self.parent.session


@dataclass
class Choosing(Prompt):
    """Asks for one of a picker's options, and calls `on_choice` with its value."""

    picker: Picker
    on_choice: Callable[[Any], Mode | None]
    until_done: bool = False  # Whether choices are made one after another, until an Enter that makes none.
    more_keys: Sequence[Key] = ()

    @property
    def typing(self) -> bool:
        return self.picker.typing

    def list_keys(self) -> list[Key]:
        keys = [Key("↑↓ Enter", "choose"), Key("Esc", "back", lambda: self.parent)]
        if self.until_done and not self.picker.highlighted:
            keys = [Key("↑↓", "find one"), Key("Enter/Esc", "done", lambda: self.parent)]
        return keys if self.typing else [*self.more_keys, *keys]

    def press_other(self, key: str) -> Mode | None:
        chosen = self.picker.press(key)
        if chosen:
            return self.on_choice(chosen.value) or self.parent
        return None

    def paste(self, text: str) -> None:
        self.picker.insert(text.strip()[: limits.NAME_CHARS])

    def panel(self, width: int, height: int) -> list[Line]:
        return [heading_line(self.title, width), *self.picker.draw(width, height - 1)]


@dataclass
class Typing(Prompt):
    """Asks for a line of text, and calls `on_text` with it."""

    field: Field
    on_text: Callable[[str], Mode | None]
    more_keys: Sequence[Key] = ()

    @property
    def typing(self) -> bool:
        return True

    def list_keys(self) -> list[Key]:
        submit = Key("Enter", "keep it", lambda: self.on_text(self.field.text.strip()) or self.parent)
        return [submit, *self.more_keys, Key("Esc", "back", lambda: self.parent)]

    def press_other(self, key: str) -> None:
        self.field.press(key)

    def paste(self, text: str) -> None:
        self.field.insert(text)

    def panel(self, width: int, height: int) -> list[Line]:
        field_line = [(KEY, _FIELD_MARK), *self.field.line(width - len(_FIELD_MARK))]
        return [heading_line(self.title, width), field_line]


def ask_for_note(parent: Mode) -> Mode:
    """Edit the note on the current item. Ctrl-C keeps it as a draft, which is printed on the way out."""
    session = parent.session
    session.step_back_from_end()
    item = session.current
    field = Field(item.note or "", placeholder="Why? A case keeps its note.")

    def keep_draft() -> None:
        if field.text != item.note:
            item.draft_note = field.text.strip()

    return Typing(parent, "Note on this item", field, session.write_note, [Key("c-c", "", keep_draft)])


def ask_for_phrases(parent: Mode, title: str, prose: str, on_phrases: Callable[[list[str]], None]) -> Mode:
    """Ask for a phrase and its alternatives, and call `on_phrases` with them. There may be none."""
    field = Field(placeholder="whole words, with | between alternatives: 5 days | five days")

    def pick_clause() -> Mode:
        clauses = dict.fromkeys(filter(None, map(str.strip, _BETWEEN_CLAUSES.split(without_markdown(prose)))))
        options = [PickerOption(number, clause, clause) for number, clause in enumerate(clauses, start=1)]
        return Choosing(prompt, "Pick words, which you can then shorten", Picker(options), add_alternative)

    def add_alternative(phrase: str) -> None:
        field.press("end")
        field.insert(f" | {phrase}" if field.text else phrase)

    def submit(text: str) -> None:
        on_phrases([part.strip() for part in text.split("|") if part.strip()])

    prompt = Typing(parent, title, field, submit, [Key("Tab", "pick words from the text", pick_clause)])
    return prompt


@dataclass
class Reading(Prompt):
    """Shows a text, such as the help, on the whole screen."""

    text: str
    fills_screen = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._pane = Pane()

    def list_keys(self) -> list[Key]:
        return [Key("↑↓ Space", "scroll"), Key("any other key", "back")]

    def press_other(self, key: str) -> Mode | None:
        return None if self._pane.press(key) else self.parent

    def panel(self, width: int, height: int) -> list[Line]:
        lines = self._pane.view(width, lambda: paragraph(self.text, width), height - 1)
        return [heading_line(self.title, width, "↓ more" if self._pane.more_below else ""), *lines]

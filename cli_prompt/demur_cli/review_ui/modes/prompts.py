"""The modes that open for a moment: choosing from a list, typing a line and reading a page."""

from abc import abstractmethod
from collections.abc import Callable, Iterable

from demur.domain import limits
from demur.domain.errors import DemurError, InputError
from demur_cli.review_ui.modes.base import KeyLabels, Mode, NestedMode
from demur_cli.terminal.text import KEY, STRONG, Line, divider
from demur_cli.terminal.widgets import Field, Pane, Picker

_FIELD_MARK = "› "


class PickerPrompt(NestedMode):
    """Asks for one of a picker's options, and calls `on_choice` with its value.

    `on_choice` returns the next mode. If it raises DemurError, the message is shown and the prompt stays.
    """

    def __init__(self, parent: Mode, title: str, picker: Picker, on_choice: Callable[[str], Mode]) -> None:
        super().__init__(parent)
        self._title = title
        self.picker = picker
        self._on_choice = on_choice

    @property
    def typing(self) -> bool:
        return self.picker.typing

    def press(self, key: str) -> Mode:
        if key == "escape":
            return self.parent
        chosen = self.picker.press(key)
        if chosen:
            try:
                return self._on_choice(chosen.value)
            except DemurError as error:
                self.session.refuse(str(error))
        elif key == "enter":
            self.session.hint("Nothing is chosen yet. Esc goes back.")
        return self

    def paste(self, text: str) -> None:
        self.picker.insert(text.strip()[: limits.NAME_CHARS])

    def panel(self, width: int, height: int) -> list[Line]:
        return [divider(width, [(STRONG, self._title)]), *self.picker.draw(width, height - 1)]

    def key_labels(self) -> KeyLabels:
        labels = [("↑↓ Enter", "choose"), ("Esc", "back")]
        if not self.typing:
            labels.insert(0, ("1…9", "choose"))
        return labels


class TextPrompt(NestedMode):
    """Asks for a line of text."""

    def __init__(self, parent: Mode, title: str, field: Field) -> None:
        super().__init__(parent)
        self.field = field
        self._title = title

    @abstractmethod
    def submit(self, text: str) -> Mode:
        """Take the text, and return the next mode. Raise InputError to have the person mend it."""

    @property
    def typing(self) -> bool:
        return True

    def press(self, key: str) -> Mode:
        if key == "escape":
            return self.parent
        if key != "enter":
            self.field.press(key)
            return self
        try:
            return self.submit(self.field.text.strip())
        except InputError as error:
            self.session.refuse(str(error))
            return self

    def paste(self, text: str) -> None:
        self.field.insert(text)

    def panel(self, width: int, height: int) -> list[Line]:
        field_line = [(KEY, _FIELD_MARK), *self.field.line(width - len(_FIELD_MARK))]
        return [divider(width, [(STRONG, self._title)]), field_line]


class NotePrompt(TextPrompt):
    """Edits the note on the current item."""

    def __init__(self, parent: Mode) -> None:
        field = Field(parent.session.current.note or "", placeholder="Why? A case keeps its note.")
        super().__init__(parent, "Note on this item", field)

    def submit(self, text: str) -> Mode:
        excess = len(text) - limits.NOTE_CHARS
        if excess > 0:
            raise InputError(f"A note holds {limits.NOTE_CHARS:,} characters. Remove {excess:,}.")
        self.session.write_note(text)
        return self.parent

    def interrupt(self) -> None:
        """Keep the text as a draft, which is printed on the way out."""
        item = self.session.current
        text = self.field.text.strip()
        if text and text != item.note:
            item.draft_note = text

    def key_labels(self) -> KeyLabels:
        return [("Enter", "keep the note"), ("Esc", "cancel")]


class PageView(NestedMode):
    """Shows a page, such as the help, on the whole screen. `draw_page` makes its lines for a width."""

    fills_screen = True

    def __init__(self, parent: Mode, title: str, draw_page: Callable[[int], Iterable[Line]]) -> None:
        super().__init__(parent)
        self._title = title
        self._draw_page = draw_page
        self._pane = Pane()

    def press(self, key: str) -> Mode:
        scrolled = self._pane.press(key)
        if scrolled:
            return self
        return self.parent

    def panel(self, width: int, height: int) -> list[Line]:
        lines = self._pane.view(width, lambda: self._draw_page(width), height - 1)
        hint = "↓ more" if self._pane.more_below else ""
        return [divider(width, [(STRONG, self._title)], hint), *lines]

    def key_labels(self) -> KeyLabels:
        return [("↑↓ Space", "scroll"), ("any other key", "back")]

"""The modes that open for a moment: choosing from a list, writing a note and reading a page."""

from collections.abc import Callable, Iterable

from demur.domain import limits
from demur_cli.review_ui.modes.base import KeyLabels, Mode, NestedMode
from demur_cli.review_ui.picker import Picker
from demur_cli.terminal.bars import divider
from demur_cli.terminal.field import Field
from demur_cli.terminal.pane import Pane
from demur_cli.terminal.style import KEY, STRONG
from demur_cli.terminal.text import Line

_NOTE_MARK = "› "


class PickerPrompt(NestedMode):
    """Asks for one of a picker's options, and calls `on_choice` with its value."""

    def __init__(self, parent: Mode, title: str, picker: Picker, on_choice: Callable[[str], None]) -> None:
        super().__init__(parent)
        self._title = title
        self._picker = picker
        self._on_choice = on_choice

    @property
    def typing(self) -> bool:
        return self._picker.typing

    def press(self, key: str) -> Mode:
        if key == "escape":
            return self.parent
        chosen = self._picker.press(key)
        if chosen:
            self._on_choice(chosen.value)
            return self.after_answer()
        if key == "enter":
            self.session.hint("Nothing is chosen yet. Esc goes back.")
        return self

    def paste(self, text: str) -> None:
        self._picker.insert(text.strip()[: limits.NAME_CHARS])

    def panel(self, width: int, height: int) -> list[Line]:
        return [divider(width, [(STRONG, self._title)]), *self._picker.draw(width, height - 1)]

    def key_labels(self) -> KeyLabels:
        labels = [("↑↓ Enter", "choose"), ("Esc", "back")]
        if not self.typing:
            labels.insert(0, ("1…9", "choose"))
        return labels


class NotePrompt(NestedMode):
    """Edits the note on the current item."""

    def __init__(self, parent: Mode) -> None:
        super().__init__(parent)
        self._field = Field(self.session.current.note or "", placeholder="Why? A case keeps its note.")

    @property
    def typing(self) -> bool:
        return True

    def press(self, key: str) -> Mode:
        if key == "escape":
            return self.parent
        if key != "enter":
            self._field.press(key)
            return self
        excess = len(self._field.text.strip()) - limits.NOTE_CHARS
        if excess > 0:
            self.session.hint(f"A note holds {limits.NOTE_CHARS:,} characters. Remove {excess:,}.")
            return self
        self.session.write_note(self._field.text)
        return self.parent

    def paste(self, text: str) -> None:
        self._field.insert(text)

    def interrupt(self) -> None:
        """Keep the text as a draft, which is printed on the way out."""
        item = self.session.current
        text = self._field.text.strip()
        if text and text != item.note:
            item.draft_note = text

    def panel(self, width: int, height: int) -> list[Line]:
        field_line = [(KEY, _NOTE_MARK), *self._field.line(width - len(_NOTE_MARK))]
        return [divider(width, [(STRONG, "Note on this item")]), field_line]

    def key_labels(self) -> KeyLabels:
        return [("Enter", "keep the note"), ("Esc", "cancel")]


class PageView(NestedMode):
    """Shows a page, such as the help, on the whole screen. `draw_page` makes its lines for a width."""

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

"""The parts of a screen that take keys: a pane that scrolls, a text field, and a list to choose from."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document

from demur_cli.output import clean
from demur_cli.terminal.text import KEY, PLAIN, QUIET, SELECTED, Line, cells, fit, spread

# How many lines, or pages, each key scrolls by.
LINE_KEYS = {"up": -1, "k": -1, "down": 1, "j": 1}
PAGE_KEYS = {"pageup": -1, "left": -1, "pagedown": 1, "right": 1, " ": 1}
HIGHEST_DIGIT = 9

_CURSOR = ("[SetCursorPosition]", "")  # prompt_toolkit puts the cursor at a fragment with this style.
_CELLS_AFTER_CURSOR = 2
_NUMERAL = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_HOW_TO_PICK = "press a digit, or type to search"
_CELLS_AROUND_LABEL = 6  # Room for the pointer, the digit and the padding.


class Pane:
    """A window onto some lines. It reads only as far as it has scrolled, so a long text opens at once."""

    def __init__(self) -> None:
        self.top = 0  # The index of the first line in view.
        self._wanted_top = 0  # Where it goes back to, if it has had to show more in order to be full.
        self._has_scrolled = False
        self._height = 1
        self._content_key: Hashable = None
        self._version: object = None
        self._target: tuple[Line, int] | None = None
        self._read_lines: list[Line] = []
        self._unread_lines: Iterator[Line] = iter(())

    def view(
        self,
        content_key: Hashable,
        make_lines: Callable[[], Iterable[Line]],
        height: int,
        version: object = None,
    ) -> list[Line]:
        """Return the `height` lines that are in view, padded with blank ones.

        `content_key` stands for what is shown, such as an item and the width. When it changes, the pane calls
        `make_lines` and goes back to the top. When only `version` changes, the pane keeps its place.
        """
        if content_key != self._content_key:
            self._wanted_top = 0
        if (content_key, version) != (self._content_key, self._version):
            self._content_key, self._version = content_key, version
            self._read_lines = []
            self._unread_lines = iter(make_lines())
        self._height = max(height, 0)
        if self._target:
            self._find_target(*self._target)
            self._target = None

        # One line more than is in view tells whether there is more below.
        missing = self._wanted_top + self._height + 1 - len(self._read_lines)
        self._read_lines += islice(self._unread_lines, max(missing, 0))
        last_top = max(len(self._read_lines) - self._height, 0)
        self.top = min(self._wanted_top, last_top)
        if self._has_scrolled:
            self._wanted_top, self._has_scrolled = self.top, False

        visible = self._read_lines[self.top : self.top + self._height]
        return visible + [[]] * (self._height - len(visible))

    @property
    def more_below(self) -> bool:
        """Whether there are lines under the last one in view."""
        return len(self._read_lines) > self.top + self._height

    def scroll_to(self, mark: Line, lines_above: int = 0) -> None:
        """Bring this very line to the top at the next `view`, but for some lines above it."""
        self._target = (mark, lines_above)

    def has_passed(self, mark: Line) -> bool:
        """Return whether all that comes before this very line has scrolled out of view."""
        return self.top > 0 and any(line is mark for line in self._read_lines[: self.top + 1])

    def _find_target(self, mark: Line, lines_above: int) -> None:
        for index, line in enumerate(chain(list(self._read_lines), self._unread_lines)):
            if index == len(self._read_lines):
                self._read_lines.append(line)
            if line is mark:
                self._wanted_top = max(index - lines_above, 0)
                return

    def press(self, key: str) -> bool:
        """Scroll with a key, and return whether it is one that scrolls."""
        if key in LINE_KEYS:
            self._scroll(LINE_KEYS[key])
        elif key in PAGE_KEYS:
            page_height = max(self._height - 1, 1)  # One line stays in view, to read on from.
            self._scroll(PAGE_KEYS[key] * page_height)
        elif key == "home":
            self._wanted_top = 0
        elif key == "end":
            self._read_lines += self._unread_lines
            self._scroll(len(self._read_lines))
        else:
            return False
        return True

    def _scroll(self, lines: int) -> None:
        """Scroll by some lines. It may pass the end, which the next `view` corrects."""
        self.top = self._wanted_top = max(self.top + lines, 0)
        self._has_scrolled = True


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

    def replace(self, text: str) -> None:
        """Put text in place of all that the field holds."""
        self._buffer.reset()
        self.insert(text)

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


class PickerOption(NamedTuple):
    """One line of a picker. Its number chooses it, and its label is what a search matches."""

    number: int | None
    value: Any
    label: str
    remark: str = ""
    mark: str = ""  # Stands before the label, as a checkbox does.

    @property
    def digit(self) -> str | None:
        """The one key that chooses the option, if it has one."""
        if self.number is None or self.number > HIGHEST_DIGIT:
            return None
        return str(self.number)


def is_numeral(label: str) -> bool:
    """Return whether a label is a number, such as 3, 10, -1 or 0.5."""
    return _NUMERAL.fullmatch(label) is not None


def numbered_options(labels: Sequence[str]) -> list[PickerOption]:
    """Make an option of each label, numbered from 1 unless some labels are themselves numbers.

    A digit is then its own key, and the other labels get the digits that are left. A label such as 10 has to
    be typed, and so has the 1 that it starts with, since one key cannot tell them apart.
    """
    first_characters = Counter(label[0] for label in labels if is_numeral(label))
    highest = HIGHEST_DIGIT if first_characters else len(labels)
    free_numbers = (number for number in range(1, highest + 1) if str(number) not in first_characters)
    options = []
    for label in labels:
        number = None
        if not is_numeral(label):
            number = next(free_numbers, None)
        elif first_characters[label] == 1:
            number = int(label)
        options.append(PickerOption(number, value=label, label=label))
    return options


class Picker:
    """A search field above its options. With `allow_new`, the typed text is an option too.

    Nothing is highlighted until the person types or moves, so Enter alone chooses nothing.
    """

    def __init__(
        self, options: list[PickerOption], placeholder: str = _HOW_TO_PICK, *, allow_new: bool = False
    ) -> None:
        self.typing = False  # Once typing has started, digits are text.
        self._options = options
        self._allow_new = allow_new
        self._field = Field(placeholder=placeholder)
        self._highlighted: int | None = None  # An index into the matches.

    @property
    def is_choosing(self) -> bool:
        """Whether the person has begun to choose, by typing or by moving to an option."""
        return self._highlighted is not None or bool(self._field.text.strip())

    @property
    def highlighted(self) -> PickerOption | None:
        """The option that Enter would choose."""
        if self._highlighted is None:
            return None
        return self._matches()[self._highlighted]

    def highlight(self, index: int) -> None:
        """Move to an option, before anything has been typed."""
        self._highlighted = index

    def insert(self, text: str) -> None:
        """Add text to the search."""
        self._field.insert(text)
        self._on_edit()

    def press(self, key: str) -> PickerOption | None:
        """Act on a key, and return the option that it chooses, if it chooses one."""
        if not self.typing:
            for option in self._options:
                if option.digit == key:
                    return option
        if key == "enter":
            return self.highlighted
        if key in ("up", "down") and self._matches():
            step = -1 if key == "up" else 1
            index = min(step, 0) if self._highlighted is None else self._highlighted + step
            self._highlighted = index % len(self._matches())
        elif self._field.press(key):
            self._on_edit()
        return None

    def _on_edit(self) -> None:
        self.typing = True
        self._highlighted = None
        if self._field.text.strip() and self._matches():
            self._highlighted = 0

    def _matches(self) -> list[PickerOption]:
        """List the options that the search finds, with the closest first."""
        typed = self._field.text.strip()
        search = typed.casefold()
        matches = []
        for option in self._options:
            if search in option.label.casefold() or search == str(option.number):
                matches.append(option)
        is_listed = any(option.label.casefold() == search for option in matches)
        if self._allow_new and typed and not is_listed:
            matches.append(PickerOption(None, value=typed, label=typed, remark="a new one"))
        return sorted(matches, key=lambda option: _distance(option.label, typed))

    def draw(self, width: int, height: int) -> list[Line]:
        """Draw the search field, and the matches around the highlight. Typing does not change the height."""
        room = max(min(height - 1, len(self._options) + self._allow_new), 1)
        matches = self._matches()
        top = max((self._highlighted or 0) - room + 1, 0)
        prompt = "  Name: " if self._allow_new else "  Find: "
        more = f"{len(matches) - top - room:,} more ↓" if len(matches) > top + room else ""
        search = [(QUIET, prompt), *self._field.line(width - len(prompt + more))]
        lines = [spread(search, [(QUIET, more)], width)]

        visible = matches[top : top + room]
        label_width = max((cells(fit(option.label, width)) for option in visible), default=0)
        label_width = min(label_width, width - _CELLS_AROUND_LABEL)
        for index, option in enumerate(visible, start=top):
            digit = option.digit if option.digit and not self.typing else " "
            pointer, style = ("›", SELECTED) if index == self._highlighted else (" ", PLAIN)
            label = f" {fit(option.label, label_width, pad=True)} "
            line = [(KEY, f"{pointer} {digit} "), (PLAIN, option.mark), (style, label)]
            lines.append([*line, (QUIET, f" {option.remark}")])
        return lines + [[]] * (room - len(visible))


def _distance(label: str, typed: str) -> tuple[bool, bool, bool]:
    """Rank a label: first the typed text itself, then that text in any case, then what starts with it."""
    return label != typed, label.lower() != typed.lower(), not label.lower().startswith(typed.lower())

"""The parts of a screen that take keys: a pane that scrolls, a text field, and a list to choose from."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import Any, NamedTuple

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
        self._wanted_top = 0  # Past `top`, if the pane has had to show more in order to be full.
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
        if (content_key, version) != (self._content_key, self._version) or self._target:
            self._content_key, self._version = content_key, version
            self._read_lines = []
            self._unread_lines = iter(make_lines())
        if self._target:
            mark, lines_above = self._target
            self._read_lines += takewhile(lambda line: line is not mark, self._unread_lines)
            self._wanted_top = max(len(self._read_lines) - lines_above, 0)
            self._read_lines.append(mark)
            self._target = None

        self._height = max(height, 0)
        # One line more than is in view tells whether there is more below.
        missing = self._wanted_top + self._height + 1 - len(self._read_lines)
        self._read_lines += islice(self._unread_lines, max(missing, 0))
        self.top = max(min(self._wanted_top, len(self._read_lines) - self._height), 0)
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

    def press(self, key: str) -> bool:
        """Scroll with a key, and return whether it is one that scrolls. `view` keeps it within the text."""
        if key in LINE_KEYS:
            self.top += LINE_KEYS[key]
        elif key in PAGE_KEYS:
            self.top += PAGE_KEYS[key] * max(self._height - 1, 1)  # One line stays, to read on from.
        elif key == "home":
            self.top = 0
        elif key == "end":
            self._read_lines += self._unread_lines
            self.top = len(self._read_lines)
        else:
            return False
        self.top = self._wanted_top = max(self.top, 0)
        return True


class Field:
    """A line of text that edits as a shell's does."""

    def __init__(self, text: str = "", *, placeholder: str = "") -> None:
        self._before = text  # The cursor stands between these two.
        self._after = ""
        self._placeholder = placeholder

    @property
    def text(self) -> str:
        """What the field holds."""
        return self._before + self._after

    def insert(self, text: str) -> None:
        """Insert text at the cursor, with its line breaks as spaces and control characters spelled out."""
        self._before += clean(re.sub(r"[\r\n\t]+", " ", text))

    def press(self, key: str) -> bool:
        """Edit with a key, and return whether it is one that edits. Enter and Escape are not."""
        before, after = self._before, self._after
        edits = {
            "left": (before[:-1], before[-1:] + after),
            "right": (before + after[:1], after[1:]),
            "home": ("", before + after),
            "end": (before + after, ""),
            "backspace": (before[:-1], after),
            "delete": (before, after[1:]),
            "c-u": ("", after),
            "c-k": (before, ""),
            "c-w": (before[: before.rstrip().rfind(" ") + 1], after),
        }
        key = {"c-a": "home", "c-e": "end"}.get(key, key)
        if key in edits:
            self._before, self._after = edits[key]
        elif len(key) == 1:
            self.insert(key)
        return key in edits or len(key) == 1

    def line(self, width: int) -> Line:
        """Draw the part of the text that is around the cursor, or the placeholder if there is no text."""
        if not self.text:
            return [_CURSOR, (QUIET, self._placeholder or " ")]
        before = clean(self._before[-width:])
        while before and cells(before) > width - _CELLS_AFTER_CURSOR:
            before = before[1:]
        # The space gives the cursor a cell to stand on at the end of the text.
        return [(PLAIN, before), _CURSOR, (PLAIN, self._after[:width] + " ")]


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
        self.cursor: int | None = None  # The index of the highlighted match.
        self._options = options
        self._allow_new = allow_new
        self._field = Field(placeholder=placeholder)

    @property
    def highlighted(self) -> PickerOption | None:
        """The option that Enter would choose."""
        if self.cursor is None:
            return None
        return self._matches()[self.cursor]

    def insert(self, text: str) -> None:
        """Add text to the search, and highlight its closest match."""
        self._field.insert(text)
        self.typing = True
        self.cursor = 0 if self._field.text.strip() and self._matches() else None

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
            index = min(step, 0) if self.cursor is None else self.cursor + step
            self.cursor = index % len(self._matches())
        elif self._field.press(key):
            self.insert("")  # The search has changed.
        return None

    def _matches(self) -> list[PickerOption]:
        """List the options that the search finds, with the closest first."""
        typed = self._field.text.strip()
        search = typed.casefold()
        matches = []
        for option in self._options:
            if search in option.label.casefold() or search == str(option.number):
                matches.append(option)
        if typed:
            matches.sort(key=lambda option: (option.label != typed, len(option.label)))
        if self._allow_new and typed and search not in [option.label.casefold() for option in matches]:
            return [PickerOption(None, value=typed, label=typed, remark="a new one"), *matches]
        return matches

    def draw(self, width: int, height: int) -> list[Line]:
        """Draw the search field, and the matches around the highlight. Typing does not change the height."""
        room = max(min(height - 1, len(self._options) + self._allow_new), 1)
        matches = self._matches()
        top = max((self.cursor or 0) - room + 1, 0)
        prompt = "  Name: " if self._allow_new else "  Find: "
        more = f"{len(matches) - top - room:,} more ↓" if len(matches) > top + room else ""
        search = [(QUIET, prompt), *self._field.line(width - len(prompt + more))]
        lines = [spread(search, [(QUIET, more)], width)]

        visible = matches[top : top + room]
        label_width = max((cells(fit(option.label, width)) for option in visible), default=0)
        label_width = min(label_width, width - _CELLS_AROUND_LABEL)
        for index, option in enumerate(visible, start=top):
            digit = option.digit if option.digit and not self.typing else " "
            pointer, style = ("›", SELECTED) if index == self.cursor else (" ", PLAIN)
            label = f" {fit(option.label, label_width, pad=True)} "
            line = [(KEY, f"{pointer} {digit} "), (PLAIN, option.mark), (style, label)]
            lines.append([*line, (QUIET, f" {option.remark}")])
        return lines + [[]] * (room - len(visible))

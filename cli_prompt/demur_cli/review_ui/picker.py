"""A list to choose from: by digit, by the arrow keys, or by typing to search."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from demur_cli.output import one_line
from demur_cli.terminal.field import Field
from demur_cli.terminal.style import KEY, PLAIN, QUIET, SELECTED
from demur_cli.terminal.text import Line, cells, fit

HIGHEST_DIGIT = 9

_NUMERAL = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?")
_CELLS_AROUND_LABEL = 6  # Room for the pointer, the digit and the padding.


class PickerOption(NamedTuple):
    """One line of a picker. Its number chooses it, and its label is what a search matches."""

    number: int | None
    value: str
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

    def __init__(self, options: list[PickerOption], placeholder: str, *, allow_new: bool = False) -> None:
        self.typing = False  # Once typing has started, digits are text.
        self._options = options
        self._allow_new = allow_new
        self._field = Field(placeholder=placeholder)
        self._highlighted: int | None = None  # An index into the matches.

    @property
    def is_choosing(self) -> bool:
        """Whether the person has begun to choose, by typing or by moving to an option."""
        return self._highlighted is not None or bool(self._field.text.strip())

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
            if self._highlighted is not None:
                return self._matches()[self._highlighted]
        elif key == "up":
            self._move_highlight(-1, first=-1)
        elif key == "down":
            self._move_highlight(1, first=0)
        elif self._field.press(key):
            self._on_edit()
        return None

    def _move_highlight(self, step: int, first: int) -> None:
        """Move the highlight, wrapping at the ends. If there is none yet, it starts at the index `first`."""
        match_count = len(self._matches())
        if not match_count:
            return
        if self._highlighted is None:
            self._highlighted = first % match_count
        else:
            self._highlighted = (self._highlighted + step) % match_count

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
        """Draw the search field and the matches. The height stays the same as the search narrows."""
        possible_rows = len(self._options)
        prompt = "  Find: "
        if self._allow_new:
            possible_rows += 1
            prompt = "  Name: "
        room = max(min(height - 1, possible_rows), 1)
        rows = self._draw_matches(width, room)
        while len(rows) < room:
            rows.append([])
        return [[(QUIET, prompt), *self._field.line(width - len(prompt))], *rows]

    def _draw_matches(self, width: int, room: int) -> list[Line]:
        """Draw up to `room` rows around the highlight. If some matches do not fit, the last row says so."""
        matches = self._matches()
        if not matches:
            return [[(QUIET, "     Nothing matches.")]]
        visible_count = room
        if len(matches) > room:
            visible_count = max(room - 1, 1)
        top = max((self._highlighted or 0) - visible_count + 1, 0)
        visible = matches[top : top + visible_count]

        widest_label = max(cells(one_line(option.label)) for option in visible)
        label_width = min(widest_label, width - _CELLS_AROUND_LABEL)
        rows = []
        for index, option in enumerate(visible, start=top):
            rows.append(self._draw_option(option, label_width, highlighted=index == self._highlighted))
        if visible_count < room:
            rows.append([(QUIET, f"     {len(matches) - visible_count:,} more")])
        return rows

    def _draw_option(self, option: PickerOption, label_width: int, *, highlighted: bool) -> Line:
        digit = " "
        if option.digit and not self.typing:
            digit = option.digit
        pointer, style = " ", PLAIN
        if highlighted:
            pointer, style = "›", SELECTED
        line = [(KEY, f"{pointer} {digit} "), (PLAIN, option.mark)]
        line.append((style, f" {fit(option.label, label_width, pad=True)} "))
        if option.remark:
            line.append((QUIET, f" {option.remark}"))
        return line


def _distance(label: str, typed: str) -> int:
    """Rank how well a label matches the typed text. The lowest is the best."""
    if label == typed:
        return 0
    if label.casefold() == typed.casefold():
        return 1
    if label.casefold().startswith(typed.casefold()):
        return 2
    return 3

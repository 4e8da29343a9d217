"""Choosing from a list: by digit, by arrows, or by typing to find."""

from typing import NamedTuple

from demur_cli.output import one_line
from demur_cli.terminal.field import Field
from demur_cli.terminal.style import KEY, PLAIN, QUIET, SELECTED
from demur_cli.terminal.text import Line, cells, fit


class Option(NamedTuple):
    number: int
    value: str
    label: str
    remark: str = ""


class Picker:
    """Nothing is highlighted until the person types or moves, so Enter alone chooses nothing.

    With `free`, what is typed is a choice of its own.
    """

    def __init__(self, options: list[Option], prompt: str, *, free: bool = False) -> None:
        self.typing = False  # once it starts, digits are text
        self._options = options
        self._free = free
        self._field = Field(placeholder=prompt)
        self._place: int | None = None

    def _matches(self) -> list[Option]:
        typed = self._field.text.strip()
        wanted = typed.casefold()

        def rank(option: Option) -> tuple[bool, ...]:
            label = option.label.casefold()
            return option.label != typed, label != wanted, not label.startswith(wanted)

        found = [o for o in self._options if wanted in o.label.casefold() or wanted == str(o.number)]
        if self._free and typed and all(wanted != option.label.casefold() for option in found):
            found.append(Option(-1, typed, typed, "a name of your own"))
        return sorted(found, key=rank)

    def insert(self, text: str) -> None:
        self._field.insert(text)
        self._typed()

    def _typed(self) -> None:
        self.typing = True
        self._place = 0 if self._field.text.strip() and self._matches() else None

    def press(self, key: str) -> Option | None:
        """The option that this key chooses, if it chooses one."""
        matches = self._matches()
        if key == "enter":
            return None if self._place is None else matches[self._place]
        if key in ("up", "down"):
            if matches:
                start = self._place if self._place is not None else -1 if key == "down" else 0
                self._place = (start + (1 if key == "down" else -1)) % len(matches)
        elif key.isdecimal() and not self.typing:
            return next((option for option in matches if str(option.number) == key), None)
        elif self._field.press(key):
            self._typed()
        return None

    def lines(self, width: int, height: int) -> list[Line]:
        matches = self._matches()
        room = max(min(height - 1, len(self._options) + self._free), 1)
        shown = room if len(matches) <= room else max(room - 1, 1)
        top = max((self._place or 0) - shown + 1, 0)
        column = min(
            max((cells(one_line(o.label)) for o in matches[top : top + shown]), default=0), width - 6
        )
        lines: list[Line] = []
        for place, option in enumerate(matches[top : top + shown], top):
            digit = str(option.number) if 0 <= option.number <= 9 and not self.typing else " "
            mark, style = ("›", SELECTED) if place == self._place else (" ", PLAIN)
            label = (style, f" {fit(option.label, column, pad=True)} ")
            lines.append([(KEY, f"{mark} {digit} "), label, (QUIET, option.remark and f" {option.remark}")])
        if len(lines) < min(len(matches), room) or not matches:
            rest = f"{len(matches) - shown:,} more" if matches else "Nothing matches."
            lines.append([(QUIET, f"     {rest}")])
        lines += [[] for _ in range(room - len(lines))]
        lead = "  Name: " if self._free else "  Find: "
        return [[(QUIET, lead), *self._field.line(width - len(lead))], *lines]

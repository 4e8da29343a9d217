"""What the keys mean: on an item, in the rule question, and in the prompts that open from them."""

from collections.abc import Callable, Iterable

from demur.domain import limits
from demur.domain.answers import DISAGREED
from demur_cli.review_ui import pages, question
from demur_cli.review_ui.picker import Option, Picker
from demur_cli.review_ui.session import Sitting
from demur_cli.shapes import SHAPES
from demur_cli.terminal.bars import divider
from demur_cli.terminal.field import Field
from demur_cli.terminal.pane import Pane
from demur_cli.terminal.style import KEY, STRONG
from demur_cli.terminal.text import Line

Keys = list[tuple[str, str]]

_DIGITS = tuple("123456789")
_TAKEN = "acdDfjknqru"  # letters that mean something here, so a verdict that starts with one needs / first
_STEPS = {"up": -1, "k": -1, "down": 1, "j": 1, "home": -limits.QUEUE_ITEMS, "end": limits.QUEUE_ITEMS}
_PAGES = {"pageup": -1, "left": -1, "pagedown": 1, "right": 1, " ": 1}


class Mode:
    """`press` returns the mode that takes the next key. `panel` is drawn under the item."""

    def __init__(self, sitting: Sitting, detail: Pane) -> None:
        self.sitting = sitting
        self.detail = detail

    @property
    def typing(self) -> bool:
        return False

    def press(self, key: str) -> "Mode":
        raise NotImplementedError

    def keys(self) -> Keys:
        raise NotImplementedError

    def panel(self, width: int, height: int) -> list[Line]:
        return []

    def paste(self, text: str) -> None:
        self.sitting.hint("Pasted or very fast keys were ignored. Only a single key press answers.")

    def interrupt(self) -> None:
        """The reviewer is leaving in the middle of this mode."""

    def _browse(self) -> "Mode":
        return Browsing(self.sitting, self.detail)

    def _press_common(self, key: str) -> "Mode":
        """The keys that mean the same on an item and in the rule question."""
        sitting = self.sitting
        if key in _PAGES:
            self.detail.page(_PAGES[key])
        elif key == "?":
            return Reading(self, "Help", pages.help_page)
        elif key == "!" and sitting.unreviewable["latest"]:
            return Reading(self, "Decisions that cannot be reviewed", lambda w: pages.failures(sitting, w))
        elif key == "q":
            sitting.leave(early=True)
        elif key == "n":
            if sitting.at_end:
                sitting.go_to_last_answered()
            return Noting(self)
        elif key == "f" and not sitting.at_end and sitting.entry.contested:
            sitting.ruling = not sitting.ruling
        return self

    def _ruling_key(self) -> Keys:
        if not self.sitting.entry.contested:
            return []
        return [("f", "final ruling: on" if self.sitting.ruling else "final ruling (admin)")]


class Browsing(Mode):
    def press(self, key: str) -> Mode:
        sitting = self.sitting
        if key in _STEPS:
            sitting.ruling = False
            sitting.go_to(sitting.place + _STEPS[key])
        elif key == "u":
            sitting.ruling = False
            sitting.undo()
        elif key == "D" or (sitting.at_end and key == "enter"):
            sitting.defer_the_rest()
        elif key == "p":
            return self._pin()
        elif sitting.at_end:
            return self._press_common(key)
        elif key == "a":
            sitting.agree()
        elif key == "x":
            return Asking(sitting, self.detail)
        elif key == "c" and sitting.entry.reports:
            sitting.confirm_report()
        elif key in ("d", "enter"):
            sitting.defer()
        elif key in ("backspace", "delete"):
            sitting.take_back()
        elif key in _DIGITS:
            sitting.hint("Press x first: a verdict is chosen with the rule in view.")
        else:
            return self._press_common(key)
        return self

    def _pin(self) -> Mode:
        sitting = self.sitting
        if sitting.at_end:
            sitting.go_to_last_answered()
        standing = sitting.entry.standing
        if standing.said == DISAGREED:
            sitting.hint("A disagreement is a case already. A pin keeps an item that the model got right.")
            return self
        if sitting.entry.verdict is None:
            sitting.hint("This item is unjudged, so there is no verdict to pin.")
            return self
        options = [Option(n, shape, shape, gloss) for n, (shape, gloss) in enumerate(SHAPES.items(), 1)]
        if standing.pin:
            options.append(Option(0, "", "remove the pin", f"it is pinned as {standing.pin}"))
        picker = Picker(options, "type your own, or press a digit", free=True)
        title = (
            "Pin it as a case. Of what shape?" if standing.explicit else "Agree, and pin it as what shape?"
        )
        return Picking(self, title, picker, lambda shape: sitting.pin(shape) if shape else sitting.unpin())

    def panel(self, width: int, height: int) -> list[Line]:
        if self.sitting.at_end or not self.sitting.entry.reports:
            return []
        return question.report_choice(self.sitting.entry, width)

    def keys(self) -> Keys:
        if self.sitting.at_end:
            return [("Enter", "finish"), ("u", "undo"), ("n", "note"), ("p", "pin"), ("↑", "look back")]
        answers = [("a", "agree"), ("x", "disagree")]
        if self.sitting.entry.reports:
            answers = [("c", "confirm"), ("a", "reject"), ("x", "see the rule")]
        return [
            *answers,
            ("d/Enter", "defer"),
            ("D", "defer the rest"),
            *self._ruling_key(),
            ("u", "undo"),
            ("n", "note"),
            ("p", "pin"),
            ("↑↓", "move"),
            ("Space", "scroll"),
            ("?", "help"),
            ("q", "leave"),
        ]


class Asking(Mode):
    """The rule question."""

    def __init__(self, sitting: Sitting, detail: Pane) -> None:
        super().__init__(sitting, detail)
        self._entry = sitting.entry
        self._verdicts: list[str] = self._entry.decision["verdicts"]
        self._rule = Pane()
        self._fault = "model"

    def press(self, key: str) -> Mode:
        sitting, entry = self.sitting, self._entry
        if key in _DIGITS[: len(self._verdicts)]:
            sitting.expect(self._verdicts[int(key) - 1], self._fault)
        elif key == "a":
            sitting.agree()
        elif key == "c" and entry.reports:
            sitting.confirm_report(self._fault)
        elif key in ("d", "enter", "escape"):
            sitting.defer()
        elif key not in ("u", "backspace"):  # these two undo the x
            return self._press_within(key)
        return self._browse()

    def _press_within(self, key: str) -> Mode:
        sitting, entry = self.sitting, self._entry
        if key == "r":
            self._fault = "rule" if self._fault == "model" else "model"
        elif key in _STEPS:
            self._rule.press(key)
        elif key == "/":
            return self._find("")
        elif len(self._verdicts) > len(_DIGITS) and len(key) == 1 and key.isalpha() and key not in _TAKEN:
            return self._find(key)
        elif key == "b" and entry.ahead:
            options = [Option(n, item, title) for n, (item, title) in enumerate(entry.ahead.items(), 1)]
            title = "It should have come before which item?"
            picker = Picker(options, "type part of its title, or press a digit")
            return Picking(self, title, picker, lambda other: sitting.put_before(other, self._fault))
        elif key == "b" and entry.decision["kind"] == "selection":
            selected = entry.row["item"] in entry.selection
            sitting.hint(
                "It is first already." if selected else "It was not selected. Press 1 to include it."
            )
        else:
            return self._press_common(key)
        return self

    def _find(self, start: str) -> Mode:
        options = [Option(n, v, v, question.remark(self._entry, v)) for n, v in enumerate(self._verdicts, 1)]
        picker = Picker(options, "type a verdict's name or number")
        picker.insert(start)
        return Picking(
            self, question.wording(self._fault), picker, lambda v: self.sitting.expect(v, self._fault)
        )

    def panel(self, width: int, height: int) -> list[Line]:
        return question.rule_question(self._entry, self._fault, self._rule, width, height)

    def keys(self) -> Keys:
        return [
            ("a", "the model followed the rule; I just chose otherwise"),
            ("d/Enter/Esc", "defer"),
            ("r", "the rule is wrong: on" if self._fault == "rule" else "the rule itself is wrong"),
            *self._ruling_key(),
            ("n", "note"),
            ("u", "back"),
            ("?", "help"),
            ("q", "leave"),
        ]


class _Prompt(Mode):
    """A mode that Escape closes, with nothing said."""

    def __init__(self, back: Mode) -> None:
        super().__init__(back.sitting, back.detail)
        self.back = back


class Picking(_Prompt):
    def __init__(self, back: Mode, title: str, picker: Picker, take: Callable[[str], None]) -> None:
        super().__init__(back)
        self._title, self._picker, self._take = title, picker, take

    @property
    def typing(self) -> bool:
        return self._picker.typing

    def press(self, key: str) -> Mode:
        if option := self._picker.press(key):
            self._take(option.value)
            return self._browse()
        if key == "enter":
            self.sitting.hint("Nothing is chosen yet. Esc goes back.")
        return self.back if key == "escape" else self

    def paste(self, text: str) -> None:
        self._picker.insert(text.strip()[: limits.NAME_CHARS])

    def panel(self, width: int, height: int) -> list[Line]:
        return [divider(width, [(STRONG, self._title)]), *self._picker.lines(width, height - 1)]

    def keys(self) -> Keys:
        return [*([] if self.typing else [("1…9", "choose")]), ("↑↓ Enter", "choose"), ("Esc", "back")]


class Noting(_Prompt):
    def __init__(self, back: Mode) -> None:
        super().__init__(back)
        self._field = Field(self.sitting.entry.note or "", placeholder="Why? A case keeps its note.")

    @property
    def typing(self) -> bool:
        return True

    def press(self, key: str) -> Mode:
        excess = len(self._field.text.strip()) - limits.NOTE_CHARS
        if key == "enter" and excess > 0:
            self.sitting.hint(f"A note holds {limits.NOTE_CHARS:,} characters. Remove {excess:,}.")
            return self
        if key == "enter":
            self.sitting.write_note(self._field.text)
        self._field.press(key)
        return self.back if key in ("enter", "escape") else self

    def paste(self, text: str) -> None:
        self._field.insert(text)

    def interrupt(self) -> None:
        if (text := self._field.text.strip()) and text != self.sitting.entry.note:
            self.sitting.entry.draft = text  # it is printed on the way out

    def panel(self, width: int, height: int) -> list[Line]:
        return [divider(width, [(STRONG, "Note on this item")]), [(KEY, "› "), *self._field.line(width - 2)]]

    def keys(self) -> Keys:
        return [("Enter", "keep the note"), ("Esc", "cancel")]


class Reading(_Prompt):
    """A page that takes the whole screen."""

    def __init__(self, back: Mode, title: str, lines: Callable[[int], Iterable[Line]]) -> None:
        super().__init__(back)
        self._title, self._lines, self._pane = title, lines, Pane()

    def press(self, key: str) -> Mode:
        return self if self._pane.press(key) else self.back

    def panel(self, width: int, height: int) -> list[Line]:
        lines = self._pane.view(width, lambda: self._lines(width), height - 1)
        return [divider(width, [(STRONG, self._title)], "↓ more" if self._pane.more_below else ""), *lines]

    def keys(self) -> Keys:
        return [("↑↓ Space", "scroll"), ("any other key", "back")]

"""The question that `x` opens: by the rule, what should the output have been?

`RuleQuestion` has what all kinds of feature share: the rule, and the keys that agree, defer and go back. A
kind adds a subclass that draws its choices and reads their keys, and a branch in `open_question`.
"""

from abc import abstractmethod
from itertools import islice
from typing import assert_never

from demur.domain.answers import DISAGREED, Answer, Fault
from demur_cli.review_ui.modes.base import KeyLabels, Mode, NestedMode
from demur_cli.review_ui.modes.prompts import PickerPrompt
from demur_cli.review_ui.modes.shared_keys import DIGITS, MOVE_KEYS, press_shared_key, ruling_key_labels
from demur_cli.review_ui.picker import Picker, PickerOption
from demur_cli.terminal.bars import divider
from demur_cli.terminal.pane import Pane
from demur_cli.terminal.style import DIFFERS, KEY, PLAIN, QUIET, STRONG
from demur_cli.terminal.text import Line, cells, fit, flow, paragraph

_MAX_VERDICTS_IN_A_COLUMN = 4  # More than this are set side by side.
_CELLS_AROUND_VERDICT = 26  # Room for its digit and its remark.
_COMMAND_LETTERS = "acdDfjknqru"  # These mean something already, so they cannot start a search.


def open_question(parent: Mode) -> Mode:
    """Open the rule question about the current item, in the form that its kind needs."""
    kind = parent.session.current.decision["kind"]
    match kind:
        case "verdict":
            return VerdictQuestion(parent)
        case "selection":
            return SelectionQuestion(parent)
        case _:
            assert_never(kind)


class RuleQuestion(NestedMode):
    """Shows the rule, and under it the choices that a subclass offers."""

    def __init__(self, parent: Mode) -> None:
        super().__init__(parent)
        self.item = self.session.current
        self.fault: Fault = "model"
        self._rule_pane = Pane()

    @abstractmethod
    def draw_choices(self, width: int) -> list[Line]:
        """Draw what the reviewer can choose, with the keys."""

    @abstractmethod
    def press_choice(self, key: str) -> Mode | None:
        """Act on a key that makes or starts a choice, and return the next mode. Return None for any other."""

    @property
    def wording(self) -> str:
        """The question itself."""
        if self.fault == "rule":
            return "The rule itself is wrong. By a better rule, what should this have been?"
        return "By the rule, what should this have been?"

    def press(self, key: str) -> Mode:
        if key == "a":
            self.session.agree()
            return self.after_answer()
        if key == "c" and self.item.reports:
            self.session.confirm_report(self.fault)
            return self.after_answer()
        if key in ("d", "enter", "escape"):
            self.session.defer()
            return self.after_answer()
        if key in ("u", "backspace"):
            return self.parent
        if key == "r":
            self.fault = "rule" if self.fault == "model" else "model"
            return self
        if key in MOVE_KEYS:
            self._rule_pane.press(key)
            return self
        return self.press_choice(key) or press_shared_key(self, key)

    def panel(self, width: int, height: int) -> list[Line]:
        """Draw the question and its choices whole, and above them as much of the rule as fits."""
        question = [[], *paragraph(self.wording, width, f"{STRONG} {DIFFERS}"), *self.draw_choices(width)]
        rule = self.item.decision["rule"].strip()
        room = max(height - len(question) - 1, 1)
        rule_height = len(list(islice(paragraph(rule, width), room)))
        rule_lines = self._rule_pane.view(width, lambda: paragraph(rule, width), rule_height)
        hint = ""
        if self._rule_pane.more_below or self._rule_pane.top:
            hint = "↑↓ more of the rule"
        return [divider(width, [(STRONG, "The rule")], hint), *rule_lines, *question]

    def key_labels(self) -> KeyLabels:
        fault_label = "the rule itself is wrong"
        if self.fault == "rule":
            fault_label = "the rule is wrong: on"
        return [
            ("a", "the model followed the rule; I just chose otherwise"),
            ("d/Enter/Esc", "defer"),
            ("r", fault_label),
            *ruling_key_labels(self.session),
            ("n", "note"),
            ("u", "back"),
            ("?", "help"),
            ("q", "leave"),
        ]


class VerdictQuestion(RuleQuestion):
    """Asks which verdict the item should have had. The first nine have a digit, and any can be found."""

    @property
    def _verdicts(self) -> list[str]:
        return self.item.decision["verdicts"]

    def press_choice(self, key: str) -> Mode | None:
        if key in DIGITS[: len(self._verdicts)]:
            self._choose(self._verdicts[DIGITS.index(key)])
            return self.after_answer()
        if key == "/":
            return self._open_search("")
        is_free_letter = len(key) == 1 and key.isalpha() and key not in _COMMAND_LETTERS
        if is_free_letter and len(self._verdicts) > len(DIGITS):
            return self._open_search(key)
        return None

    def _choose(self, verdict: str) -> None:
        """Answer with a verdict. Choosing the model's own is agreeing with it."""
        if verdict == self.item.verdict:
            self.session.agree()
        else:
            self.session.disagree(Answer(DISAGREED, expected=verdict), self.fault)

    def _open_search(self, typed: str) -> Mode:
        options = []
        for number, verdict in enumerate(self._verdicts, start=1):
            options.append(PickerOption(number, value=verdict, label=verdict, remark=self._remark(verdict)))
        picker = Picker(options, "type a verdict's name or number")
        picker.insert(typed)
        return PickerPrompt(self, self.wording, picker, self._choose)

    def _remark(self, verdict: str, *, short: bool = False) -> str:
        """Say whether the model or a viewer chose this verdict. Return "" if neither did."""
        if verdict == self.item.verdict:
            return "(model)" if short else "as the model said"
        if any(report["expected"] == verdict for report in self.item.reports):
            return "(reported)" if short else "as reported"
        return ""

    def draw_choices(self, width: int) -> list[Line]:
        numbered = self._verdicts[: len(DIGITS)]
        unnumbered = self._verdicts[len(DIGITS) :]
        side_by_side = len(self._verdicts) > _MAX_VERDICTS_IN_A_COLUMN
        names = [fit(verdict, width - _CELLS_AROUND_VERDICT) for verdict in numbered]
        name_width = max(map(cells, names)) + 1

        lines: list[Line] = []
        for digit, verdict, name in zip(DIGITS, numbered, names, strict=False):
            if not side_by_side:
                name = fit(name, name_width, pad=True)
            line = [(KEY, f"  {digit} "), (PLAIN, name)]
            remark = self._remark(verdict, short=side_by_side)
            if remark:
                line.append((QUIET, f" {remark}"))
            lines.append(line)
        if side_by_side:
            lines = flow(lines, width, gap=0)
        if unnumbered:
            invitation = f"then type to find {len(unnumbered):,} more: "
            lines.append([(KEY, "  / "), (PLAIN, invitation), (QUIET, ", ".join(unnumbered))])
        return lines


class SelectionQuestion(VerdictQuestion):
    """Asks whether the item should have been included or omitted, or should have come earlier."""

    def press_choice(self, key: str) -> Mode | None:
        if key != "b":
            return super().press_choice(key)
        if self.item.selected_ahead:
            return self._ask_before_which()
        if self.item.is_selected:
            self.session.hint("It is first already.")
        else:
            self.session.hint("It was not selected. Press 1 to include it.")
        return self

    def _ask_before_which(self) -> Mode:
        options = []
        for number, other_id in enumerate(self.item.selected_ahead, start=1):
            options.append(PickerOption(number, value=other_id, label=self.item.selection[other_id]))
        picker = Picker(options, "type part of its title, or press a digit")
        return PickerPrompt(self, "It should have come before which item?", picker, self._put_before)

    def _put_before(self, other_id: str) -> None:
        self.session.disagree(Answer(DISAGREED, before=other_id), self.fault)

    def draw_choices(self, width: int) -> list[Line]:
        lines = super().draw_choices(width)
        if self.item.selected_ahead:
            lines.append([(KEY, "  b "), (PLAIN, "it should have come before…")])
        return lines

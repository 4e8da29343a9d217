"""The questions that one key answers: about a verdict, a place on a scale, or a selection."""

from demur.domain.check_ops import Check
from demur.domain.checks import expected_text, verdict_check
from demur_cli.review_ui.modes.base import Mode
from demur_cli.review_ui.modes.prompts import PickerPrompt
from demur_cli.review_ui.questions.base import RuleQuestion, choice_line
from demur_cli.review_ui.questions.prose import ProseQuestion
from demur_cli.terminal.text import QUIET, Line, cells, fit, flow
from demur_cli.terminal.widgets import HIGHEST_DIGIT, Picker, PickerOption, is_numeral, numbered_options

_MAX_VERDICTS_IN_A_COLUMN = 4  # More than this are set side by side.
_MAX_VERDICTS_DRAWN = 12
_CELLS_AROUND_VERDICT = 26  # Room for its digit and its remark.
_COMMAND_LETTERS = "acdDfjknoqru"  # These mean something already, so they cannot start a search.


class VerdictQuestion(RuleQuestion):
    """Asks which verdict the item should have had. Up to ten have a digit, and any can be found."""

    def __init__(self, parent: Mode) -> None:
        super().__init__(parent)
        self._options = numbered_options(self.item.spec.verdicts)

    def check_for(self, verdict: str) -> Check:
        """Build the check that choosing this verdict makes."""
        return verdict_check(self.item.spec.kind, self.item.id, verdict)

    def press_choice(self, key: str) -> Mode | None:
        for option in self._options:
            if key == option.digit:
                return self._choose(option.value)
        if key == "/":
            return self._open_search("")
        starts_a_number = any(is_numeral(option.label) and option.label[0] == key for option in self._options)
        is_free_letter = len(key) == 1 and key.isalpha() and key not in _COMMAND_LETTERS
        if starts_a_number or (is_free_letter and len(self._options) > HIGHEST_DIGIT):
            return self._open_search(key)
        return None

    def _choose(self, verdict: str) -> Mode:
        """Answer with a verdict. Choosing the model's own is agreeing with it."""
        if verdict == self.item.verdict:
            self.session.agree()
            return self.after_answer()
        return self.disagree([self.check_for(verdict)])

    def _open_search(self, typed: str) -> Mode:
        options = []
        for option in self._options:
            remark = self._remark(option.value)
            if not remark and self._meaning(option.value) != option.value:
                remark = self._meaning(option.value)
            options.append(option._replace(remark=remark))
        picker = Picker(options, "type a verdict's name or number")
        picker.insert(typed)
        return PickerPrompt(self, self.wording, picker, self._choose)

    def _meaning(self, verdict: str) -> str:
        """Word what choosing a verdict asks for, such as "skip" or "at most 2"."""
        return expected_text(self.check_for(verdict), {})

    def _remark(self, verdict: str, *, short: bool = False) -> str:
        """Say whether the model or a viewer chose this verdict. Return "" if neither did."""
        if verdict == self.item.verdict:
            return "(model)" if short else "as the model said"
        if any(report["checks"] == [self.check_for(verdict)] for report in self.item.reports):
            return "(reported)" if short else "as reported"
        return ""

    def draw_choices(self, width: int) -> list[Line]:
        drawn: list[PickerOption] = []
        others = []
        for option in self._options:
            if (option.digit or is_numeral(option.label)) and len(drawn) < _MAX_VERDICTS_DRAWN:
                drawn.append(option)
            else:
                others.append(option.label)
        side_by_side = len(self._options) > _MAX_VERDICTS_IN_A_COLUMN
        names = [fit(self._meaning(option.value), width - _CELLS_AROUND_VERDICT) for option in drawn]
        name_width = max(map(cells, names)) + 1

        lines = []
        for option, name in zip(drawn, names, strict=True):
            key = option.digit or option.label
            if not side_by_side:
                name = fit(name, name_width, pad=True)
            line = choice_line(key, "" if name.strip() == key else name)
            remark = self._remark(option.value, short=side_by_side)
            if remark:
                line.append((QUIET, remark if name == key else f" {remark}"))
            lines.append(line)
        if side_by_side:
            lines = flow(lines, width, gap=2 if self.item.spec.ordered else 0)
        if others:
            invitation = choice_line("/", f"then type to find {len(others):,} more: ")
            lines.append([*invitation, (QUIET, ", ".join(others))])
        return lines


class ScaleQuestion(VerdictQuestion):
    """Asks where on a scale the item belongs.

    Someone who says 2 for the model's 5 would seldom object to a 1, so the answer is "at most 2" unless they
    ask for it to be exact.
    """

    _exact = False

    def check_for(self, verdict: str) -> Check:
        given = self.item.verdict
        if self._exact or given is None or verdict == given:
            return super().check_for(verdict)
        scale = self.item.spec.verdicts
        if scale.index(verdict) < scale.index(given):
            return {"op": "at_most", "item": self.item.id, "is": verdict}
        return {"op": "at_least", "item": self.item.id, "is": verdict}

    def press_choice(self, key: str) -> Mode | None:
        if key != "=":
            return super().press_choice(key)
        self._exact = not self._exact
        return self

    def draw_choices(self, width: int) -> list[Line]:
        lines = super().draw_choices(width)
        if self._exact:
            lines.append(choice_line("=", "exact: on"))
        elif self.item.verdict is not None:
            lines.append(choice_line("=", "makes it exact, before you choose or just after"))
        return lines


class SelectionQuestion(VerdictQuestion):
    """Asks whether the item should have been included, omitted or earlier, or whether the prose is wrong."""

    def press_choice(self, key: str) -> Mode | None:
        if key == "t" and self.item.prose is not None:
            return ProseQuestion(self, self.fault)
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

    def _put_before(self, other_id: str) -> Mode:
        return self.disagree([{"op": "before", "item": self.item.id, "other": other_id}])

    def draw_choices(self, width: int) -> list[Line]:
        lines = super().draw_choices(width)
        if self.item.selected_ahead:
            lines.append(choice_line("b", "it should have come before…"))
        if self.item.prose is not None:
            lines.append(choice_line("t", "the text is wrong…"))
        return lines

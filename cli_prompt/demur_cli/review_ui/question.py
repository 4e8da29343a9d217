"""The question that `x` opens: by the rule, what should the output have been?

It offers each of the item's named values. A verdict is answered with one key. Any other change goes into a
draft, which only `s` saves (law 1).
"""

from collections.abc import Callable
from functools import partial
from itertools import islice

from demur.domain.answers import Fault
from demur.domain.checks import Check
from demur.domain.errors import InputError
from demur.domain.fields import ORDER, PROSE, FieldSpec
from demur_cli.review_ui import editors, wording
from demur_cli.review_ui.prompts import Choosing, Key, Mode
from demur_cli.review_ui.reading import word_value
from demur_cli.terminal.text import KEY, MARKED, PLAIN, QUIET, Line, cells, fit, flow, heading_line, paragraph
from demur_cli.terminal.widgets import HIGHEST_DIGIT, Pane, Picker, PickerOption, is_numeral, numbered_options

_MAX_VERDICTS_DRAWN = 12
_MAX_NAME_CELLS = 24


class Question(Mode):
    """Shows the rule, and under it what can be corrected. `shared_keys` lists the keys that work anywhere."""

    def __init__(self, parent: Mode, shared_keys: Callable[[Mode], list[Key]]) -> None:
        self.parent, self.session = parent, parent.session
        item = self.item = self.session.current
        self.draft = editors.Draft(item)
        self.fault: Fault = (item.state.answer and item.state.answer.fault) or "model"
        self.fields = [field for field in item.spec.values if field.part == "field"]
        # The verdict has the digits, unless the reviewer has turned to the text beside it.
        self.verdict = item.spec.verdict
        self._shared_keys = shared_keys
        self._rule_pane = Pane()

    def list_keys(self) -> list[Key]:
        session, checks = self.session, self.draft.checks
        agreeing = "agree instead" if checks else "the model followed the rule; I just chose otherwise"
        blaming = "the rule is wrong: on" if self.fault == "rule" else "the rule itself is wrong"
        return [
            Key("s", "save" if checks else "", self._save),
            Key(
                "Backspace",
                "remove the last" if checks else "",
                lambda: self.draft.change(remove=checks[-1:]),
            ),
            Key("a", agreeing, partial(self._leave, session.agree)),
            Key("d/Enter/Esc", "defer, unsaved" if checks else "defer", partial(self._leave, session.defer)),
            *(key._replace(meaning="") for key in self._offers()),
            Key("r", blaming, self._toggle_fault),
            Key("u", "back", lambda: self.parent),
            *self._shared_keys(self),
        ]

    def _offers(self) -> list[Key]:
        """List the choices that have a fixed key. The panel shows them."""
        item, draft = self.item, self.draft
        offers = []
        if self.verdict and PROSE in item.texts:
            offers.append(Key("t", "the text is wrong…", self.turn_to_text))
        elif not self.verdict and not self.fields:
            ask = partial(editors.edit_text, self, draft, PROSE)
            offers.append(Key("1", "it must say…", partial(ask, negated=False)))
            offers.append(Key("2", "it must not say…", partial(ask, negated=True)))
        if item.selected_ahead:
            offers.append(Key("b", "it should have come before…", self._ask_before_which))
        if any(field.form == "scale" for field in item.spec.values):
            exactness = "exact: on" if draft.exact else "makes a score exact, before you choose or just after"
            offers.append(Key("=", exactness, self._toggle_exact))
        if item.calls:
            offers.append(Key("-", "should not have called…", partial(editors.forbid_call, self, draft)))
        if item.has_tools:
            offers.append(Key("+", "should have called…", partial(editors.require_call, self, draft)))
            offers.append(Key("e", "wrong argument…", partial(editors.correct_argument, self, draft)))
        return offers

    def press_other(self, key: str) -> Mode | None:
        if self._rule_pane.press(key):
            return None
        options = self._options()
        choose = self._answer_with if self.verdict else partial(editors.edit_field, self, self.draft)
        for option in options:
            if key == option.digit:
                return choose(option.value)
        starts_a_number = any(is_numeral(option.label) and option.label[0] == key for option in options)
        if not options or not (key == "/" or starts_a_number):
            return None
        picker = Picker(options, "type its name or its number")
        picker.insert(key.strip("/"))
        return Choosing(self, self._wording, picker, choose)

    def turn_to_text(self) -> None:
        """Give the digits to the text that came with a selection."""
        self.verdict = None

    def _toggle_fault(self) -> None:
        self.fault = "rule" if self.fault == "model" else "model"

    def _toggle_exact(self) -> None:
        """Make the bound that was just chosen exact, or else the next."""
        last = self.draft.checks[-1:]
        exact = self.item.made_exact(last)
        if exact != last and not self.verdict:
            self.draft.change(remove=last, add=exact)
        else:
            self.draft.exact = not self.draft.exact

    def _leave(self, answer: Callable[[], None]) -> Mode:
        answer()
        return self.parent

    def _save(self) -> Mode:
        if not self.draft.checks:
            raise InputError("Nothing differs from the model's output. If that is right, press a.")
        return self._leave(partial(self.session.disagree, self.draft.checks, self.fault))

    def _answer_with(self, check: Check) -> Mode:
        """Save the draft with this as the item's verdict or place. The model's own, alone, is agreeing."""
        earlier = [*self.draft.on(self.item.spec.values[0]), *self.draft.on(ORDER)]
        self.draft.change(remove=earlier, add=[] if self.item.meets(check) else [check])
        if self.draft.checks:
            return self._save()
        return self._leave(self.session.agree)

    def _ask_before_which(self) -> Mode:
        options = []
        for number, other in enumerate(self.item.selected_ahead, start=1):
            check = self.draft.check(ORDER, "precedes", other)
            options.append(PickerOption(number, check, self.item.selection[other]))
        return Choosing(self, "It should have come before which item?", Picker(options), self._answer_with)

    def _options(self) -> list[PickerOption]:
        """List what the digits choose: each verdict, with the check that it makes, or else each field."""
        options = []
        if self.verdict:
            for option in numbered_options(self.item.spec.verdicts):
                options.append(option._replace(value=self.draft.choice_check(self.verdict, option.label)))
        for number, field in enumerate(self.fields, start=1):
            options.append(PickerOption(number, field, field.name, word_value(self.item.value(field))))
        return options

    # Drawing

    @property
    def _wording(self) -> str:
        subject = "what should this have been?"
        if self.fields:
            subject = "which field should have been different?"
        elif not self.verdict:
            subject = "what must the text say, or not say?"
        if self.fault == "rule":
            return f"The rule itself is wrong. By a better rule, {subject}"
        return f"By the rule, {subject}"

    def panel(self, width: int, height: int) -> list[Line]:
        """Draw the question and its choices whole, and above them as much of the rule as fits."""
        question = list(paragraph(self._wording, width, MARKED))
        question += self._draw_verdicts(width) if self.verdict else self._draw_fields(width)
        question += flow([choice_line(key.names, key.meaning) for key in self._offers()], width, gap=0)
        for check in self.draft.checks:
            if self.item.condition(check).field not in self.fields:  # A field's own line shows its change.
                question.append([(MARKED, f"  ✗ {wording.word_check(self.item, check)}")])
        if height > len(question) + 2:
            question.insert(0, [])

        draw_rule = partial(paragraph, self.item.rule, width)
        rule_height = len(list(islice(draw_rule(), max(height - len(question) - 1, 1))))
        rule_lines = self._rule_pane.view(width, draw_rule, rule_height)
        hint = "↑↓ more of the rule" if self._rule_pane.more_below or self._rule_pane.top else ""
        return [heading_line("The rule", width, hint), *rule_lines, *question]

    def _draw_verdicts(self, width: int) -> list[Line]:
        """Draw each verdict that has a key, with what choosing it asks for."""
        options = self._options()
        with_keys = [option for option in options if option.digit or is_numeral(option.label)]
        drawn = with_keys[:_MAX_VERDICTS_DRAWN]
        lines = []
        for option in drawn:
            key = option.digit or option.label
            meaning = wording.word_wanted(self.item, self.item.condition(option.value))
            line = choice_line(key, "" if meaning == key else fit(meaning, width // 2) + " ")
            if option.label == self.item.verdict:
                line.append((QUIET, "(the model's)"))
            lines.append(line)
        others = [option.label for option in options if option not in drawn]
        return flow(lines, width, gap=1) + _invite_search(others)

    def _draw_fields(self, width: int) -> list[Line]:
        """Draw each field's name, the model's value, and the reviewer's change to it."""
        name_width = min(max((cells(field.name) for field in self.fields), default=0), _MAX_NAME_CELLS)
        lines = []
        for option in self._options():
            change = self._word_change(option.value)
            if option.digit or change:
                line = choice_line(option.digit or " ", fit(option.label, name_width, pad=True) + "  ")
                value = fit(option.remark, width // 4 if change else width)
                lines.append([*line, (QUIET, value), (MARKED, f" {change}")])
        return lines + _invite_search([field.name for field in self.fields[HIGHEST_DIGIT:]])

    def _word_change(self, field: FieldSpec) -> str:
        changes = []
        for condition in map(self.item.condition, self.draft.on(field)):
            arrow = "" if condition.relation in ("has", "says") else "→ "
            changes.append(arrow + wording.word_wanted(self.item, condition))
        return " ".join(changes)


def choice_line(key: str, meaning: str) -> Line:
    """Draw one of a question's choices, with its key."""
    return [(KEY, f"  {key} "), (PLAIN, meaning)]


def _invite_search(names: list[str]) -> list[Line]:
    if not names:
        return []
    return [[*choice_line("/", f"then type to find {len(names):,} more: "), (QUIET, ", ".join(names))]]

"""The question about fields and tags: pick a field, then choose, toggle or type its right value."""

from collections.abc import Sequence

from demur.domain.check_ops import Check
from demur.domain.fields import Choice, FieldSpec, value_text
from demur.domain.jsontext import Json
from demur_cli.review_ui import answer_text
from demur_cli.review_ui.modes.base import KeyLabels, Mode
from demur_cli.review_ui.modes.prompts import PickerPrompt, TextPrompt
from demur_cli.review_ui.questions.base import choice_line
from demur_cli.review_ui.questions.draft import DraftQuestion
from demur_cli.terminal.text import DIFFERS, QUIET, STRONG, Line, cells, fit
from demur_cli.terminal.widgets import HIGHEST_DIGIT, Field, Picker, PickerOption, numbered_options

_MAX_NAME_CELLS = 24
_CELLS_AROUND_NAME = 6  # Its digit, and the gap before its value.
_NO_VALUE = ""  # The value of the option that chooses null. No choice is empty.


class FieldsQuestion(DraftQuestion):
    """Lists the fields. The answer has checks only for those that the reviewer changes."""

    subject = "which field should have been different?"

    @property
    def puts_input_first(self) -> bool:
        return True

    def press_choice(self, key: str) -> Mode | None:
        fields = {field.name: field for field in self.item.spec.fields}
        options = []
        for number, field in enumerate(fields.values(), start=1):
            recorded = answer_text.word_value(self.recorded(field))
            options.append(PickerOption(number, value=field.name, label=field.name, remark=recorded))
        if key == "/":
            picker = Picker(options, "type a field's name")
            return PickerPrompt(self, "Which field?", picker, lambda name: self._edit(fields[name]))
        for option in options:
            if key == option.digit:
                return self._edit(fields[option.value])
        return None

    def _edit(self, field: FieldSpec) -> Mode:
        if field.many:
            return _TagsPrompt(self, field)
        if field.choices is not None:
            return self._ask_for_choice(field, field.choices)
        if field.type == "boolean" or (field.type is None and isinstance(self.recorded(field), bool)):
            return self._ask_for_choice(field, (True, False))
        return _ValuePrompt(self, field)

    def _ask_for_choice(self, field: FieldSpec, choices: Sequence[Choice]) -> Mode:
        by_text = {value_text(choice): choice for choice in choices}
        options = numbered_options([*by_text, answer_text.NO_VALUE])
        options[-1] = options[-1]._replace(value=_NO_VALUE)
        for index, option in enumerate(options):
            if field.equal(by_text.get(option.value), self.recorded(field)):
                options[index] = option._replace(remark="as the model said")
        picker = Picker(options, "press a digit, or type to search")
        title = f"{field.name} should be…"
        return PickerPrompt(self, title, picker, lambda text: self.set_value(field, by_text.get(text)))

    def recorded(self, field: FieldSpec) -> Json:
        """Return the model's value of a field."""
        return self.item.output.fields(self.item.id).get(field.name)

    def checks_on(self, field: FieldSpec) -> list[Check]:
        """List the draft's checks about one field."""
        return [check for check in self.checks if check["name"] == field.name]

    def set_checks_on(self, field: FieldSpec, checks: list[Check]) -> None:
        """Replace the draft's checks about one field."""
        on_other_fields = [check for check in self.checks if check["name"] != field.name]
        self.set_checks([*on_other_fields, *checks])

    def set_value(self, field: FieldSpec, value: Json) -> Mode:
        """Say what a field should be. The model's own value removes the change."""
        check: Check = {"op": "field", "item": self.item.id, "name": field.name, "is": value}
        if self.item.meets(check):
            self.set_checks_on(field, [])
            self.session.hint("That is what the model said, so it is no change.")
        else:
            self.set_checks_on(field, [check])
        return self

    def draw_choices(self, width: int) -> list[Line]:
        fields = self.item.spec.fields
        name_width = min(max(cells(field.name) for field in fields), _MAX_NAME_CELLS)
        lines = []
        for number, field in enumerate(fields, start=1):
            if number <= HIGHEST_DIGIT:
                lines.append(self._draw_field(str(number), field, name_width, width))
            elif self.checks_on(field):
                lines.append(self._draw_field(" ", field, name_width, width))
        if len(fields) > HIGHEST_DIGIT:
            others = [field.name for field in fields[HIGHEST_DIGIT:]]
            invitation = choice_line("/", f"then type to find {len(others):,} more: ")
            lines.append([*invitation, (QUIET, ", ".join(others))])
        return lines

    def _draw_field(self, key: str, field: FieldSpec, name_width: int, width: int) -> Line:
        """Draw a field's name, the model's value, and the reviewer's change to it."""
        line = choice_line(key, fit(field.name, name_width, pad=True) + "  ")
        room = width - name_width - _CELLS_AROUND_NAME
        recorded = answer_text.word_value(self.recorded(field))
        changes = " ".join(map(_word_change, self.checks_on(field)))
        changes = fit(changes, max(room // 2, room - cells(recorded[:room]) - 1))
        line.append((QUIET, fit(recorded, room - cells(changes) - 1)))
        return [*line, (f"{STRONG} {DIFFERS}", f" {changes}")]


def _word_change(check: Check) -> str:
    if check["op"] == "field":
        return f"→ {answer_text.word_value(check['is'])}"
    sign = "+" if check["op"] == "has" else "−"
    return sign + value_text(check["value"])


class _ValuePrompt(TextPrompt):
    """Asks for a value to be typed, and reads it in the field's own type."""

    def __init__(self, question: FieldsQuestion, field: FieldSpec) -> None:
        self._question = question
        self._field_spec = field
        self._recorded = question.recorded(field)
        placeholder = f"the model said: {answer_text.word_value(self._recorded)}"
        super().__init__(question, f"{field.name} should be…", Field(placeholder=placeholder))

    def press(self, key: str) -> Mode:
        if key == "c-d":
            return self._question.set_value(self._field_spec, None)
        if key == "tab" and self._recorded is not None:
            self.field.insert(value_text(self._recorded))
        return super().press(key)

    def submit(self, text: str) -> Mode:
        if not text:
            return self.parent
        return self._question.set_value(self._field_spec, self._field_spec.parse_typed(text, self._recorded))

    def key_labels(self) -> KeyLabels:
        return [("Enter", "keep it"), ("Tab", "copy the model's"), ("Ctrl-D", "no value"), ("Esc", "back")]


class _TagsPrompt(PickerPrompt):
    """Toggles the values of a list. Where the field has no choices, a new value can be typed."""

    def __init__(self, question: FieldsQuestion, field: FieldSpec) -> None:
        self._question = question
        self._field_spec = field
        self._recorded: list[Json] = question.recorded(field) or []
        self._toggles = [check for check in question.checks_on(field) if check["op"] != "field"]
        toggled = [check["value"] for check in self._toggles]
        self._values = {value_text(value): value for value in field.choices or [*self._recorded, *toggled]}

        options = []
        for option in numbered_options(list(self._values)):
            value = self._values[option.value]
            is_toggled = field.contains(toggled, value)
            is_on = field.contains(self._recorded, value) != is_toggled
            option = option._replace(mark="[x]" if is_on else "[ ]")
            if is_toggled:
                option = option._replace(remark="added" if is_on else "removed")
            if field.choices is None:
                option = option._replace(number=None)  # A new value may start with a digit.
            options.append(option)
        if field.choices is None:
            picker = Picker(options, "type a value to add or remove", allow_new=True)
        else:
            picker = Picker(options, "press a digit, or type to search")
        super().__init__(question, f"{field.name} should be…", picker, self._toggle)

    def _toggle(self, text: str) -> Mode:
        field = self._field_spec
        if text in self._values:
            value = self._values[text]
        else:
            value = field.parse_typed(text, next(iter(self._recorded), None))
        toggles = [check for check in self._toggles if not field.equal_elements(check["value"], value)]
        if toggles == self._toggles:
            toggle: Check = {"op": "has", "item": self._question.item.id, "name": field.name, "value": value}
            if field.contains(self._recorded, value):
                toggle["op"] = "has_not"
            toggles.append(toggle)
        self._question.set_checks_on(field, toggles)
        return _TagsPrompt(self._question, field)

    def press(self, key: str) -> Mode:
        if key == "enter" and not self.picker.is_choosing:
            return self.parent
        return super().press(key)

    def key_labels(self) -> KeyLabels:
        if self.picker.is_choosing:
            return [("↑↓ Enter", "toggle"), ("Esc", "done")]
        if self._field_spec.choices is None:
            return [("↑↓", "find one"), ("Enter/Esc", "done")]
        return [("1…9", "toggle"), ("↑↓", "find one"), ("Enter/Esc", "done")]

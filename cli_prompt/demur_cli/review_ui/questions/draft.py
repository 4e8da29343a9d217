"""The base of the questions whose answer has several parts, and is saved when it is whole."""

from demur.domain.answer_checks import read_checks
from demur.domain.answers import Fault
from demur.domain.check_ops import Check
from demur_cli.review_ui.modes.base import KeyLabels, Mode
from demur_cli.review_ui.questions.base import RuleQuestion


class DraftQuestion(RuleQuestion):
    """Collects checks, starting from those of the reviewer's own answer. Only `s` saves them (law 1)."""

    def __init__(self, parent: Mode, fault: Fault = "model") -> None:
        super().__init__(parent)
        self.fault = fault
        self.checks: list[Check] = []
        answer = self.item.state.disagreement
        if answer:
            self.checks = list(answer.checks)
            self.fault = answer.fault or fault
        self._has_changed = False

    def set_checks(self, checks: list[Check]) -> None:
        """Replace the draft. Raise InputError if the store would refuse it."""
        if checks:
            read_checks(checks, self.item.id, self.item.output, self.item.spec)
        self.checks = checks
        self._has_changed = True

    def press(self, key: str) -> Mode:
        if key == "s" and self.checks:
            return self.disagree(self.checks)
        if key == "s":
            self.session.hint("Nothing differs from the model's output. If that is right, press a.")
        elif key == "backspace" and self.checks:
            self.set_checks(self.checks[:-1])
        elif key == "enter" and self.checks and self._has_changed:
            # Enter closes each prompt, so one too many must not throw the draft away.
            self.session.hint("Not saved yet. Press s to save it, or Esc to drop it and defer.")
        else:
            return super().press(key)
        return self

    def key_labels(self) -> KeyLabels:
        if not self.checks:
            return super().key_labels()
        return [
            ("s", "save"),
            ("Backspace", "remove the last"),
            ("d/Esc", "drop it and defer"),
            *self.other_key_labels(),
        ]

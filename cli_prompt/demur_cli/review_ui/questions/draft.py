"""The base of the questions whose answer has several parts, and is saved when it is whole."""

from demur.domain.answer_checks import read_checks
from demur.domain.answers import Fault
from demur.domain.check_ops import Check
from demur_cli.review_ui.modes.base import KeyLabels, Mode
from demur_cli.review_ui.questions.base import RuleQuestion


class DraftQuestion(RuleQuestion):
    """Collects checks, starting from those of the reviewer's own answer. Only `s` saves them (law 1).

    Unsaved changes are kept on the item. Enter closes each prompt and also defers, so one Enter too many
    would otherwise lose them.
    """

    def __init__(self, parent: Mode, fault: Fault = "model") -> None:
        super().__init__(parent)
        self.fault = fault
        self._saved_checks: list[Check] = []
        answer = self.item.state.disagreement
        if answer:
            self._saved_checks = list(answer.checks)
            self.fault = answer.fault or fault
        self.checks = self.item.draft_checks or self._saved_checks

    def set_checks(self, checks: list[Check]) -> None:
        """Replace the draft. Raise InputError if the store would refuse it."""
        if checks:
            read_checks(checks, self.item.id, self.item.output, self.item.spec)
        self.checks = checks
        self.item.draft_checks = [] if checks == self._saved_checks else checks

    def press(self, key: str) -> Mode:
        if key == "s" and self.checks:
            return self.disagree(self.checks)
        if key == "s":
            self.session.hint("Nothing differs from the model's output. If that is right, press a.")
        elif key == "backspace" and self.checks:
            self.set_checks(self.checks[:-1])
        else:
            return super().press(key)
        return self

    def key_labels(self) -> KeyLabels:
        if not self.checks:
            return super().key_labels()
        return [
            ("s", "save"),
            ("Backspace", "remove the last"),
            ("d/Enter/Esc", "defer, unsaved"),
            *self.other_key_labels(),
        ]

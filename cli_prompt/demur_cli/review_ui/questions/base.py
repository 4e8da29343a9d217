"""What the rule question has in every kind: the rule, and the keys that agree, defer and go back."""

from abc import abstractmethod
from itertools import islice

from demur.domain.answers import Fault
from demur.domain.check_ops import Check
from demur_cli.review_ui.modes.base import KeyLabels, Mode, NestedMode
from demur_cli.review_ui.modes.shared_keys import MOVE_KEYS, press_shared_key, ruling_key_labels
from demur_cli.terminal.text import DIFFERS, KEY, PLAIN, STRONG, Line, divider, paragraph
from demur_cli.terminal.widgets import Pane


def choice_line(key: str, meaning: str) -> Line:
    """Draw one of a question's choices, with its key."""
    return [(KEY, f"  {key} "), (PLAIN, meaning)]


class RuleQuestion(NestedMode):
    """Shows the rule, and under it the choices that a subclass offers."""

    subject = "what should this have been?"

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
            return f"The rule itself is wrong. By a better rule, {self.subject}"
        return f"By the rule, {self.subject}"

    def disagree(self, checks: list[Check]) -> Mode:
        """Answer with these checks, and return to the list."""
        self.session.disagree(checks, self.fault)
        return self.after_answer()

    def press(self, key: str) -> Mode:
        if key == "a":
            self.session.agree()
            return self.after_answer()
        if key == "c" and self.item.reported_checks:
            return self.disagree(self.item.reported_checks)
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
        rule = self.item.rule.strip()
        room = max(height - len(question) - 1, 1)
        rule_height = len(list(islice(paragraph(rule, width), room)))
        rule_lines = self._rule_pane.view(width, lambda: paragraph(rule, width), rule_height)
        hint = ""
        if self._rule_pane.more_below or self._rule_pane.top:
            hint = "↑↓ more of the rule"
        return [divider(width, [(STRONG, "The rule")], hint), *rule_lines, *question]

    def key_labels(self) -> KeyLabels:
        return [
            ("a", "the model followed the rule; I just chose otherwise"),
            ("d/Enter/Esc", "defer"),
            *self.other_key_labels(),
        ]

    def other_key_labels(self) -> KeyLabels:
        """List the keys that give no answer."""
        fault_label = "the rule itself is wrong"
        if self.fault == "rule":
            fault_label = "the rule is wrong: on"
        return [
            ("r", fault_label),
            *ruling_key_labels(self.session),
            ("n", "note"),
            ("u", "back"),
            ("?", "help"),
            ("q", "leave"),
        ]

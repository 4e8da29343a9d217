"""The mode that a review starts in: moving through the list, and answering with one key."""

from demur_cli.review_ui import answer_text
from demur_cli.review_ui.modes.base import KeyLabels, Mode
from demur_cli.review_ui.modes.pinning import open_pin_prompt
from demur_cli.review_ui.modes.shared_keys import MOVE_KEYS, press_shared_key, ruling_key_labels
from demur_cli.review_ui.questions import open_question
from demur_cli.review_ui.questions.prose import ProseQuestion
from demur_cli.terminal.bars import divider
from demur_cli.terminal.style import KEY, PLAIN, STRONG
from demur_cli.terminal.text import Line


class Browsing(Mode):
    """The reviewer is on an item or at the end of the list, with no question open."""

    def press(self, key: str) -> Mode:
        session = self.session
        if key in MOVE_KEYS:
            session.next_is_ruling = False
            session.go_to(session.position + MOVE_KEYS[key])
        elif key == "u":
            session.next_is_ruling = False
            session.undo()
        elif key == "D" or (key == "enter" and session.at_end):
            session.defer_the_rest()
        elif key == "p":
            return open_pin_prompt(self)
        elif key == "=":
            session.make_exact()
        elif session.at_end:
            return press_shared_key(self, key)
        else:
            return self._press_on_item(key)
        return self

    def _press_on_item(self, key: str) -> Mode:
        session = self.session
        if key == "a":
            session.agree()
        elif key == "x":
            return open_question(self)
        elif key == "c" and session.current.reports:
            return self._confirm_report()
        elif key in ("d", "enter"):
            session.defer()
        elif key in ("backspace", "delete"):
            session.take_back()
        elif key.isdecimal():
            session.hint("Press x first: an answer is chosen with the rule in view.")
        else:
            return press_shared_key(self, key)
        return self

    def after_answer(self) -> Mode:
        return self

    def _confirm_report(self) -> Mode:
        """Disagree as most viewers did. A report that is only a note needs the reviewer to give its check."""
        item = self.session.current
        if item.reported_checks:
            self.session.disagree(item.reported_checks)
            return self
        if item.prose is not None:
            return ProseQuestion(self)
        return open_question(self)

    def panel(self, width: int, height: int) -> list[Line]:
        """On a reported item, spell out what each key does. "Agree" alone could mean with the viewer."""
        if self.session.at_end or not self.session.current.reports:
            return []
        item = self.session.current
        confirming = " the report, by saying what a right output must have…"
        if item.reported_checks:
            claim = answer_text.word_disagreement(item, item.reported_checks).claim
            confirming = f" the report, as a case: {claim}"
        agreed = answer_text.word_agreement(item)
        return [
            divider(width, [(STRONG, "By the rule, who is right?")]),
            [(KEY, "  c "), (STRONG, "Confirm"), (PLAIN, confirming)],
            [(KEY, "  a "), (STRONG, "Reject"), (PLAIN, f" the report, and agree with the model: {agreed}")],
        ]

    def key_labels(self) -> KeyLabels:
        exact = []
        bounded = self.session.bounded_item
        if bounded:
            exact = [("=", f"exactly {bounded.state.bound}")]
        if self.session.at_end:
            return [
                ("Enter", "finish"),
                *exact,
                ("u", "undo"),
                ("n", "note"),
                ("p", "pin"),
                ("↑", "look back"),
            ]
        answers = [("a", "agree"), ("x", "disagree")]
        if self.session.current.reports:
            answers = [("c", "confirm"), ("a", "reject"), ("x", "see the rule")]
        return [
            *answers,
            *exact,
            ("d/Enter", "defer"),
            ("D", "defer the rest"),
            *ruling_key_labels(self.session),
            ("u", "undo"),
            ("n", "note"),
            ("p", "pin"),
            ("↑↓", "move"),
            ("Space", "scroll"),
            ("?", "help"),
            ("q", "leave"),
        ]

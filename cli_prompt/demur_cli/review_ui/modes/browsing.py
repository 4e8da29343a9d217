"""The mode that a review starts in: moving through the list, and answering with one key."""

from demur.domain.errors import DemurError
from demur_cli.review_ui import answer_text
from demur_cli.review_ui.item import ReviewItem
from demur_cli.review_ui.modes.base import KeyLabels, Mode
from demur_cli.review_ui.modes.groups import GroupsPrompt
from demur_cli.review_ui.modes.pinning import open_pin_prompt
from demur_cli.review_ui.modes.shared_keys import MOVE_KEYS, press_shared_key, ruling_key_labels
from demur_cli.review_ui.questions import open_question
from demur_cli.review_ui.questions.prose import ProseQuestion
from demur_cli.review_ui.triage import Triage
from demur_cli.terminal.text import KEY, PLAIN, STRONG, Line, divider
from demur_cli.terminal.widgets import Pane


class Browsing(Mode):
    """The reviewer is on an item or at the end of the list, with no question open."""

    def __init__(self, triage: Triage, item_pane: Pane) -> None:
        super().__init__(triage.session, item_pane)
        self._triage = triage

    def press(self, key: str) -> Mode:
        session = self.session
        if key in ("g", "G") or (key == "enter" and session.at_end and self._triage.is_narrowed):
            return self._press_triage_key(key)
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
            session.make_bound_exact()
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
        elif key == "y" and session.current.rule_change:
            session.reaffirm()
        elif key == "w" and session.current.rule_change:
            session.withdraw()
        elif key in ("d", "enter"):
            session.defer()
        elif key in ("backspace", "delete"):
            session.take_back()
        elif key.isdecimal():
            session.hint("Press x first: an answer is chosen with the rule in view.")
        else:
            return press_shared_key(self, key)
        return self

    def _press_triage_key(self, key: str) -> Mode:
        triage = self._triage
        try:
            if key == "enter":
                triage.widen()
            elif key == "G" and self._direction:
                triage.defer_group(self._direction)
            elif key == "G":
                self.session.hint("G defers a group of reports, and this item is in none.")
            else:
                triage.refresh()
                if triage.groups or self.session.domains or triage.is_narrowed:
                    return GroupsPrompt(self, triage)
                self.session.hint("No report is waiting, and there is no domain to narrow to.")
        except DemurError as error:
            self.session.refuse(str(error))
        return self

    @property
    def _direction(self) -> str | None:
        """The group that `G` defers: the one that is listed, or else the current item's."""
        if self._triage.query.direction or self.session.at_end:
            return self._triage.query.direction
        return self.session.current.direction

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
        if self.session.at_end:
            return []
        item = self.session.current
        if item.reports:
            return [
                divider(width, [(STRONG, "By the rule, who is right?")]),
                *self._draw_report_choices(item),
            ]
        answer = item.standing_answer
        if item.rule_change and answer and not item.handled:
            return [
                divider(width, [(STRONG, "By today's rule, does it still hold?")]),
                _choice("y", "Reaffirm", f"it: {answer_text.describe(item, answer)}"),
                _choice("w", "Withdraw", "the answer, and its case"),
            ]
        return []

    def _draw_report_choices(self, item: ReviewItem) -> list[Line]:
        """Spell out what each key does. "Agree" alone could mean with the viewer."""
        confirming = "the report, by saying what a right output must have…"
        if item.reported_checks:
            claim = answer_text.word_disagreement(item, item.reported_checks).claim
            confirming = f"the report, as a case: {claim}"
        lines = [
            _choice("c", "Confirm", confirming),
            _choice(
                "a", "Reject", f"the report, and agree with the model: {answer_text.word_agreement(item)}"
            ),
        ]
        direction = self._direction
        if direction and self._triage.count_waiting(direction) > 1:
            waiting = self._triage.count_waiting(direction)
            lines.append(_choice("G", "Defer", f"the rest of its group: {waiting:,} of {direction}"))
        return lines

    def key_labels(self) -> KeyLabels:
        session = self.session
        exact = []
        if session.bounded_item:
            exact = [("=", f"exactly {session.bounded_item.state.bound}")]
        if session.at_end:
            return [
                *self._end_key_labels(),
                *exact,
                ("u", "undo"),
                ("n", "note"),
                ("p", "pin"),
                ("↑", "look back"),
            ]

        labels = [("a", "agree"), ("x", "disagree")]
        if session.current.reports:
            labels = [("c", "confirm"), ("a", "reject"), ("x", "see the rule")]
        labels += [*exact, ("d/Enter", "defer"), ("D", "defer the rest"), *ruling_key_labels(session)]
        labels += [("u", "undo"), ("n", "note"), ("p", "pin")]
        if session.current.link:
            labels.append(("o", "open link"))
        return [*labels, ("↑↓", "move"), ("Space", "scroll"), ("?", "help"), ("q", "leave")]

    def _end_key_labels(self) -> KeyLabels:
        labels = [("Enter", "finish")]
        if self._triage.is_narrowed:
            labels = [("Enter", "back to the first list"), ("D", "finish")]
        direction = self._direction
        if direction and self._triage.count_waiting(direction):
            labels.append(("G", f"defer the other {self._triage.count_waiting(direction):,}"))
        return labels


def _choice(key: str, verb: str, rest: str) -> Line:
    return [(KEY, f"  {key} "), (STRONG, verb), (PLAIN, f" {rest}")]

"""The mode that a review starts in: moving through the list, and answering with one key."""

from demur_cli.review_ui import answer_text
from demur_cli.review_ui.item import answer_from_report
from demur_cli.review_ui.modes.base import KeyLabels, Mode
from demur_cli.review_ui.modes.prompts import PickerPrompt
from demur_cli.review_ui.modes.questions import open_question
from demur_cli.review_ui.modes.shared_keys import DIGITS, MOVE_KEYS, press_shared_key, ruling_key_labels
from demur_cli.review_ui.picker import Picker, PickerOption
from demur_cli.shapes import SHAPES
from demur_cli.terminal.bars import divider
from demur_cli.terminal.style import KEY, PLAIN, STRONG
from demur_cli.terminal.text import Line

_NO_SHAPE = ""  # The value of the option that removes a pin.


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
            return self._ask_for_shape()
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
            session.confirm_report()
        elif key in ("d", "enter"):
            session.defer()
        elif key in ("backspace", "delete"):
            session.take_back()
        elif key in DIGITS:
            session.hint("Press x first: a verdict is chosen with the rule in view.")
        else:
            return press_shared_key(self, key)
        return self

    def after_answer(self) -> Mode:
        return self

    def _ask_for_shape(self) -> Mode:
        """Open the prompt that pins the item, or say why it cannot be pinned."""
        session = self.session
        if session.at_end:
            session.go_to_last_answered()
        state = session.current.state
        if state.disagreement:
            session.hint("A disagreement is a case already. A pin keeps an item that the model got right.")
            return self
        if session.current.verdict is None:
            session.hint("This item is unjudged, so there is no verdict to pin.")
            return self

        options = []
        for number, (shape, meaning) in enumerate(SHAPES.items(), start=1):
            options.append(PickerOption(number, value=shape, label=shape, remark=meaning))
        if state.pin:
            options.append(PickerOption(0, _NO_SHAPE, "remove the pin", f"it is pinned as {state.pin}"))
        picker = Picker(options, "type your own, or press a digit", allow_new=True)
        title = "Agree, and pin it as what shape?"
        if state.is_explicit:
            title = "Pin it as a case. Of what shape?"
        return PickerPrompt(self, title, picker, self._set_shape)

    def _set_shape(self, shape: str) -> None:
        if shape == _NO_SHAPE:
            self.session.unpin()
        else:
            self.session.pin(shape)

    def panel(self, width: int, height: int) -> list[Line]:
        """On a reported item, spell out what each key does. "Agree" alone could mean with the viewer."""
        if self.session.at_end or not self.session.current.reports:
            return []
        item = self.session.current
        reported = answer_text.word_disagreement(item, answer_from_report(item.reports[0])).claim
        agreed = answer_text.word_agreement(item)
        return [
            divider(width, [(STRONG, "By the rule, who is right?")]),
            [(KEY, "  c "), (STRONG, "Confirm"), (PLAIN, f" the report, as a case: {reported}")],
            [(KEY, "  a "), (STRONG, "Reject"), (PLAIN, f" the report, and agree with the model: {agreed}")],
        ]

    def key_labels(self) -> KeyLabels:
        if self.session.at_end:
            return [("Enter", "finish"), ("u", "undo"), ("n", "note"), ("p", "pin"), ("↑", "look back")]
        answers = [("a", "agree"), ("x", "disagree")]
        if self.session.current.reports:
            answers = [("c", "confirm"), ("a", "reject"), ("x", "see the rule")]
        return [
            *answers,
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

"""The prompts that `p` opens: the pin's shape and, for a reply, the words to keep."""

from functools import partial

from demur.domain.answer_checks import read_checks
from demur.domain.errors import InputError
from demur_cli.review_ui import answer_text
from demur_cli.review_ui.item import UNNAMED_SHAPE, Pin
from demur_cli.review_ui.modes.base import Mode
from demur_cli.review_ui.modes.prompts import PickerPrompt
from demur_cli.review_ui.modes.words import WordsPrompt
from demur_cli.shapes import SHAPES
from demur_cli.terminal.widgets import Picker, PickerOption

_REMOVE = ""  # The value of the option that removes a pin.


def open_pin_prompt(parent: Mode) -> Mode:
    """Open the prompt that pins the current item, or say why it cannot be pinned."""
    session = parent.session
    if session.at_end:
        session.go_to_last_answered()
    state = session.current.state
    if state.disagreement:
        session.hint("A disagreement is a case already. A pin keeps an item that the model got right.")
        return parent
    if not session.current.is_judged:
        session.hint("This item is unjudged, so there is nothing to pin.")
        return parent

    options = [PickerOption(None, UNNAMED_SHAPE, "no name", "just pin it")]
    for number, (shape, meaning) in enumerate(SHAPES.items(), start=1):
        options.append(PickerOption(number, value=shape, label=shape, remark=meaning))
    if state.pin:
        options.append(PickerOption(0, _REMOVE, "remove the pin", f"it is pinned as {state.pin.shape}"))
    picker = Picker(options, "type your own, or press a digit", allow_new=True)
    if not state.pin:
        picker.press("down")  # so that Enter pins it
    title = "Agree, and pin it as what shape?"
    if state.is_explicit:
        title = "Pin it as a case. Of what shape?"
    return PickerPrompt(parent, title, picker, partial(_set_shape, parent))


def _set_shape(parent: Mode, shape: str) -> Mode:
    if shape == _REMOVE:
        parent.session.unpin()
    elif parent.session.current.spec.kind == "text":
        title = "Which words must it go on saying? With none, any reply passes."
        return WordsPrompt(parent, title, partial(_pin_with_words, parent, shape))
    else:
        parent.session.pin(Pin(shape))
    return parent


def _pin_with_words(parent: Mode, shape: str, phrases: list[str]) -> Mode:
    """Pin a reply. Raise InputError if it lacks the words, since a pin keeps what was right."""
    item = parent.session.current
    checks = []
    if phrases:
        checks = read_checks([{"op": "must", "any": phrases}], item.id, item.output, item.spec)
    if not all(map(item.meets, checks)):
        wording = answer_text.word_phrases(phrases)
        raise InputError(f"It does not say {wording}. Give whole words from it: Tab picks them.")
    parent.session.pin(Pin(shape, tuple(checks)))
    return parent

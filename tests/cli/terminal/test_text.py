"""Any text fits the cells it is given, and cannot steer the terminal."""

import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from demur_cli.terminal.text import cells, clip, fit, line_cells, wrap
from demur_cli.terminal.widgets import Field

texts = st.text(st.characters() | st.sampled_from(" \n\t\x1b\x9b\u202e信é👩\u200d\ufe0f\ud83d"), max_size=80)
widths = st.integers(2, 40)


def harmless(text):
    return not any(
        unicodedata.category(character) in ("Cc", "Cs") or character == "\u202e" for character in text
    )


@given(texts, widths)
def test_fit_pads_to_exactly_the_width(text, width):
    fitted = fit(text, width, pad=True)
    assert cells(fitted) == width
    assert harmless(fitted)


@given(st.lists(texts, max_size=4), widths)
def test_clip_never_overflows(parts, width):
    line = clip([("", part) for part in parts], width)
    assert line_cells(line) <= width
    assert all(harmless(text) for _, text in line)


@given(texts, widths)
def test_wrap_never_overflows(text, width):
    assert all(cells(line) <= width and harmless(line) for line in wrap(text, width))


@given(st.text("ab信 \n", max_size=200), widths)
def test_wrap_loses_only_spaces(text, width):
    assert "".join("".join(wrap(text, width)).split()) == "".join(text.split())


def test_a_field_edits_as_a_shell_does():
    field = Field("one two thre")
    for key in ["e", "c-w", "backspace", "home", "delete", "O", "end", "left", "c-k", "!"]:
        assert field.press(key)
    assert field.text == "One tw!"
    assert not field.press("enter")


def test_a_field_does_nothing_beyond_its_ends():
    field = Field("  ab")
    for key in ["right", "delete", "c-k", "!", "home", "left", "backspace", "c-w", "c-u", "right", "c-w"]:
        assert field.press(key)
    assert field.text == " ab!"

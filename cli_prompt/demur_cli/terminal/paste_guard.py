"""Tells keys that a person pressed from text that was pasted, so that a paste never answers.

A terminal without bracketed paste sends a paste as keys, and its first character looks like any other key.
So each key is held for a moment too short to notice. If nothing follows, it was pressed. If more keys follow,
they are taken together as a burst.
"""

from collections.abc import Sequence

# Longer than the gaps in a paste, and shorter than those of a typist or a held key.
KEY_WAIT_SECONDS = 0.02
# A long paste arrives in pieces, so it is over only after this much quiet.
PASTE_WAIT_SECONDS = 0.15
_KEYS_IN_LONG_BURST = 3

# A held key or a mouse wheel sends these in bursts, and they can do no harm.
_MOVE_KEYS = frozenset({"up", "down", "left", "right", "pageup", "pagedown", "home", "end"})
_FIELD_EXIT_KEYS = frozenset({"enter", "tab", "escape"})
_CHARACTER_OF_KEY = {"enter": "\n", "tab": "\t"}


def seconds_to_wait(held_keys: Sequence[str], *, typing: bool) -> float:
    """Return how long to wait for more keys before acting on these. `typing` means that a field is open."""
    latest = list(held_keys[-_KEYS_IN_LONG_BURST:])
    if latest == ["escape"]:
        return 0  # The input parser has waited already, to see that no escape sequence follows.
    if len(latest) == _KEYS_IN_LONG_BURST and not typing and not _only_moves(latest):
        return PASTE_WAIT_SECONDS
    return KEY_WAIT_SECONDS


def can_be_pressed(keys: Sequence[str], *, typing: bool) -> bool:
    """Return whether keys that came together are safe to take as key presses."""
    if len(keys) <= 1 or _only_moves(keys):
        return True
    return typing and _FIELD_EXIT_KEYS.isdisjoint(keys)


def as_text(keys: Sequence[str]) -> str:
    """Return the text that a burst of keys spells. Keys such as the arrows spell nothing."""
    return "".join(key if len(key) == 1 else _CHARACTER_OF_KEY.get(key, "") for key in keys)


def _only_moves(keys: Sequence[str]) -> bool:
    return _MOVE_KEYS.issuperset(keys) or set(keys) in ({"j"}, {"k"})

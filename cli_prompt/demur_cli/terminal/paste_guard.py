"""Telling keys that a person pressed from text that was pasted.

A terminal without bracketed paste sends a paste as keys, and its first character looks like any other. So
each key is held for a moment too short to notice. If nothing follows, it was pressed. If more follow, they
are judged together as a burst.
"""

from collections.abc import Sequence

SETTLE = 0.02  # seconds: longer than the gaps in a paste, shorter than those of a typist or a held key
DRAIN = 0.15  # a long paste arrives in pieces, so it is over only after this much quiet

# Held down, or sent in runs by a mouse wheel, these can do no harm.
_MOVES = frozenset({"up", "down", "left", "right", "pageup", "pagedown", "home", "end"})
_CHARACTERS = {"enter": "\n", "tab": "\t"}


def hold_for(keys: Sequence[str], *, typing: bool) -> float:
    """How long to wait for more keys before judging these."""
    if list(keys) == ["escape"]:
        return 0  # the input parser has already waited, to see that no sequence follows it
    return DRAIN if len(keys) > 2 and not typing and not only_moves(keys) else SETTLE


def only_moves(keys: Sequence[str]) -> bool:
    return _MOVES.issuperset(keys) or set(keys) in ({"j"}, {"k"})


def only_edits(keys: Sequence[str]) -> bool:
    """Whether these keys would stay inside a text field."""
    return not {"enter", "tab", "escape"} & set(keys)


def as_text(keys: Sequence[str]) -> str:
    return "".join(key if len(key) == 1 else _CHARACTERS.get(key, "") for key in keys)

"""Draws values beside their labels, and a user's JSON object in the same way."""

import re
from collections.abc import Iterable, Iterator

from demur.domain import jsontext
from demur.domain.jsontext import Json, JsonObject
from demur_cli.output import one_line
from demur_cli.terminal.text import PLAIN, QUIET, Line, cells, fit, labelled, paragraph

LABEL_CELLS = 10

_INDENT = "  "
_MIN_WIDTH_TO_NEST = 3 * LABEL_CELLS  # With less room, a nested value is shown as JSON.
_MAX_INLINE_CHARS = 40  # A list that has a longer entry gets a line for each.
_DATA_URL = re.compile(r"data:([\w.+/-]+);base64,[A-Za-z0-9+/]+=*")


def labelled_lines(label: str, lines: Iterable[Line]) -> Iterator[Line]:
    """Draw lines to the right of the column of labels."""
    return labelled([(QUIET, fit(label, LABEL_CELLS - 1, pad=True) + " ")], lines)


def labelled_text(label: str, text: str, width: int, style: str = PLAIN) -> Iterator[Line]:
    """Wrap text to the right of the column of labels."""
    return labelled_lines(label, paragraph(text, width - LABEL_CELLS, style))


def draw_object(fields: JsonObject, width: int) -> Iterator[Line]:
    """Draw each name beside its value. A nested value is indented under its name."""
    return _draw_entries(fields.items(), width)


def _draw_entries(entries: Iterable[tuple[str, Json]], width: int) -> Iterator[Line]:
    for name, value in entries:
        if _is_nested(value) and width > _MIN_WIDTH_TO_NEST:
            yield [(QUIET, one_line(name))]
            yield from labelled([(PLAIN, _INDENT)], _draw_entries(_entries(value), width - len(_INDENT)))
        elif cells(name) < LABEL_CELLS:
            yield from labelled_text(name, _as_text(value), width)
        else:
            yield from _draw_with_long_name(name, _as_text(value), width)


def _draw_with_long_name(name: str, text: str, width: int) -> Iterator[Line]:
    """Draw a name that is too long for the column, with its value beside it if that fits, or else below."""
    label = f"{one_line(name)}  "
    if "\n" not in text and cells(label + text[:width]) <= width:
        yield [(QUIET, label), (PLAIN, text)]
    else:
        yield [(QUIET, label)]
        yield from labelled_text("", text, width)


def _is_nested(value: Json) -> bool:
    """Return whether a value needs a line for each of its parts."""
    if isinstance(value, list):
        return not all(_fits_in_a_list_with_commas(entry) for entry in value)
    return isinstance(value, dict) and bool(value)


def _fits_in_a_list_with_commas(entry: Json) -> bool:
    if isinstance(entry, dict | list):
        return False
    text = str(entry)
    return len(text) <= _MAX_INLINE_CHARS and "," not in text


def _entries(value: JsonObject | list[Json]) -> Iterator[tuple[str, Json]]:
    """Yield a value's parts with their names. A list's are numbered, but a chat message goes by its role."""
    if isinstance(value, dict):
        yield from value.items()
        return
    for number, entry in enumerate(value, start=1):
        if isinstance(entry, dict) and entry.keys() == {"role", "content"}:
            yield str(entry["role"]), entry["content"]
        else:
            yield f"{number}.", entry


def _as_text(value: Json) -> str:
    """Return text as it is, a simple list with commas, and anything else, even blank text, as JSON."""
    if isinstance(value, str) and value.strip():
        data_url = _DATA_URL.fullmatch(value)
        if data_url:  # An image would fill many screens, and tell the reviewer nothing.
            return f"({data_url[1]}, {len(value):,} characters of base64)"
        return value.strip("\r\n")
    if isinstance(value, list) and value and not _is_nested(value):
        return ", ".join(map(_as_text, value))
    return jsontext.dumps(value)

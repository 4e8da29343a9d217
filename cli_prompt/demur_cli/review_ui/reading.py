"""Draws users' data as a person reads it: named values, prose, turns of a chat and tool calls."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from demur.domain import jsontext
from demur.domain.conversation import Call, Turn
from demur.domain.inputs import without_files
from demur.domain.jsontext import Json, JsonObject
from demur_cli.output import one_line
from demur_cli.terminal.text import ALERT, PLAIN, QUIET, STRONG, Line, cells, fit, labelled, paragraph

Place = tuple[str | int, ...]  # The keys and indexes that lead to one part of a nested value.

LABEL_CELLS = 10
NO_VALUE = "(none)"

_MIN_WIDTH_TO_NEST = 3 * LABEL_CELLS  # With less room, a nested value is written in a row.
_MAX_INLINE_CHARS = 40  # A list that has a longer entry gets a line for each.
_FOLDED_LINES = 2
_MARKDOWN = re.compile(r"^#{1,6} |^ *```|-\|-|- \| -|\| ?:?--|\*\*\S|\]\(http", re.MULTILINE)
_MAX_MARKDOWN_CHARS = 50_000  # It is laid out all at once, which would take seconds for more.


class View(NamedTuple):
    """How the reviewer has chosen to see an item."""

    unfolded: bool = False  # Earlier turns, a long question, reason or result are shown whole.
    source: bool = False  # Markdown is shown as it was written.


def labelled_lines(label: str, lines: Iterable[Line]) -> Iterator[Line]:
    """Draw lines to the right of the column of labels."""
    return labelled([(QUIET, fit(label, LABEL_CELLS - 1, pad=True) + " ")], lines)


def labelled_text(label: str, text: str, width: int, style: str = PLAIN) -> Iterator[Line]:
    """Wrap text to the right of the column of labels."""
    return labelled_lines(label, paragraph(text, width - LABEL_CELLS, style))


def word_value(value: Json) -> str:
    """Write any value in a row, with commas between its parts. A file is named by its type and size."""
    if value is None or value in ([], {}):
        return NO_VALUE
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_word_part(part)}" for name, part in value.items())
    if isinstance(value, list):
        return ", ".join(map(_word_part, value))
    if isinstance(value, str) and value.strip():
        return str(without_files(value)).strip("\r\n")
    return jsontext.dumps(value)


def _word_part(value: Json) -> str:
    if isinstance(value, dict | list) and value:
        return f"({word_value(value)})"
    return word_value(value)


def parts_of(value: Json, place: Place = ()) -> Iterator[tuple[Place, Json]]:
    """Yield each single value inside a nested one, with its place. An empty list counts as one."""
    if isinstance(value, dict) and value:
        for key, part in value.items():
            yield from parts_of(part, (*place, key))
    elif isinstance(value, list) and value:
        for index, part in enumerate(value):
            yield from parts_of(part, (*place, index))
    else:
        yield place, value


def word_place(place: Place) -> str:
    """Word where a part is, as in "[2] amount"."""
    return " ".join(f"[{step + 1}]" if isinstance(step, int) else step for step in place)


def draw_object(fields: JsonObject, width: int, style: str = PLAIN) -> Iterator[Line]:
    """Draw each name beside its value. A nested value is indented under its name."""
    for name, value in fields.items():
        label = one_line(name) + "  "
        if _is_nested(value) and width > _MIN_WIDTH_TO_NEST:
            yield [(QUIET, label)]
            yield from labelled([(PLAIN, "  ")], _draw_value(value, width - 2, style))
            continue
        text = word_value(value)
        if cells(name) < LABEL_CELLS:
            yield from labelled_text(name, text, width, style)
        elif "\n" not in text and cells(label + text[:width]) <= width:
            yield [(QUIET, label), (style, text)]
        else:
            yield [(QUIET, label)]
            yield from labelled_text("", text, width, style)


def _draw_value(value: Json, width: int, style: str = PLAIN) -> Iterator[Line]:
    """Draw a value without a name. A list's entries are numbered, as a reply numbers its sources."""
    if not _is_nested(value) or width <= _MIN_WIDTH_TO_NEST:
        yield from paragraph(word_value(value), width, style)
    elif isinstance(value, dict):
        yield from draw_object(value, width, style)
    else:
        for number, entry in enumerate(value, start=1):
            label = f"[{number}] "
            yield from labelled([(STRONG, label)], _draw_value(entry, width - len(label), style))


def _is_nested(value: Json) -> bool:
    """Return whether a value needs a line for each of its parts."""
    if not isinstance(value, list):
        return isinstance(value, dict) and bool(value)
    for entry in value:
        if isinstance(entry, dict | list) or len(str(entry)) > _MAX_INLINE_CHARS or "," in str(entry):
            return True
    return False


def is_markdown(text: str) -> bool:
    """Return whether text has headings, tables, code, bold or links. Any other reads well as it is."""
    return len(text) <= _MAX_MARKDOWN_CHARS and _MARKDOWN.search(text) is not None


def draw_prose(text: str, width: int, view: View, style: str = PLAIN) -> Iterator[Line]:
    """Draw what a model wrote, with its Markdown laid out unless the reviewer has asked for the source."""
    if view.source or not is_markdown(text):
        return paragraph(text.strip() or NO_VALUE, width, style)
    from demur_cli.terminal.markdown import draw_markdown

    return draw_markdown(text, width, style)


def draw_turn(turn: Turn, width: int, view: View) -> Iterator[Line]:
    """Draw one turn of a conversation, with its files and calls."""
    if turn["text"] and turn["role"] == "assistant":
        yield from fold(draw_prose(turn["text"], width, view), view)
    elif turn["text"]:
        yield from fold(paragraph(turn["text"].strip(), width), view)
    for file in turn["files"]:
        yield [(PLAIN, fit(word_value(file), width))]
    for call in turn["calls"]:
        yield from draw_call(call, width, view)


def word_call(call: Call) -> str:
    """Write a call with its arguments, as in "refund(order: A1, amount: 20)"."""
    arguments = word_value(call["arguments"]) if call["arguments"] else ""
    return f"{call['tool']}({arguments})"


def draw_call(call: Call, width: int, view: View, style: str = PLAIN) -> Iterator[Line]:
    """Draw a call with its arguments and, under it, what it returned or raised."""
    yield from fold(paragraph(word_call(call), width, style), view)
    label = [(QUIET, "→ ")]
    if "error" in call:
        yield from labelled(label, fold(paragraph(f"raised {call['error']}", width - 2, ALERT), view))
    elif "result" in call and view.unfolded:
        yield from labelled(label, _draw_value(call["result"], width - 2))
    elif "result" in call:
        yield from labelled(label, fold(paragraph(word_value(call["result"]), width - 2), view))


def fold(lines: Iterator[Line], view: View) -> Iterator[Line]:
    """Cut lines short, so that they cannot push the rest off the screen, unless the view is unfolded."""
    if view.unfolded:
        yield from lines
        return
    yield from islice(lines, _FOLDED_LINES)
    rest = list(islice(lines, 2))
    if len(rest) > 1:
        rest = [[(QUIET, "… h shows all")]]
    yield from rest

"""Reading a pair: its input and outputs as text, the words that differ, and the values that differ.

A run may come from any harness, so nothing here assumes Demur's own form of input or output.
"""

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from demur.domain import jsontext
from demur.domain.conversation import last_question
from demur.domain.errors import and_more
from demur.domain.fields import as_list, value_text
from demur.domain.inputs import title_of, without_files
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import parse_output
from demur.domain.values import Difference, differences, infer_spec
from demur_cli.formatting import shorten

# Text that would be mistaken for another type of value, if it were written without quotes.
_LOOKS_LIKE_JSON = re.compile(r"true|false|null|\[\]|\{\}|-?[0-9][0-9.eE+-]*")
_MAX_HEADLINE_CHARS = 80
# A word, a line break, a run of spaces, or any other character. Chinese and Japanese are written without
# spaces, so each of their characters is a token.
_TOKEN = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\n|[^\S\n]+|.")
_MAX_COMPARISONS = 4_000_000  # difflib takes quadratic time, so anything larger is marked whole.
_CONTEXT_LINES = 2  # the identical lines that stay visible on each side of a fold
_MIN_FOLDED_LINES = 3


def readable(input: Json) -> Json:
    """Copy an input for a person to read: a file is only named, and Demur's notes of types are left out."""
    if items_of(input):
        input = {name: value for name, value in input.items() if name != "types"}
    return without_files(input)


def outline(value: Json) -> str:
    """Write text as it is, and any other value as indented `key: value` lines."""
    if isinstance(value, str):
        return value
    return "\n".join(_outline_lines(value))


def _outline_lines(value: Json) -> list[str]:
    lines = []
    if isinstance(value, dict) and value:
        for key, child in value.items():
            child_lines = _outline_lines(child)
            has_children = isinstance(child, dict | list) and len(child) > 0
            if has_children or len(child_lines) > 1:
                lines.append(f"{key}:")
                lines += _indented(child_lines)
            else:
                lines.append(f"{key}: {child_lines[0]}")
    elif isinstance(value, list) and value:
        for child in value:
            first_line, *other_lines = _outline_lines(child)
            lines.append(f"- {first_line}")
            lines += _indented(other_lines)
    elif isinstance(value, str) and value.strip() and not _LOOKS_LIKE_JSON.fullmatch(value):
        lines = value.split("\n")
    else:
        lines = [jsontext.dumps(value)]
    return lines


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def headline(input: Json) -> str:
    """Write one short line that tells a reader which input this is."""
    items = list(items_of(input).values())
    if not items:
        # The first message of a chat is often a system prompt, which all inputs share.
        messages = input.get("messages") if isinstance(input, dict) else input
        return shorten(last_question(messages) or outline(readable(input)), _MAX_HEADLINE_CHARS)
    text = shorten(title_of(items[0], input), _MAX_HEADLINE_CHARS)
    if len(items) > 1:
        text += f" ({and_more(len(items) - 1)})"
    return text


def items_of(input: Json) -> dict[str, JsonObject]:
    """Return the items of an input that has Demur's form, by id. Any other input has none."""
    if not isinstance(input, dict) or not isinstance(input.get("items"), list):
        return {}
    return {str(item["id"]): item for item in input["items"] if isinstance(item, dict) and "id" in item}


def find_changes(
    input: Json, a: Json, b: Json, spec: OutputSpec | None, scale: Sequence[str]
) -> list[Difference]:
    """List the values that two outputs give differently. There are none unless both are valid decisions.

    A run file names no feature, so without a `spec` it is inferred from the outputs and the `scale`.
    """
    spec = spec or infer_spec([a, b], scale)
    if spec is None:
        return []
    item_ids = list(items_of(input)) or [""]  # Any other input is one item.
    parsed_a, parsed_b = (parse_output(spec, item_ids, output) for output in (a, b))
    if parsed_a.status != "ok" or parsed_b.status != "ok":
        return []
    return differences(spec, parsed_a, parsed_b)


def directions(changes: Sequence[Difference]) -> list[str]:
    """Name each sort of change once. Any move on a scale is only "higher" or "lower"."""
    names = set()
    for change in changes:
        field = f"{change.field.name}: " if change.field.part == "field" else ""
        if change.rise:
            names.add(field + ("higher" if change.rise > 0 else "lower"))
        elif change.field.many:  # Unlike the store's counts, a comparison may quote a tag that is free text.
            old, new = ({value_text(tag) for tag in as_list(tags)} for tags in (change.old, change.new))
            names.update(f"{field}add {tag}" for tag in new - old)
            names.update(f"{field}remove {tag}" for tag in old - new)
        else:
            names.update(change.directions)
    return sorted(names)


def describe_changes(input: Json, changes: Sequence[Difference]) -> list[str]:
    """Write each change of a value that is not prose, after its item's title if there are several items."""
    items = items_of(input)
    lines = []
    for change in changes:
        if change.field.form == "text":
            continue
        line = f"{change.old_text} → {change.new_text}"
        if change.item and len(items) > 1:
            line += f", in {quote(title_of(items[change.item]))}"
        lines.append(shorten(line))
    return lines


class Span(NamedTuple):
    """A piece of a line, and whether it differs from the other output."""

    differs: bool
    text: str


MarkedLine = list[Span]


class Block(NamedTuple):
    """Lines of the two outputs that belong side by side, or a fold that stands for identical lines."""

    a: list[MarkedLine]
    b: list[MarkedLine]
    folded: int = 0  # the number of lines in a fold


class _Stretch(NamedTuple):
    """Corresponding parts of two sequences of lines or of tokens."""

    is_same: bool
    a: Sequence[str]
    b: Sequence[str]


def side_by_side(a: Json, b: Json, *, fold: bool = True) -> list[Block]:
    """Line up two outputs, and mark the words that differ. With `fold`, long identical parts are left out."""
    a, b = without_files(a), without_files(b)
    if _is_prose_alone(a) and _is_prose_alone(b):
        a, b = a["prose"], b["prose"]
    text_a, text_b = outline(a), outline(b)
    if text_a.split() == text_b.split():
        # They differ only in white space or in type, which JSON shows and an outline does not.
        text_a = json.dumps(a, indent=2, ensure_ascii=False)
        text_b = json.dumps(b, indent=2, ensure_ascii=False)
    blocks = []
    for stretch in _align(text_a.split("\n"), text_b.split("\n")):
        if stretch.is_same:
            blocks += _identical_blocks(stretch.a, fold)
        else:
            blocks.append(_differing_block("\n".join(stretch.a), "\n".join(stretch.b)))
    return blocks


def _is_prose_alone(output: Json) -> bool:
    return isinstance(output, dict) and output.keys() == {"prose"}


def _identical_blocks(texts: Sequence[str], fold: bool) -> list[Block]:
    """Make blocks of lines that both outputs have, folding their middle if it is long enough."""
    lines = [[Span(False, text)] for text in texts]
    middle = len(lines) - 2 * _CONTEXT_LINES
    if not fold or middle < _MIN_FOLDED_LINES:
        return [Block(lines, lines)]
    head = lines[:_CONTEXT_LINES]
    tail = lines[-_CONTEXT_LINES:]
    return [Block(head, head), Block([], [], folded=middle), Block(tail, tail)]


def _differing_block(text_a: str, text_b: str) -> Block:
    """Compare two texts word by word."""
    spans_a = []
    spans_b = []
    stretches = _align(_TOKEN.findall(text_a), _TOKEN.findall(text_b))
    for index, stretch in enumerate(stretches):
        piece_a, piece_b = "".join(stretch.a), "".join(stretch.b)
        # A space between two differences is marked too, so that a changed phrase reads as one piece.
        is_inner_space = 0 < index < len(stretches) - 1 and piece_a.isspace()
        differs = not stretch.is_same or is_inner_space
        spans_a.append(Span(differs, piece_a))
        spans_b.append(Span(differs, piece_b))
    return Block(_split_into_lines(spans_a), _split_into_lines(spans_b))


def _split_into_lines(spans: list[Span]) -> list[MarkedLine]:
    """Join neighbouring spans that are marked alike, and cut them at line breaks. No text gives no lines."""
    lines: list[MarkedLine] = [[]]
    for differs, neighbours in groupby(spans, key=lambda span: span.differs):
        joined = "".join(span.text for span in neighbours)
        for index, text in enumerate(joined.split("\n")):
            if index > 0:
                lines.append([])
            if text:
                lines[-1].append(Span(differs, text))
    if lines == [[]]:
        return []
    return lines


def _align(a: Sequence[str], b: Sequence[str]) -> list[_Stretch]:
    """Cut two sequences into stretches that are the same in both, and stretches that are not."""
    # Taking off the common start and end first leaves difflib much less to do.
    head = _common_start(a, b)
    tail = _common_start(a[head:][::-1], b[head:][::-1])
    middle_a = a[head : len(a) - tail]
    middle_b = b[head : len(b) - tail]

    stretches = []
    if head:
        stretches.append(_Stretch(True, a[:head], b[:head]))
    if len(middle_a) * len(middle_b) > _MAX_COMPARISONS:
        stretches.append(_Stretch(False, middle_a, middle_b))
    else:
        for tag, start_a, end_a, start_b, end_b in SequenceMatcher(None, middle_a, middle_b).get_opcodes():
            stretches.append(_Stretch(tag == "equal", middle_a[start_a:end_a], middle_b[start_b:end_b]))
    if tail:
        stretches.append(_Stretch(True, a[-tail:], b[-tail:]))
    return stretches


def _common_start(a: Sequence[str], b: Sequence[str]) -> int:
    """Count the leading elements that two sequences have in common."""
    shorter = min(len(a), len(b))
    return next((index for index in range(shorter) if a[index] != b[index]), shorter)

"""Reading a pair: its input and outputs as text, the words that differ, and the values that differ.

A run may come from any harness, so nothing here assumes Demur's own form of input or output.
"""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from textwrap import indent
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

_MAX_HEADLINE_CHARS = 80
# A word, a line break, a run of spaces, or any other character. Chinese and Japanese are written without
# spaces, so each of their characters is a token.
_TOKEN = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\n|[^\S\n]+|\u200d?.")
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
        return value.replace("\r\n", "\n")
    if not value or not isinstance(value, dict | list):
        return jsontext.dumps(value)
    if isinstance(value, list):
        return "\n".join("- " + outline(child).replace("\n", "\n  ") for child in value)
    lines = []
    for key, child in value.items():
        text = outline(child)
        is_nested = "\n" in text or (child and isinstance(child, dict | list))
        lines.append(f"{key}:\n{indent(text, '  ')}" if is_nested else f"{key}: {text}")
    return "\n".join(lines)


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
    """A piece of an output, and whether it differs from the other output."""

    text: str
    differs: bool = False


class Row(NamedTuple):
    """Lines of the two outputs that belong side by side, or a fold that stands for identical lines."""

    a: list[Span]
    b: list[Span]
    folded: int = 0  # the number of lines in a fold


def side_by_side(a: Json, b: Json, *, fold: bool = True) -> Iterator[Row]:
    """Line up two outputs, and mark the words that differ. With `fold`, long identical parts are left out."""
    a, b = without_files(a), without_files(b)
    if all(isinstance(output, dict) and output.keys() == {"prose"} for output in (a, b)):
        a, b = a["prose"], b["prose"]
    text_a, text_b = outline(a), outline(b)
    if text_a.split() == text_b.split():
        # They differ only in white space or in type, which JSON shows and an outline does not.
        text_a, text_b = (json.dumps(output, indent=2, ensure_ascii=False) for output in (a, b))
    for is_same, lines_a, lines_b in _align(text_a.split("\n"), text_b.split("\n")):
        folded = len(lines_a) - 2 * _CONTEXT_LINES
        if is_same and fold and folded >= _MIN_FOLDED_LINES:
            yield _identical(lines_a[:_CONTEXT_LINES])
            yield Row([], [], folded)
            yield _identical(lines_a[-_CONTEXT_LINES:])
        elif is_same:
            yield _identical(lines_a)
        else:
            yield _word_by_word("\n".join(lines_a), "\n".join(lines_b))


def _identical(lines: list[str]) -> Row:
    spans = [Span("\n".join(lines))]
    return Row(spans, spans)


def _word_by_word(text_a: str, text_b: str) -> Row:
    row = Row([], [])
    for is_same, tokens_a, tokens_b in _align(_TOKEN.findall(text_a), _TOKEN.findall(text_b)):
        for spans, tokens in ((row.a, tokens_a), (row.b, tokens_b)):
            if tokens:
                spans.append(Span("".join(tokens), differs=not is_same))
    return row


def _align(a: list[str], b: list[str]) -> Iterator[tuple[bool, list[str], list[str]]]:
    """Cut two lists into corresponding parts, and say of each whether it is the same in both."""
    # Taking off the common start and end first leaves difflib much less to do.
    head = _common_start(a, b)
    a, b = a[len(head) :], b[len(head) :]
    tail = _common_start(a[::-1], b[::-1])[::-1]
    a, b = a[: len(a) - len(tail)], b[: len(b) - len(tail)]
    if head:
        yield True, head, head
    if len(a) * len(b) > _MAX_COMPARISONS:
        yield False, a, b
    else:
        for tag, start_a, end_a, start_b, end_b in SequenceMatcher(None, a, b).get_opcodes():
            yield tag == "equal", a[start_a:end_a], b[start_b:end_b]
    if tail:
        yield True, tail, tail


def _common_start(a: list[str], b: list[str]) -> list[str]:
    return [same for same, _ in takewhile(lambda both: both[0] == both[1], zip(a, b, strict=False))]

"""Marking the words that differ between two outputs, for the judge's screen and the report's page."""

import json
import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from demur.domain.jsontext import Json
from demur_cli.compare.outlines import outline

# A word, a line break, a run of spaces, or any other character. Chinese and Japanese are written without
# spaces, so each of their characters is a token.
_TOKEN = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\n|[^\S\n]+|.")
_MAX_COMPARISONS = 4_000_000  # difflib takes quadratic time, so anything larger is marked whole.
_CONTEXT_LINES = 2  # the identical lines that stay visible on each side of a fold
_MIN_FOLDED_LINES = 3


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
    length = 0
    for element_a, element_b in zip(a, b, strict=False):
        if element_a != element_b:
            break
        length += 1
    return length

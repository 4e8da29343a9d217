"""A pair as lines: its input, and its two outputs side by side or stacked."""

import sys
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from demur.domain.inputs import title_of
from demur_cli.compare.differences import Spans, blocks, differing_items, outline
from demur_cli.compare.judgements import Pair
from demur_cli.output import count, one_line
from demur_cli.terminal.bars import divider
from demur_cli.terminal.style import DIFFERS, KEY, PLAIN, QUIET, STRONG
from demur_cli.terminal.text import Line, clip, labelled, line_cells, paragraph, wrap

SIDE_BY_SIDE = 72  # the narrowest screen that has room for two columns

_MARKED = f"{DIFFERS} {STRONG}"  # bold is what remains under NO_COLOR
_GUTTER = " │ "
_BLANK = [(PLAIN, "")]  # unlike an empty list, which is what a pane pads with


def input_lines(pair: Pair, width: int) -> Iterator[Line]:
    """For a decision, the items that were judged differently come before the whole input."""
    differing = differing_items(pair.input, pair.a, pair.b)
    several = differing and len(pair.input["items"]) > 1
    for item, a, b in differing if several else ():
        yield from paragraph(one_line(title_of(item)), width, STRONG)
        yield [(KEY, "A "), (_MARKED, one_line(a)), (KEY, "   B "), (_MARKED, one_line(b))]
        yield from _hanging(outline({key: value for key, value in item.items() if key != "title"}), width)
        yield _BLANK
    if several:
        yield [(QUIET, "The whole input:")]
    yield from _hanging(outline(pair.input), width)


def _hanging(text: str, width: int) -> Iterator[Line]:
    """A long value wraps under its own key, so that the outline keeps its shape."""
    for line in text.split("\n"):
        depth = min(len(line) - len(line.lstrip(" -")), width // 3) if line.strip(" -") else 0
        rows = paragraph(line[depth:].removesuffix("\r"), width - depth)
        yield from labelled([(PLAIN, line[:depth])], rows)


def output_heading(width: int, hint: str) -> Line:
    if width < SIDE_BY_SIDE:
        return divider(width, [(STRONG, "Outputs")], hint)
    column = _column(width)
    right = divider(width - column - 2, [(KEY, "B")], hint)
    return [*divider(column + 1, [(KEY, "A")]), (QUIET, "┬"), *right]


def output_lines(pair: Pair, width: int, *, fold: bool) -> Iterator[Line]:
    found = blocks(pair.a, pair.b, fold=fold)
    if width < SIDE_BY_SIDE:
        for side in ("a", "b"):
            yield divider(width, [(KEY, side.upper())])
            for block in found:
                yield from _folded(block.folded) or _wrapped(getattr(block, side), width)
        return
    column = _column(width)
    for block in found:
        lefts, rights = (_folded(block.folded) or _wrapped(side, column) for side in (block.a, block.b))
        for left, right in zip_longest(lefts, rights, fillvalue=Line()):
            yield [*left, (PLAIN, " " * (column - line_cells(left))), (QUIET, _GUTTER), *right]


def _column(width: int) -> int:
    return (width - len(_GUTTER)) // 2


def _folded(lines: int) -> list[Line]:
    return [[(QUIET, f"⋯ {count(lines, 'identical line')} (f shows)")]] if lines else []


def _wrapped(lines: Iterable[Spans], width: int) -> Iterator[Line]:
    for spans in lines:
        # A carriage return at the end of a line would be spelled out, and is only a Windows line break.
        styled = [(_MARKED if differs else PLAIN, text.removesuffix("\r")) for differs, text in spans]
        line = clip(styled, sys.maxsize)
        # Wrapping only ever drops characters, so each that remains is the next of its kind in the line.
        letters = ((style, letter) for style, text in line for letter in text)
        for row in wrap("".join(text for _, text in line), width):
            drawn = [
                next((found for found in letters if found[1] == letter), (PLAIN, letter)) for letter in row
            ]
            yield drawn or _BLANK

"""Drawing the contents of the judge's screen: a pair's input, its two outputs, and the help."""

import sys
from collections.abc import Iterator
from itertools import groupby, zip_longest

from demur.domain.inputs import title_of
from demur_cli.compare.changes import Change, find_changes
from demur_cli.compare.differences import Block, MarkedLine, side_by_side
from demur_cli.compare.judgements import SIDES, Pair, Side
from demur_cli.compare.outlines import items_of, outline
from demur_cli.formatting import count
from demur_cli.output import one_line
from demur_cli.terminal.text import (
    DIFFERS,
    KEY,
    PLAIN,
    QUIET,
    STRONG,
    Line,
    clip,
    divider,
    labelled,
    line_cells,
    paragraph,
    wrap,
)

_MIN_WIDTH_FOR_COLUMNS = 72  # On a narrower screen, the outputs are stacked.
_MARKED = f"{DIFFERS} {STRONG}"  # The bold is what remains under NO_COLOR.
_GUTTER = " │ "
_BLANK_LINE = [(PLAIN, "")]  # An empty list would be taken for the padding of a pane.

_HELP_KEY_WIDTH = 11
_HELP = (
    ("e", "The two are equivalent: neither serves the input better."),
    ("a  b", "That side is better. Then say how much:"),
    ("1", "Material: a user would notice, and be worse off."),
    ("2", "Minor: a matter of taste or wording."),
    ("d  Enter", "Defer. The pair comes back in the next sitting."),
    ("n", "Write a note, to be saved with this pair's answer."),
    ("u", "Undo the last answer."),
    ("↑ ↓  j k", "Scroll. Space, Page Up and Page Down move further."),
    ("Tab", "Enlarge and scroll the input; again for the outputs."),
    ("f", "Show or fold identical lines."),
    ("q  Ctrl-C", "Leave. Every answer is already saved."),
)


def help_lines(width: int) -> Iterator[Line]:
    """Draw the help, which explains each key."""
    yield from paragraph("The sides are shuffled for each pair. Highlighted words differ.", width)
    yield []
    for keys, meaning in _HELP:
        yield from labelled([(KEY, keys.ljust(_HELP_KEY_WIDTH))], paragraph(meaning, width - _HELP_KEY_WIDTH))


def input_lines(pair: Pair, width: int) -> Iterator[Line]:
    """Draw what the outputs say differently of each item, and then the pair's input."""
    has_several_items = len(items_of(pair.input)) > 1
    changes = find_changes(pair.input, pair.a, pair.b, pair.scale)
    has_changed_items = False
    for item, item_changes in groupby(changes, key=lambda change: change.item):
        if item is None:
            continue
        has_changed_items = True
        if has_several_items:
            yield from paragraph(one_line(title_of(item)), width, STRONG)
        for change in item_changes:
            yield from _change_lines(change, width)
        if has_several_items:
            other_fields = {name: value for name, value in item.items() if name != "title"}
            yield from _wrap_outline(outline(other_fields), width)
        yield _BLANK_LINE
    if has_changed_items and has_several_items:
        yield [(QUIET, "The whole input:")]
    yield from _wrap_outline(outline(pair.input), width)


def _change_lines(change: Change, width: int) -> list[Line]:
    """Draw what each side says: on one line if that fits, and otherwise on a line each."""
    field: Line = []
    if change.field is not None:
        field = [(PLAIN, f"{one_line(change.field)}  ")]
    side_a = [(KEY, "A "), (_MARKED, one_line(change.a))]
    side_b = [(KEY, "B "), (_MARKED, one_line(change.b))]
    line = [*field, *side_a, (PLAIN, "   "), *side_b]
    if line_cells(line) <= width:
        return [line]
    return [clip([*field, *side_a], width), clip([*field, *side_b], width)]


def _wrap_outline(text: str, width: int) -> Iterator[Line]:
    """Wrap each line under its own indentation, so that the outline keeps its shape."""
    for line in text.split("\n"):
        content = line.lstrip(" -")
        indent = 0
        if content:
            indent = min(len(line) - len(content), width // 3)
        rows = paragraph(line[indent:].removesuffix("\r"), width - indent)
        yield from labelled([(PLAIN, line[:indent])], rows)


def output_heading(width: int, hint: str) -> Line:
    """Draw the rule above the outputs, with a hint about scrolling at its end."""
    if width < _MIN_WIDTH_FOR_COLUMNS:
        return divider(width, [(STRONG, "Outputs")], hint)
    left_width = _column_width(width) + 1
    left = divider(left_width, [(KEY, "A")])
    right = divider(width - left_width - 1, [(KEY, "B")], hint)
    return [*left, (QUIET, "┬"), *right]


def output_lines(pair: Pair, width: int, *, fold: bool) -> Iterator[Line]:
    """Draw the two outputs with their differences marked: in two columns, or stacked on a narrow screen."""
    blocks = side_by_side(pair.a, pair.b, fold=fold)
    if width < _MIN_WIDTH_FOR_COLUMNS:
        return _stacked(blocks, width)
    return _in_columns(blocks, _column_width(width))


def _column_width(width: int) -> int:
    return (width - len(_GUTTER)) // 2


def _stacked(blocks: list[Block], width: int) -> Iterator[Line]:
    for side in SIDES:
        yield divider(width, [(KEY, side.upper())])
        for block in blocks:
            yield from _block_lines(block, side, width)


def _in_columns(blocks: list[Block], column_width: int) -> Iterator[Line]:
    for block in blocks:
        left_lines = _block_lines(block, "a", column_width)
        right_lines = _block_lines(block, "b", column_width)
        for left, right in zip_longest(left_lines, right_lines, fillvalue=Line()):
            padding = " " * (column_width - line_cells(left))
            yield [*left, (PLAIN, padding), (QUIET, _GUTTER), *right]


def _block_lines(block: Block, side: Side, width: int) -> Iterator[Line]:
    """Draw one side of a block."""
    if block.folded:
        yield [(QUIET, f"⋯ {count(block.folded, 'identical line')} (f shows)")]
        return
    lines = block.a if side == "a" else block.b
    for line in lines:
        yield from _wrap_marked(line, width)


def _wrap_marked(line: MarkedLine, width: int) -> Iterator[Line]:
    """Wrap a line at its spaces, while each character keeps its style."""
    styled: Line = []
    for span in line:
        style = _MARKED if span.differs else PLAIN
        # A carriage return at the end is only part of a Windows line break, and should not be spelled out.
        styled.append((style, span.text.removesuffix("\r")))
    # Clipping to no limit only makes the text safe to draw, in the same way as `wrap` will.
    characters: Line = []
    for style, text in clip(styled, sys.maxsize):
        for character in text:
            characters.append((style, character))

    unused = iter(characters)
    for row in wrap("".join(character for _, character in characters), width):
        drawn = [(_take_style(character, unused), character) for character in row]
        yield drawn or _BLANK_LINE


def _take_style(character: str, unused: Iterator[tuple[str, str]]) -> str:
    """Return the style of the next such character, skipping the spaces that wrapping dropped before it."""
    for style, candidate in unused:
        if candidate == character:
            return style
    return PLAIN

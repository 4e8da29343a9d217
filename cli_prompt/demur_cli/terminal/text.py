"""Fitting and wrapping by terminal cells. Everything here makes its text harmless first."""

import re
from collections.abc import Iterable, Iterator

from prompt_toolkit.utils import get_cwidth

from demur_cli.output import clean, one_line
from demur_cli.terminal.style import PLAIN

Line = list[tuple[str, str]]  # (style, text) pairs

_WORD = re.compile(r"( *)([^ ]+)")
# Terminals disagree on the width of emoji that are joined or restyled, and a wrong width leaves stray
# characters on the screen. Their plain parts have one width everywhere.
_EMOJI_GLUE = re.compile("\ufe0f|\u200d(?=[\u2190-\u2bff\U0001f000-\U0001faff])|[\U0001f3fb-\U0001f3ff]")


def _drawable(text: str) -> str:
    return _EMOJI_GLUE.sub("", clean(text)).replace("\xa0", " ")


def cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(get_cwidth, text))


def line_cells(line: Line) -> int:
    return sum(cells(text) for _, text in line)


def _fitting(text: str, width: int, start: int = 0) -> int:
    """Where the longest run of characters from `start` that fits in `width` cells ends."""
    for place in range(start, len(text)):
        width -= get_cwidth(text[place])
        if width < 0:
            return place
    return len(text)


def fit(text: str, width: int, *, pad: bool = False) -> str:
    """`text` on one line of at most `width` cells; with `pad`, of exactly that many."""
    text = one_line(text)
    if _fitting(text, width) < len(text):
        text = text[: _fitting(text, width - 1)].rstrip() + "…" if width > 0 else ""
    return text + " " * (width - cells(text)) if pad else text


def clip(line: Line, width: int) -> Line:
    """A line cut to `width` cells, with its spacing kept."""
    line = [(style, _drawable(text).replace("\n", " ")) for style, text in line]
    if line_cells(line) <= width:
        return line
    kept: Line = []
    room = width - 1
    for style, text in line:
        end = _fitting(text, room)
        if end < len(text):
            return [*kept, (style, text[:end] + "…")] if width > 0 else []
        kept.append((style, text))
        room -= cells(text)
    return kept


def spread(left: Line, right: Line, width: int) -> Line:
    """`left` and `right` at the two ends of a line. The left one gives way."""
    left = clip(left, width - line_cells(right) - 1)
    return [*left, (PLAIN, " " * (width - line_cells(left) - line_cells(right))), *right]


def wrap(text: str, width: int) -> Iterator[str]:
    """Lines of at most `width` cells, made as they are needed. Line breaks and indentation are kept."""
    width = max(width, 2)
    for paragraph in _drawable(text).split("\n"):
        line, used = "", 0
        for match in _WORD.finditer(paragraph):
            gap, word = match.groups()
            size = cells(word)
            if used + len(gap) + size <= width:
                line, used = line + gap + word, used + len(gap) + size
                continue
            if line:
                yield line
            start = 0
            while (end := _fitting(word, width, start)) < len(word):
                yield word[start:end]
                start = end
            line, used = word[start:], cells(word[start:])
        yield line


def paragraph(text: str, width: int, style: str = PLAIN) -> Iterator[Line]:
    return ([(style, line)] for line in wrap(text, width))


def labelled(label: Line, lines: Iterable[Line]) -> Iterator[Line]:
    """`label` before the first line, and as much space before the others."""
    indent: Line = [(PLAIN, " " * line_cells(label))]
    for place, line in enumerate(lines):
        yield [*(indent if place else label), *line]


def flow(pieces: Iterable[Line], width: int, gap: int = 2) -> list[Line]:
    """Pieces side by side, on as many lines as they need. A piece is never split."""
    lines: list[Line] = []
    for piece in pieces:
        if lines and line_cells(lines[-1]) + gap + line_cells(piece) <= width:
            lines[-1] += [(PLAIN, " " * gap), *piece]
        else:
            lines.append(list(piece))
    return lines

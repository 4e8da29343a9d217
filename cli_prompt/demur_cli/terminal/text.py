"""Styled lines of text: measuring, cutting and wrapping them, and the bars that frame a screen.

Widths are in terminal cells, of which a Chinese character or an emoji takes two. The functions that cut
and wrap also clean the text, so that it cannot steer the terminal.
"""

import re
from collections.abc import Iterable, Iterator

from prompt_toolkit.utils import get_cwidth

from demur_cli.output import clean, one_line

Line = list[tuple[str, str]]  # (style, text) pairs

# The styles take the terminal's own palette and never set a background, so they suit light and dark themes
# alike. Yellow and blue are left out, since each is unreadable on one of the two. Colour only ever repeats
# what a word or a mark says, so nothing is lost under NO_COLOR.
PLAIN = ""
STRONG = "bold"
QUIET = "dim"
ACCENT = "ansicyan"
KEY = "ansicyan bold"
GOOD = "ansigreen"
DIFFERS = "ansimagenta"
MARKED = f"{DIFFERS} {STRONG}"  # The bold is what remains under NO_COLOR.
ALERT = "ansired bold"
SELECTED = "reverse"

_ELLIPSIS = "…"
_CELLS_AROUND_TITLE = 4  # "─ " before it, and at least " ─" after it.
_WIDEST_CHARACTER = 2
_SPACES_AND_WORD = re.compile(r"( *)([^ ]+)")
# Terminals disagree on the width of emoji that are joined or restyled, and a wrong width leaves stray
# characters on the screen. Their plain parts have one width everywhere.
_EMOJI_MODIFIERS = re.compile("\ufe0f|\u200d(?=[\u2190-\u2bff\U0001f000-\U0001faff])|[\U0001f3fb-\U0001f3ff]")


def cells(text: str) -> int:
    """Measure the width of text."""
    if text.isascii():
        return len(text)
    return sum(map(get_cwidth, text))


def line_cells(line: Line) -> int:
    """Measure the width of a line."""
    return sum(cells(text) for _, text in line)


def fit(text: str, width: int, *, pad: bool = False) -> str:
    """Put text on one line of at most `width` cells or, with `pad`, of exactly that many."""
    text = "".join(part for _, part in clip([(PLAIN, one_line(text))], width))
    if pad:
        text += " " * (width - cells(text))
    return text


def clip(line: Line, width: int) -> Line:
    """Cut a line to `width` cells, keeping its spacing and its styles."""
    if width <= 0:
        return []
    line = [(style, _drawable(text).replace("\n", " ")) for style, text in line]
    if line_cells(line) <= width:
        return line
    clipped = []
    room = width - len(_ELLIPSIS)
    for style, text in line:
        end = _end_of_fit(text, room)
        if end < len(text):
            clipped.append((style, text[:end].rstrip() + _ELLIPSIS))
            break
        clipped.append((style, text))
        room -= cells(text)
    return clipped


def spread(left: Line, right: Line, width: int) -> Line:
    """Put `left` and `right` at the two ends of a line. If they do not both fit, the left one is cut."""
    left = clip(left, width - line_cells(right) - 1)
    gap = " " * (width - line_cells(left) - line_cells(right))
    return [*left, (PLAIN, gap), *right]


def wrap(text: str, width: int) -> Iterator[str]:
    """Yield lines of at most `width` cells, as they are needed. Line breaks and indentation are kept."""
    width = max(width, _WIDEST_CHARACTER)
    for source_line in _drawable(text).split("\n"):
        yield from _wrap_line(source_line, width)


def _wrap_line(text: str, width: int) -> Iterator[str]:
    line = ""
    used = 0
    for match in _SPACES_AND_WORD.finditer(text):
        spaces, word = match.groups()
        needed = len(spaces) + cells(word)
        if used + needed <= width:
            line += spaces + word
            used += needed
            continue
        if line:
            yield line
        # A word that is wider than a whole line is broken, and its last piece starts the next line.
        start = 0
        end = _end_of_fit(word, width)
        while end < len(word):
            yield word[start:end]
            start = end
            end = _end_of_fit(word, width, start)
        line = word[start:]
        used = cells(line)
    yield line


def paragraph(text: str, width: int, style: str = PLAIN) -> Iterator[Line]:
    """Wrap text into lines of one style."""
    for line in wrap(text, width):
        yield [(style, line)]


def labelled(label: Line, lines: Iterable[Line]) -> Iterator[Line]:
    """Put `label` before the first line, and as much space before the others."""
    indent = [(PLAIN, " " * line_cells(label))]
    prefix = label
    for line in lines:
        yield [*prefix, *line]
        prefix = indent


def flow(pieces: Iterable[Line], width: int, gap: int = 2) -> list[Line]:
    """Set pieces side by side, on as many lines as they need. A piece is never split."""
    lines: list[Line] = []
    for piece in pieces:
        if lines and line_cells(lines[-1]) + gap + line_cells(piece) <= width:
            lines[-1] += [(PLAIN, " " * gap), *piece]
        else:
            lines.append(list(piece))
    return lines


def key_bar(keys: Iterable[tuple[str, str]], width: int) -> list[Line]:
    """Draw each (key, meaning), on as many lines as it takes to keep them all on screen."""
    pieces = [[(KEY, key), (PLAIN, f" {meaning}")] for key, meaning in keys]
    return flow(pieces, width)


def divider(width: int, title: Line | None = None, hint: str = "") -> Line:
    """Draw a horizontal line, with a title near its left end and a hint near its right."""
    end = ""
    if hint:
        end = f" {hint} ─"
    start = []
    if title:
        start = [(QUIET, "─ "), *clip(title, width - len(end) - _CELLS_AROUND_TITLE), (PLAIN, " ")]
    middle = "─" * (width - line_cells(start) - len(end))
    return [*start, (QUIET, middle + end)]


def heading_line(title: str, width: int, hint: str = "") -> Line:
    """Draw a divider with a title in bold."""
    return divider(width, [(STRONG, title)], hint)


def title_bar(name: str, remark: str, done: int, total: int, width: int) -> Line:
    """Draw a screen's first line: its name and a remark, and at the right how many items are done."""
    length = width // 5
    filled = length * done // max(total, 1)
    bar = [(ACCENT, "━" * filled), (QUIET, "─" * (length - filled)), (PLAIN, f" {done:,} of {total:,}")]
    return spread([(KEY, name), (QUIET, f" · {remark}")], bar, width)


def _drawable(text: str) -> str:
    """Clean text, and take out what terminals draw at different widths."""
    text = _EMOJI_MODIFIERS.sub("", clean(text))
    return text.replace("\xa0", " ")  # prompt_toolkit would underline a no-break space.


def _end_of_fit(text: str, width: int, start: int = 0) -> int:
    """Return the index after the last character, counting from `start`, that fits in `width` cells."""
    used = 0
    for index in range(start, len(text)):
        used += get_cwidth(text[index])
        if used > width:
            return index
    return len(text)

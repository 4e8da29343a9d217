"""The document that a command builds to show its result, and its forms for a terminal and for Markdown.

Every string in a document is plain text, and may be a user's. Each form escapes it, so the commands never do.
`html_page` has the third form.
"""

import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, TypeAlias

import click

from demur.domain.errors import and_more
from demur.domain.jsontext import Json
from demur_cli.output import clean, one_line, print_json

COMMENT_CHARS = 60_000  # GitHub refuses a comment of more than 65,536

Colour = Literal["", "good", "bad", "amber", "violet", "slate", "grey"]  # Only a page has colours.


@dataclass(frozen=True)
class Heading:
    """A heading. Level 1 is the document's title."""

    text: str
    level: Literal[1, 2, 3] = 2
    colour: Colour = ""


@dataclass(frozen=True)
class Paragraph:
    """Some sentences. `command` follows them, and is never wrapped, so that it can be pasted."""

    text: str
    command: str = ""
    tone: Literal["", "lead", "quiet", "strong", "warning"] = ""


@dataclass(frozen=True)
class Bullets:
    """A list of sentences."""

    items: Sequence[str]

    def __bool__(self) -> bool:
        return bool(self.items)


@dataclass(frozen=True)
class Table:
    """A table whose first `text_columns` columns hold words, and whose others hold figures.

    A terminal and Markdown show at most `limit` rows. A page shows them all.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str | int]]
    text_columns: int = 1
    limit: int | None = None

    def __bool__(self) -> bool:
        return bool(self.rows)

    def text_rows(self, limit: int | None) -> list[list[str]]:
        """Return the first `limit` rows, with each cell as one line of text."""
        return [[_cell_text(cell) for cell in row] for row in self.rows[:limit]]


@dataclass(frozen=True)
class Entry:
    """One case, item or finding: a line that names it, labelled facts, and perhaps a command to run.

    On a page it opens to show `details`. The other forms never read those, so a generator costs them nothing.
    """

    title: str
    facts: Sequence[tuple[str, str]] = ()
    command: str = ""
    details: Iterable["Block"] = ()
    colour: Colour = ""


@dataclass(frozen=True)
class Code:
    """Text whose line breaks and spacing matter."""

    text: str


@dataclass(frozen=True)
class Html:
    """A chart, or another part that only a page can show. Make it with `html_page.tag`, which escapes."""

    source: str
    instead: "Block | None" = None  # what the other forms show in its place


Block: TypeAlias = str | Heading | Paragraph | Bullets | Table | Entry | Code | Html


def section(heading: str, *blocks: Block | None) -> list[Block]:
    """Put a heading over those of the blocks that hold anything. If none does, there is no section."""
    content = [block for block in blocks if block]
    if not content:
        return []
    return [Heading(heading), *content]


def first(blocks: Sequence[Block], limit: int) -> list[Block]:
    """Keep the first `limit` blocks, and count the rest."""
    return [*blocks[:limit], *_left_out(len(blocks), limit)]


def _left_out(total: int, limit: int | None) -> list[str]:
    if limit is None or total <= limit:
        return []
    return [f"{and_more(total - limit).capitalize()}, which --json lists."]


def _cell_text(cell: str | int) -> str:
    if isinstance(cell, int):
        return f"{cell:,}"
    return one_line(cell)


def _as_text(document: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks that text can show. After a table that is cut comes a count of its other rows."""
    for block in document:
        shown = block.instead if isinstance(block, Html) else block
        if shown:
            yield shown
        if isinstance(shown, Table):
            yield from _left_out(len(shown.rows), shown.limit)


# The terminal. Rich is imported where it draws, because loading it would slow every command.

_INDENT = "  "
_COLUMN_GAP = 2
_MAX_PARAGRAPH_WIDTH = 100
_MIN_TEXT_WIDTH = 14
_UNLIMITED_WIDTH = 1_000_000


def print_document(document: Iterable[Block]) -> None:
    """Print a document. Text is wrapped and cut only for a terminal. In a file or a pipe it stays whole."""
    lines: list[str] = []
    previous = None
    for block in _as_text(document):
        if previous is not None and _needs_gap(previous, block):
            lines.append("")
        lines += _terminal_lines(block)
        previous = block
    if lines:
        click.echo("\n".join(lines))


def print_report(value: Json, document: Iterable[Block], as_json: bool) -> None:
    """Print a result as JSON if --json asks for that, and otherwise as a document."""
    if as_json:
        print_json(value)
    else:
        print_document(document)


def _needs_gap(previous: Block, block: Block) -> bool:
    match block:
        case Heading() | Paragraph(tone="strong"):
            return True
        case Table():
            return isinstance(previous, Table | Entry)
    return isinstance(previous, Table) and isinstance(block, Entry)


def _terminal_lines(block: Block) -> Iterator[str]:
    match block:
        case str():
            yield from _wrapped(block, _INDENT)
        case Heading():
            yield click.style(one_line(block.text), bold=True)
        case Paragraph(tone="strong"):
            yield click.style(one_line(f"{block.text} {block.command}"), bold=True)
        case Paragraph(tone="warning"):
            yield from _wrapped(block.text, f"{_INDENT}Warning: ", block.command)
        case Paragraph():
            yield from _wrapped(block.text, _INDENT, block.command)
        case Bullets():
            for item in block.items:
                yield from _wrapped(item, f"{_INDENT}- ")
        case Table():
            yield from _table_lines(block)
        case Entry():
            yield from _entry_lines(block)
        case Code():
            for line in clean(block.text).splitlines():
                yield _INDENT + line


def _entry_lines(entry: Entry) -> Iterator[str]:
    yield from _wrapped(entry.title, _INDENT)
    facts = [(one_line(label), text) for label, text in entry.facts]
    label_width = max((len(label) for label, _ in facts if len(label) <= _MIN_TEXT_WIDTH), default=0)
    for label, text in facts:
        yield from _wrapped(text, _INDENT * 2 + label.ljust(label_width) + " " * _COLUMN_GAP)
    if entry.command:
        yield _INDENT * 2 + _unbroken(entry.command)


def _unbroken(text: str) -> str:
    """Put text on one line. Its runs of spaces stay, since in a command they may be part of an argument."""
    return clean(text).replace("\n", " ")


def _terminal_width() -> int:
    if not sys.stdout.isatty():
        return _UNLIMITED_WIDTH
    # The last column stays empty, because some terminals wrap a line that fills it.
    return shutil.get_terminal_size().columns - 1


def _wrapped(text: str, lead: str, command: str = "") -> list[str]:
    """Wrap text. `lead` starts its first line, and the other lines are indented as far."""
    text, command = one_line(text), _unbroken(command)
    if not sys.stdout.isatty():
        return [lead + f"{text} {command}".strip()]

    from rich.cells import cell_len
    from rich.console import Console
    from rich.text import Text

    room = max(min(_terminal_width(), _MAX_PARAGRAPH_WIDTH) - len(lead), _MIN_TEXT_WIDTH)
    lines = [line.plain.rstrip() for line in Text(text).wrap(Console(), room)]
    if cell_len(lines[-1] + command) < room:
        lines[-1] = f"{lines[-1]} {command}".strip()
    elif command:
        lines.append(command)
    first_line, *other_lines = lines
    return [lead + first_line, *(" " * len(lead) + line for line in other_lines)]


def _table_lines(table: Table) -> list[str]:
    """Lay a table out. Text columns give way to fit the terminal, and figures never do."""
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    rows = [[one_line(heading) for heading in table.header], *table.text_rows(table.limit)]
    grid = Grid.grid(padding=(0, _COLUMN_GAP))
    narrowest = 0
    for index, cells in enumerate(zip(*rows, strict=True)):
        width = max(map(cell_len, cells))
        if index < table.text_columns and width > _MIN_TEXT_WIDTH:
            grid.add_column()
            width = _MIN_TEXT_WIDTH
        else:
            grid.add_column(no_wrap=True, justify="left" if index < table.text_columns else "right")
        narrowest += width + _COLUMN_GAP
    for row in rows:
        grid.add_row(*(Text(cell, no_wrap=True) for cell in row))

    console = Console(width=max(_terminal_width() - len(_INDENT), narrowest - _COLUMN_GAP), height=len(rows))
    lines = []
    for segments in console.render_lines(grid, pad=False):
        lines.append((_INDENT + "".join(segment.text for segment in segments)).rstrip())
    return [click.style(lines[0], dim=True), *lines[1:]]


# Markdown. A word that could be read as anything but itself goes into a code span. Backslashes would not do:
# GitHub still makes a link of an address, a mention of @name and a reference of #12.

_PLAIN_WORD = re.compile(
    r"""
    [("'“‘]*
    (?: [-+−]? \d+ (?: [.,/] \d+ )* %?                      # a number
      | (?! (?i: gh-\d | www\. ) ) [^\W_]+ (?: [-'’] [^\W\d_]+ )*  # a word, which may have hyphens
      | [→·…] )
    [)"'”’.,:;!?…]*
    | =
    """,
    re.VERBOSE,
)
_LIST_MARKER = re.compile(r"^(\d+)([.)])(?= |$)")


def markdown(document: Iterable[Block], limit: int | None = COMMENT_CHARS) -> str:
    """Write a document as Markdown. Blocks that would take it past `limit` characters are left out."""
    parts = []
    length = 0
    for block in _as_text(document):
        part = "\n".join(_markdown_lines(block)) + "\n"
        length += len(part) + 1
        if limit is not None and length > limit:
            parts.append("The rest is too long for a comment. The log has it.\n")
            break
        parts.append(part)
    return "\n".join(parts)


def _markdown_lines(block: Block) -> Iterator[str]:
    match block:
        case str():
            yield _escaped(block)
        case Heading():
            yield f"{'#' * (block.level + 1)} {_escaped(block.text)}"
        case Paragraph():
            text = _escaped(block.text)
            if block.tone == "strong":
                text = f"**{text}**"
            if block.tone == "warning":
                text = f"**Warning:** {text}"
            if block.command:
                text += f" {_code_span(block.command)}"
            yield text
        case Bullets():
            for item in block.items:
                yield f"- {_escaped(item)}"
        case Table():
            yield _markdown_row(block.header)
            figure_columns = len(block.header) - block.text_columns
            yield "|" + "---|" * block.text_columns + "--:|" * figure_columns
            yield from map(_markdown_row, block.text_rows(block.limit))
        case Entry():
            yield f"- {_escaped(block.title)}"
            for label, text in block.facts:
                lead = f"{_escaped(label)}: " if label else ""
                yield f"  - {lead}{_code_span(text)}"
            if block.command:
                yield f"  - {_code_span(block.command)}"
        case Code():
            fence = "`" * max(_most_backticks(block.text) + 1, 3)
            yield f"{fence}text\n{clean(block.text).rstrip()}\n{fence}"


def _markdown_row(cells: Sequence[str]) -> str:
    # A bar ends a cell even inside a code span.
    escaped = [_escaped(cell).replace("|", "\\|") for cell in cells]
    return f"| {' | '.join(escaped)} |"


def _escaped(text: str) -> str:
    """Write text on one line, with each run of words that are not plain in a code span."""
    parts = []
    for is_plain, words in groupby(one_line(text).split(), key=_is_plain):
        run = " ".join(words)
        parts.append(run if is_plain else _code_span(run))
    return _LIST_MARKER.sub(r"\1\\\2", " ".join(parts))


def _is_plain(word: str) -> bool:
    return _PLAIN_WORD.fullmatch(word) is not None


def _code_span(text: str) -> str:
    text = _unbroken(text).strip() or " "
    fence = "`" * (_most_backticks(text) + 1)
    if "`" in text:
        return f"{fence} {text} {fence}"
    return f"{fence}{text}{fence}"


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)

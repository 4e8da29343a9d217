"""Draws Markdown as lines of styled text. Rich is slow to import, so import this module only to use it."""

from collections.abc import Iterator
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Markdown, TableElement
from rich.table import Table
from rich.text import Text

from demur_cli.output import clean
from demur_cli.terminal.text import PLAIN, STRONG, Line

# Rich would drop whatever looks like HTML, and a picture's address. The reviewer has to see both.
_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


class _Code(CodeBlock):
    """A block of code, indented and without colours."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in self.text.plain.rstrip().split("\n"):
            yield Text(f"  {line}")


class _Table(TableElement):
    """A table that breaks a long word instead of cutting it short."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            assert isinstance(table, Table)
            table.show_edge = False
            for column in table.columns:
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements: ClassVar = {**Markdown.elements, "fence": _Code, "code_block": _Code, "table_open": _Table}


def draw_markdown(text: str, width: int, style: str = PLAIN) -> Iterator[Line]:
    """Draw text with its tables, lists and code laid out. Line breaks and links' addresses stay."""
    document = _Markdown("", hyperlinks=False)
    document.parsed = _PARSER.parse(clean(text))
    for block in document.parsed:
        for token in block.children or []:
            if token.type == "softbreak":
                token.type = "hardbreak"

    has_begun = False  # Rich puts a blank line before a first list or table.
    for segments in Console(width=width).render_lines(document, pad=False):
        line = []
        for segment in segments:
            is_bold = segment.style is not None and segment.style.bold
            line.append((f"{style} {STRONG}" if is_bold else style, segment.text))
        has_begun = has_begun or any(segment.text.strip() for segment in segments)
        if has_begun:
            yield line

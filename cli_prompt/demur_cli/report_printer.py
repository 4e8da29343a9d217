"""Prints the parts of a report: headings, paragraphs and tables.

Text is wrapped and cut only for a terminal. In a file or a pipe it stays whole.
"""

import shutil
import sys

import click

from demur_cli.formatting import TextTable
from demur_cli.output import one_line, print_out
from demur_cli.terminal.text import cells, fit, wrap

_INDENT = "  "
_COLUMN_GAP = "  "
_MAX_PARAGRAPH_WIDTH = 100
_MIN_TEXT_COLUMN_WIDTH = 14


def title(text: str) -> None:
    """Print a line in bold."""
    click.secho(one_line(text), bold=True)


def heading(text: str) -> None:
    """Print a blank line and a title."""
    print_out()
    title(text)


def paragraph(text: str, lead: str = _INDENT) -> None:
    """Print a paragraph. `lead` starts its first line, and the others are indented as far."""
    text = one_line(text)
    terminal_width = _terminal_width()
    if not terminal_width:
        print_out(lead + text)
        return
    prefix = lead
    for line in wrap(text, min(terminal_width, _MAX_PARAGRAPH_WIDTH) - len(lead) - 1):
        print_out(prefix + line)
        prefix = " " * len(lead)


def bullet(text: str) -> None:
    """Print a paragraph as an entry of a list."""
    paragraph(text, _INDENT + "- ")


def table(table: TextTable) -> None:
    """Print a table, unless it has no rows. Text columns give way to fit a terminal, and figures never do."""
    if not table.rows:
        return
    widths = _column_widths(table)
    click.secho(_format_row(table.header, widths, table.text_columns), dim=True)
    for row in table.rows:
        click.secho(_format_row(row, widths, table.text_columns))


def _terminal_width() -> int | None:
    if sys.stdout.isatty():
        return shutil.get_terminal_size().columns
    return None


def _column_widths(table: TextTable) -> list[int]:
    """Make each column as wide as its widest cell, then narrow the text columns, widest first, to fit."""
    widths = []
    for column in zip(table.header, *table.rows, strict=True):
        widths.append(max(cells(_indent_of(cell) + one_line(cell)) for cell in column))

    terminal_width = _terminal_width()
    if not terminal_width:
        return widths
    # The terminal's last column stays empty, because some terminals wrap a line that fills it.
    room = terminal_width - 1 - len(_INDENT) - len(_COLUMN_GAP) * (len(widths) - 1)
    widest_first = sorted(range(table.text_columns), key=lambda index: widths[index], reverse=True)
    for index in widest_first:
        excess = sum(widths) - room
        if excess > 0 and widths[index] > _MIN_TEXT_COLUMN_WIDTH:
            widths[index] = max(widths[index] - excess, _MIN_TEXT_COLUMN_WIDTH)
    return widths


def _format_row(row: list[str], widths: list[int], text_columns: int) -> str:
    padded = []
    for index, (cell, width) in enumerate(zip(row, widths, strict=True)):
        text = one_line(cell)
        if index < text_columns:
            indent = _indent_of(cell)
            padded.append(indent + fit(text, width - len(indent), pad=True))
        else:
            padded.append(" " * (width - cells(text)) + text)
    return (_INDENT + _COLUMN_GAP.join(padded)).rstrip()


def _indent_of(cell: str) -> str:
    """Return the indent to keep before a cell. An indented label marks its row as part of the one above."""
    if cell.startswith(_INDENT):
        return _INDENT
    return ""

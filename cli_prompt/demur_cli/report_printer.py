"""Printing a report: headings, paragraphs and tables. Text is wrapped and cut only for a terminal."""

import shutil
import sys

import click

from demur_cli.formatting import Table
from demur_cli.output import one_line, print_out
from demur_cli.terminal.text import cells, fit, wrap

_INDENT, _GAP = "  ", "  "
_WIDEST_TEXT = 100
_NARROWEST_LABEL = 14


def _columns() -> int | None:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


def title(text: str) -> None:
    click.secho(one_line(text), bold=True)


def heading(text: str) -> None:
    print_out()
    title(text)


def paragraph(text: str, lead: str = _INDENT) -> None:
    """`lead` starts the first line, and the others hang under its end."""
    columns = _columns()
    lines = wrap(one_line(text), min(columns, _WIDEST_TEXT) - len(lead) - 1) if columns else [one_line(text)]
    for place, line in enumerate(lines):
        print_out((" " * len(lead) if place else lead) + line)


def bullet(text: str) -> None:
    paragraph(text, _INDENT + "- ")


def table(table: Table) -> None:
    if not table.rows:
        return
    # A label keeps its indentation, which marks a row as part of the one above.
    rows = [
        [(_INDENT * cell.startswith(_INDENT), one_line(cell)) for cell in row]
        for row in (table.header, *table.rows)
    ]
    widths = [max(cells(indent + text) for indent, text in column) for column in zip(*rows, strict=True)]
    if columns := _columns():
        for place in sorted(range(table.labels), key=widths.__getitem__, reverse=True):
            over = max(len(_INDENT) + sum(widths) + len(_GAP) * (len(widths) - 1) - columns + 1, 0)
            widths[place] = max(widths[place] - over, min(widths[place], _NARROWEST_LABEL))
    for number, row in enumerate(rows):
        padded = [
            indent + fit(text, width - len(indent), pad=True)
            if place < table.labels
            else " " * (width - cells(text)) + text
            for place, ((indent, text), width) in enumerate(zip(row, widths, strict=True))
        ]
        click.secho((_INDENT + _GAP.join(padded)).rstrip(), dim=number == 0 or None)

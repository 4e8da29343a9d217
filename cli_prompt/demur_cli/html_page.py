"""A document as a web page, and the charts that it may hold.

A page is one file, with no script and nothing to fetch. A chart places its marks by percentage, so that it
fits any width while its text keeps its size.
"""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple, assert_never

from demur.domain.errors import InputError
from demur.files.atomic import replacing
from demur_cli.document import Block, Bullets, Code, Colour, Entry, Heading, Html, Paragraph, Table
from demur_cli.output import clean, print_err

_DOCTYPE = "<!doctype html>"
_HEAD = """<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">"""


def tag(name: str, *children: str | Html, **attributes: object) -> Html:
    """Make an element, escaping its text and attributes. `aria_label=` gives `aria-label`."""
    opening = name
    for key, value in attributes.items():
        if value != "":
            opening += f' {key.rstrip("_").replace("_", "-")}="{escape(clean(str(value)))}"'
    content = ""
    for child in children:
        content += child.source if isinstance(child, Html) else escape(clean(child))
    return Html(f"<{opening}>{content}</{name}>")


def write_page(path: Path, document: Iterable[Block]) -> None:
    """Write a page. It may replace an earlier page, but no other file, which a slip could name instead."""
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it, or give --html another path.")
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        with path.open("rb") as earlier:
            if earlier.read(len(_DOCTYPE)).lower() != _DOCTYPE.encode():
                raise InputError(f"{path} exists and is not a page. Give --html another name.")
    blocks = list(document)
    title = next(block.text for block in blocks if isinstance(block, Heading))
    style = files(__package__).joinpath("html_page.css").read_text(encoding="utf-8")
    head = tag("head", Html(_HEAD), tag("title", f"{title} · Demur"), tag("style", Html(style)))
    page = tag("html", head, tag("body", tag("main", *_elements(blocks))), lang="en")
    with replacing(path) as file:
        file.write(f"{_DOCTYPE}\n{page.source}\n".encode())
    print_err(f"Wrote {path}.")


def _elements(blocks: Iterable[Block]) -> list[Html]:
    return [_element(block) for block in blocks if block]


def _element(block: Block) -> Html:
    match block:
        case str():
            return tag("p", block)
        case Heading():
            return tag(f"h{block.level}", block.text, class_=block.colour)
        case Paragraph():
            return tag("p", block.text, *_command(block.command), class_=block.tone)
        case Bullets():
            return tag("ul", *(tag("li", item) for item in block.items))
        case Table():
            return _table(block)
        case Entry():
            return _entry(block)
        case Code():
            return tag("pre", block.text, class_="code", tabindex=0)
        case Html():
            return block
        case _:
            assert_never(block)


def _command(command: str) -> list[str | Html]:
    return [" ", tag("code", command)] if command else []


def _table(table: Table) -> Html:
    """Make a table. On a phone each row becomes a block, whose cells show their `data-heading`."""
    columns = []
    headings = []
    for index, heading in enumerate(table.header):
        style = "figure" if index >= table.text_columns else ""
        columns.append({"class_": style, "data_heading": heading})
        headings.append(tag("th", heading, scope="col", class_=style) if heading else tag("td"))
    rows = []
    for row in table.text_rows(limit=None):
        rows.append(
            tag("tr", *(tag("td", cell, **column) for cell, column in zip(row, columns, strict=True)))
        )
    whole = tag("table", tag("thead", tag("tr", *headings)), tag("tbody", *rows))
    return tag("div", whole, class_="scroll", tabindex=0)


def _entry(entry: Entry) -> Html:
    summary = [tag("b", entry.title, class_=entry.colour), *_command(entry.command)]
    for label, text in entry.facts:
        summary.append(tag("span", f"{label}: ", tag("bdi", text), class_="fact"))
    details = _elements(entry.details)
    if not details:
        return tag("p", *summary, class_="entry")
    return tag("details", tag("summary", *summary), tag("div", *details))


# Charts. Each position is a share of the chart's width, from 0 to 1.


class ChartRow(NamedTuple):
    """One row of a chart: its name, the marks that are drawn for it, and its figure in words."""

    name: str
    marks: Sequence[Html]
    figure: str


def tiles(figures: Iterable[tuple[str, str, str]]) -> Html:
    """Show a few figures in large type. Each has a name, the figure itself, and a note."""
    boxes = [tag("div", tag("dt", name), tag("dd", tag("b", figure), note)) for name, figure, note in figures]
    return tag("dl", *boxes, class_="tiles")


def chart(rows: Sequence[ChartRow], *caption: str | Html) -> Html | None:
    """Draw rows of marks, if there are any."""
    if not rows:
        return None
    cells = []
    for row in rows:
        drawing = tag("svg", *row.marks, height=22, role="img", aria_label=f"{row.name}: {row.figure}")
        # Each side of an arrow is isolated, or names written from right to left would swap places.
        name = [tag("bdi", part) for part in row.name.partition(" → ")]
        cells += [tag("span", *name), drawing, tag("span", row.figure)]
    return tag("figure", tag("div", *cells, class_="rows"), tag("figcaption", *caption))


def bar(start: float, end: float, colour: Colour) -> Html:
    """Draw a bar."""
    return tag("rect", class_=colour, x=f"{start:.2%}", width=f"{end - start:.2%}", y=2, height=18)


def tick(at: float) -> Html:
    """Draw an upright line."""
    return tag("line", x1=f"{at:.2%}", x2=f"{at:.2%}", y1=-2, y2=24)


def stacked_bars(counts: Mapping[str, Mapping[str, int]], colours: Mapping[str, Colour]) -> Html | None:
    """Draw a row for each group, with a bar for each of its counts that `colours` names."""
    totals = {group: sum(counts[group][name] for name in colours) for group in counts}
    longest = max(totals.values(), default=0)
    if not longest:
        return None
    rows = []
    for group, total in totals.items():
        ends = accumulate((counts[group][name] / longest for name in colours), initial=0)
        marks = [bar(*place, colour) for place, colour in zip(pairwise(ends), colours.values(), strict=True)]
        rows.append(ChartRow(group, marks, f"{total:,}"))
    used = [name for name in colours if any(each[name] for each in counts.values())]
    return chart(rows, *(tag("span", tag("i", class_=colours[name]), name) for name in used))

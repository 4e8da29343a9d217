"""A document as a web page, and the charts that it may hold.

A page is one file, with no script and nothing to fetch. A chart places its marks by percentage, so that it
fits any width while its text keeps its size.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple, assert_never

from demur.domain.errors import InputError
from demur.files.atomic import replacing
from demur_cli.document import Block, Bullets, Code, Colour, Document, Entry, Heading, Html, Paragraph, Table
from demur_cli.output import clean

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


def write_page(path: Path, document: Document) -> None:
    """Write a page. It may replace an earlier page, but no other file, which a slip could name instead."""
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it, or give --html another path.")
    if path.exists() and not _is_page(path):
        raise InputError(f"{path} exists and is not a page. Give --html another name.")
    title = next(block.text for block in document if isinstance(block, Heading))
    style = files(__package__).joinpath("html_page.css").read_text(encoding="utf-8")
    head = tag("head", Html(_HEAD), tag("title", f"{title} · Demur"), tag("style", Html(style)))
    page = tag("html", head, tag("body", tag("main", *_elements(document))), lang="en")
    with replacing(path) as file:
        file.write(f"{_DOCTYPE}\n{page.source}\n".encode())


def _is_page(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.suffix.lower() in (".html", ".htm"):
        return True
    with path.open("rb") as file:
        return file.read(len(_DOCTYPE)).lower() == _DOCTYPE.encode()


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

_COLUMN_HEIGHT = 132
_BASELINE = 150
_MIN_COLUMNS = 14  # A short history is padded, so that one day does not fill the width.


class ChartRow(NamedTuple):
    """One row of a chart: its name, the marks that are drawn for it, and its figure in words."""

    name: str
    marks: Sequence[Html]
    figure: str


def tiles(figures: Iterable[tuple[str, str, str]]) -> Html:
    """Show a few figures in large type. Each has a name, the figure itself, and a note."""
    boxes = [tag("div", tag("dt", name), tag("dd", tag("b", figure), note)) for name, figure, note in figures]
    return tag("dl", *boxes, class_="tiles")


def chart(rows: Sequence[ChartRow], caption: str | Html, axis: Sequence[str] = ()) -> Html | None:
    """Draw rows of marks, if there are any. `axis` has the labels of the left, the middle and the right."""
    if not rows:
        return None
    cells = []
    for row in rows:
        drawing = tag("svg", *row.marks, height=22, role="img", aria_label=f"{row.name}: {row.figure}")
        cells += [tag("span", *_isolated(row.name)), drawing, tag("span", row.figure)]
    if axis:
        labels = tag("div", *(tag("span", label) for label in axis), class_="axis", aria_hidden="true")
        cells += [tag("span"), labels, tag("span")]
    return tag("figure", tag("div", *cells, class_="rows"), tag("figcaption", caption))


def _isolated(name: str) -> Iterator[str | Html]:
    """Keep the two sides of an arrow apart, or names written from right to left would swap places."""
    for index, side in enumerate(name.split(" → ")):
        if index:
            yield " → "
        yield tag("bdi", side)


def bar(start: float, end: float, colour: Colour, title: str = "") -> Html:
    """Draw a bar. Its title shows when the pointer rests on it."""
    place = {"x": f"{start:.2%}", "width": f"{end - start:.2%}", "y": 2, "height": 18}
    return tag("rect", tag("title", title), class_=colour, **place)


def tick(at: float, style: str = "") -> Html:
    """Draw an upright line. It is faint, unless its style is "range" (strong) or "bound" (dashed)."""
    return tag("line", class_=style, x1=f"{at:.2%}", x2=f"{at:.2%}", y1=-2, y2=24)


def estimate(low: float, high: float, point: float | None) -> list[Html]:
    """Draw a range as a line on a faint track, with a dot for the estimate if there is one."""
    marks = [
        tag("line", class_="grid", x2="100%", y1=11, y2=11),
        tag("line", class_="range", x1=f"{low:.2%}", x2=f"{high:.2%}", y1=11, y2=11),
    ]
    if point is not None:
        marks.append(tag("circle", cx=f"{point:.2%}", cy=11, r=4.5))
    return marks


def legend(colours: Mapping[str, Colour]) -> Html:
    """Say what each colour stands for."""
    keys = [tag("span", tag("i", class_=colour), name) for name, colour in colours.items()]
    return tag("div", *keys, class_="legend")


def columns(
    periods: Mapping[str, Mapping[str, int]], colours: Mapping[str, Colour], unit: str
) -> Html | None:
    """Draw a column for each period, stacking those of its counts that `colours` names, if there are any."""
    busiest = max(sum(counts[name] for name in colours) for counts in periods.values())
    if not busiest:
        return None
    slot = 1 / max(len(periods), _MIN_COLUMNS)
    ceiling = _BASELINE - _COLUMN_HEIGHT
    marks = [
        tag("text", f"{busiest:,} in the busiest {unit}", y=ceiling - 6),
        tag("line", class_="grid", x2="100%", y1=ceiling, y2=ceiling),
        tag("line", x2="100%", y1=_BASELINE, y2=_BASELINE),
    ]
    for index, (period, counts) in enumerate(periods.items()):
        top: float = _BASELINE
        for name in filter(counts.get, colours):
            height = _COLUMN_HEIGHT * counts[name] / busiest
            top -= height
            place = {"x": f"{index * slot:.2%}", "width": f"{slot * 0.82:.2%}", "y": f"{top:.1f}"}
            title = tag("title", f"{period}: {counts[name]:,} {name}")
            marks.append(tag("rect", title, class_=colours[name], height=f"{height:.1f}", **place))

    names = list(periods)
    dates = [tag("span", name) for name in dict.fromkeys([names[0], names[-1]])]
    used = {name: colours[name] for name in colours if any(counts[name] for counts in periods.values())}
    return tag(
        "figure",
        tag("svg", *marks, height=_BASELINE + 4, role="img", aria_label="The table below has the figures."),
        tag("div", *dates, class_="dates", style=f"width: {len(periods) * slot:.2%}"),
        tag("figcaption", legend(used)),
    )

"""Cases as CSV for people to read: no cell is a formula, and none is too long for a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.checks import actual_text, expected_text
from demur.domain.jsontext import Json

COLUMNS = (
    "id", "feature", "domain", "item", "title", "recorded", "expected", "fault", "note", "shape", "source",
    "rule_version", "at", "checks", "fields", "input",
)  # fmt: skip
MARK = ",".join(f'"{name}"' for name in COLUMNS[:7])

_CELL_UNITS = 32_767  # Excel's limit, in UTF-16; it spills a longer cell over the rows below
# Where the list separator is a semicolon, a spreadsheet ignores these quotes and starts a cell at each
# semicolon and line break. So a formula is defused there too, and behind whatever an import may trim.
_TRIMMED = r"""[\s"\u200b-\u200f\u2060\ufeff]"""
_FORMULA = re.compile(rf"(?:^|(?<=[;\t\r\n]))(?={_TRIMMED}{{0,200}}+(?:[-=+@＝＋－＠]|{_TRIMMED}))")
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def lines(cases: Iterable[Case]) -> Iterator[str]:
    yield "\ufeff"  # without it Excel reads UTF-8 as the local code page
    for row in chain([COLUMNS], map(_row, cases)):
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerow(row)
        yield text.getvalue()


def _row(case: Case) -> list[str]:
    item, reading = case.item, case.parse(case.line.get("recorded"))
    recorded = [actual_text(check, reading) for check in case.checks] or [reading.status]
    texts = {
        **{name: getattr(case, name) for name in COLUMNS if hasattr(case, name)},
        "item": item,
        "title": case.title,
        "recorded": ", ".join(dict.fromkeys(recorded)) if case.line.get("recorded") is not None else None,
        "expected": ", ".join(expected_text(check, case.items) for check in case.checks) or "a valid output",
        "at": case.line.get("at"),
        "checks": _json(case.checks),
        "fields": None if item is None else _json(case.items[item]),
        "input": _json(case.input),
    }
    return [_cell("" if texts[name] is None else str(texts[name])) for name in COLUMNS]


def _json(value: Json) -> str:
    """With each semicolon as its escape, the cell needs no apostrophe and stays exact."""
    return jsontext.dumps(value).replace(";", "\\u003b")


def _cell(text: str) -> str:
    text = _FORMULA.sub("'", _UNWRITABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text))
    if len(text.encode("utf-16-le")) // 2 > _CELL_UNITS:
        return f"({len(text):,} characters, too long for a cell: see the case file)"
    return text

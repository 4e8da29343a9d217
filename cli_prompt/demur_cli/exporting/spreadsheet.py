"""Cases as CSV for people to read. No cell is a formula, and none is too long for a spreadsheet."""

import codecs
import csv
import re
from collections.abc import Iterable
from typing import BinaryIO

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.inputs import without_files
from demur.domain.jsontext import Json

COLUMNS = (
    "id", "feature", "domain", "item", "title", "recorded", "expected", "fault", "note", "shape", "source",
    "rule_version", "at", "checks", "fields", "input",
)  # fmt: skip
MARK = '"id","feature","domain","item","title","recorded","expected"'  # the start of the header

_MAX_CELL_UNITS = 32_767  # Excel's limit, in UTF-16 units. It spills a longer cell over the rows below.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")

# What a spreadsheet may trim from the start of a cell.
_TRIMMED = r"""[\s"\u200b-\u200f\u2060\ufeff]"""
# Where its list separator is a semicolon, a spreadsheet ignores our quotes, and starts a new cell after each
# semicolon, tab and line break.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
# The start of a cell that is a formula, or that has so much to trim that it could hide one.
_FORMULA_START = re.compile(rf"{_CELL_START}(?={_TRIMMED}{{0,200}}+(?:[-=+@＝＋－＠]|{_TRIMMED}))")


def write(cases: Iterable[Case], file: BinaryIO) -> None:
    """Write a header, and a row for each case."""
    # Without a byte-order mark, Excel reads UTF-8 as the local code page.
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file), quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    for case in cases:
        item = case.items.get(case.item or "")
        values = {
            **case.line,
            "id": case.id,
            "item": case.item,
            "title": case.title,
            "recorded": case.recorded_text,
            "expected": case.expected_text,
            "checks": _json(case.checks),
            "fields": item and _json(without_files(item)),
            "input": _json(case.input),
        }
        writer.writerow(_cell(values.get(column)) for column in COLUMNS)


def _json(value: Json) -> str:
    """Write JSON with each semicolon escaped, so that the cell needs no apostrophe and stays exact."""
    return jsontext.dumps(value).replace(";", "\\u003b")


def _cell(value: object) -> str:
    """Turn a value into text that a spreadsheet shows as it is."""
    if value is None:
        return ""
    text = _UNWRITABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", str(value))
    text = _FORMULA_START.sub("'", text)
    if len(text.encode("utf-16-le")) // 2 > _MAX_CELL_UNITS:
        return f"({len(text):,} characters, too long for a cell: see the case file)"
    return text

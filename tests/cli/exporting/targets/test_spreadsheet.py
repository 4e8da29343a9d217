"""The CSV export."""

import csv
import json
import re
from pathlib import Path

from hypothesis import example, given
from hypothesis import strategies as st

from demur_cli.exporting.tools import write_target
from support.case_lines import day, parsed, selection_case, verdict_case

PATH = Path("cases.csv")


def rows(*lines):
    write_target("csv", parsed(*lines), PATH)
    with PATH.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def titled(title, **fields):
    return verdict_case({"items": [{"id": "t1", "title": title}]}, **fields)


def test_a_row_says_what_was_recorded_and_what_was_expected():
    verdict, order, pin = rows(
        titled("¿Añadir? 信息安全 👩‍💻", note='It "asks",\ntwice', rule_version=2),
        selection_case(day("monday"), ("before", "t2", "t1"), selected=["t1", "t2"]),
        selection_case(day("sunday", 0), shape="empty"),
    )
    assert PATH.read_bytes().startswith(b"\xef\xbb\xbf")
    assert [verdict[name] for name in ("item", "title", "recorded", "expected", "note", "rule_version")] == [
        "t1", "¿Añadir? 信息安全 👩‍💻", "skip", "comment", 'It "asks",\ntwice', "2",
    ]  # fmt: skip
    assert (order["recorded"], order["expected"]) == ("after it", 'before "Thread 1 of monday"')
    assert json.loads(order["input"]) == day("monday")
    assert (pin["expected"], pin["shape"]) == ("a valid output", "empty")


def test_a_formula_gets_an_apostrophe_and_other_text_does_not():
    titles = ["=1+1", " =1+1", "@x", "+1", "-1", "\t=1", "＝1", "1+1=2", "a - b; c"]
    assert [row["title"] for row in rows(*map(titled, titles))] == [
        "'=1+1", "' =1+1", "'@x", "'+1", "'-1", "'\t'=1", "'＝1", "1+1=2", "a - b; c",
    ]  # fmt: skip


@given(st.text(' =+-@;,"\t\r\nx\0\ud83d\u2028', min_size=1, max_size=8))
@example(" " * 500 + "=1")
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_assumes(text):
    line = titled(text, note=text, domain=text, source=text, at=text)
    [row] = rows(line)
    assert json.loads(row["input"]) == line["input"]
    for cell in [*row.values(), *re.split(r"[;\t\r\n]", PATH.read_text("utf-8"))]:
        assert not cell.lstrip(' \t\r\n"').startswith(tuple("=+-@"))


def test_a_cell_too_long_for_a_spreadsheet_says_so():
    [row] = rows(verdict_case(day("😀" * 17_000, 1)))
    assert "too long for a cell" in row["input"]
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in row.values()) <= 32_767

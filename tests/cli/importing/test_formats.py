"""Workbooks, Parquet files, nested rows, and JSON in Markdown fences."""

import json
import subprocess
import sys
import zipfile
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings

from cli.importing.scene import TABLE, first_decision, imported, numbers, refused, write, write_workbook
from demur_cli.importing import formats
from support.command import demur
from support.logs import mangled

JUDGED = (*TABLE, "--judgement", "human")
SHEET = [["text", "model", "human"], ["Tap drips", "keep", "drop"], ["Fan rattles", "drop", "drop"]]
SHEET_PART = "xl/worksheets/sheet1.xml"


def rewrite(name, part, change):
    with zipfile.ZipFile(name) as archive:
        parts = {info.filename: archive.read(info) for info in archive.infolist()}
    parts[part] = change(parts[part])
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for part_name, content in parts.items():
            archive.writestr(part_name, content)


def test_a_sheet_gives_the_same_decisions_as_its_csv(feature):
    moment = datetime.fromisoformat("2026-11-02 09:30:00")
    sheet = [
        ["Faults, by model"],
        [],
        [None, "text", "count", "seen", "model", "p", "human"],
        [None, "Two\nlines ", 4.0, date(2026, 11, 1), "keep", 0.75, "drop"],
        [],
        [None, True, 1.234, moment, "drop", 1],
    ]
    table = 'text,count,seen,model,p,human\n"Two\nlines ",4,2026-11-01,keep,0.75,drop\n'
    table += "TRUE,1.234,2026-11-02 09:30:00,drop,1,\n"
    flags = (*JUDGED, "--input", "count,seen", "--confidence", "p", "--at", "seen")
    book, csv = write_workbook("log.xlsx", Faults=sheet), write("log.csv", table)
    assert first_decision(book, *flags) == first_decision(csv, *flags)
    assert numbers(imported(csv, *flags), "new", "disagreements") == (2, 1)
    assert numbers(imported(book, *flags), "repeats", "disagreements", "empty_labels") == (2, 1, 1)


def test_the_sheet_is_the_one_with_the_columns_and_a_choice_is_never_guessed(feature):
    book = write_workbook("log.xlsx", Notes=[["Made on Monday"]], May=SHEET, June=SHEET[:2])
    assert 'name one of "May", "June" with --rows' in refused(feature, book, *JUDGED)
    assert 'It has "Notes", "May", "June"' in refused(feature, book, *JUDGED, "--rows", "July")
    assert imported(book, *JUDGED, "--rows", "june")["decisions"] == 1
    result = imported(write_workbook("log.xlsx", Notes=[["Made on Monday"]], May=SHEET), *JUDGED)
    assert numbers(result, "decisions", "disagreements", "agreed") == (2, 1, 1)


def test_a_cell_that_is_merged_downwards_is_in_each_of_its_rows(feature):
    rows = [
        ["Tap drips", "keep", "drop", "ana"],
        [None, None, "keep", "bo"],
        [],
        [None, "keep", "drop", "cy"],
    ]
    book = openpyxl.load_workbook(write_workbook("log.xlsx", May=[["May"], [*SHEET[0], "who"], *rows]))
    for cell_range in ("A1:D1", "A3:A5", "B3:B4"):
        book["May"].merge_cells(cell_range)
    book.save("log.xlsx")
    result = imported("log.xlsx", *JUDGED, "--annotator", "who")
    assert numbers(result, "rows", "decisions", "contested", "no_input") == (3, 1, 1, 1)


def test_a_formula_that_was_never_calculated_is_not_an_empty_cell(feature):
    book = write_workbook("log.xlsx", May=[SHEET[0], ["=> Tap drips", "keep", "=B2"]])
    assert first_decision(book, *TABLE)["input"]["items"][0]["text"] == "=> Tap drips"
    assert "a formula with no value" in refused(feature, book, *JUDGED)
    rewrite(book, SHEET_PART, lambda xml: xml.replace(b'<c r="C2">', b'<c r="C2" t="str">'))
    assert imported(book, *JUDGED)["empty_labels"] == 1


def test_a_wrong_size_in_a_sheet_loses_no_row(feature):
    rewrite(write_workbook("log.xlsx", May=SHEET), SHEET_PART, lambda xml: xml.replace(b"A1:C3", b"A1"))
    assert imported("log.xlsx", *JUDGED)["decisions"] == 2


def test_what_is_read_whole_has_a_limit(feature, monkeypatch):
    monkeypatch.setattr(formats, "MAX_DOCUMENT_CHARS", 1 << 20)
    rewrite(write_workbook("log.xlsx", May=SHEET), SHEET_PART, lambda xml: xml + b" " * (2 << 20))
    assert "expands to 2 MiB, and the limit for a workbook of its size is 1 MiB" in refused(
        feature, "log.xlsx", *JUDGED
    )
    rows = [{"text": letter * 600_000, "model": "keep"} for letter in "ab"]
    for indent in (None, 1):
        document = write("log.json", json.dumps(rows, indent=indent))
        assert "more than 1 MiB. Write it as JSON Lines" in refused(feature, document, *TABLE)
    assert imported(write("log.jsonl", rows), *TABLE)["new"] == 2


def test_a_damaged_workbook_is_read_or_refused_with_a_message(feature):
    write_workbook("sound.xlsx", May=SHEET)
    with zipfile.ZipFile("sound.xlsx") as archive:
        xml = archive.read(SHEET_PART)

    @settings(max_examples=25)
    @given(mangled(xml))
    def attempt(damaged):
        rewrite("sound.xlsx", SHEET_PART, lambda _: damaged)
        assert demur("import", "f", "sound.xlsx", *JUDGED, "--dry-run", code=None).returncode in (0, 2)

    attempt()


def write_parquet():
    columns = {name: list(values) for name, *values in zip(*SHEET, strict=True)}
    nanoseconds = int(datetime(2026, 11, 1, tzinfo=UTC).timestamp()) * 10**9 + 1_001
    columns["at"] = pyarrow.array([nanoseconds, None], pyarrow.timestamp("ns", "UTC"))
    columns["more"] = [{"price": Decimal("1.50"), "days": [date(2026, 1, 2)]}, None]
    columns["photo"] = [b"\xff", None]
    pyarrow.parquet.write_table(pyarrow.table(columns), "log.parquet")
    return "log.parquet"


def test_parquet_keeps_its_types_and_times(feature):
    assert "photo: is a bytes" in refused(feature, write_parquet(), *TABLE, "--input", "photo")
    decision = first_decision("log.parquet", *TABLE, "--input", "more", "--at", "at")
    assert decision["at"] == "2026-11-01T00:00:00.000001Z"
    assert decision["input"]["items"][0]["more"] == {"price": "1.50", "days": ["2026-01-02"]}
    assert numbers(imported("log.parquet", *JUDGED), "new", "disagreements", "agreed") == (2, 1, 1)


def test_parquet_that_is_cut_short_or_lacks_its_extra_is_refused(feature, monkeypatch):
    Path("cut.parquet").write_bytes(Path(write_parquet()).read_bytes()[:-20])
    assert "cannot be read as Parquet" in refused(feature, "cut.parquet", *TABLE)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "demur[parquet]: pip install pyarrow" in refused(feature, "log.parquet", *TABLE)


def test_their_libraries_are_not_loaded_with_the_command():
    code = "import sys, demur_cli.commands.import_; print({'python_calamine', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


ROWS = [{"text": "Tap drips", "model": "keep"}, {"text": "Fan rattles", "model": "drop"}]


@pytest.mark.parametrize(
    ("content", "place"),
    [
        ({"id": "e", "run": {"prompts": [{"raw": "p"}], "rows": ROWS, "v": 3}, "config": {}}, "run.rows"),
        ({"id": "e", "run": {"by.id": dict(zip("ab", ROWS, strict=True)), "v": 3}}, "run.by.id"),
        ({"old": [{"text": "Lid"}], "new": ROWS}, "new"),
    ],
)
def test_nested_rows_are_named_in_the_error_and_read_with_the_flag(feature, content, place):
    log = write("log.json", content)
    assert f"demur import f log.json --rows {place} --input text --verdict model" in refused(
        feature, log, *TABLE
    )
    assert f'no rows at "nowhere". [*] leads through an array.\nlog.json has rows at "{place}"' in refused(
        feature, log, *TABLE, "--rows=nowhere"
    )
    assert imported(log, *TABLE, "--rows", place)["statuses"]["ok"] == 2


def test_the_suggested_rows_are_those_that_hold_verdicts(feature):
    log = write("log.json", {"schema": {"fields": [{"name": name} for name in "abc"]}, "data": ROWS})
    message = refused(feature, log)
    assert "--rows data --input text --verdict model" in message


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("log.json", {"text": {"0": "a", "1": "b"}, "model": {"0": "keep", "1": "drop"}}, 'orient="records"'),
        (
            "log.json",
            {"columns": ["text", "model"], "index": [0], "data": [["a", "keep"]]},
            'orient="records"',
        ),
        ("log.csv", "text,reply\na,{'label': 'keep'}\n", "Python's notation"),
    ],
)
def test_a_data_frame_that_was_saved_in_another_form_gets_advice(feature, name, content, advice):
    assert advice in refused(feature, write(name, content))


def test_rows_may_be_in_a_list_or_in_pages(feature):
    pages = [{"data": ROWS[:1]}, {"data": ROWS[1:]}]
    assert imported(write("log.jsonl", pages), *TABLE, "--rows", "data")["rows"] == 2
    assert imported(write("log.json", {"pages": pages}), *TABLE, "--rows", "pages[*].data")["rows"] == 2
    assert imported("log.json", *TABLE, "--rows", "pages[1].data")["rows"] == 1
    assert (
        "--rows has no meaning"
        in demur("import", "f", write("a.csv", "text,model\n"), *TABLE, "--rows=a", code=2).stderr
    )


LABEL = json.dumps({"label": "keep"})


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (f"```json\n{LABEL}\n```", "ok"),
        (f"```\r\n{LABEL}\r\n```\r\n", "ok"),
        (f"Here it is:\n```JSON\n{LABEL}\n```\nAnything else?", "ok"),
        (f"```json {LABEL}```", "ok"),
        (f'```json\n{LABEL}\n```\nOr:\n```json\n{{"label": "drop"}}\n```', "failed"),
        ('```json\n{"label": \n```', "failed"),
    ],
)
def test_one_fence_of_json_is_read(feature, reply, status):
    rows = [{"text": "a", "reply": LABEL, "human": "keep"}, {"text": "b", "reply": reply, "human": "drop"}]
    result = imported(write("log.jsonl", rows), "--input=text", "--verdict=reply.label", "--judgement=human")
    assert (result["statuses"]["failed"], result["disagreements"]) == (status == "failed", status == "ok")

"""A table gives the same decisions however it was saved, or is refused with the line and the cause."""

import csv
import gzip
import io
import json

import pytest

from demur import InputError
from support.logs import json_lines, read

HEADER = ["id", "title", "body", "model", "confidence", "human"]
ROWS = [
    ["a", "Café, s’il vous plaît", 'Two lines\nand a "quote"; more', "skip", "0.75", "comment"],
    ["b", " Señal ", "007", "comment", "0.5", "comment"],
    ["c", "Plain", "Tab\there", "upvote", "1", ""],
]
COLUMNS = {"input": ("title", "body"), "id": "id", "confidence": "confidence", "judgement": "human"}


def table(header=HEADER, rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return text.getvalue()


CLEAN = table()
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
COMMAS = [[*row[:4], row[4].replace(".", ","), row[5]] for row in ROWS]
SAVINGS = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf between rows": table(lineterminator="\r\n"),
    "crlf everywhere": CLEAN.replace("\n", "\r\n"),
    "cr everywhere": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip("\n"),
    "semicolons and decimal commas": table(rows=COMMAS, delimiter=";"),
    "decimal commas in quotes": table(rows=COMMAS),
    "tabs": table(delimiter="\t"),
    "bars": table(delimiter="|"),
    "excel's unicode text": table(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "sep line": "sep=;\n" + table(delimiter=";"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "blank rows": "\n\n" + table(rows=[[], ROWS[0], [""] * 6, ["  "], *ROWS[1:], [], [""] * 3]),
    "title": "Threads, by model and title\n\n" + CLEAN,
    "title in brackets": "[Export 3]\n" + CLEAN,
    "title padded with separators": "Threads;;;;;\n;;;;;\n" + table(delimiter=";"),
    "header case and spaces": table([f" {name.upper()} " for name in HEADER]),
    "verdict case and spaces": table(
        rows=[[*r[:3], f" {r[3].title()}. ", r[4], f"{r[5].upper()} "] for r in ROWS]
    ),
    "per cent": table(rows=[[*r[:4], f"{float(r[4]):.0%}", r[5]] for r in ROWS]),
    "columns reversed": table(HEADER[::-1], [row[::-1] for row in ROWS]),
    "separator ends each row": table(rows=[[*row, ""] for row in ROWS]),
    "separator ends the header": table([*HEADER, ""]),
    "index column": table(["", *HEADER], [[index, *row] for index, row in enumerate(ROWS)]),
    "two files joined": table(rows=ROWS[:1]) + "\ufeff" + table(rows=ROWS[1:]),
    "markdown fence": f"```csv\n{CLEAN}```\n",
    "json array": json.dumps(RECORDS, indent=2),
    "json array in utf-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "json lines": json_lines(RECORDS).replace("\n", "\r\n\r\n"),
    "json keyed": json.dumps({record["id"]: record for record in RECORDS}),
    "json wrapped": json.dumps({"count": 3, "data": RECORDS, "next": None}),
    "json numbers": json_lines({**r, "confidence": float(r["confidence"])} for r in RECORDS),
}


def test_the_clean_table():
    result = read(CLEAN, **COLUMNS)
    assert result.items == [{"id": row[0], "title": row[1], "body": row[2]} for row in ROWS]
    assert result.outputs[0] == {"verdicts": {"a": {"verdict": "skip", "confidence": 0.75}}}
    assert result.answers == [
        {"item": "a", "answer": "disagreed", "expected": "comment"},
        {"item": "b", "answer": "agreed"},
    ]


@pytest.mark.parametrize("id", ["id", None])
@pytest.mark.parametrize("saving", SAVINGS)
def test_a_saving_reads_as_the_clean_table(saving, id):
    columns = {**COLUMNS, "id": "id" if saving == "json keyed" else id}
    assert repr(read(SAVINGS[saving], **columns)[:3]) == repr(read(CLEAN, **columns)[:3])


def test_a_file_that_mixes_line_ends_keeps_those_in_its_cells():
    assert read('text,model\n"a\r\nb\rc",skip\n').items[0]["text"] == "a\r\nb\rc"


def test_a_tsv_file_without_quoting_keeps_its_quotes():
    assert read('text\tmodel\n"Fast" is slow\tskip\n').items[0]["text"] == '"Fast" is slow'


@pytest.mark.parametrize("gap", ["", " "])
def test_a_space_after_every_separator_is_no_part_of_a_cell(gap):
    result = read(f'model, text\nskip,{gap}" a, b"\nskip, c\n')
    assert [item["text"] for item in result.items] == [" a, b", "c"]


def test_a_long_cell_is_whole():
    assert read(f"text,model\n{'x' * 500_000},skip\n").items[0]["text"] == "x" * 500_000


def test_a_guessed_encoding_is_mentioned_and_another_can_be_named():
    assert "Windows-1252" in next(iter(read(SAVINGS["windows-1252"], **COLUMNS).findings.notes))
    assert read("text,model\nПривет,skip\n".encode("cp1251"), encoding="cp1251").items[0]["text"] == "Привет"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,model\na,skip\nb,c,skip\n", "line 3: the header has 2 columns, but this row has 3"),
        ("text,model\na,skip\nb\n", "line 3: the header has 2 columns, but this row has 1"),
        ('text,model\n"a\nb",skip\nc\n', "line 4: the header has 2"),
        ("text,model,note\na,b,skip,\nc,skip,\n", "line 2: the header has 3 columns, but this row has 4"),
        ("text,model,note\nc,skip,\na,b,skip,\n", "line 3: the header has 3 columns, but this row has 4"),
        ("text,model,note\na,b,skip,\n", "line 2: the header has 3 columns, but this row has 4"),
        ('text,model\na,skip\n"b,skip\nc,skip\n', "line 3: a quote is never closed"),
        ('text,model\n"a" b,skip\n', "line 2: text follows a closing quote"),
        ("text,model,model\na,skip,comment\n", 'two columns are named "model"'),
        ("text,Model,MODEL\na,skip,comment\n", 'two columns are named "model"'),
        ("txet,model\na,skip\n", 'has no column "text" in its header, on line 1.*txet'),
        ("a,skip\nb,skip\n", 'has no column "text" or "model"'),
        ("", "is empty"),
        (b"PK\x03\x04....", "no sound xlsx workbook"),
        (gzip.compress(b"text,model\na,skip\n")[:-9], "unfinished gzip"),
        ('{"text": "a", "model": "skip"}\n{"text": "b", "mo', "line 2: .*(cut short|Unterminated)"),
        ('[{"text": "a", "model": "skip"}', "cut short"),
        ('[{"text": "a", "model": "skip"},\n]', "line 2: not valid JSON.*comma"),
        ('[{"text": "a", "model": "skip"},\n7]', "row 2: 7 is not a row"),
        ('{"text": "a", "model": "skip"}\n// end', "line 2: .*no comments"),
        ('{"old": [{"text": "a"}], "new": [{"text": "b"}]}', 'several lists of rows.*"old", "new"'),
        (
            '[{"vars": {"text": "a"}, "model": "skip"}]',
            'no row has "text".*vars.text',
        ),
        ('{"text": {"0": "a"}, "model": {"0": "skip"}}', 'orient="records"'),
        ('{"text": "a", "model": {"label": "skip"}}', "Name a field inside it"),
        ('[{"text": ' + "[" * 5000, "nested more than"),
    ],
)
def test_an_unsound_file_is_refused(content, message):
    with pytest.raises(InputError, match=f"(?s)log.csv.*{message}.*Nothing was imported"):
        read(content)


def test_one_run_names_several_errors_but_not_thousands():
    with pytest.raises(InputError) as refusal:
        read("text,model,p\n" + "".join(f"a,skip,high {n // 50}\n" for n in range(1000)), confidence="p")
    assert str(refusal.value).count("is not a number") == 10
    assert 'line 2 (and 49 more): in "p", "high 0"' in str(refusal.value)
    assert "There may be more" in str(refusal.value)

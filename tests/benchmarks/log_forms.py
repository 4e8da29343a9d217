"""Writes the invented decisions of `transfer` in the other forms that `demur import` reads.

Each has a row for each item. Like `transfer`, this keeps the process small, so Parquet is written by another.
"""

import json
import multiprocessing
import zipfile

from transfer import native

COLUMNS = ("call", "id", "text", "model")
FLAGS = ("--group=call", "--id=id", "--input=text", "--verdict=model")

_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_SMALL_PARTS = {
    "[Content_Types].xml": (
        f'<Types xmlns="{_PACKAGE}/content-types">'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
        f'<Override PartName="/xl/strings.xml" ContentType="{_TYPE}.sharedStrings+xml"/></Types>'
    ),
    "xl/workbook.xml": (
        f'<workbook {_MAIN} xmlns:r="{_LINKS}"><sheets><sheet name="Log" sheetId="1" r:id="s"/></sheets>'
        "</workbook>"
    ),
    "xl/_rels/workbook.xml.rels": (
        f'<Relationships xmlns="{_PACKAGE}/relationships">'
        f'<Relationship Id="s" Type="{_LINKS}/worksheet" Target="sheet.xml"/></Relationships>'
    ),
}


def _rows(decisions):
    for number in range(decisions):
        decision = native(number)
        for item in decision["input"]["items"]:
            verdict = decision["output"]["verdicts"][item["id"]]
            yield dict(zip(COLUMNS, (decision["id"], item["id"], item["text"], verdict), strict=True))


def write_pair(requests_path, replies_path, decisions):
    """Write two files of JSON Lines that join on `id`. The second has the long texts."""
    with requests_path.open("w") as requests, replies_path.open("w") as replies:
        for row in _rows(decisions):
            print(json.dumps({"call": row.pop("call"), "id": row["id"]}), file=requests)
            print(json.dumps(row), file=replies)


def write_nested(path, decisions):
    """Write one JSON object, whose rows are at `results.rows`."""
    with path.open("w") as file:
        file.write('{"version": 1, "results": {"rows": [')
        separator = ""
        for row in _rows(decisions):
            file.write(separator + json.dumps(row))
            separator = ",\n"
        file.write("]}}")


def write_parquet(path, decisions):
    """Write a Parquet file in the form that costs a reader most: all its rows in one group."""
    writer = multiprocessing.get_context("spawn").Process(target=_write_parquet, args=(path, decisions))
    writer.start()
    writer.join()
    if writer.exitcode:
        raise SystemExit(f"Could not write {path}. It needs the extra demur[parquet].")


def _write_parquet(path, decisions):
    import pyarrow.parquet

    table = pyarrow.Table.from_pylist(list(_rows(decisions)))
    # The invented texts repeat, so a dictionary would make the file far smaller than a real one.
    pyarrow.parquet.write_table(table, path, row_group_size=len(table), use_dictionary=False)


def write_workbook(path, decisions):
    """Write a workbook in the form that costs a reader most: shared strings, and a height on every row."""
    row_count = 1
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, xml in _SMALL_PARTS.items():
            archive.writestr(name, xml)
        with archive.open("xl/strings.xml", "w") as part:
            part.write(f"<sst {_MAIN}>{_strings(COLUMNS)}".encode())
            for row in _rows(decisions):
                part.write(_strings(row.values()).encode())
                row_count += 1
            part.write(b"</sst>")
        with archive.open("xl/sheet.xml", "w") as part:
            part.write(f"<worksheet {_MAIN}><sheetData>".encode())
            for first in range(0, row_count * len(COLUMNS), len(COLUMNS)):
                cells = "".join(f'<c t="s"><v>{first + index}</v></c>' for index in range(len(COLUMNS)))
                part.write(f'<row ht="15" customHeight="1">{cells}</row>'.encode())
            part.write(b"</sheetData></worksheet>")


def _strings(texts):
    return "".join(f"<si><t>{text}</t></si>" for text in texts)

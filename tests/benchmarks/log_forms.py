"""Writes the invented decisions of `transfer` in the other forms that `demur import` reads row by row.

Each has a row for each item. Like `transfer`, this keeps the process small, so Parquet is written by another.
"""

import json
import multiprocessing

from transfer import native

COLUMNS = ("call", "id", "text", "model")
FLAGS = ("--group=call", "--id=id", "--input=text", "--verdict=model")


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

"""How long importing 5,000 decisions of 10 KB and exporting 1,000 cases take, process start included.

python tests/benchmarks/bench_transfer.py [--rounds N]

Each stands beside a floor from the same round: a script that loads Demur's libraries and moves the same JSON
into or out of SQLite, durably and with no check at all.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from transfer import TABLE_FLAGS, demur, measure, new_store, write_native, write_table

FLOOR = """
import click, flask, marshmallow, sqlalchemy, itertools, json, os, sqlite3, sys
db = sqlite3.connect("floor.db")
db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE IF NOT EXISTS d (body)")
if sys.argv[1:]:
    lines = open(sys.argv[1])
    while batch := [(json.dumps(json.loads(line)),) for line in itertools.islice(lines, 500)]:
        with db:
            db.executemany("INSERT INTO d VALUES (?)", batch)
else:
    with open("floor.jsonl", "w") as file:
        for (body,) in db.execute("SELECT body FROM d WHERE rowid % 5 = 0"):
            print(json.dumps(json.loads(body)), file=file)
        file.flush()
        os.fsync(file.fileno())
print(0)
"""


def one_round(native, table):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        floor_in = measure(folder, sys.executable, "-c", FLOOR, native)
        first = demur(new_store(folder / "native"), "import", "threads", native)
        second = demur(store := new_store(folder / "table"), "import", "threads", table, *TABLE_FLAGS)
        floor_out = measure(folder, sys.executable, "-c", FLOOR)
        export = demur(store, "export", "threads", "cases.jsonl")
    assert (first.result["new"], second.result["new"], export.result["added"]) == (5000, 5000, 1000)
    return {
        "import 5,000 decisions": (first, floor_in),
        "the same from 100,000 rows of CSV": (second, floor_in),
        "export 1,000 cases": (export, floor_out),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=3)
    count = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        write_native(native := Path(folder, "log.jsonl"), 5000)
        write_table(table := Path(folder, "log.csv"), 5000)
        rounds = [one_round(native, table) for _ in range(count)]
    print(f"{f'median of {count}':<35}{'s':>6}{'CPU s':>7}{'floor s':>9}{'ratio':>7}")
    for name in rounds[0]:
        costs, floors = zip(*(round[name] for round in rounds), strict=True)
        seconds, floor = (statistics.median(cost.seconds for cost in each) for each in (costs, floors))
        cpu = statistics.median(cost.cpu_seconds for cost in costs)
        print(f"{name:<35}{seconds:>6.2f}{cpu:>7.2f}{floor:>9.2f}{seconds / floor:>7.2f}")


if __name__ == "__main__":
    main()

"""Times importing decisions of 10 KB and exporting a fifth as cases, with the start of the process.

Each time stands beside a floor from the same round: a script that loads Demur's libraries, and moves the same
JSON into or out of SQLite, durably but with no validation.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from transfer import TABLE_FLAGS, demur, measure, new_store, write_native, write_table

_FLOOR_START = """
import click, flask, marshmallow, sqlalchemy, itertools, json, os, sqlite3, sys
db = sqlite3.connect("floor.db")
db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE IF NOT EXISTS d (body)")
"""
FLOOR_IMPORT = f"""{_FLOOR_START}
lines = open(sys.argv[1])
while batch := [(json.dumps(json.loads(line)),) for line in itertools.islice(lines, 500)]:
    with db:
        db.executemany("INSERT INTO d VALUES (?)", batch)
"""
FLOOR_EXPORT = f"""{_FLOOR_START}
with open("floor.jsonl", "w") as file:
    for (body,) in db.execute("SELECT body FROM d WHERE rowid % 5 = 0"):
        print(json.dumps(json.loads(body)), file=file)
    file.flush()
    os.fsync(file.fileno())
"""


def measure_round(native_log, table_log, decisions):
    """Do each job once on a new store. Return its cost and its floor's, by the job's name."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        native_store = new_store(folder / "native")
        table_store = new_store(folder / "table")
        floor_import = measure(folder, sys.executable, "-c", FLOOR_IMPORT, native_log)
        native_import = demur(native_store, "import", "threads", native_log)
        table_import = demur(table_store, "import", "threads", table_log, *TABLE_FLAGS)
        floor_export = measure(folder, sys.executable, "-c", FLOOR_EXPORT)
        export = demur(table_store, "export", "threads", "cases.jsonl")
    assert native_import.result["new"] == table_import.result["new"] == decisions
    assert export.result["added"] == table_import.result["disagreements"] > 0
    return {
        f"import {decisions:,} decisions": (native_import, floor_import),
        "the same from CSV, a row an item": (table_import, floor_import),
        f"export {export.result['added']:,} cases": (export, floor_export),
    }


def main():
    """Run the rounds, and print the medians."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--decisions", type=int, default=5_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        native_log = Path(folder, "log.jsonl")
        table_log = Path(folder, "log.csv")
        write_native(native_log, options.decisions)
        write_table(table_log, options.decisions)
        rounds = [measure_round(native_log, table_log, options.decisions) for _ in range(options.rounds)]

    print(f"{f'median of {options.rounds}':<35}{'s':>6}{'CPU s':>7}{'floor s':>9}{'ratio':>7}")
    for job in rounds[0]:
        costs = [round[job] for round in rounds]
        seconds = statistics.median(cost.seconds for cost, _ in costs)
        cpu_seconds = statistics.median(cost.cpu_seconds for cost, _ in costs)
        floor_seconds = statistics.median(floor.seconds for _, floor in costs)
        print(
            f"{job:<35}{seconds:>6.2f}{cpu_seconds:>7.2f}{floor_seconds:>9.2f}{seconds / floor_seconds:>7.2f}"
        )


if __name__ == "__main__":
    main()

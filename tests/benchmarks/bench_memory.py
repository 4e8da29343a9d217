"""Peak memory of import and export, at one size and at ten times that size.

python tests/benchmarks/bench_memory.py [--decisions N]

Decisions are 10 KB, on SQLite, and each gives a case. It exits 1 if a peak grows by more than half.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from transfer import TABLE_FLAGS, demur, new_store, write_native, write_table

TARGET = 1.5


def peaks(folder, decisions):
    write_native(native := folder / "log.jsonl", decisions)
    write_table(table := folder / "log.csv", decisions, every=1)
    store = new_store(folder / "table")
    export = ("export", "threads")
    runs = {  # and the figure of its result that must be the number of decisions
        "import, JSON Lines": (demur(new_store(folder / "native"), "import", "threads", native), "new"),
        "import, grouped CSV": (demur(store, "import", "threads", table, *TABLE_FLAGS), "disagreements"),
        "export": (demur(store, *export, "cases.jsonl"), "added"),
        "export again": (demur(store, *export, "cases.jsonl"), "in_force"),
    }
    assert all(cost.result[figure] == decisions for cost, figure in runs.values())
    varied = demur(store, *export, "varied.jsonl", "--per-direction", "20")
    assert varied.result["added"] == 20
    return {name: cost.peak_mib for name, (cost, _) in runs.items()} | {
        "export --per-direction": varied.peak_mib
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--decisions", type=int, default=1000)
    size = parser.parse_args().decisions
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as ten:
        small, large = peaks(Path(one), size), peaks(Path(ten), size * 10)
    print(f"{'peak MiB':<24}{size:>8,}{size * 10:>8,}{'ratio':>7}{'target':>8}")
    for name in small:
        ratio = large[name] / small[name]
        missed = "  missed" * (ratio > TARGET)
        print(f"{name:<24}{small[name]:>8.0f}{large[name]:>8.0f}{ratio:>7.2f}{TARGET:>8}{missed}")
    return int(any(large[name] > TARGET * small[name] for name in small))


if __name__ == "__main__":
    sys.exit(main())

"""Measures the peak memory of import and export, at one size and at ten times that size.

The decisions are 10 KB, on SQLite, and in the CSV file each gives a case. It exits 1 if a peak grows by more
than half. A workbook and a JSON document are read whole, and so are not measured.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import log_forms
from transfer import TABLE_FLAGS, demur, new_store, write_native, write_table

TARGET = 1.5
PER_DIRECTION = 20


def measure_peaks(folder, decisions):
    """Run each job once in `folder`, and return its peak in MiB, by the job's name."""
    native_log = folder / "log.jsonl"
    table_log = folder / "log.csv"
    write_native(native_log, decisions)
    write_table(table_log, decisions, every=1)
    store = new_store(folder / "table")

    native_import = demur(new_store(folder / "native"), "import", "threads", native_log)
    table_import = demur(store, "import", "threads", table_log, *TABLE_FLAGS)
    export = demur(store, "export", "threads", "cases.jsonl")
    second_export = demur(store, "export", "threads", "cases.jsonl")
    sampled_export = demur(store, "export", "threads", "sample.jsonl", f"--per-direction={PER_DIRECTION}")

    assert native_import.result["new"] == table_import.result["disagreements"] == decisions
    assert export.result["added"] == second_export.result["in_force"] == decisions
    assert sampled_export.result["added"] == min(decisions, PER_DIRECTION)
    return {
        "import, JSON Lines": native_import.peak_mib,
        "import, grouped CSV": table_import.peak_mib,
        **measure_other_forms(folder, decisions),
        "export": export.peak_mib,
        "export again": second_export.peak_mib,
        "export --per-direction": sampled_export.peak_mib,
    }


def measure_other_forms(folder, decisions):
    """Import the same decisions in each form that `log_forms` writes, and return the peaks."""
    log_forms.write_pair(folder / "requests.jsonl", folder / "replies.jsonl", decisions)
    log_forms.write_parquet(folder / "log.parquet", decisions)
    arguments_by_form = {
        "join": (folder / "requests.jsonl", "--join", folder / "replies.jsonl", "--on=id"),
        "Parquet": (folder / "log.parquet",),
    }
    peaks = {}
    for form, arguments in arguments_by_form.items():
        cost = demur(new_store(folder / form), "import", "threads", *arguments, *log_forms.FLAGS)
        assert cost.result["new"] == cost.result["statuses"]["ok"] == decisions
        peaks[f"import, {form}"] = cost.peak_mib
    return peaks


def main():
    """Print the peaks at both sizes, and exit with an error if one grew too much."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=1_000, help="the smaller size")
    size = parser.parse_args().decisions
    with tempfile.TemporaryDirectory() as folder:
        small = measure_peaks(Path(folder), size)
    with tempfile.TemporaryDirectory() as folder:
        large = measure_peaks(Path(folder), size * 10)

    print(f"{'peak MiB':<24}{size:>8,}{size * 10:>8,}{'ratio':>7}{'target':>8}")
    over_target = []
    for job in small:
        ratio = large[job] / small[job]
        print(f"{job:<24}{small[job]:>8.0f}{large[job]:>8.0f}{ratio:>7.2f}{TARGET:>8}")
        if ratio > TARGET:
            over_target.append(job)
    if over_target:
        sys.exit(f"Over the target: {'; '.join(over_target)}")


if __name__ == "__main__":
    main()

"""Invented logs for the benchmarks of import and export, and running a command on them.

It uses only the standard library: a child's peak memory starts from its parent's, so the parent stays small.
"""

import csv
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

DEMUR = str(Path(sys.executable).with_name("demur"))
DECLARE = (
    "feature",
    "threads",
    "--verdicts",
    "comment,skip",
    "--hidden",
    "skip",
    "--rule",
    "Comment if able.",
)
TABLE_FLAGS = (
    "--group",
    "call",
    "--id",
    "id",
    "--input",
    "text",
    "--verdict",
    "model",
    "--judgement",
    "human",
)

_random = random.Random(0)
_WORDS = ["".join(_random.choices("abcdefghijklmnop", k=_random.randint(2, 9))) for _ in range(2000)]
_TEXTS = [" ".join(_random.choices(_WORDS, k=100))[:450] for _ in range(1009)]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float
    result: object


def _rows(call):
    """The 20 items of a decision of 10 KB, each with the model's verdict."""
    return [
        (f"d{call}-{n}", _TEXTS[(call * 20 + n) % 1009], "skip" if n % 5 else "comment") for n in range(20)
    ]


def native(call):
    rows = _rows(call)
    input = {"items": [{"id": id, "text": text} for id, text, _ in rows]}
    return {
        "id": f"d{call}",
        "input": input,
        "output": {"verdicts": {id: verdict for id, _, verdict in rows}},
    }


def write_native(path, decisions):
    with path.open("w") as file:
        for call in range(decisions):
            print(json.dumps(native(call)), file=file)


def write_table(path, decisions, every=5):
    """The same decisions as CSV, with a disagreement in one of `every`."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["call", "id", "text", "model", "human"])
        for call in range(decisions):
            for place, row in enumerate(_rows(call)):
                writer.writerow([f"d{call}", *row, "comment" if place == 1 and call % every == 0 else ""])


def measure(folder, *command):
    """Run a command in `folder`, and so on the store there. Its result is what it printed as JSON."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("DEMUR_", "PYTHONDONT"))}
    start = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as child:
        printed, errors = child.stdout.read(), child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(errors.decode())
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak, json.loads(printed))


def demur(folder, *arguments):
    return measure(folder, DEMUR, *arguments, "--json")


def new_store(folder):
    folder.mkdir()
    demur(folder, *DECLARE)
    return folder

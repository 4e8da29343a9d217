"""Invented decisions of 10 KB, logs of them, and measuring a command that imports or exports them.

This uses only the standard library. A child's peak memory starts from its parent's, so the parent must stay
small.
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
ITEMS = 20  # in each decision
DISPUTED_ITEM = 1  # the index of the item that people disagree about; the model skips it

# The flags with which `demur import` reads what `write_table` writes.
TABLE_FLAGS = ("--group=call", "--id=id", "--input=text", "--verdict=model", "--judgement=human")


class Cost(NamedTuple):
    """What running a command took, and what it printed."""

    seconds: float
    cpu_seconds: float
    peak_mib: float
    printed: bytes

    @property
    def result(self):
        """What the command printed, read as JSON."""
        return json.loads(self.printed)


def _invent_texts():
    """Make texts of 450 characters. Their number is prime, so that decisions seldom repeat one another."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnop", k=rng.randint(2, 9))) for _ in range(2000)]
    return [" ".join(rng.choices(words, k=100))[:450] for _ in range(1009)]


_TEXTS = _invent_texts()


def native(number):
    """Return one decision in Demur's own form. The model comments on every fifth item."""
    items = []
    verdicts = {}
    for index in range(ITEMS):
        item_id = f"d{number}-{index}"
        items.append({"id": item_id, "text": _TEXTS[(number * ITEMS + index) % len(_TEXTS)]})
        verdicts[item_id] = "skip" if index % 5 else "comment"
    return {"id": f"d{number}", "input": {"items": items}, "output": {"verdicts": verdicts}}


def as_lists(number):
    """Return the same decision as a list of items and a list of verdicts, for the floor and the peers."""
    decision = native(number)
    verdicts = [{"id": id, "verdict": verdict} for id, verdict in decision["output"]["verdicts"].items()]
    return {"items": decision["input"]["items"], "verdicts": verdicts}


def write_native(path, decisions):
    """Write so many decisions as JSON Lines."""
    with path.open("w") as file:
        for number in range(decisions):
            print(json.dumps(native(number)), file=file)


def write_table(path, decisions, every=5):
    """Write the same decisions as CSV, with a row for each item. One in `every` has a disagreement."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["call", "id", "text", "model", "human"])
        for number in range(decisions):
            decision = native(number)
            for index, item in enumerate(decision["input"]["items"]):
                verdict = decision["output"]["verdicts"][item["id"]]
                label = ""
                if index == DISPUTED_ITEM and number % every == 0:
                    label = "comment"
                writer.writerow([decision["id"], item["id"], item["text"], verdict, label])


def measure(folder, *command, code=0):
    """Run a command in `folder`, and so on the store there. It must exit with `code`."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("DEMUR_")}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    pipe = subprocess.PIPE
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=env, stdout=pipe, stderr=pipe) as child:
        printed = child.stdout.read()
        errors = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) != code:
        sys.exit(f"{command[0]} did not exit with {code}.\n{errors.decode()}")
    peak_mib = usage.ru_maxrss / 1024
    if sys.platform == "darwin":
        peak_mib /= 1024  # macOS counts bytes, where Linux counts KiB.
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_mib, printed)


def demur(folder, *arguments, code=0):
    """Run and measure a `demur` command, with `--json`."""
    return measure(folder, DEMUR, *arguments, "--json", code=code)


def new_store(folder):
    """Make a folder whose store has the feature `threads`, and return the folder."""
    folder.mkdir()
    demur(folder, "feature", "threads", "--verdicts=comment,skip", "--hidden=skip", "--rule=Comment if able.")
    return folder

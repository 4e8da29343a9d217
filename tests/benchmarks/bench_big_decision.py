"""What many cases on one large decision cost to export, check and audit.

Every case repeats the decision's whole input. With ten times the cases, a command may take at most twelve
times the CPU time, and, since it holds that input once, at most one and a half times the memory.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

DEMUR = str(Path(sys.executable).with_name("demur"))
MAX_TIME_RATIO = 12
MAX_MEMORY_RATIO = 1.5

APP = """
def judge(input):
    return {"verdicts": {item["id"]: "keep" for item in input["items"]}}
"""
# This runs as a process of its own, because a child's peak memory starts from that of its parent.
FILL_STORE = """
import sys
from demur import Client

item_count, case_count = map(int, sys.argv[1:])
items = [{"id": f"t{n}", "title": f"Title {n} " + "word " * 16} for n in range(item_count)]
verdicts = {item["id"]: {"verdict": "drop", "confidence": 0.5} for item in items}
with Client() as client:
    feature = client.feature("big", verdicts=["keep", "drop"], hidden=["drop"], rule="Keep it all.")
    feature.record({"items": items}, {"verdicts": verdicts}, id="d")
    feature.answer_many(
        {"decision": "d", "item": item["id"], "answer": "disagreed", "expected": "keep"}
        for item in items[:case_count]
    )
"""
# Each command's arguments and exit code. The audit finds that "always keep" passes every case.
COMMANDS = {
    "export": ("export big cases.jsonl", 0),
    "export --format": ("export big inspect.jsonl --format inspect", 0),
    "check": ("check cases.jsonl --run app:judge", 0),
    "audit": ("audit cases.jsonl", 1),
}


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mib: float


def measure(arguments, expected_code, folder, env):
    """Run one command and return its cost."""
    command = [DEMUR, *arguments.split()]
    process = subprocess.Popen(
        command, cwd=folder, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == expected_code, command
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure_all(item_count, case_count):
    """Fill a new store, and return the cost of each command on it."""
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, "DEMUR_URL": "sqlite:///demur.db", "DEMUR_SPOOL": f"{folder}/spool"}
        Path(folder, "app.py").write_text(APP)
        fill = [sys.executable, "-c", FILL_STORE, str(item_count), str(case_count)]
        subprocess.run(fill, cwd=folder, env=env, check=True)
        return {name: measure(arguments, code, folder, env) for name, (arguments, code) in COMMANDS.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=2000, help="the items in the decision")
    parser.add_argument("--cases", type=int, default=200, help="the cases in the larger run")
    options = parser.parse_args()
    small = measure_all(options.items, options.cases // 10)
    large = measure_all(options.items, options.cases)

    print(f"{options.cases} cases on {options.items:,} items, and the ratio to a tenth as many cases")
    print("command          CPU seconds  ratio  peak MiB  ratio")
    over_target = []
    for name, cost in large.items():
        time_ratio = cost.cpu_seconds / small[name].cpu_seconds
        memory_ratio = cost.peak_mib / small[name].peak_mib
        time_columns = f"{cost.cpu_seconds:11.2f}  {time_ratio:5.1f}"
        print(f"{name:15}  {time_columns}  {cost.peak_mib:8.0f}  {memory_ratio:5.2f}")
        if time_ratio > MAX_TIME_RATIO or memory_ratio > MAX_MEMORY_RATIO:
            over_target.append(name)
    if over_target:
        sys.exit(f"Over the target: {', '.join(over_target)}")


if __name__ == "__main__":
    main()

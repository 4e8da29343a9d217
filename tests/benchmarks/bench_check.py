"""What `demur check` and `demur audit` cost, beside a plain loop that calls the feature on the same file."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DEMUR = str(Path(sys.executable).with_name("demur"))
ITEMS, REPEATS = 20, 3

APP = """
import os, time
def judge(input):
    time.sleep(float(os.environ["WAIT"]))
    return {"verdicts": {item["id"]: "comment" for item in input["items"]}}
"""
LOOP = """
import json, app
for case in map(json.loads, open("cases.jsonl")):
    [check] = case["checks"]
    assert app.judge(case["input"])["verdicts"][check["item"]] == check["is"]
"""


def write_cases(folder, count):
    """Each on its own input of about 10 KB."""
    with (folder / "cases.jsonl").open("w") as file:
        for number in range(count):
            items = [
                {"id": f"t{n}", "title": f"Thread {number}.{n}", "text": "word " * 92} for n in range(ITEMS)
            ]
            line = {
                "verdicts": ["comment", "skip"],
                "input": {"items": items},
                "checks": [{"op": "verdict", "item": "t1", "is": "comment"}],
                "recorded": {"verdicts": {item["id"]: "skip" for item in items}},
            }
            print(json.dumps(line), file=file)


def measure(command, folder, wait, code):
    """The best time of a few, and the peak memory in MiB of the largest process."""
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, cwd=folder, env={**os.environ, "WAIT": str(wait)}, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == code, command
        times.append(time.perf_counter() - started)
    return min(times), usage.ru_maxrss / 1024


def main():
    check = [DEMUR, "check", "cases.jsonl", "--run", "app:judge"]
    commands = {
        "plain loop": ([sys.executable, "-c", LOOP], 0),
        "check": (check, 0),
        "check -j 16": ([*check, "-j", "16"], 0),
        "audit": ([DEMUR, "audit", "cases.jsonl"], 1),
    }
    print("cases  call takes  command       seconds  x loop  peak MiB")
    for count, wait, names in ((200, 0.05, ("check", "check -j 16")), (10_000, 0, ("check", "audit"))):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "app.py").write_text(APP)
            write_cases(folder, count)
            rows = {
                name: measure(commands[name][0], folder, wait, commands[name][1])
                for name in ("plain loop", *names)
            }
        for name, (seconds, peak) in rows.items():
            ratio = seconds / rows["plain loop"][0]
            print(f"{count:6,}  {wait * 1000:6.0f} ms  {name:12}  {seconds:7.2f}  {ratio:6.2f}  {peak:8.0f}")


if __name__ == "__main__":
    main()

"""`demur serve` as it comes, on SQLite with 10 KB decisions, beside the floor and, if asked, the peers."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from unittest import mock

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

import peers
import transfer
from driving import drive, median_ms

from demur import Client
from support.api import FEATURE, rows
from support.server import Served
from support.shared import ROOT

COUNT = 5_000
DECISIONS = [transfer.native(call) for call in range(COUNT)]
HIGHER_IS_BETTER = ("decisions/s", "answers/s")
SET_BESIDE = {"demur import, s": "import 5,000, s", "demur export, s": "export 1,000, s"}


def posts(path, bodies):
    return [(path, json.dumps(body).encode()) for body in bodies]


def disagreements(prefix, count):
    """The dearest answer: it makes a case, and leaves the server to work out why it was asked."""
    said = {"answer": "disagreed", "expected": "comment"}
    return [{"decision": f"{prefix}{n}", "item": f"d{n}-1", **said} for n in range(count)]


def timed(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def floor_round(folder):
    def flat(decision):
        verdicts = [{"id": id, "verdict": verdict} for id, verdict in decision["output"]["verdicts"].items()]
        return {"items": decision["input"]["items"], "verdicts": verdicts}

    requests = posts("/full/1", map(flat, DECISIONS))
    with peers.floor(folder) as port:
        drive(port, requests[:400])
        return {"floor decisions/s": drive(port, requests).per_second}


def demur_round(folder):
    served, found = Served(f"sqlite:///{folder / 'demur.db'}", "--workers", 2), {}
    found["start, s"] = timed(served.__enter__)
    try:
        time.sleep(2)
        parent = psutil.Process(served.process.pid)
        found["idle memory, MB"] = sum(one.memory_info().rss for one in [parent, *parent.children()]) / 2**20
        key = served.key()
        with Client(served.url, key) as client:
            threads, bulk, logged = (
                client.feature(name, verdicts=["comment", "skip"], hidden=["skip"], rule="Comment if able.")
                for name in ("threads", "bulk", "logged")
            )
            found |= rates(served, key, threads)
            found |= transfers(served, key, bulk)
            found |= commands(served, key, folder, logged, bulk)
            found |= sealing(threads)
    finally:
        served.__exit__()
    return found


def rates(served, key, threads):
    def record(prefix, count):
        bodies = ({**one, "id": f"{prefix}{n}"} for n, one in enumerate(DECISIONS[:count]))
        return drive(served.port, posts(f"{FEATURE}/decisions", bodies), key=key)

    warm, recorded = record("warm", 400), record("d", COUNT)
    assert rows(served.database, "SELECT count(*) FROM decisions") == [(warm.done + recorded.done,)]
    threads.record_many(DECISIONS)  # so that the answers cannot run out
    answered = drive(served.port, posts(f"{FEATURE}/answers", disagreements("d", COUNT)), key=key)
    assert threads.case_summary()["in_force"] == answered.done
    return {
        "decisions/s": recorded.per_second,
        "answers/s": answered.per_second,
        "answer p99, ms": answered.p99_ms,
    }


def transfers(served, key, bulk):
    """As the peers' drivers do it: 10 requests of 500, and a running program that reads the cases back."""
    batches = ({"decisions": DECISIONS[start : start + 500]} for start in range(0, COUNT, 500))
    requests = posts("/api/v1/features/bulk/decisions/batch", batches)
    imported = timed(lambda: drive(served.port, requests, key=key, clients=1, seconds=600))
    assert sum(row["count"] for row in bulk.counts()["decisions"]) == COUNT
    bulk.answer_many(disagreements("d", 1_000))
    cases = []
    exported = timed(lambda: cases.extend(bulk.cases()))
    assert [case["input"] for case in cases] == [one["input"] for one in DECISIONS[:1_000]]
    return {"import 5,000, s": imported, "export 1,000, s": exported}


def commands(served, key, folder, empty, answered):
    """The same two jobs as a person does them, from a file and to a file, with the start of the process."""
    transfer.write_native(folder / "log.jsonl", COUNT)
    flags = ("--url", served.url, "--key", key)
    imported = transfer.demur(folder, "import", empty.name, "log.jsonl", *flags)
    exported = transfer.demur(folder, "export", answered.name, "cases.jsonl", *flags)
    assert (imported.result["new"], exported.result["added"]) == (COUNT, 1_000)
    return {"demur import, s": imported.seconds, "demur export, s": exported.seconds}


def sealing(threads):
    def calls(n):
        return DECISIONS[n]["input"], DECISIONS[n]["output"]

    found = {"record, ms": median_ms(lambda n: threads.record(*calls(n)), 500)}
    with mock.patch.dict(os.environ, DEMUR_SECRET="an invented secret for this benchmark alone"):
        return {**found, "seal, ms": median_ms(lambda n: threads.seal(*calls(n), viewer="v"), 500)}


def install_size():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        pip = [sys.executable, "-m", "pip", "--python", f"{folder}/bin/python", "--quiet"]
        subprocess.run([*pip, "install", "--no-compile", ROOT], check=True, capture_output=True)
        return peers.megabytes(folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--peers", type=Path, help="a folder where they are installed as their drivers say")
    options = parser.parse_args()
    has_floor = peers.DRIVERS.exists()
    rounds = defaultdict(list)
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder)
            for name, figure in {**(floor_round(path) if has_floor else {}), **demur_round(path)}.items():
                rounds[name].append(figure)
    ours = {name: statistics.median(each) for name, each in rounds.items()} | {"install, MB": install_size()}
    theirs = {
        name: peers.measure_peer(name, options.peers.absolute()) for name in peers.PEERS if options.peers
    }

    print(f"{f'median of {options.rounds}':<20}{'demur':>9}", *(f"{name:>12}" for name in theirs))
    for name, figure in ours.items():
        alike = SET_BESIDE.get(name, name)
        others = [found[alike] for found in theirs.values() if alike in found]
        line = f"{name:<20}{figure:>9.2f} " + " ".join(f"{other:>12.2f}" for other in others)
        if others:
            lead = figure / max(others) if name in HIGHER_IS_BETTER else min(others) / figure
            line += f"   {lead:.1f} times better than the best"
        print(line.rstrip())
    for above, below in (("decisions/s", "floor decisions/s"), ("seal, ms", "record, ms")):
        if ratios := [one / other for one, other in zip(rounds[above], rounds[below], strict=False)]:
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            print(f"{above} over {below}: {statistics.median(ratios):.2f} ({spread})")
    if not has_floor:
        print("The floor was skipped: it needs ../shared/peers.")


if __name__ == "__main__":
    main()

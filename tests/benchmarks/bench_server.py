"""Measures `demur serve` as it comes, on SQLite, beside the floor and any peers that are installed."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

import floor
import peers
import transfer
from driving import drive, median_ms, timed
from processes import megabytes

from demur import Client
from support.api import rows
from support.server import Served
from support.shared import ROOT

WARM_UP = 400  # requests before a rate is measured
BATCH_SIZE = 500
TIMED_CALLS = 500
SETTLE_SECONDS = 2  # between the start and the measuring of idle memory

HIGHER_IS_BETTER = ("decisions/s", "answers/s")
# The peers have no commands, so Demur's are set beside the same jobs done by a running program.
PEER_MEASURE = {"demur import, s": "import, s", "demur export, s": "export, s"}


def posts(path, bodies):
    """Build the requests that POST each body to one path."""
    return [(path, json.dumps(body).encode()) for body in bodies]


def declare(client, name):
    """Declare a feature that takes the invented decisions."""
    return client.feature(name, verdicts=["comment", "skip"], hidden=["skip"], rule="Comment if able.")


def disagreements(decisions):
    """Build the costliest answer for each decision: it makes a case, and does not say why it was asked."""
    answers = []
    for decision in decisions:
        item = decision["input"]["items"][transfer.DISPUTED_ITEM]["id"]
        answers.append(
            {"decision": decision["id"], "item": item, "answer": "disagreed", "expected": "comment"}
        )
    return answers


def measure_demur(folder, decisions):
    """Take each of Demur's figures once, on a new store in `folder`."""
    served = Served(f"sqlite:///{folder / 'demur.db'}", "--workers", 2)
    with ExitStack() as stack:
        figures = {"start, s": timed(lambda: stack.enter_context(served))}
        time.sleep(SETTLE_SECONDS)
        parent = psutil.Process(served.process.pid)
        processes = [parent, *parent.children(recursive=True)]
        figures["idle memory, MB"] = sum(process.memory_info().rss for process in processes) / 2**20

        client = stack.enter_context(Client(served.url, served.key()))
        threads = declare(client, "threads")
        bulk = declare(client, "bulk")
        figures |= measure_rates(served, threads, decisions)
        figures |= measure_transfers(served, bulk, decisions)
        figures |= measure_commands(served, folder, declare(client, "logged"), bulk, len(decisions))
        figures |= measure_sealing(threads, decisions[:TIMED_CALLS])
    return figures


def measure_rates(served, feature, decisions):
    """Record and then answer with eight clients, and check the counts against what is stored."""
    path = f"/api/v1/features/{feature.name}"
    key = served.key()
    warm_up = [decision | {"id": f"warm-{decision['id']}"} for decision in decisions[:WARM_UP]]
    warm = drive(served.port, posts(f"{path}/decisions", warm_up), key=key)
    recorded = drive(served.port, posts(f"{path}/decisions", decisions), key=key)
    assert rows(served.database, "SELECT count(*) FROM decisions") == [(warm.done + recorded.done,)]

    feature.record_many(decisions)  # The time may have run out before all of them were recorded.
    answered = drive(served.port, posts(f"{path}/answers", disagreements(decisions)), key=key)
    assert feature.case_summary()["in_force"] == answered.done
    return {
        "decisions/s": recorded.per_second,
        "answers/s": answered.per_second,
        "answer p99, ms": answered.p99_ms,
    }


def measure_transfers(served, feature, decisions):
    """Import in batches, and read a fifth back as cases, from a running program. The peers do the same."""
    batches = []
    for start in range(0, len(decisions), BATCH_SIZE):
        batches.append({"decisions": decisions[start : start + BATCH_SIZE]})
    requests = posts(f"/api/v1/features/{feature.name}/decisions/batch", batches)
    key = served.key()
    import_seconds = timed(lambda: drive(served.port, requests, key=key, clients=1, seconds=math.inf))
    assert sum(row["count"] for row in feature.counts()["decisions"]) == len(decisions)

    disputed = decisions[: len(decisions) // 5]
    feature.answer_many(disagreements(disputed))
    cases = []
    export_seconds = timed(lambda: cases.extend(feature.cases()))
    assert [case["input"] for case in cases] == [decision["input"] for decision in disputed]
    return {"import, s": import_seconds, "export, s": export_seconds}


def measure_commands(served, folder, empty_feature, answered_feature, count):
    """Do the same two jobs as a person would: with a file, and with the start of a process."""
    transfer.write_native(folder / "log.jsonl", count)
    flags = ("--url", served.url, "--key", served.key())
    imported = transfer.demur(folder, "import", empty_feature.name, "log.jsonl", *flags)
    exported = transfer.demur(folder, "export", answered_feature.name, "cases.jsonl", *flags)
    assert imported.result["new"] == count
    assert exported.result["added"] == count // 5
    return {"demur import, s": imported.seconds, "demur export, s": exported.seconds}


def measure_sealing(feature, decisions):
    """Time recording one decision over HTTP, and sealing one into a ticket without any request."""

    def record(index):
        feature.record(decisions[index]["input"], decisions[index]["output"])

    def seal(index):
        feature.seal(decisions[index]["input"], decisions[index]["output"], viewer="viewer")

    figures = {"record, ms": median_ms(record, len(decisions))}
    with mock.patch.dict(os.environ, DEMUR_SECRET="an invented secret for this benchmark alone"):
        figures["seal, ms"] = median_ms(seal, len(decisions))
    return figures


def install_size():
    """Install Demur in a new environment, and return its size in megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        pip = [sys.executable, "-m", "pip", "--python", f"{folder}/bin/python", "--quiet"]
        subprocess.run([*pip, "install", "--no-compile", ROOT], check=True, capture_output=True)
        return megabytes(Path(folder))


def print_table(rounds, figures_by_peer):
    """Print Demur's median and range for each measure, each peer's figure, and the lead over the best."""
    peer_columns = "".join(f"{name:>13}" for name in figures_by_peer)
    print(f"{'':<20}{'demur':>9}{'lowest':>9}{'highest':>9}{peer_columns}")
    for measure, figures in rounds.items():
        median = statistics.median(figures)
        line = f"{measure:<20}{median:>9.2f}{min(figures):>9.2f}{max(figures):>9.2f}"
        peer_measure = PEER_MEASURE.get(measure, measure)
        theirs = [peer[peer_measure] for peer in figures_by_peer.values() if peer_measure in peer]
        for figure in theirs:
            line += f"{figure:>13.2f}"
        if theirs and measure in HIGHER_IS_BETTER:
            line += f"   {median / max(theirs):.1f} times better than the best"
        elif theirs:
            line += f"   {min(theirs) / median:.1f} times better than the best"
        print(line)


def print_ratio(rounds, measure, baseline):
    """Print the median and the range of one measure over another, taken round by round."""
    ratios = [figure / base for figure, base in zip(rounds[measure], rounds[baseline], strict=True)]
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
    print(f"{measure} over {baseline}: {statistics.median(ratios):.2f} ({spread})")


def main():
    """Run the rounds, then the peers, and print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--decisions", type=int, default=5_000, help="how many to import, and at least 25")
    parser.add_argument("--peers", type=Path, metavar="FOLDER", help="where the peers are installed")
    options = parser.parse_args()
    peer_names = []
    if options.peers:
        peer_names = peers.installed_in(options.peers)
        if not peer_names:
            parser.error(f"no peer is installed in {options.peers}. See tests/benchmarks/README.md")

    decisions = [transfer.native(number) for number in range(options.decisions)]
    rounds = defaultdict(list)
    for _ in range(options.rounds):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            floor_rate = floor.decisions_per_second(folder, decisions=len(decisions), warm_up=WARM_UP)
            rounds["floor decisions/s"].append(floor_rate)
            for measure, figure in measure_demur(folder, decisions).items():
                rounds[measure].append(figure)
    rounds["install, MB"].append(install_size())
    figures_by_peer = {name: peers.measure_peer(name, options.peers, len(decisions)) for name in peer_names}

    print(f"Medians of {options.rounds}: {len(decisions):,} decisions in, {len(decisions) // 5:,} cases out.")
    print_table(rounds, figures_by_peer)
    print_ratio(rounds, "decisions/s", "floor decisions/s")
    print_ratio(rounds, "answers/s", "floor decisions/s")
    print_ratio(rounds, "seal, ms", "record, ms")


if __name__ == "__main__":
    main()

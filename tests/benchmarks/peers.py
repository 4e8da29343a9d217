"""The floor and the peers, run by the drivers in ../shared/peers."""

import json
import os
import socket
import sqlite3
import statistics
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from support.server import free_port, wait_for
from support.shared import ROOT

DRIVERS = ROOT.parent / "shared" / "peers"
PEERS = ("phoenix", "mlflow", "labelstudio")


@contextmanager
def floor(folder):
    """Its fastest durable set-up: Granian with 2 workers, WAL, synchronous=FULL. Gives the port."""
    database, port = folder / "floor.db", free_port()
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE d (id INTEGER PRIMARY KEY, k, body)"
        )
    flags = [
        "--interface",
        "wsgi",
        "--workers",
        "2",
        "--blocking-threads",
        "1",
        "--no-log",
        "--port",
        str(port),
    ]
    env = {"DB": str(database), "SYNC": "FULL", "PYTHONPATH": str(DRIVERS), "PYTHONDONTWRITEBYTECODE": "1"}

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    command = [sys.executable, "-m", "granian", "--host", "127.0.0.1", *flags, "floor_app:app"]
    with subprocess.Popen(command, env=env, cwd=folder) as server:
        try:
            wait_for(listens, "the floor")
            yield port
        finally:
            server.terminate()


def megabytes(folder):
    """Without compiled files, which some installers make and some do not."""
    files = (path for path in Path(folder).rglob("*") if path.suffix != ".pyc" and not path.is_symlink())
    return sum(path.stat().st_size for path in files) / 2**20


def measure_peer(name, folder):
    """The peer's best figure for each measure. Its driver starts it on loopback, with telemetry off."""
    env = {**os.environ, "PEERS": str(folder), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [folder / name / "bin" / "python", DRIVERS / f"peer_{name}.py"]
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
    (folder / f"{name}.log").write_text(done.stdout + done.stderr)
    if done.returncode:
        sys.exit(f"The driver of {name} failed. See {folder / name}.log")
    lines = [json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"what"')]

    def figures(what, field, clients=None):
        found = (line for line in lines if line["what"].startswith(what) and field in line)
        return [line[field] for line in found if clients in (None, line.get("conc"))]

    return {
        "decisions/s": max(figures("record", "stored_per_s")),
        "answers/s": max(figures("judge", "stored_per_s")),
        "answer p99, ms": min(figures("judge", "p99_ms", clients=8)),
        "import 5,000, s": min(figures("bulk", "stored_s")),
        "export 1,000, s": statistics.median(figures("export", "s")),
        "start, s": min(figures("start", "s") + figures("kill -9", "restart_s")),
        "idle memory, MB": min(figures("idle", "rss_mb")),
        "install, MB": megabytes(folder / name),
    }

"""Measuring the floor: how fast Demur's libraries record a decision with nothing of Demur's on top.

The floor runs as Demur does, on Granian with two workers, and on SQLite with a write-ahead log.
"""

import json
import sys
from pathlib import Path

import transfer
from driving import drive
from processes import ServerProcess, count_rows, free_port, query


def decisions_per_second(folder, *, decisions, warm_up):
    """Serve `floor_app` from `folder`, and return the rate at which eight clients record with it."""
    database = folder / "floor.db"
    query(database, "PRAGMA journal_mode = WAL")
    query(database, "CREATE TABLE decisions (id INTEGER PRIMARY KEY, body TEXT)")
    requests = [("/decisions", json.dumps(transfer.as_lists(number)).encode()) for number in range(decisions)]

    port = free_port()
    flags = ["--interface=wsgi", "--workers=2", "--blocking-threads=1", "--no-log"]
    command = [sys.executable, "-m", "granian", "--host=127.0.0.1", f"--port={port}", *flags, "floor_app:app"]
    env = {"PYTHONPATH": str(Path(__file__).resolve().parent)}
    with ServerProcess(command, env=env, folder=folder, port=port, health_path="/health") as server:
        server.start()
        warm = drive(port, requests[:warm_up])
        rate = drive(port, requests)
    assert count_rows(database, "decisions") == warm.done + rate.done
    return rate.per_second

"""The steps that every peer goes through. This runs in the peer's environment, and writes figures.json.

A peer gets its best figure for each measure, from several ways of calling it.
"""

import importlib
import json
import math
import os
import statistics
import sys
import time
from pathlib import Path

import transfer
from driving import drive, timed
from processes import ServerProcess, count_rows, free_port

# These are set before any peer's library is imported, and its server inherits them.
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    # Phoenix
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    # MLflow
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    # Label Studio
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}

_BATCH_SIZE = 500
_RATE_SECONDS = 15
_STORE_SECONDS = 180  # how long a peer may take to store what it has acknowledged
_EXPORT_ROUNDS = 3

# Some peers are quicker with one client than with eight, and some without keep-alive.
_ONE_CLIENT = {"clients": 1}
_NEW_CONNECTIONS = {"clients": 1, "keep_alive": False}
_EIGHT_CLIENTS = {"clients": 8}


def measure(driver, decisions):
    """Return the peer's figures for importing so many decisions, and exporting a fifth of them as cases."""
    cases = decisions // 5
    imported = range(1, decisions + 1)  # A tracing tool takes no id of 0.
    server = ServerProcess(
        driver.server_command(),
        env={**os.environ, **driver.server_settings()},
        folder=driver.folder,
        port=driver.port,
        health_path=driver.health_path,
    )
    with server:
        first_start = timed(server.start)
        figures = {"idle memory, MB": server.idle_megabytes()}
        figures |= _measure_recording(driver, first_number=imported.stop, count=cases)
        project = driver.create_project("bulk")
        figures |= _measure_import(driver, project, imported)
        figures |= _measure_answers(driver, project, disputed=imported[:cases], others=imported[cases:])
        figures |= _measure_export(driver, project, disputed=imported[:cases])
        server.stop()
        figures["start, s"] = min(first_start, timed(server.start))
    return figures


def _measure_recording(driver, first_number, count):
    project = driver.create_project("rate")
    headers = driver.record_headers(project)
    rates = []
    for way in (_ONE_CLIENT, _NEW_CONNECTIONS, _EIGHT_CLIENTS):
        numbers = range(first_number, first_number + count)
        first_number += count
        requests = [driver.record_request(project, number) for number in numbers]
        options = {"headers": headers, "seconds": _RATE_SECONDS, "strict": False, **way}
        rates.append(_drive_until_stored(driver, driver.decisions_table, requests, **options))
    return {"decisions/s": max(rate.per_second for rate in rates)}


def _measure_import(driver, project, numbers):
    requests = []
    for start in range(0, len(numbers), _BATCH_SIZE):
        requests.append(driver.import_request(project, numbers[start : start + _BATCH_SIZE]))
    expected_rows = count_rows(driver.database, driver.decisions_table) + len(numbers)
    start = time.perf_counter()
    drive(driver.port, requests, headers=driver.record_headers(project), clients=1, seconds=math.inf)
    _wait_for_rows(driver, driver.decisions_table, expected_rows)
    return {"import, s": time.perf_counter() - start}


def _measure_answers(driver, project, disputed, others):
    """Disagree with each disputed decision. Then give some others answers that an export must leave out."""

    def answer(requests, **options):
        headers = driver.answer_headers()
        return _drive_until_stored(driver, driver.answers_table, requests, headers=headers, **options)

    disagreements = driver.answer_requests(project, disputed, "disagreed")
    half = len(disagreements) // 2
    one_client = answer(disagreements[:half], seconds=math.inf, **_ONE_CLIENT)
    new_connections = answer(disagreements[half:], seconds=math.inf, **_NEW_CONNECTIONS)

    each = len(disputed) // 5
    harmless = driver.answer_requests(project, others[:each], "agreed")
    harmless += driver.answer_requests(project, others[each : 2 * each], "deferred")
    eight_clients = answer(harmless, seconds=_RATE_SECONDS, strict=False, **_EIGHT_CLIENTS)
    return {
        "answers/s": max(one_client.per_second, new_connections.per_second, eight_clients.per_second),
        "answer p99, ms": eight_clients.p99_ms,
    }


def _measure_export(driver, project, disputed):
    """Time the export, and require exactly the disputed decisions, with their inputs as they went in."""
    expected = []
    for number in disputed:
        items = transfer.as_lists(number)["items"]
        expected.append([items, {items[transfer.DISPUTED_ITEM]["id"]: "comment"}])
    durations = []
    for _ in range(_EXPORT_ROUNDS):
        start = time.perf_counter()
        cases = driver.export(project)
        durations.append(time.perf_counter() - start)
        exported = [[case["input"], case["expected"]] for case in cases]
        assert _in_any_order(exported) == _in_any_order(expected)
    return {"export, s": statistics.median(durations)}


def _in_any_order(values):
    return sorted(json.dumps(value, sort_keys=True) for value in values)


def _drive_until_stored(driver, table, requests, **options):
    """Send requests that each add a row to `table`. The rate includes the wait until the rows are there."""
    rows_before = count_rows(driver.database, table)
    start = time.perf_counter()
    rate = drive(driver.port, requests, **options)
    _wait_for_rows(driver, table, rows_before + rate.done)
    return rate._replace(per_second=rate.done / (time.perf_counter() - start))


def _wait_for_rows(driver, table, expected):
    """Wait until a table has so many rows, since a peer may acknowledge a write before it makes it."""
    deadline = time.monotonic() + _STORE_SECONDS
    while count_rows(driver.database, table) < expected:
        if time.monotonic() > deadline:
            sys.exit(f"The table {table} never got all {expected:,} rows that were acknowledged.")
        time.sleep(0.1)


def main():
    """Measure the peer that the command line names, in the current folder."""
    _, name, decisions = sys.argv
    os.environ.update(NO_TELEMETRY)
    module = importlib.import_module(f"peers.{name}_driver")
    driver = module.DRIVER(Path.cwd(), free_port())
    Path("figures.json").write_text(json.dumps(measure(driver, int(decisions))))


if __name__ == "__main__":
    main()

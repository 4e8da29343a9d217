"""Helpers for the tests of the runners."""

import shlex
import sys
import time

import psutil

from support.case_lines import day, verdict_case, write_lines
from support.command import demur

RIGHT = {"verdicts": {"t1": "comment"}}
PROGRAM = f"{shlex.quote(sys.executable)} app.py"


def replay(days, *flags, code):
    """Check a case for each day. Return what became of each: `passed`, or what came back instead."""
    write_lines(*(verdict_case(day(name)) for name in days))
    results = demur("check", "cases.jsonl", *flags, "--json", code=code).json()["results"]
    outcomes = []
    for result in results:
        if result["misses"]:
            outcomes.append(result["misses"][0]["got"])
        else:
            outcomes.append(result["outcome"])
    return outcomes


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True

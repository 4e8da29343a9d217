"""What all commands share: the help, the store's options, and how a failure or a signal ends them."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from demur import Client, NotFoundError
from demur.store.connection.sqlite import SqliteDatabase
from demur_cli.dispatch import COMMANDS
from support.command import demur
from support.server import free_port

# `demur erase`, with the erasure replaced by the body that a test gives.
ERASE_SCRIPT = """
import os, pathlib, resource, signal, sys
from demur import Client
from demur.files.atomic import replacing
from demur_cli.main import main

def erase(*_, **__):
{body}

Client.erase = erase
sys.argv[1:] = ["erase", "--subject", "user-42"]
main()
"""


def run_with_erase_as(body):
    script = ERASE_SCRIPT.format(body=body)
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=240)


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("erase --subject user-42", 2),
        ("prune", 2),
        ("key revoke ada", 2),
        ("key rotate-secret --void", 2),
        ("backup copy.db", 2),
        ("export threads cases.jsonl", 2),
        ("import threads -", 2),
        ("report threads", 2),
        ("pin threads d1 --shape ordinary", 2),
        ("trigger threads --when bill --then comment", 2),
        ("feature threads", 2),
        ("feature", 0),
        ("key list", 0),
    ],
)
def test_a_mistyped_store_is_named_and_not_made(command, code):
    done = demur(*command.split(), "--url", "sqlite:///demru.db", code=code)
    assert f"There is no store at {Path.cwd() / 'demru.db'}." in done.stderr
    assert (done.stdout, list(Path().iterdir())) == ("", [])


def test_a_client_that_makes_no_store_finds_one_made_later():
    with Client(create=False) as client:
        with pytest.raises(NotFoundError, match="no store"):
            client.erase("user-42")
        demur("feature", "threads", "--selection", "--rule", "r")
        assert [feature["name"] for feature in client.features()] == ["threads"]


def test_an_unreachable_server_is_exit_3():
    failed = demur("--url", f"http://127.0.0.1:{free_port()}", "prune", code=3)
    assert (failed.stdout, "Connection refused" in failed.stderr) == ("", True)


def test_a_tls_failure_is_named(served):
    assert "SSL_CERT_FILE" in demur("prune", "--url", served.url.replace("http", "https"), code=3).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_it_opens_no_store(command):
    assert demur(command, "--help").stdout.startswith(f"Usage: demur {command}")
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("arguments", [[], ["-h"], ["--help"]])
def test_the_help_lists_every_command(arguments):
    shown = demur(*arguments).stdout
    for name in [*COMMANDS, "--url", "--version"]:
        assert f"\n  {name} " in shown


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_a_signal_unwinds_the_command_even_when_it_comes_twice(number):
    ended = run_with_erase_as(f"""
    with replacing(pathlib.Path("copy.db")) as draft:
        try:
            signal.raise_signal({number:d})
        finally:
            signal.raise_signal({number:d})
            print("cleaned up")
    """)
    assert (ended.returncode, ended.stdout, ended.stderr.strip()) == (128 + number, "cleaned up\n", "")
    assert list(Path().iterdir()) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_running_out_of_memory_is_a_message_and_exit_3():
    ended = run_with_erase_as("""
    resource.setrlimit(resource.RLIMIT_DATA, (100 * 2**20, resource.RLIM_INFINITY))
    hoard = []
    while True:
        hoard.append(bytes(range(256)) * 4)
    """)
    assert ended.returncode == 3
    assert ended.stderr.startswith("Error: Demur ran out of memory.")


def test_running_out_of_memory_inside_the_store_is_not_called_a_bug(monkeypatch):
    def run_out(*_, **__):
        raise MemoryError

    demur("feature", "threads", "--selection", "--rule", "r")
    monkeypatch.setattr(SqliteDatabase, "write", run_out)
    assert demur("erase", "--subject", "user-42", code=3).stderr.startswith("Error: Demur ran out of memory.")

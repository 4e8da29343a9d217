"""`demur feature` and `demur prune`, and what all commands share."""

from pathlib import Path

import pytest

from demur import Client
from demur_cli.main import COMMANDS
from support.api import decision
from support.command import demur
from support.server import free_port


def test_declaring_changes_only_what_is_given():
    flags = ["--verdicts", "comment, skip", "--hidden", "skip", "--rule", "Old.", "--keep-days", "forever"]
    assert "Declared threads" in demur("feature", "threads", *flags).stderr
    assert "unchanged" in demur("feature", "threads", *flags).stderr
    Path("rule.txt").write_bytes("¿Nueva?\r\nSí.\r\n".encode("utf-16"))
    assert demur("feature", "threads", "--rule-file", "rule.txt", "--json").json() == {
        "name": "threads",
        "version": 2,
        "kind": "verdict",
        "verdicts": ["comment", "skip"],
        "hidden": ["skip"],
        "rule": "¿Nueva?\nSí.",
        "public_rule": None,
        "keep_days": None,
    }
    assert "¿Nueva?" in demur("feature", "threads").stdout
    assert demur("feature").stdout == "threads  version 2  comment, skip (hidden)\n"
    assert demur("feature", "threads", "--verdicts", "comment,save,skip", "--json").json()["hidden"] == [
        "skip"
    ]
    assert demur("feature", "threads", "--selection", "--json").json()["hidden"] == ["omit"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--verdicts", "a,b"], "--rule"),
        (["--verdicts", "a,b", "--selection", "--rule", "r"], "not both"),
        (["--verdicts", "a,b", "--hidden", "c", "--rule", "r"], '"c" is not one of the verdicts'),
        (["--selection", "--rule-file", "absent.txt"], "absent.txt"),
        ([], 'no feature "threads"'),
    ],
)
def test_a_bad_declaration_is_exit_2(arguments, message):
    assert message in demur("feature", "threads", *arguments, code=2).stderr


def test_prune_covers_every_feature():
    with Client() as client:
        for name, days in {"brief": 0, "threads": 30}.items():
            client.feature(name, verdicts=["comment", "skip"], rule="r", keep_days=days).record(**decision())
    assert demur("prune", "--json").json() == {"deleted": 1, "features": {"brief": 1, "threads": 0}}


def test_an_unreachable_server_is_exit_3():
    failed = demur("--url", f"http://127.0.0.1:{free_port()}", "prune", code=3)
    assert (failed.stdout, "Connection refused" in failed.stderr) == ("", True)


def test_a_tls_failure_is_named(served):
    assert "SSL_CERT_FILE" in demur("prune", "--url", served.url.replace("http", "https"), code=3).stderr


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_it_opens_no_store(command):
    assert demur(command, "--help").stdout.startswith(f"Usage: demur {command}")
    assert list(Path().iterdir()) == []

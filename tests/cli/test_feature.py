"""`demur feature` and `demur prune`, and what all commands share."""

from pathlib import Path

import pytest

from demur import Client, NotFoundError
from demur_cli.dispatch import COMMANDS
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
    with Client() as client:
        client.feature("other", kind="selection", rule="r")
    assert message in demur("feature", "threads", *arguments, code=2).stderr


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

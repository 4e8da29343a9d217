"""`demur feature` and `demur prune`."""

from pathlib import Path

import pytest

from demur import Client
from support.api import decision
from support.command import demur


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


def test_prune_covers_every_feature():
    with Client() as client:
        for name, days in {"brief": 0, "threads": 30}.items():
            client.feature(name, verdicts=["comment", "skip"], rule="r", keep_days=days).record(**decision())
    assert demur("prune", "--json").json() == {"deleted": 1, "features": {"brief": 1, "threads": 0}}

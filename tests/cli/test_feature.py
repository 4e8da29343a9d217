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
        "report_days": 90,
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
        (["--text", "--ordered", "--rule", "r"], "ordered"),
        (["--field", "total:money", "--rule", "r"], "number"),
        (["--field", "a", "--field", "a", "--rule", "r"], "twice"),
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


def test_each_kind_is_declared_shown_and_changed_into_another():
    demur("feature", "judge", "--verdicts", "1,2,3", "--ordered", "--hidden", "1", "--rule", "r")
    assert "a scale: 1 (hidden) < 2 < 3 < 4" in demur("feature", "judge", "--verdicts", "1,2,3,4").stdout
    assert "ordered" not in demur("feature", "judge", "--unordered", "--json").json()

    fields = ["team=billing, tech", "tags:many=bug,idea", "total:number", "stars:integer=1,2", "memo"]
    flags = [word for field in fields for word in ("--field", field)]
    assert demur("feature", "judge", *flags, "--json").json()["fields"] == {
        "team": {"choices": ["billing", "tech"]},
        "tags": {"choices": ["bug", "idea"], "many": True},
        "total": {"type": "number"},
        "stars": {"choices": [1, 2], "type": "integer"},
        "memo": {},
    }
    assert (
        'tags: {"choices":["bug","idea"],"many":true}' in demur("feature", "judge", "--rule", "New.").stdout
    )
    assert demur("feature", "judge", "--text", "--json").json()["kind"] == "text"
    assert demur("feature").stdout == "judge  version 6  text\n"


def test_the_life_of_reports_is_set_and_kept():
    demur("feature", "chat", "--text", "--rule", "r", "--report-days", 14)
    assert "kept 14 days" in demur("feature", "chat", "--rule", "New.").stdout
    assert demur("feature", "chat", "--report-days", "forever", "--json").json()["report_days"] is None
    assert "--report-days" in demur("feature", "chat", "--report-days", "soon", code=2).stderr


def test_a_rename_says_what_changed_and_what_to_do_next():
    with Client() as client:
        scores = client.feature("scores", verdicts=["comment", ">=5", "skip"], rule="r")
        scores.record(**decision(a="skip", b=">=5"))
        for item in "ab":
            scores.answer("d", item, "disagreed", expected="comment")
    renamed = demur("feature", "scores", "--rename", "comment=reply")
    assert "2 cases replaced" in renamed.stderr
    assert "demur export scores" in renamed.stderr
    assert "reply, >=5, skip" in renamed.stdout
    assert "unchanged" in demur("feature", "scores", "--rename", "comment=reply").stderr
    mistyped = demur("feature", "scores", "--rename", ">=5=reply", code=2).stderr
    assert "agreements: there are 1. Nothing was changed. To merge them, add --merge" in mistyped
    merged = demur("feature", "scores", "--rename", ">=5=reply", "--merge", "--json")
    assert merged.json()["verdicts"] == ["reply", "skip"]
    assert "1 case withdrawn, since the merge" in merged.stderr
    assert "OLD=NEW" in demur("feature", "scores", "--rename", "skip", code=2).stderr
    assert "alone" in demur("feature", "scores", "--rename", "skip=no", "--rule", "r", code=2).stderr


def test_a_merged_name_is_not_declared_again_in_silence():
    demur("feature", "papers", "--verdicts", "read,later,skip", "--rule", "Read about rumours.")
    demur("feature", "papers", "--rename", "later=read", "--merge")
    undone = demur("feature", "papers", "--verdicts", "read,later,skip", "--rule", "Some can wait.", "--json")
    assert "give one of them a new name" in undone.stderr
    assert undone.json()["verdicts"] == ["read", "skip"]


def test_prose_and_scales_are_declared_as_fields():
    shown = demur(
        "feature", "f", "--field", "reply:text", "--field", "stars:ordered=1,2", "--rule", "r"
    ).stdout
    assert 'reply: {"type":"text"}' in shown
    assert 'stars: {"choices":["1","2"],"ordered":true}' in shown
    assert "choices" in demur("feature", "f", "--field", "stars:ordered", code=2).stderr

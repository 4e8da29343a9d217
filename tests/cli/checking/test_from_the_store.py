"""Replaying what the store exports, through a feature that uses the client."""

import sys
from pathlib import Path

import pytest

from demur import Client
from demur.testing import case_tests
from demur_cli.exporting import adapter
from support.case_lines import day, parsed, verdict_case, write_app, write_lines
from support.command import demur
from support.shared import shared_data

RECORDED = """
    from demur import Client
    threads = Client().feature("threads", verdicts=["comment", "upvote", "skip"], rule="Help.")
    OUTPUT = {"verdicts": {"t1": "comment"}}

    @threads.recorded
    def wrapped(input):
        return OUTPUT

    @threads.recorded
    async def wrapped_async(input):
        return OUTPUT

    def by_hand(input):
        decision = threads.record(input=input, output=OUTPUT)
        threads.acted(decision.id, "t1", did="skip")
        threads.ticket(decision.id, viewer="user-42")
        return decision.output
"""


@pytest.mark.parametrize("function", ["wrapped", "wrapped_async", "by_hand"])
def test_a_feature_that_records_itself_replays_and_writes_nothing(function):
    write_app(RECORDED)
    demur("check", write_lines(verdict_case(day("monday"))), "--run", f"app:{function}")
    assert {path.name for path in Path().iterdir()} <= {"app.py", "cases.jsonl", "__pycache__"}


def test_after_a_corrected_answer_only_the_new_expectation_applies():
    write_app(RECORDED)
    with Client() as client:
        threads = client.feature(
            "threads", verdicts=["comment", "upvote", "skip"], hidden=["skip"], rule="Help."
        )
        decision = threads.record(input=day("monday"), output={"verdicts": {"t1": "skip"}})
        for expected, code in (("upvote", 1), ("comment", 0)):
            threads.answer(decision.id, "t1", "disagreed", expected=expected)
            demur("export", "threads", "cases.jsonl")
            assert (
                demur("check", "cases.jsonl", "--run", "app:wrapped", "--json", code=code).json()["cases"]
                == 1
            )


COLUMNS = """
    import csv, os

    with open(os.environ["SCREENING"], encoding="utf-8", newline="") as file:
        ROWS = {row["source_row"]: row for row in csv.DictReader(file)}

    def judge(input):
        [item] = input["items"]
        row = ROWS[item["id"]]
        assert (item["title"], item["abstract"]) == (row["title"], row["abstract"])
        return {"verdicts": {item["id"]: row[os.environ["COLUMN"]]}}
"""


def export_screening():
    """Export the cases of `gpt4_zeroshot` against the human labels, and give the path of the data."""
    path = shared_data("screening/screening.csv")
    demur(
        "feature", "papers", "--verdicts", "INCLUDE,EXCLUDE", "--hidden", "EXCLUDE", "--rule", "The criteria."
    )
    flags = "--id source_row --input title,abstract --domain study --verdict gpt4_zeroshot --judgement human"
    demur("import", "papers", path, *flags.split())
    demur("export", "papers", "cases.jsonl")
    write_app(COLUMNS)
    return path


@pytest.mark.system
def test_two_real_prompts_are_replayed_on_the_screening_data():
    path = export_screening()

    def check(column, flags, code):
        env = {"SCREENING": str(path), "COLUMN": column}
        command = f"check cases.jsonl --run app:judge --json --save {column}.jsonl {flags}"
        return demur(*command.split(), env=env, code=code).json()

    old = check("gpt4_zeroshot", "", code=1)
    assert (old["cases"], old["failed"], old["errors"]) == (120, 120, 0)
    assert check("human", "", code=0)["passed"] == 120

    check("gpt4_zeroshot", "--baseline baseline.json --accept", code=0)
    new = check("gpt4_cot", "--baseline baseline.json", code=0)
    assert (new["fixed"], new["known"], new["regressions"]) == (86, 34, 0)
    by_study = {name: (study["passed"], study["cases"]) for name, study in new["domains"].items()}
    assert by_study == {"COVID": (14, 33), "solastalgia": (61, 74), "teachers": (11, 13)}

    audit = demur("audit", "cases.jsonl", "gpt4_zeroshot.jsonl", "gpt4_cot.jsonl", "--json").json()
    [stuck] = (finding for finding in audit["findings"] if finding["code"] == "fails_in_every_run")
    assert len(stuck["cases"]) == 34
    scores = audit["features"][0]["cheats"]
    assert scores == {"always INCLUDE": 18, "always EXCLUDE": 102}


TYPED = """
    import datetime, enum
    import demur

    Action = enum.Enum("Action", {name: name for name in ("comment", "upvote", "skip")})

    @demur.watch("threads", rule="Help.")
    def watched(id: str, posted: datetime.date) -> Action:
        return Action.comment if posted.year == 2026 else Action.skip

    @demur.watch("threads", rule="Help.")
    async def watched_async(id: str, posted: datetime.date) -> Action:
        return Action.comment if posted.year == 2026 else Action.skip

    @watched.feature.recorded
    def recorded(input):
        return {"verdicts": {"t1": Action.comment}}
"""


@pytest.mark.parametrize("function", ["watched", "watched_async", "recorded"])
def test_check_pytest_and_the_adapter_call_a_function_in_its_own_types(function, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    monkeypatch.setenv("DEMUR_REPLAY", "0")  # the adapter sets it for good, and this undoes that
    write_app(TYPED, f"app_{function}.py")
    spec = f"app_{function}:{function}"
    line = verdict_case({"items": [{"id": "t1", "posted": "2026-12-24"}]})

    demur("check", write_lines(line), "--run", spec)
    case_tests("cases.jsonl", spec)(*parsed(line))
    assert adapter.Feature(spec, root=Path())(line["input"]) == {"verdicts": {"t1": "comment"}}
    assert not Path("demur.db").exists()


ALWAYS_EXCLUDE = """
    def judge(input):
        return {"verdicts": {item["id"]: "EXCLUDE" for item in input["items"]}}
"""


@pytest.mark.system
def test_always_excluding_fails_the_gate_once_agreed_items_are_pinned():
    """Without pins, always saying EXCLUDE looks like 102 fixes."""
    recorded = {"SCREENING": str(export_screening()), "COLUMN": "gpt4_zeroshot"}
    accept = ["check", "cases.jsonl", "--run", "app:judge", "--baseline", "baseline.json", "--accept"]
    demur(*accept, env=recorded)
    write_app(ALWAYS_EXCLUDE, "lazy.py")
    lazy = ["check", "cases.jsonl", "--run", "lazy:judge", "--baseline", "baseline.json"]
    before = demur(*lazy)
    assert "0 regressions, 18 known failures, 0 new, 102 fixed" in before.stdout
    assert "No case guards the verdict INCLUDE. Pin what works: demur pin papers --agreed 5" in before.stderr

    assert demur("pin", "papers", "--agreed", 5, "--json").json()["pins"] == {"INCLUDE": 5, "EXCLUDE": 5}
    assert demur("export", "papers", "cases.jsonl", "--json").json()["unguarded"] == []
    demur(*accept, env=recorded)
    after = demur(*lazy, "--json", code=1).json()
    assert (after["regressions"], after["unguarded"]) == (5, {})

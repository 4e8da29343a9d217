"""Import and export on real models' verdicts beside real people's labels."""

import csv
from pathlib import Path

import pytest

from demur import Client
from support.command import demur
from support.logs import lines_of
from support.shared import shared_data


def declare(verdicts):
    with Client() as client:
        client.feature("f", verdicts=verdicts, hidden=verdicts[-1:], rule="As the study's authors state it.")


@pytest.mark.parametrize("id", [(), ("--id", "source_row")])
def test_screening(id):
    path = shared_data("screening/screening.csv")
    declare(["INCLUDE", "EXCLUDE"])
    flags = (
        "--input",
        "title,abstract",
        "--verdict",
        "gpt4_cot",
        "--judgement",
        "human",
        "--domain",
        "study",
    )
    assert demur("import", "f", path, *flags, *id, "--json").json()["statuses"]["ok"] == 535
    exported = demur("export", "f", "cases.jsonl", "--json").json()
    assert exported["directions"] == {"INCLUDE → EXCLUDE": 53, "EXCLUDE → INCLUDE": 23}

    with path.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["human"] != row["gpt4_cot"]]
    cases = lines_of("cases.jsonl")
    assert len(cases) == len(rows) == 76
    for case, row in zip(cases, rows, strict=True):
        item = {"id": row["source_row"] if id else "1", "title": row["title"], "abstract": row["abstract"]}
        assert (case["input"], case["checks"][0]["is"]) == ({"items": [item]}, row["human"])

    before = Path("cases.jsonl").read_bytes()
    assert demur("import", "f", path, *flags, *id, "--json").json()["new"] == 0
    demur("export", "f", "cases.jsonl")
    assert Path("cases.jsonl").read_bytes() == before


RELEVANCE = ("--input", "Paragraphs", "--context", "Questions,Background", "--judgement", "gold")


@pytest.mark.parametrize(("model", "cases", "invalid"), [("gpt4", 52, 0), ("gpt35", 128, 13)])
def test_relevance(model, cases, invalid):
    path = shared_data("relevance/chatreport_test_joined.csv")
    declare(["yes", "no"])
    flags = (*RELEVANCE, "--verdict", f"{model}_guess", "--confidence", f"{model}_confidence")
    assert 'the label "partially"' in demur("import", "f", path, *flags, code=2).stderr
    result = demur("import", "f", path, *flags, "--map", "partially=yes", "--json").json()
    assert (result["decisions"], result["statuses"]["invalid"]) == (658, invalid)
    demur("export", "f", "cases.jsonl")
    assert len(lines_of("cases.jsonl")) == cases


def test_relevance_as_one_selection_for_each_question():
    path = shared_data("relevance/chatreport_test_joined.csv")
    with Client() as client:
        client.feature("f", kind="selection", rule="Select what answers the question.")
    maps = ("--map", "yes=include", "--map", "partially=include", "--map", "no=omit")
    result = demur("import", "f", path, *RELEVANCE, *maps, "--verdict", "gpt4_guess", "--group", "Questions")
    assert "Imported 11 decisions" in result.stdout
    directions = demur("export", "f", "cases.jsonl", "--json").json()["directions"]
    assert directions == {"include → omit": 30, "omit → include": 22}
    assert {len(case["input"]["items"]) for case in lines_of("cases.jsonl")} <= {59, 60}


@pytest.mark.parametrize(
    ("name", "input", "verdict", "label", "rows"),
    [
        (
            "brief.json",
            "vars.source,vars.title,vars.summary",
            "metadata.original_score",
            "expected.marked",
            21,
        ),
        ("seen.example.json", "source,title,summary", "score", "marked", 10),
    ],
)
def test_newsletter(name, input, verdict, label, rows):
    declare(["show", "skip"])
    maps = [f"--map={value}" for value in ("5=show", "4=show", "3=skip", "2=skip", "1=skip", "true=show")]
    flags = ("--input", input, "--verdict", verdict, "--judgement", label, *maps, "--ambiguous", "false")
    printed = demur("import", "f", shared_data(f"newsletter/{name}"), *flags).stdout
    assert f"  {rows} ok" in printed
    assert "ambiguous labels asserting nothing" in printed
    assert "No case comes of this: no explicit label disagrees with the model." in printed
    assert "Only an explicit disagreement" in demur("export", "f", "cases.jsonl").stdout
    assert lines_of("cases.jsonl") == []

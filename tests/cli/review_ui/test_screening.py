"""Real verdicts, reviewed in a real terminal by a script that follows the human column."""

import csv
import json
import re
from pathlib import Path

import pytest

from cli.review_ui.scene import QUESTION, done, leave, reviewing
from support.command import demur
from support.shared import shared_data

VERDICTS = ["INCLUDE", "EXCLUDE"]


@pytest.mark.system
def test_each_case_is_a_true_disagreement_and_no_deferred_item_gives_one():
    path = shared_data("screening/screening.csv")
    with path.open(encoding="utf-8", newline="") as file:
        rows = {row["source_row"]: row for row in csv.DictReader(file)}
    demur("feature", "papers", "--verdicts=INCLUDE,EXCLUDE", "--hidden=EXCLUDE", "--rule=The criteria.")
    demur(
        "import", "papers", path, "--input=source_row,title,abstract", "--verdict=gpt4_cot", "--title=title"
    )

    seen, expected = [], {}
    with reviewing("papers", "--limit", 1000) as terminal:
        for number in range(1, len(rows) + 1):
            # The reviewer knows only what the screen shows.
            row = rows[re.search(r"source_row +(\d+)", terminal.text)[1]]
            model_verdict = re.search(r"^ Model {5}(\w+)", terminal.text, re.M)[1]
            seen.append(row["source_row"])
            if number % 3 == 0:
                key = "enter"
            elif model_verdict == row["human"]:
                key = "a"
            else:
                terminal.press("x", until=QUESTION)
                key = str(VERDICTS.index(row["human"]) + 1)
                expected[row["source_row"]] = row["human"]
            terminal.press(key, until=done(number))
        summary = leave(terminal, "enter")
    assert sorted(seen) == sorted(rows)
    assert f"{535 - 178 - len(expected)} agreed, 178 deferred, {len(expected)} disagreed." in summary

    demur("export", "papers", "cases.jsonl")
    found = {}
    for case in map(json.loads, Path("cases.jsonl").read_bytes().splitlines()):
        (item,), (check,) = case["input"]["items"], case["checks"]
        row = rows[str(item["source_row"])]
        assert check["is"] == row["human"] != row["gpt4_cot"]
        assert item["abstract"] == row["abstract"]
        found[row["source_row"]] = check["is"]
    assert found == expected
    assert 0 < len(found) < 76  # some of the 76 true disagreements were deferred
    assert not found.keys() & seen[2::3]

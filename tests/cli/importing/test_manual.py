"""The examples in docs/importing.md and docs/cases.md."""

import json
import re
import shlex
from pathlib import Path

from demur.files.case_file import read_cases
from support.command import demur
from support.logs import lines_of
from support.shared import ROOT

IMPORTING, CASES = ((ROOT / "docs" / name).read_text("utf-8") for name in ("importing.md", "cases.md"))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.M | re.S)


def test_the_examples_do_what_the_pages_say():
    Path("log.csv").write_text(*blocks(IMPORTING, "csv"))
    Path("decisions.jsonl").write_text(*blocks(IMPORTING, "jsonl"))
    steps = "".join(blocks(IMPORTING + CASES, "console")).replace("\\\n", "").split("$ demur ")[1:]
    assert len(steps) == 5
    for command, _, shown in (step.partition("\n") for step in steps):
        printed = demur(*shlex.split(command)).stdout
        assert not shown or re.fullmatch(re.escape(shown).replace("…", ".+"), printed, re.S), printed

    (case,) = lines_of("cases.jsonl")
    assert {**case, "at": None} == {**json.loads(*blocks(CASES, "json")), "at": None}

    with Path("cases.jsonl").open("a") as file:
        file.write(*blocks(CASES, "jsonl"))
    assert "Held back 1 case" in demur("export", "threads", "cases.jsonl").stdout
    (by_hand,) = read_cases("cases.jsonl")
    assert by_hand.passes({"selection": ["outage"]})

"""Which files an export writes, and which it refuses to touch."""

import json
import re
from pathlib import Path

import pytest

from demur import InputError
from demur_cli.exporting.tools import FORMATS, write_target
from support.case_lines import day, parsed, verdict_case, write_lines
from support.console import blocks, run_console
from support.shared import ROOT
from support.tools import PINS

MONDAY, TUESDAY = parsed(verdict_case(day("monday")), verdict_case(day("tuesday")))
PATH = Path("out/tests.json")


@pytest.mark.parametrize("format", FORMATS)
def test_it_is_regenerated_from_the_cases_in_force(format):
    written = write_target(format, [MONDAY, TUESDAY], PATH)
    assert written.files[0] == PATH
    assert sorted(written.files) == sorted(PATH.parent.iterdir())
    before = [file.read_bytes() for file in written.files]

    write_target(format, [TUESDAY], PATH)
    assert "monday" not in PATH.read_text("utf-8")
    write_target(format, [MONDAY, TUESDAY], PATH)
    assert [file.read_bytes() for file in written.files] == before

    with pytest.raises(InputError, match="green run"):
        write_target(format, [], PATH)
    assert not PATH.exists()


@pytest.mark.parametrize("cases", [[], [MONDAY]])
def test_it_never_replaces_a_case_file_or_someone_else_s(cases):
    path = Path(write_lines({**MONDAY.line, "exported_by": "demur"}))
    with pytest.raises(InputError, match="is a case file"):
        write_target("inspect", cases, path)
    Path("log.csv").write_text("id,title\n")
    with pytest.raises(InputError, match="is not an export"):
        write_target("csv", cases, Path("log.csv"))
    assert json.loads(path.read_text())["id"] == MONDAY.id
    assert Path("log.csv").read_text() == "id,title\n"


def test_it_writes_nothing_if_an_adapter_s_name_is_taken():
    Path("demur_checks.py").write_text("mine = 1")
    with pytest.raises(InputError, match=r"demur_checks\.py is not an export"):
        write_target("digline", [MONDAY], Path("cases.json"))
    assert [path.name for path in Path().iterdir()] == ["demur_checks.py"]


def test_the_function_is_remembered_from_the_last_export():
    path = Path("inspect.jsonl")
    assert (
        write_target("inspect", [MONDAY], path).command == "DEMUR_RUN=MODULE:FUNCTION python inspect_gate.py"
    )
    write_target("inspect", [MONDAY], path, run="app:judge")
    assert write_target("inspect", [MONDAY], path).command == "python inspect_gate.py"
    assert 'Feature("app:judge"' in Path("inspect_gate.py").read_text()


@pytest.mark.parametrize("format", FORMATS)
def test_the_next_export_removes_a_killed_one_s_draft_even_with_no_case_left(format):
    PATH.parent.mkdir()
    draft = PATH.with_name(f".{PATH.name}.0123abcd.tmp")
    draft.write_text("erased text")
    write_target(format, [MONDAY], PATH)
    assert not draft.exists()

    draft.write_text("erased text")
    with pytest.raises(InputError, match="green run"):
        write_target(format, [], PATH)
    assert not draft.exists()


@pytest.mark.parametrize(
    ("format", "name", "run", "message"),
    [
        ("promptfoo", "tests.txt", None, "Name the file tests.jsonl"),
        ("promptfoo", "tests[1].jsonl", None, "Name the file tests_1.jsonl"),
        ("inspect", "tests.jsonl", "judge", "MODULE:FUNCTION"),
        ("csv", ".", None, "is not an export"),
    ],
)
def test_what_would_not_run_is_refused(format, name, run, message):
    with pytest.raises(InputError, match=message):
        write_target(format, [MONDAY], Path(name), run=run)
    assert not list(Path().iterdir())


def test_the_manual_names_the_real_commands_and_versions():
    write_lines(MONDAY.line)
    run_console(*blocks("exports.md", "console"))
    page = (ROOT / "docs/exports.md").read_text("utf-8")
    table = re.findall(r"^\| `(.+)` \| `(.+)` \| `(.+)` \| \d+ \| (.+) \|$", page, re.M)
    assert [format for format, *_ in table] == list(PINS)
    for format, name, command, version in table:
        assert write_target(format, [MONDAY], Path(name), run="app:judge").command == command
        assert PINS[format].endswith(version)

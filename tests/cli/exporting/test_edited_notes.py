"""A case's note can be edited in the store and in the file. The later edit wins."""

import random
from pathlib import Path

import pytest

from demur import Client
from demur.files.case_file import read_cases
from support.command import demur
from support.logs import declare, json_lines, lines_of

PATH = Path("cases.jsonl")


@pytest.fixture
def threads():
    with Client() as client:
        threads = declare(client)
        input = {"items": [{"id": "t", "title": "Retries double my bill"}]}
        threads.record(input, {"verdicts": {"t": "skip"}}, id="d", subject="u1")
        yield threads


def answer(threads, note, expected="comment"):
    threads.answer("d", "t", "disagreed", expected=expected, note=note)


def edit_by_hand(note):
    lines = lines_of(PATH)
    last_case = [line for line in lines if "checks" in line and line["id"] == read_cases(PATH)[0].id][-1]
    last_case["note"] = note
    PATH.write_text(json_lines(lines))


def export():
    return demur("export", "threads", PATH)


def note_in_file():
    [case] = read_cases(PATH)
    return case.note


@pytest.mark.parametrize("stored", ["It asks.", None])
def test_an_edit_in_the_file_stays_until_the_note_changes_in_the_store(threads, stored):
    answer(threads, stored)
    export()
    edit_by_hand("Mine \ud83d")
    before = PATH.read_bytes()
    assert "Warning" not in export().stderr
    assert PATH.read_bytes() == before

    answer(threads, "It asks how.")
    export()
    assert note_in_file() == "It asks how."
    assert PATH.read_bytes().startswith(before)
    assert "Warning" not in export().stderr


def test_an_edit_of_a_line_from_the_first_release_is_not_lost_and_can_be_made_again(threads):
    answer(threads, "It asks.")
    export()
    [line] = lines_of(PATH)
    del line["note_digest"], line["rule_digest"]
    PATH.write_text(json_lines([line]))
    assert ("Warning" in export().stderr, lines_of(PATH)) == (False, [line])
    edit_by_hand("Mine.")
    export()
    assert [line["note"] for line in lines_of(PATH)] == ["Mine.", "It asks."]
    edit_by_hand("Mine.")
    export()
    assert note_in_file() == "Mine."


def test_an_erasure_takes_the_edited_note_too(threads):
    answer(threads, "A secret.")
    export()
    edit_by_hand("A secret, and more.")
    threads.rename_verdict("comment", "reply")
    export()
    threads.client.erase("u1")
    export()
    assert "secret" not in PATH.read_text()


@pytest.mark.system
@pytest.mark.parametrize("seed", range(3))
def test_the_latest_edit_outlives_renames_and_contests(threads, seed):
    chance = random.Random(seed)
    verdict, other_name = "comment", "reply"
    stored = latest = "The first note."
    answer(threads, stored)
    export()
    steps = ["file", "file", "store", "rename", "rename", "contest"] * 2
    chance.shuffle(steps)
    for number, step in enumerate(steps):
        if step == "file":
            latest = chance.choice([f"By hand {number}", f"Par écrit {number}", None])
            edit_by_hand(latest)
        elif step == "store":
            stored = latest = f"Stored {number}"
            answer(threads, stored, verdict)
        elif step == "rename":
            threads.rename_verdict(verdict, other_name)
            verdict, other_name = other_name, verdict
        else:
            threads.answer("d", "t", "agreed", reviewer="bo")
            export()
            threads.retract("d", "t", reviewer="bo")
        export()
        assert note_in_file() == latest, steps[: number + 1]


def test_a_note_that_is_removed_in_the_store_leaves_the_case(threads):
    answer(threads, "It asks.")
    export()
    threads.retract("d", "t")
    answer(threads, None)
    assert "Warning" not in export().stderr
    assert note_in_file() is None

"""Reading, writing and merging a baseline file."""

import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur import InputError
from demur.replay.baseline import Accepted, read_baseline, resolve_conflict, write_baseline

PATH = Path("baseline.json")
STEADY, SHAKY, FAILING = Accepted("passed", 5, 5), Accepted("passed", 4, 5), Accepted("failed", 0, 5)
ENTRIES = st.sampled_from([STEADY, SHAKY, FAILING, Accepted("invalid"), Accepted("passed")])


@given(st.dictionaries(st.text(), ENTRIES))
def test_it_reads_what_it_wrote(baseline):
    write_baseline(PATH, baseline)
    assert read_baseline(PATH) == baseline


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_it_reads_a_file_saved_on_windows(encoding):
    write_baseline(PATH, {"c_1": STEADY})
    PATH.write_text(PATH.read_text(), encoding, newline="\r\n")
    assert read_baseline(PATH) == {"c_1": STEADY}


def test_of_two_lines_for_one_case_the_stricter_counts():
    PATH.write_text('{"format": 1, "baseline": {"c_1": "passed", "c_1": "failed"}}')
    assert read_baseline(PATH) == {"c_1": Accepted("passed")}


@pytest.mark.parametrize("style", [[], ["--diff3"]])
def test_resolving_a_conflict_keeps_the_guards_of_both_sides(style):
    write_baseline(Path("base"), {"a": STEADY, "b": FAILING, "gone": STEADY})
    write_baseline(PATH, {"a": SHAKY, "b": STEADY, "ours é": STEADY})
    write_baseline(Path("theirs"), {"a": STEADY, "b": FAILING, "theirs": SHAKY})
    assert subprocess.run(["git", "merge-file", *style, PATH, "base", "theirs"]).returncode > 0
    with pytest.raises(InputError, match=r"git conflict.*--merge"):
        read_baseline(PATH)
    resolve_conflict(PATH)
    assert read_baseline(PATH) == {"a": STEADY, "b": STEADY, "ours é": STEADY, "theirs": SHAKY}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a baseline"),
        ("[]", "is not a baseline"),
        ('{"format": 3, "baseline": {}}', "Upgrade Demur"),
        ('{"format": 1, "baseline": {"c_1": ["passed"]}}', "Use passed, failed or invalid"),
        ('{"format": 2, "baseline": {"c_1": "passed 6/5"}}', "Use passed, failed or invalid"),
    ],
)
def test_it_refuses_anything_else(text, message):
    PATH.write_text(text)
    with pytest.raises(InputError, match=message):
        read_baseline(PATH)

"""Reading and writing a baseline file."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur import InputError
from demur.replay.baseline import read_baseline, write_baseline

PATH = Path("baseline.json")


@given(st.dictionaries(st.text(), st.sampled_from(["passed", "failed", "invalid"])))
def test_it_reads_what_it_wrote(baseline):
    write_baseline(PATH, baseline)
    assert read_baseline(PATH) == baseline


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_it_reads_a_file_saved_on_windows(encoding):
    write_baseline(PATH, {"c_1": "passed"})
    PATH.write_text(PATH.read_text(), encoding, newline="\r\n")
    assert read_baseline(PATH) == {"c_1": "passed"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is not a baseline"),
        ("[]", "is not a baseline"),
        ('{"format": 1, "baseline": {\n<<<<<<< HEAD\n}}', "line 2"),
        ('{"format": 2, "baseline": {}}', "Upgrade Demur"),
        ('{"format": 1, "baseline": {"c_1": ["passed"]}}', "Use passed, failed, invalid"),
        ('{"format": 1, "baseline": {"c_1": "passed", "c_1": "failed"}}', 'names "c_1" twice'),
    ],
)
def test_it_refuses_anything_else(text, message):
    PATH.write_text(text)
    with pytest.raises(InputError, match=message):
        read_baseline(PATH)

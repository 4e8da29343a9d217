"""Marking what differs between two outputs, and naming an input."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur_cli.compare.differences import directions, find_changes, headline, readable, side_by_side

TEXTS = st.text("ab 1.\n信", max_size=40)


def marked(a, b):
    """Return the marked pieces of each output."""
    pieces_a, pieces_b = [], []
    for row in side_by_side(a, b):
        pieces_a += [span.text for span in row.a if span.differs]
        pieces_b += [span.text for span in row.b if span.differs]
    return pieces_a, pieces_b


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Return it in 30 days.", "Return it in 14 days.", [["30"], ["14"]]),
        ("三十天内可以退货", "三十天内不可退货", [["以"], ["不"]]),
        (
            {"verdicts": {"t1": "skip", "t2": "skip"}},
            {"verdicts": {"t1": "skip", "t2": "post"}},
            [["skip"], ["post"]],
        ),
        pytest.param("word " * 5000 + "yes.", "word " * 5000 + "no.", [["yes"], ["no"]], id="long"),
        ({"n": 1}, {"n": "1"}, [[], ['"', '"']]),
        ("one two", "one\ntwo", [[" "], ["\\"]]),
    ],
)
def test_what_differs_is_marked(a, b, expected):
    for pieces, expected_pieces in zip(marked(a, b), expected, strict=True):
        for piece, start in zip(pieces, expected_pieces, strict=True):
            assert piece.startswith(start)


@given(TEXTS, TEXTS)
def test_no_word_is_lost_and_a_difference_always_shows(a, b):
    assert any(marked(a, b)) == (a != b)
    if a.split() != b.split():
        for side, text in (("a", a), ("b", b)):
            lines = [getattr(row, side) for row in side_by_side(a, b, fold=False)]
            assert "\n".join("".join(span.text for span in line) for line in lines).split() == text.split()


def test_long_runs_of_identical_lines_fold():
    same = "\n".join(map(str, range(50)))
    assert [block.folded for block in side_by_side(f"{same}\nyes", f"{same}\nno")] == [0, 46, 0, 0]


def changes(key, a, b, scale=()):
    """Return the directions of the changes between two outputs about the items 1, 2 and 3."""
    input = {"items": [{"id": 1}, {"id": 2}, {"id": 3}]}
    return directions(find_changes(input, {key: a}, {key: b}, None, scale))


def test_changes_of_verdict_selection_prose_and_calls():
    assert changes("selection", [1, 2], ["2"]) == ["include → omit"]
    assert changes("selection", [1, 2], [2, 1]) == ["order"]
    assert changes("verdicts", {"1": "x", "2": "x"}, {"1": {"verdict": "x", "reason": "why"}}) == [
        "x → no verdict"
    ]
    cancel, refund = ({"tool": tool, "arguments": {}} for tool in ("cancel", "refund"))
    found = find_changes(
        "Hi", {"prose": "Yes.", "calls": [cancel]}, {"prose": "No.", "calls": [refund]}, None, ()
    )
    assert directions(found) == ["call refund", "do not call cancel", "prose"]
    assert find_changes("text", {"verdicts": {"1": "x"}}, {"error": "timeout"}, None, ()) == []


def test_a_change_on_a_scale_has_a_direction():
    assert changes("verdicts", {"1": "9"}, {"1": "10"}) == ["higher"]
    assert changes("verdicts", {"1": "high"}, {"1": "low"}) == ["high → low"]
    assert changes("verdicts", {"1": "high"}, {"1": "low"}, scale=["low", "high"]) == ["lower"]
    assert changes("verdicts", {"1": "1"}, {"1": "3"}, scale=["3", "2", "1"]) == ["lower"]


def test_changes_are_found_by_field_and_by_tag():
    old = {"1": {"tags": ["a", "b"], "total": 1, "paid": True}, "2": {"tags": ["a", "b"], "due": None}}
    new = {"1": {"tags": ["c", "a"], "total": 1.0, "paid": 1}, "2": {"tags": ["b", "a"]}}
    assert changes("fields", old, new) == ["paid: another value", "tags: add c", "tags: remove b"]


def test_a_file_is_named_and_types_are_left_out():
    scan = "data:application/pdf;base64," + "QUJD" * 1000
    input = {"items": [{"id": 1, "scans": [scan]}], "types": {"scans": "pathlib.Path"}}
    assert readable(input) == {"items": [{"id": 1, "scans": ["(application/pdf, 3 KB)"]}]}
    assert headline({"scan": scan}) == "scan: (application/pdf, 3 KB)"


def test_a_headline_names_the_input():
    assert headline({"items": [{"id": 1, "title": "First"}, {"id": 2}]}) == "First (and 1 more)"
    assert (
        headline(
            {
                "messages": [
                    {"role": "system", "content": "Be kind."},
                    {"role": "user", "content": "Where is\nit?"},
                ]
            }
        )
        == "Where is it?"
    )
    assert len(headline("word " * 999)) <= 80

"""Marking what differs between two outputs, and naming an input."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur_cli.compare.changes import find_changes
from demur_cli.compare.differences import side_by_side
from demur_cli.compare.outlines import headline

TEXTS = st.text("ab 1.\n信", max_size=40)


def marked(a, b):
    """Return the marked pieces of each output."""
    pieces_a, pieces_b = [], []
    for block in side_by_side(a, b):
        for line in block.a:
            pieces_a += [span.text for span in line if span.differs]
        for line in block.b:
            pieces_b += [span.text for span in line if span.differs]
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
            lines = [line for block in side_by_side(a, b, fold=False) for line in getattr(block, side)]
            assert "\n".join("".join(piece for _, piece in line) for line in lines).split() == text.split()


def test_long_runs_of_identical_lines_fold():
    same = "\n".join(map(str, range(50)))
    assert [block.folded for block in side_by_side(f"{same}\nyes", f"{same}\nno")] == [0, 46, 0, 0]


def changes(key, a, b, **options):
    """Return each change between two outputs about the items 1, 2 and 3, without its item."""
    input = {"items": [{"id": 1}, {"id": 2}, {"id": 3}]}
    found = find_changes(input, {key: a}, {key: b}, **options)
    return [(change.direction, change.a, change.b) for change in found]


def test_changes_of_verdict_selection_and_prose():
    assert changes("selection", [1, 2], ["2"]) == [("include → omit", "include", "omit")]
    assert changes("selection", [1, 2], [2, 1]) == [("order", "", "")]
    assert changes("verdicts", {"1": "x", "2": "x"}, {"1": {"verdict": "x", "reason": "why"}}) == [
        ("x → no verdict", "x", "no verdict")
    ]
    assert changes("prose", "Yes.", "No.") == [("prose", "", "")]
    assert find_changes("text", {"verdicts": {"1": "x"}}, {"error": "timeout"}) == []


def test_a_change_on_a_scale_has_a_direction():
    assert changes("verdicts", {"1": "9"}, {"1": "10"}) == [("higher", "9 (lower)", "10 (higher)")]
    assert changes("verdicts", {"1": "high"}, {"1": "low"}) == [("high → low", "high", "low")]
    assert changes("verdicts", {"1": "high"}, {"1": "low"}, scale=["low", "high"])[0][0] == "lower"
    assert changes("verdicts", {"1": "1"}, {"1": "3"}, scale=["3", "2", "1"])[0][0] == "lower"


def test_changes_are_found_by_field_and_by_tag():
    old = {"1": {"tags": ["a", "b"], "total": 1, "paid": True}, "2": {"tags": ["a", "b"], "due": None}}
    new = {"1": {"tags": ["c", "a"], "total": 1.0, "paid": 1}, "2": {"tags": ["b", "a"]}, "3": {"total": 2}}
    assert changes("fields", old, new) == [
        ("paid: another value", "true", "1"),
        ("tags: remove b", "with b", "without b"),
        ("tags: add c", "without c", "with c"),
        ("total: another value", "no value", "2"),
    ]


def test_a_headline_names_the_input():
    assert headline({"items": [{"id": 1, "title": "First"}, {"id": 2}]}) == "First (and 1 more)"
    assert headline({"messages": [{"content": "Be kind."}, {"content": "Where is\nit?"}]}) == "Where is it?"
    assert len(headline("word " * 999)) <= 80

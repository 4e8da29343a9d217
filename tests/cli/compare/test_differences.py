"""Marking what differs between two outputs, and naming an input."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur_cli.compare.differences import differing_items, side_by_side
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


def test_the_items_that_two_decisions_judge_differently():
    input = {"items": [{"id": 1}, {"id": 2}, {"id": 3}]}
    assert differing_items(input, {"selection": [1, 2]}, {"selection": ["2"]}) == [
        ({"id": 1}, "include", "omit")
    ]
    a, b = {"verdicts": {"1": "x", "2": "x"}}, {"verdicts": {"1": {"verdict": "x", "reason": "why"}}}
    assert differing_items(input, a, b) == [({"id": 2}, "x", "no verdict")]
    assert differing_items(input, a, {"error": "timeout"}) == differing_items("text", a, b) == []


def test_a_headline_names_the_input():
    assert headline({"items": [{"id": 1, "title": "First"}, {"id": 2}]}) == "First (and 1 more)"
    assert headline({"messages": [{"content": "Be kind."}, {"content": "Where is\nit?"}]}) == "Where is it?"
    assert len(headline("word " * 999)) <= 80

import pytest

from demur_cli import formatting


@pytest.mark.parametrize(
    ("names", "text"),
    [("", ""), ("ab", "a, b"), ("abc", "a, b and 1 more"), ("a" * 1202, "a, a and 1,200 more")],
)
def test_a_long_list_of_names_is_shortened(names, text):
    assert formatting.join_names(list(names), limit=2) == text


def test_a_count_agrees_with_its_noun():
    assert [formatting.count(number, "case") for number in (0, 1, 1200)] == [
        "0 cases",
        "1 case",
        "1,200 cases",
    ]
    assert formatting.count(2, "reply", "replies") == "2 replies"


def test_a_share_of_nothing_is_unknown():
    assert formatting.share(0, 0) is None
    assert formatting.fraction(0, 0) == "unknown"
    assert formatting.fraction(3, 4) == "3/4 = 0.750"


def test_only_a_share_other_than_zero_has_a_sign():
    assert formatting.interval(-0.25, 0.5, signed=True) == "−25.0% to +50.0%"
    assert formatting.percent(0, signed=True) == "0.0%"


def test_a_tiny_p_value_is_never_shown_as_zero():
    assert formatting.p_statement(0.0004) == "p < 0.001"
    assert formatting.p_statement(0.0314) == "p = 0.031"

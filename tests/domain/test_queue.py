"""How a list is shared out between the queue's five parts, and the order within each, by example."""

from collections import Counter

import pytest

from demur.domain import clock
from demur.domain.decision import freeze
from demur.domain.evidence import MAX_ITEM_CHARS, chars_per_item
from demur.domain.feature import define
from demur.domain.queue import ASKED, Candidates, Question, compose

PLENTY = 100


def candidates(counts):
    """Each source's questions. Shown items are more suspicious than hidden ones, unless there are none."""
    sources = [
        [Question((n, why), why) for n in range(count)] for why, count in zip(ASKED, counts, strict=True)
    ]
    reported, acted, shown, near_line, spot_checks = sources
    return Candidates(iter(reported), iter(acted), shown + near_line, iter(spot_checks))


def suspicious(*questions):
    return Candidates(iter([]), iter([]), questions, iter([]))


# Each tuple counts: reported, acted otherwise, shown, near the line, spot checks.
@pytest.mark.parametrize(
    ("limit", "available", "listed"),
    [
        pytest.param(20, (2, 1, PLENTY, PLENTY, PLENTY), (2, 1, 12, 4, 1), id="an ordinary morning"),
        pytest.param(20, (PLENTY,) * 5, (12, 3, 0, 4, 1), id="reports crowd out neither actions nor hidden"),
        pytest.param(20, (PLENTY, 0, PLENTY, PLENTY, PLENTY), (15, 0, 0, 4, 1), id="a flood of reports"),
        pytest.param(20, (PLENTY, 0, PLENTY, 0, 0), (20, 0, 0, 0, 0), id="a flood, with nothing hidden"),
        pytest.param(20, (0, 0, 5, PLENTY, PLENTY), (0, 0, 5, 14, 1), id="hidden items fill the rest"),
        pytest.param(20, (0, 0, PLENTY, 0, PLENTY), (0, 0, 15, 0, 5), id="only unjudged items are hidden"),
        pytest.param(20, (0, 0, PLENTY, 0, 0), (0, 0, 20, 0, 0), id="nothing is hidden"),
        pytest.param(1, (PLENTY,) * 5, (0, 0, 0, 0, 1), id="a single question is a spot check"),
        pytest.param(20, (1, 0, 2, 0, 1), (1, 0, 2, 0, 1), id="too few candidates"),
    ],
)
def test_shares(limit, available, listed):
    expected = [(n, why) for why, count in zip(ASKED, listed, strict=True) for n in range(count)]
    assert [question.ref for question in compose(limit, candidates(available))] == expected


def test_shown_items_keep_a_share_however_suspicious_the_hidden_ones_are():
    sources = candidates((0, 0, PLENTY, PLENTY, PLENTY))
    sources.suspicious = sources.suspicious[::-1]
    assert Counter(question.why for question in compose(20, sources)) == {
        "shown": 3,
        "near_line": 16,
        "spot_check": 1,
    }


def test_an_item_from_two_sources_is_asked_once_and_the_draw_comes_before_suspicion():
    def questions(why, items):
        return [Question((0, item), why) for item in items]

    sources = Candidates(
        iter(questions("reported", "a")),
        iter(questions("acted_otherwise", "ab")),
        questions("shown", "abc") + questions("near_line", "xy"),
        iter(questions("spot_check", "xy")),
    )
    listed = [(question.ref[1], question.why) for question in compose(20, sources)]
    assert listed == [
        ("a", "reported"),
        ("b", "acted_otherwise"),
        ("c", "shown"),
        ("y", "near_line"),
        ("x", "spot_check"),
    ]


def test_an_item_on_which_versions_differ_is_first_even_when_the_draw_takes_it():
    sources = suspicious(
        Question((1, "hidden"), "near_line", "versions_differ"), Question((2, "shown"), "shown")
    )
    sources.spot_checks = iter([Question((1, "hidden"), "spot_check")])
    assert [(each.ref[0], each.why) for each in compose(20, sources)] == [(1, "spot_check"), (2, "shown")]


def test_a_repeat_is_never_asked_and_a_near_copy_only_when_nothing_else_is_left():
    words = frozenset(["how", "do", "i", "reset", "the", "password", "of", "my", "old", "account"])
    sources = [
        Question((1, "first"), "shown", repeat_key="same", words=words | {"17"}),
        Question((2, "repeat"), "shown", repeat_key="same", words=words | {"17"}),
        Question((3, "near-copy"), "shown", words=words | {"18"}),
        Question((4, "another verdict"), "shown", label="other", words=words | {"19"}),
        Question((5, "different"), "shown", words=frozenset(["refund", "my", "order"])),
    ]
    assert [each.ref[0] for each in compose(3, suspicious(*sources))] == [1, 4, 5]
    assert [each.ref[0] for each in compose(9, suspicious(*sources))] == [1, 3, 4, 5]


@pytest.mark.parametrize(
    ("why", "verdicts", "order"),
    [
        ("shown", {"a": ("keep", None, None), "b": ("keep", 0.9, None), "c": ("keep", 0.2, None)}, "cba"),
        ("shown", {"a": ("keep", None, None), "b": ("drop", 0.1, None), "c": ("keep", None, None)}, "ac"),
        ("near_line", {"a": ("drop", None, 9), "b": ("drop", 0.99, None), "c": ("drop", 0.5, None)}, "cba"),
        ("near_line", {"a": ("drop", None, -5), "b": ("drop", None, 1e300), "c": ("drop", None, None)}, "ba"),
        ("near_line", {"a": ("drop", 0.5, 1), "b": ("drop", 0.5, 2), "c": ("keep", 0.1, None)}, "ba"),
    ],
)
def test_order_within_a_part(why, verdicts, order):
    names = ("verdict", "confidence", "score")
    data = {
        "input": {"items": [{"id": item} for item in verdicts]},
        "output": {"verdicts": {item: dict(zip(names, row, strict=True)) for item, row in verdicts.items()}},
    }
    decision = freeze(data, define(rule="r", verdicts=["keep", "drop"], hidden=["drop"]), 1, 10_000)
    assert "".join(decision.ranks(why)) == order


def test_stored_ranks_never_change():
    data = {
        "input": {"items": [{"id": "a"}, {"id": "b"}, {"id": "c"}]},
        "output": {"verdicts": {"a": "keep", "b": {"verdict": "drop", "score": 0}}},
        "at": 10 * clock.DAY,
    }
    decision = freeze(data, define(rule="r", verdicts=["keep", "drop"], hidden=["drop"]), 1, 10_000)
    decision.seed = "seed"
    assert decision.ranks("shown") == {"a": -38.0}
    assert decision.ranks("near_line") == {"b": 1_000.0}
    assert decision.ranks("spot_check") == pytest.approx(
        {"b": 0.11404372163296535, "c": 0.30980809930453246}, abs=1e-15
    )


@pytest.mark.parametrize(
    ("lengths", "budget", "expected"),
    [
        ([10, 100, 200], 150, 70),
        ([200, 200, 200], 150, 50),
        ([10, 100, 200], 310, MAX_ITEM_CHARS),
        ([10, 100, 200], 309, 199),
    ],
)
def test_short_texts_leave_their_share_of_the_budget_to_long_ones(lengths, budget, expected):
    assert chars_per_item(lengths, budget) == expected

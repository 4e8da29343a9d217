"""How a list is shared out between the queue's five parts, and the order within each, by example."""

from collections import Counter

import pytest

from demur.domain import clock
from demur.domain.decision import freeze
from demur.domain.feature import define
from demur.domain.queue import ASKED, compose

PLENTY = 100


def candidates(counts):
    return {why: iter([(why, n) for n in range(count)]) for why, count in zip(ASKED, counts, strict=True)}


# Each tuple counts: reported, acted otherwise, shown, near the line, spot checks.
@pytest.mark.parametrize(
    ("limit", "available", "listed"),
    [
        pytest.param(20, (2, 1, PLENTY, PLENTY, PLENTY), (2, 1, 12, 4, 1), id="an ordinary morning"),
        pytest.param(20, (PLENTY,) * 5, (15, 0, 0, 4, 1), id="reports cannot crowd out hidden items"),
        pytest.param(20, (0, 0, 5, PLENTY, PLENTY), (0, 0, 5, 12, 3), id="hidden items fill the rest"),
        pytest.param(20, (0, 0, PLENTY, 0, PLENTY), (0, 0, 15, 0, 5), id="no confidences"),
        pytest.param(20, (0, 0, PLENTY, 0, 0), (0, 0, 20, 0, 0), id="nothing is hidden"),
        pytest.param(1, (PLENTY,) * 5, (0, 0, 0, 0, 1), id="a single question is a spot check"),
        pytest.param(20, (1, 0, 2, 0, 1), (1, 0, 2, 0, 1), id="too few candidates"),
    ],
)
def test_shares(limit, available, listed):
    result = compose(limit, candidates(available))
    counts = Counter(result.values())
    assert tuple(counts[why] for why in ASKED) == listed
    assert list(result) == [(why, n) for why, count in zip(ASKED, listed, strict=True) for n in range(count)]


def test_an_item_in_two_parts_is_asked_once_and_the_draw_comes_before_the_line():
    parts = {"reported": "a", "acted_otherwise": "ab", "shown": "abc", "near_line": "xy", "spot_check": "xy"}
    assert compose(20, {why: iter(items) for why, items in parts.items()}) == {
        "a": "reported",
        "b": "acted_otherwise",
        "c": "shown",
        "x": "spot_check",
        "y": "spot_check",
    }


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

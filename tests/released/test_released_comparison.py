"""A comparison that a release started and judged opens whole in this one.

The release wrote the folder and its report, from invented runs and scripted judges. Never make them again.
"""

import json
import shutil
from pathlib import Path

import pytest

from support.command import demur

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/comparison-report.json"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name, autouse=True)
def _release(request):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)


def assert_holds(now, released):
    """Require all that the release reported. A later release may add fields."""
    if isinstance(released, dict):
        for name, value in released.items():
            assert_holds(now[name], value)
    elif isinstance(released, list):
        for entry_now, entry in zip(now, released, strict=True):
            assert_holds(entry_now, entry)
    elif isinstance(released, float):
        assert now == pytest.approx(released)
    else:
        assert now == released


def groups_of(report):
    return [report, report["control"], *report["domains"].values()]


def test_the_report_is_the_one_that_the_release_gave():
    report = demur("compare", "report", "comparison", "--json", "--html", "page.html", code=1).json()
    # Its sentences have another word for the old and the new version.
    released = json.loads(Path("comparison-report.json").read_text("utf-8").replace(" arm", " version"))
    # One pair is open, and an interval now allows for whatever it may become.
    for now, then in zip(groups_of(report), groups_of(released), strict=True):
        (low, high), (released_low, released_high) = now["net_interval"], then.pop("net_interval")
        assert low <= released_low and released_high <= high
    released["limits"][0] = released["limits"][0].replace("72.8%", f"{report['net_interval'][1]:.1%}")
    assert_holds(report, released)
    assert "It needs a reply." in Path("page.html").read_text("utf-8")


def test_judging_goes_on_where_the_release_left_off():
    judgements = Path("comparison", "judgements.jsonl")
    before = judgements.read_bytes()
    Path("app.py").write_text("def judge(input, a, b):\n    return 'equivalent'\n")
    progress = demur("compare", "judge", "comparison", "--with", "app:judge", "--json").json()
    assert progress == {"judged": 15, "deferred": 0, "unjudged": 0, "position_bias": 2}
    assert judgements.read_bytes().startswith(before)
    assert len(judgements.read_bytes().splitlines()) == len(before.splitlines()) + 1

"""The report as a web page, and the manual's example."""

import pytest

from demur_cli.compare import pairing
from support.command import demur
from support.comparisons import FOLDER, judge_by_file, read_lines, runs, write_lines
from support.pages import MARKUP, opened, run_manual


@pytest.mark.system
def test_the_page_draws_the_split_to_scale_and_keeps_markup_as_text():
    old, new = runs("noooeemd", domains=[MARKUP] * 4 + ["tax"] * 4, passed={0: ([True], [False])})
    for path in (old, new):
        write_lines(path, [line | {"input": MARKUP + line["input"]} for line in read_lines(path)])
    pairing.start(FOLDER, old, new, control=old, margin=0.2)
    judge_by_file()
    path = FOLDER / "judgements.jsonl"
    write_lines(path, [line | {"note": f"note {MARKUP}"} for line in read_lines(path)])
    demur("compare", "report", FOLDER, "--html", "page.html", code=1)

    def read(page):
        split = page.locator("svg").first
        widths = [split.locator(colour).bounding_box()["width"] for colour in (".bad", ".good")]
        return page.inner_text("main"), page.locator("mark").all_inner_texts(), widths, split.bounding_box()

    text, marked, widths, split = opened("page.html", read)
    assert widths == pytest.approx([split["width"] / 8, 3 * split["width"] / 8], abs=1)
    assert marked == ["good", "bad"] + ["bad", "good"] * 3
    assert text.count(f"note {MARKUP}") == 4 and f"in {MARKUP}" in text
    assert "The new version broke 1 and fixed 0" in text and "The margin of 20.0% is not met yet" in text


@pytest.mark.system
def test_the_worked_example_runs():
    run_manual("comparing.md", "shop.py")

"""A comparison that starts from stored outputs, some of which reviewers have answered."""

import pytest

from demur.domain.fields import FieldSpec
from demur.domain.kinds import OutputSpec
from demur_cli.compare.judge_screen import input_lines
from demur_cli.compare.judgements import read_pairs
from demur_cli.compare.traffic import ReplayedInput, start_on_traffic
from support.command import demur
from support.comparisons import FOLDER, write_lines
from support.pages import MARKUP, opened

SCALE = OutputSpec("verdict", ("low", "middle", "high"), ordered=True)
TEXT = OutputSpec("text")
FIELDS = OutputSpec(
    "fields",
    fields=(FieldSpec("tags", many=True), FieldSpec("total", type="decimal")),
)
AGREED = {"1": []}
AT_MOST_MIDDLE = {"1": [{"op": "at_most", "item": "1", "is": "middle"}]}
HAS_URGENT = {"1": [{"op": "has", "item": "1", "name": "tags", "value": "urgent"}]}
MUST_SAY_DAYS = {"1": [{"op": "must", "item": "1", "any": ["5 days"]}]}


def start(*rows, items=1):
    """Start from rows of (spec, the stored output, the new one, the answers)."""
    replayed = []
    for number, (spec, stored, new, answers) in enumerate(rows):
        input = {"items": [{"id": str(n + 1), "title": f"{MARKUP} {number}"} for n in range(items)]}
        replayed.append(ReplayedInput(f"d{number}", spec, input, None, stored, new, answers))
    return start_on_traffic(FOLDER, replayed, new_name="app:new")


def scored(*verdicts):
    return {"verdicts": {str(number + 1): verdict for number, verdict in enumerate(verdicts)}}


def tagged(*tags, total="14.5"):
    return {"fields": {"1": {"tags": list(tags), "total": total}}}


def report(*flags, code=None):
    return demur("compare", "report", FOLDER, *flags, code=code)


def prefer(output):
    """Judge every pair for the side that has this output."""
    lines = []
    for pair in read_pairs(FOLDER).values():
        lines.append({"pair": pair.pair, "better": "a" if pair.a == output else "b", "material": True})
    write_lines(FOLDER / "judgements.jsonl", lines)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ((SCALE, scored("high"), scored("low"), AT_MOST_MIDDLE), "fixed"),
        ((SCALE, scored("high"), scored("high"), AT_MOST_MIDDLE), "still_wrong"),
        ((SCALE, scored("high"), scored("high"), AGREED), "kept"),
        ((SCALE, scored("high"), scored("low"), AGREED), "broke"),
        ((SCALE, scored("high"), {"error": "timeout"}, AGREED), "broke"),
        ((SCALE, scored("high"), scored("low"), {}), "to_judge"),
        ((SCALE, scored("high"), scored({"verdict": "high", "reason": "Why not."}), {}), "identical"),
        ((FIELDS, tagged("a", "b"), tagged("b", "a", total="14.50"), {}), "identical"),
        ((FIELDS, tagged(), tagged("urgent"), HAS_URGENT), "fixed"),
        ((FIELDS, tagged(), tagged("urgent", total="2"), HAS_URGENT), "to_judge"),
        ((FIELDS, tagged(), tagged(total="2"), AGREED), "broke"),
        ((TEXT, {"prose": "Soon."}, {"prose": "In 5 days."}, MUST_SAY_DAYS), "fixed"),
        ((TEXT, {"prose": "Soon."}, {"prose": "Never."}, AGREED), "to_judge"),
    ],
)
def test_a_pair_is_set_apart_only_if_an_answer_decides_it(row, expected):
    started = start(row)
    answered = report("--json").json()["answered"]
    if expected in started:
        assert (started[expected], answered) == (1, None)
    else:
        assert (answered[expected], answered["pairs"], started["pairs"]) == (1, 1, 0)


def test_an_answer_about_one_item_does_not_decide_a_change_to_another():
    stored = scored("high", "high")
    started = start((SCALE, stored, scored("low", "low"), AGREED), (SCALE, stored, stored, AGREED), items=2)
    assert (started["to_judge"], started["identical"], started["answered"]) == (1, 1, 0)
    prefer(stored)
    [difference] = report("--json").json()["differences"]
    assert [change.startswith('high → low, in "</pre>') for change in difference["changes"]] == [True, True]


def test_answered_pairs_are_reported_apart_and_stay_out_of_the_test():
    unanswered = [(SCALE, scored("low"), scored("high"), {})] * 6
    start(*unanswered, *[(SCALE, scored("high"), scored("low"), AGREED)] * 12)
    prefer(scored("high"))
    result = report("--json", code=0).json()
    assert (result["pairs"], result["new_worse"], result["p_old_worse"]) == (6, 0, 1 / 64)
    assert result["changes"] == [{"change": "higher", "pairs": 6, "new_worse": 0, "old_worse": 6}]
    assert result["answered"]["fixtures"][0]["changes"] == ["lower"]
    assert result["claim"].endswith("though the new version broke 12 pairs that reviewers agreed with.")
    text = report().stdout
    assert "it kept 0 and broke 12" in text and "And 2 more, which" in text


def test_fields_that_are_scales_or_text_and_calls_are_compared_too():
    spec = OutputSpec(
        "fields", fields=(FieldSpec("score", (1, 2), ordered=True), FieldSpec("reply", type="text"))
    )

    def turn(score, reply, tool):
        return {"fields": {"1": {"score": score, "reply": reply}}, "calls": [{"tool": tool, "arguments": {}}]}

    no_cancel = {"1": [{"op": "not_called", "tool": "cancel"}]}
    start(
        (spec, turn(1, "Hi.", "cancel"), turn(1, "Hi.", "refund"), no_cancel),
        (spec, turn(1, "Hi.", "cancel"), turn(2, "Hi.", "cancel"), {}),
        (spec, turn(1, "Hi.", "cancel"), turn(1, "Hello.", "cancel"), AGREED),
    )
    result = report("--json").json()
    assert result["answered"]["fixed"] == 1
    assert [change["change"] for change in result["changes"]] == ["reply", "score: higher"]


def test_a_replay_that_stopped_at_a_tool_is_judged_by_its_calls():
    cancel, refund = ([{"tool": tool, "arguments": {}}] for tool in ("cancel", "refund"))
    stopped = {"error": "It stopped.", "calls": refund, "stopped_at": "refund"}
    start((TEXT, {"prose": "Done.", "calls": cancel}, stopped, {}))
    [pair] = read_pairs(FOLDER).values()
    assert [pair.a, pair.b] in (
        [{"calls": cancel}, {"calls": refund}],
        [{"calls": refund}, {"calls": cancel}],
    )


def test_a_replay_that_stopped_before_an_answer_could_be_checked_is_not_called_wrong():
    lookup = [{"tool": "lookup", "arguments": {}}]
    stopped = {"error": "It stopped.", "calls": lookup, "stopped_at": "lookup"}
    started = start(
        (TEXT, {"prose": "Soon."}, stopped, MUST_SAY_DAYS), (SCALE, scored("low"), stopped, AGREED)
    )
    assert (started["answered"], started["to_judge"]) == (0, 2)


def test_with_every_pair_answered_the_test_has_nothing_to_go_on():
    start((SCALE, scored("high"), scored("low"), AT_MOST_MIDDLE))
    assert "only 0 fixtures that reviewers have not decided" in report("--html", "page.html", code=1).stdout


def test_two_run_files_can_name_their_scale_too():
    for arm, verdict in (("old", "high"), ("new", "low")):
        write_lines(arm, [{"fixture": "f", "input": {"items": [{"id": 1}]}, "output": scored(verdict)}])
    demur("compare", "start", "old", "new", "--out", FOLDER, "--scale", "low, middle, high")
    assert report("--json").json()["changes"][0]["change"] == "lower"


def test_the_judge_sees_each_changed_field_and_no_reason():
    start((FIELDS, tagged("a"), tagged("a", "urgent", total="2") | {"reasons": {"1": "Because."}}, {}))
    [pair] = read_pairs(FOLDER).values()
    lines = ["".join(text for _, text in line) for line in input_lines(pair, 80)]
    assert lines[:2] in (
        ["A tags = [a]   B tags = [a, urgent]", "A total = 14.5   B total = 2"],
        ["A tags = [a, urgent]   B tags = [a]", "A total = 2   B total = 14.5"],
    )
    assert "Because" not in (FOLDER / "pairs.jsonl").read_text()


@pytest.mark.system
def test_the_page_has_the_changes_and_the_answered_pairs():
    start((FIELDS, tagged("a"), tagged(MARKUP), {}), (FIELDS, tagged(), tagged("urgent"), HAS_URGENT))
    prefer(tagged("a"))
    report("--html", "page.html")
    text = opened("page.html", lambda page: page.inner_text("main"))
    assert f"tags: add {MARKUP}" in text and f"tags = [a] → tags = [{MARKUP}]" in text
    assert "the new version fixed 1" in text and "tags: add urgent" in text

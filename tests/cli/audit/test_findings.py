"""Each thing that the audit looks for, present and absent."""

from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur import InputError
from demur.files.run_file import Generation
from demur_cli.audit.run import audit
from demur_cli.shapes import SHAPES
from support.case_lines import day, parsed, selection_case, verdict_case

MONDAY = day("monday", 4)


def found(code, *lines, runs=()):
    """Audit the case lines, and return the findings that have this code."""
    result = audit(parsed(*lines), [(f"run{n}", run) for n, run in enumerate(runs)])
    return [finding for finding in result["findings"] if finding["code"] == code]


def cheats(*lines):
    """Return the name and the domain of each cheat that passes."""
    return [(finding["cheat"], finding["domain"]) for finding in found("cheat_passes", *lines)]


def should_skip(name, **fields):
    return verdict_case(day(name), "t1", "skip", said="comment", **fields)


def covered(*lines):
    """Return the shapes that the case lines cover."""
    [feature] = audit(parsed(*lines))["features"]
    return [name for name, cases in feature["shapes"].items() if cases]


def test_a_constant_verdict_is_named_until_a_pin_stops_it():
    lines = [should_skip("monday"), should_skip("tuesday")]
    [finding] = found("cheat_passes", *lines)
    assert (finding["cheat"], finding["severity"]) == ("always skip", "unsound")
    pinned = verdict_case(day("monday"), "t2", "comment", said="comment", shape="ordinary day")
    assert audit(parsed(*lines, pinned))["sound"]


def test_a_domain_is_named_only_with_enough_cases_to_tell():
    other = verdict_case(MONDAY, domain="b")
    lines = [should_skip(str(n), domain="a") for n in range(5)]
    assert cheats(*lines, other) == [("always skip", "a")]
    assert cheats(*lines[:4], other) == []


def test_a_cheat_that_nearly_passes_is_a_warning():
    [finding] = found("cheat_nearly_passes", *(should_skip(str(n)) for n in range(9)), verdict_case(MONDAY))
    assert (finding["severity"], finding["message"]) == (
        "warning",
        'The cheat "always skip" passes 9 of 10 cases.',
    )


def test_another_feature_s_cases_protect_nothing():
    assert len(cheats(should_skip("a"), verdict_case(MONDAY, feature="other"))) == 2


@pytest.mark.parametrize(
    ("checks", "names"),
    [
        ([("include", "t4")], ["select all"]),
        ([("omit", "t1")], ["select none"]),
        ([("include", "t2"), ("omit", "t3")], ["the first 2"]),
        ([("before", "t1", "t3"), ("omit", "t4")], ["the first 3"]),
        ([("include", "t3"), ("omit", "t2")], []),
        ([("before", "t2", "t1")], []),
    ],
)
def test_the_cheats_of_a_selection(checks, names):
    assert [name for name, _ in cheats(*(selection_case(MONDAY, check) for check in checks))] == names


IDS = ["t1", "t2", "t3", "t4"]
CHECKS = st.lists(
    st.sampled_from(
        [(op, id) for op in ("include", "omit") for id in IDS]
        + [("before", *p) for p in permutations(IDS, 2)]
    ),
    min_size=1,
    max_size=6,
    unique=True,
)


@given(CHECKS)
def test_the_first_n_is_the_best_of_all_n(checks):
    cases = parsed(*(selection_case(MONDAY, check) for check in checks))
    best = max(sum(case.passes({"selection": IDS[:n]}) for case in cases) for n in (1, 2, 3))
    assert list(audit(cases)["features"][0]["cheats"].values())[-1] == best


@given(CHECKS)
def test_there_is_a_contradiction_exactly_when_no_output_passes(checks):
    lines = [selection_case(MONDAY, check) for check in checks]
    cases = parsed(*lines)
    outputs = ({"selection": list(order)} for n in range(5) for order in permutations(IDS, n))
    possible = any(all(case.passes(output) for case in cases) for output in outputs)
    assert bool(found("contradiction", *lines)) != possible


def test_a_contradiction_names_just_its_cases():
    cycle = [selection_case(MONDAY, ("before", a, b)) for a, b in (IDS[:2], IDS[1:3], ("t3", "t1"))]
    [finding] = found("contradiction", selection_case(MONDAY, ("before", "t1", "t4")), *cycle)
    assert sorted(finding["cases"]) == sorted(line["id"] for line in cycle)
    assert "circle" in finding["message"]

    [finding] = found("contradiction", cycle[0], selection_case(MONDAY, ("omit", "t2")))
    assert '"Thread 2 of monday" needs include and also omit.' in finding["message"]


def test_verdicts_and_texts_contradict_only_on_one_input():
    assert found("contradiction", verdict_case(MONDAY), verdict_case(MONDAY, "t1", "upvote"))
    assert not found("contradiction", verdict_case(MONDAY), verdict_case(day("friday"), "t1", "upvote"))

    def texts(contains, lacks):
        checks = [{"op": "contains", "text": contains}, {"op": "lacks", "text": lacks}]
        return found("contradiction", *(selection_case(MONDAY, check) for check in checks))

    assert texts("not urgent", "urgent")
    assert not texts("urgent", "not urgent")


def test_a_case_that_its_recorded_output_passes_must_be_a_pin():
    idle = verdict_case(MONDAY, said="comment")
    assert [finding["cases"] for finding in found("recorded_passes", idle, should_skip("a"))] == [
        [idle["id"]]
    ]
    assert not found("recorded_passes", {**idle, "shape": "ordinary day"})
    assert not found("recorded_passes", {**idle, "recorded": None})


TRACE = {
    "context": {"goal": "deploy"},
    "items": [
        {"id": f"r{n}", "kind": "tool_call", "steps": {"step_1": f"retry {n} failed"}} for n in range(3)
    ],
}


@pytest.mark.parametrize(
    ("check", "unsound"),
    [
        *(
            ({"op": "contains", "text": text}, True)
            for text in ("step_1", "goal", "tool_call", "r2", '"id": ')
        ),
        *(({"op": "contains", "text": text}, False) for text in ("retry 2", "rollback", "deploy")),
        ({"op": "min_length", "chars": 20}, True),
        ({"op": "min_length", "chars": 2000}, False),
    ],
    ids=str,
)
def test_a_text_check_that_an_echo_of_the_structure_passes(check, unsound):
    severities = [finding["severity"] for finding in found("echo_passes", selection_case(TRACE, check))]
    assert severities == (["unsound"] if unsound else [])


def test_a_case_that_only_bans_text_is_passed_by_silence():
    lacks = {"op": "lacks", "text": "sorry"}
    assert found("silence_passes", selection_case(TRACE, lacks))
    assert not found("silence_passes", selection_case(TRACE, lacks, ("include", "r1")))


def test_one_easy_morning_is_a_warning():
    lines = [verdict_case(day("monday", 10), f"t{n}") for n in range(1, 11)]
    assert "10 of 11 cases share one input" in found("one_input", *lines, should_skip("a"))[0]["message"]
    assert not found("one_input", *lines, *(should_skip(str(n)) for n in range(10)))


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_that_a_pin_is_offered_counts_as_covered(shape):
    assert covered({**verdict_case(MONDAY), "shape": shape}) == [shape]


def test_shapes_are_detected():
    usual = [verdict_case(day(name, 5)) for name in "ab"]
    assert covered(*usual) == []
    assert covered({**verdict_case(day("c", 0)), "checks": []}) == ["empty"]
    assert covered(*usual, verdict_case(day("c", 20))) == ["saturated"]
    assert covered(verdict_case(day("c", 20))) == []
    for untitled in ({"id": "t1"}, {"id": "t1", "title": ""}):
        assert covered(*usual, verdict_case({"items": [untitled]})) == ["missing field"]
    assert covered(verdict_case(day("c", 12), "t11")) == ["buried urgent"]
    assert covered(verdict_case(day("c", 12), "t11", "skip")) == []
    assert covered(selection_case(day("c", 12), ("include", "t11"))) == ["buried urgent"]
    assert covered(selection_case(day("c", 12), ("omit", "t11"), ("include", "t1"))) == []


def test_other_shapes_come_from_pins_however_they_are_spelled():
    names = ["The ordinary day", "conflicting-priorities", "buried_urgent_item", "not empty"]
    lines = [verdict_case(day(name), shape=name) for name in names]
    assert covered(*lines) == ["buried urgent", "conflicting priorities", "ordinary day", "not empty"]
    assert found("shapes_missing", *lines)[0]["message"] == "No case covers: empty, saturated, missing field."


def test_a_pin_without_a_name_is_an_ordinary_day_unless_its_input_is_unusual():
    assert covered(verdict_case(day("a", 5), shape="agreed")) == ["ordinary day"]
    assert covered(verdict_case(day("a", 50), shape="agreed")) == ["saturated"]


def run(passed=None, **verdicts):
    """Build a run with a generation for each day. Its value is the verdict of t1, or a whole output."""
    generations = []
    for name, output in verdicts.items():
        if isinstance(output, str):
            output = {"verdicts": {"t1": output}}
        generations.append(Generation(name, 0, day(name), output, passed=passed))
    return generations


def test_only_cases_that_every_run_fails_in_the_same_way_are_suspect():
    lines = [verdict_case(day(name)) for name in "abcde"]
    old = run(a="skip", b="skip", c="skip", d={"error": "401"}, e="skip")
    new = run(a="skip", b="upvote", c="comment", d={"error": "401"})
    case, harness = found("fails_in_every_run", *lines, runs=[old, new])
    assert (case["cases"], harness["cases"]) == ([lines[0]["id"]], [lines[3]["id"]])
    assert "Suspect the case" in case["fix"] and "Suspect the harness" in harness["fix"]
    assert not found("fails_in_every_run", *lines, runs=[old])
    assert not found("identical_runs", *lines, runs=[old, new])
    assert found("identical_runs", *lines, runs=[old, old])


def test_another_harness_s_verdict_is_checked():
    line = verdict_case(day("a"))
    assert found("evaluator_differs", line, runs=[run(a="comment", passed=False)])
    assert not found("evaluator_differs", line, runs=[run(a="comment", passed=True)])


def test_a_run_is_matched_by_its_inputs():
    cases = parsed(verdict_case(day("a")))
    reordered = Generation("7", 0, dict(reversed(day("a").items())), '{"verdicts": {"t1": "comment"}}')
    assert audit(cases, [("theirs", [reordered])])["runs"] == [{"run": "theirs", "passed": 1, "cases": 1}]
    with pytest.raises(InputError, match="no generation for any input"):
        audit(cases, [("theirs", run(b="skip"))])

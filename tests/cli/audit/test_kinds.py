"""The audit of scales, fields and text, and of cases that a changed feature has left behind."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur import Client
from demur_cli.audit.run import audit
from support.case_lines import day, parsed, verdict_case, write_lines
from support.command import demur

SCALE = {"verdicts": list("12345"), "ordered": True}
TICKETS = {
    "kind": "fields",
    "fields": {"team": {"choices": ["a", "b"]}, "tags": {"choices": ["x", "y"], "many": True}},
}
TAGS = {"kind": "fields", "fields": {"tags": {"many": True}}}
TEXT = {"kind": "text"}
AGENT = {"kind": "text", "tools": {"refund": ["order"], "cancel": []}}
RICH = {
    "kind": "fields",
    "fields": {"risk": {"choices": [1, 2, 3], "ordered": True}, "reply": {"type": "text"}},
}


def case(spec, question, *checks, **fields):
    """A case about one item. Each check is a dict, or a tuple of its op and the values of its own keys."""
    keys = {"field": ("name", "is"), "has": ("name", "value"), "has_not": ("name", "value")}
    keys |= {"must": ("any",), "must_not": ("any",), "called": ("tool",), "not_called": ("tool",)}
    written = []
    for check in checks:
        if isinstance(check, dict):
            written.append({"item": "1", **check})
            continue
        op, *values = check
        written.append({"op": op, "item": "1", **dict(zip(keys.get(op, ("is",)), values, strict=True))})
    return {
        "feature": "f",
        **spec,
        "input": {"items": [{"id": "1", "question": question}]},
        "checks": written,
        **fields,
    }


def found(code, *lines):
    return [finding for finding in audit(parsed(*lines))["findings"] if finding["code"] == code]


def passing_cheats(spec, *checks):
    """Return the cheats that pass a file in which each check is a case on an input of its own."""
    lines = [case(spec, f"Is it 30 days? {number}", check) for number, check in enumerate(checks)]
    return [finding["cheat"] for finding in found("cheat_passes", *lines)]


@pytest.mark.parametrize(
    ("spec", "checks", "cheats"),
    [
        (SCALE, [("at_most", "3"), ("at_least", "3")], ["always 3"]),
        (SCALE, [("at_most", "2"), ("at_least", "4")], []),
        (TAGS, [("has", "tags", "x"), ("has", "tags", "y")], ["all tags"]),
        (TAGS, [("has_not", "tags", "x")], ["no tags"]),
        (TAGS, [("has", "tags", "x"), ("has_not", "tags", "y")], ["always tags=[x]"]),
        (TAGS, [("has", "tags", "x"), ("has_not", "tags", "x")], []),
        (TICKETS, [("field", "team", None), ("has_not", "tags", "x")], ["null fields and no tags"]),
        (TICKETS, [("field", "team", "a"), ("has_not", "tags", "x")], ["always team=a"]),
        (TICKETS, [("field", "team", "a"), ("field", "team", "b")], []),
        (TEXT, [("must_not", ["30 days"])], ["an empty reply"]),
        (TEXT, [("must", ["30 days"]), ("must_not", ["sorry"])], ["the input echoed"]),
        (TEXT, [("must", ["refund"])], []),
        (AGENT, [("not_called", "refund")], ["an empty reply", "the input echoed"]),
        (AGENT, [("called", "refund"), ("not_called", "cancel")], ["always calling refund"]),
        (AGENT, [("called", "refund"), ("not_called", "refund")], []),
        (AGENT, [{"op": "called", "tool": "refund", "with": {"order": "A1"}}], []),
        (RICH, [{"op": op, "name": "risk", "is": 2} for op in ("at_most", "at_least")], ["always risk=2"]),
        (
            RICH,
            [("field", "risk", 1), {"op": "must", "name": "reply", "any": ["30 days"]}],
            ["the input echoed, and always risk=1"],
        ),
    ],
)
def test_the_cheats_of_each_kind(spec, checks, cheats):
    assert passing_cheats(spec, *checks) == cheats


TAG_LISTS = [[], ["x"], ["y"], ["x", "y"]]
FIELD_CHECKS = st.lists(
    st.sampled_from(
        [
            *product(["field"], ["team"], ["a", "b", None]),
            *product(["field"], ["tags"], TAG_LISTS),
            *product(["has", "has_not"], ["tags"], "xy"),
        ]
    ),
    min_size=1,
    max_size=4,
)


@given(FIELD_CHECKS)
def test_checks_on_fields_either_contradict_or_let_a_constant_pass(checks):
    lines = [case(TICKETS, "one input", check) for check in checks]
    cases = parsed(*lines)
    outputs = [
        {"fields": {"1": {"team": team, "tags": tags}}} for team in ("a", "b", None) for tags in TAG_LISTS
    ]
    possible = any(all(case.passes(output) for case in cases) for output in outputs)
    assert bool(found("contradiction", *lines)) != possible
    assert bool(found("cheat_passes", *lines)) == possible


def test_a_field_that_a_constant_would_fool_is_a_warning():
    teams = [case(TICKETS, team, ("field", "team", team)) for team in "ab"]
    tags = [case(TICKETS, str(number), ("has", "tags", "x")) for number in range(5)]
    [finding] = found("field_unguarded", *teams, *tags)
    assert finding["message"] == 'Always giving ["x"] meets every check on "tags", in 5 cases.'
    assert not found("field_unguarded", *teams, *tags, case(TICKETS, "c", ("has_not", "tags", "x")))


def test_a_reply_that_lists_every_required_phrase_is_only_a_warning():
    lines = [case(TEXT, "a", ("must", ["5 days"])), case(TEXT, "b", ("must", ["30 days"]))]
    [finding] = found("cheat_nearly_passes", *lines)
    assert finding["cheat"] == "every required phrase" and "must not say" in finding["fix"]
    assert not found("cheat_nearly_passes", *lines, case(TEXT, "c", ("must_not", ["30 days"])))


@pytest.mark.parametrize(
    ("spec", "first", "second", "bystander", "words"),
    [
        (SCALE, ("at_most", "2"), ("at_least", "3"), None, "needs at most 2 and also at least 3"),
        (TAGS, ("has", "tags", "x"), ("has_not", "tags", "x"), ("has", "tags", "y"), 'with "x" and also'),
        (TEXT, ("must", ["in 5 days"]), ("must_not", ["5 Days"]), ("must", ["sorry"]), "does not say"),
    ],
)
def test_a_contradiction_names_only_the_cases_in_it(spec, first, second, bystander, words):
    lines = [case(spec, "q", check, id=str(n)) for n, check in enumerate([first, second, bystander]) if check]
    [finding] = found("contradiction", *lines)
    assert finding["cases"] == ["0", "1"] and words in finding["message"]


def test_weak_checks_on_a_scale_and_on_words():
    def severities(code, spec, *checks):
        return [finding["severity"] for finding in found(code, case(spec, "q", *checks))]

    assert severities("open_bound", SCALE, ("at_most", "5")) == ["unsound"]
    assert severities("open_bound", SCALE, ("at_least", "1"), ("at_most", "4")) == ["warning"]
    assert severities("open_bound", SCALE, ("at_most", "4")) == []
    assert severities("silence_passes", TEXT, ("must_not", ["no"])) == ["warning"]
    assert severities("silence_passes", TEXT, ("must_not", ["no"]), ("must", ["yes"])) == []
    assert severities("echo_passes", TEXT, ("must", ["Question"])) == ["warning"]
    assert severities("echo_passes", TEXT, ("must", ["refund"])) == []


def test_inputs_of_one_item_are_not_asked_for_the_shapes_of_a_list():
    lines = [case(SCALE, "a", ("at_most", "2")), case(SCALE, "b", ("at_least", "4"))]
    [finding] = found("shapes_missing", *lines)
    assert finding["message"] == "No case covers: missing field, conflicting priorities, ordinary day."
    assert "saturated" not in demur("audit", write_lines(*lines)).stdout


def test_a_newer_case_shows_that_a_verdict_or_a_field_is_gone():
    old = verdict_case(day("a"), rule_version=1)
    new = verdict_case(day("b"), "t1", "reply", verdicts=["reply", "upvote", "skip"], rule_version=2)
    [finding] = demur("audit", write_lines(old, new), "--json", code=1).json()["findings"][:1]
    assert (finding["code"], finding["cases"]) == ("outdated_check", [old["id"]])
    assert "not allow: comment" in finding["message"] and "--rename OLD=NEW" in finding["fix"]

    old = case(TICKETS, "a", ("field", "team", "a"), rule_version=1)
    [finding] = found("outdated_check", old, case(TAGS, "a", ("has", "tags", "x"), rule_version=2))
    assert 'team = "a"' in finding["message"]


def test_a_late_correction_to_a_newer_verdict_is_not_outdated():
    newest = verdict_case(day("a"), rule_version=2)
    late = verdict_case(
        day("b"), "t1", "flag", verdicts=["comment", "upvote", "skip", "flag"], rule_version=1
    )
    assert not found("outdated_check", newest, late)


def test_the_store_shows_that_a_verdict_is_gone():
    skip = verdict_case(day("b"), "t1", "skip", said="upvote", rule_version=1)
    file = write_lines(verdict_case(day("a"), rule_version=1), skip)
    assert demur("audit", file, env={"DEMUR_URL": ""}).stderr == ""
    with Client() as client:
        client.feature("threads", verdicts=["reply", "upvote", "skip"], rule="Reply.")
    assert "rule version 1 in the store does not allow: comment" in demur("audit", file, code=1).stdout
    assert "from the file alone" in demur("audit", file, env={"DEMUR_URL": "sqlite:///absent.db"}).stderr
    demur("audit", file, "--url", "sqlite:///absent.db", code=2)

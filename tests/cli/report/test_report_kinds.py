"""The report and the trigger on scales, fields and text."""

import pytest

from demur import Client
from support.command import demur
from support.pages import MARKUP, opened


@pytest.fixture
def client():
    with Client() as client:
        yield client


def answered(feature, *rows):
    """Record and answer rows of (the item's text, the output, the checks of a disagreement or None)."""
    for text, output, checks in rows:
        decision = feature.record(input={"items": [{"id": "1", "text": text}]}, output=output)
        if checks:
            feature.answer(decision.id, "1", answer="disagreed", checks=checks)
        else:
            feature.answer(decision.id, "1", answer="agreed")


def scores(client):
    def score(verdict):
        return {"verdicts": {"1": verdict}}

    answered(
        client.feature("f", verdicts=list("12345"), ordered=True, rule="Score it."),
        ("rude one", score("5"), [{"op": "at_most", "is": "2"}]),
        ("rude two", score("4"), [{"op": "verdict", "is": "2"}]),
        ("rude but right", score("1"), [{"op": "at_least", "is": "4"}]),
        ("kind", score("5"), None),
    )


def tickets(client, tag="urgent"):
    def ticket(team, *tags):
        return {"fields": {"1": {"team": team, "tags": list(tags)}}}

    fields = {"team": {"choices": ["billing", "tech"]}, "tags": {"choices": [tag, "refund"], "many": True}}
    add_tag = {"op": "has", "name": "tags", "value": tag}
    to_tech = {"op": "field", "name": "team", "is": "tech"}
    answered(
        client.feature("f", fields=fields, rule="Route it."),
        ("site is down", ticket("billing"), [add_tag, to_tech]),
        (
            "all is down",
            ticket("tech", "refund"),
            [add_tag, {"op": "has_not", "name": "tags", "value": "refund"}],
        ),
        ("login is down", ticket("billing"), [to_tech]),
        ("an invoice", ticket("billing"), None),
    )


def replies(client):
    answered(
        client.feature("f", kind="text", rule="Answer it."),
        (
            "when",
            {"prose": "Soon."},
            [{"op": "must", "any": ["5 days"]}, {"op": "must_not", "any": ["soon"]}],
        ),
        ("how", {"prose": "Somehow."}, [{"op": "must", "any": ["by post"]}]),
        ("why", {"prose": "Because."}, None),
    )


def report(*flags):
    return demur("report", "f", *flags)


def trigger(when, then, *flags, code):
    return demur("trigger", "f", "--when", when, "--then", then, *flags, code=code)


def test_a_scale_counts_bounds_as_errors_too_high_or_too_low(client):
    scores(client)
    result = report("--json").json()
    assert (result["scale"], result["accuracy"]) == ({"too_high": 2, "too_low": 1}, 1 / 4)
    assert {"verdict": "5", "expected": "at most 2", "count": 1} in result["directions"]
    assert (result["verdicts"]["5"]["precision"], result["verdicts"]["2"]["base_rate"]) == (1 / 2, 2 / 4)
    text = report().stdout
    assert "too high on 2 items, and too low on 1" in text and "miss rate" not in text


def test_fields_are_counted_by_field_and_by_tag(client):
    tickets(client)
    result = report("--json").json()
    assert (result["fields"], result["accuracy"], result["hides"]) == ({"team": 2, "tags": 2}, 1 / 4, False)
    assert {mistake["direction"]: mistake["count"] for mistake in result["mistakes"]} == {
        "tags: add urgent": 2,
        "team: billing → tech": 2,
        "tags: remove refund": 1,
    }
    text = report("--full").stdout
    assert (
        "tags: remove refund" in text and "by field: team (2), tags (2)" in text and "Precision" not in text
    )


def test_text_counts_must_and_must_not_and_says_that_they_are_a_floor(client):
    replies(client)
    text = report().stdout
    assert "agreed with 1/3" in text and "must say (2), must not say (1)" in text
    assert "a floor under prose" in text and "demur compare" in text


def test_a_field_may_be_a_scale_or_text(client):
    def graded(score):
        return {"fields": {"1": {"score": score, "reply": "Soon."}}}

    fields = {"score": {"choices": [1, 2, 3, 4], "ordered": True}, "reply": {"type": "text"}}
    answered(
        client.feature("f", fields=fields, rule="Grade it."),
        ("a", graded(4), [{"op": "at_most", "name": "score", "is": 2}]),
        ("b", graded(3), [{"op": "field", "name": "score", "is": 1}]),
        ("c", graded(1), [{"op": "at_least", "name": "score", "is": 2}]),
        ("d", graded(1), [{"op": "must", "name": "reply", "any": ["5 days"]}]),
    )
    result = report("--json").json()
    assert result["field_scales"] == {"score": {"too_high": 2, "too_low": 1}}
    assert result["fields"] == {"score": 3, "reply": 1}
    text = report().stdout
    assert "Its score was too high on 2 items, and too low on 1" in text and "a floor under prose" in text


def test_a_wrong_call_is_an_error_that_says_nothing_of_the_verdict(client):
    def turn(verdict):
        return {"verdicts": {"1": verdict}, "calls": [{"tool": "cancel", "arguments": {}}]}

    no_cancel = {"op": "not_called", "tool": "cancel"}
    answered(
        client.feature("f", verdicts=["open", "close"], hidden=["close"], rule="Help."),
        ("a", turn("close"), [no_cancel]),
        ("b", turn("close"), [no_cancel, {"op": "verdict", "is": "open"}]),
        ("c", turn("open"), None),
    )
    result = report("--json").json()
    assert result["mistakes"] == [{"direction": "do not call cancel", "count": 2}]
    assert result["directions"] == [{"verdict": "close", "expected": "open", "count": 1}]
    assert (result["accuracy"], result["verdicts"]["close"]["given"]) == (1 / 3, 1)
    assert result["miss_rate"]["bounds"] == [1 / 2, 1]


def test_an_answer_about_a_selections_prose_settles_no_item(client):
    brief = client.feature("f", kind="selection", rule="Pick.")
    answered(brief, ("a", {"selection": [], "prose": "Nothing."}, [{"op": "must", "any": ["quiet"]}]))
    result = report("--json").json()
    assert (result["settled"], result["miss_rate"]["basis"], result["items"]["hidden_asked"]) == (0, None, 0)
    assert result["mistakes"] == [{"direction": "must say", "count": 1}]


@pytest.mark.system
def test_the_page_of_a_feature_with_fields(client):
    tickets(client, tag=MARKUP)
    report("--html", "page.html")
    text = opened("page.html", lambda page: page.inner_text("main"))
    assert f"tags: add {MARKUP}" in text and "Is it getting better?" in text and "Hidden wrongly" not in text


def test_a_trigger_on_a_scale_is_right_within_the_bounds(client):
    scores(client)
    result = trigger("rude", "2", "--json", code=1).json()
    assert (result["items"], result["fixes"], result["precision"]) == (4, 2, 2 / 3)
    assert [wrong["expected"] for wrong in result["false_positives"]] == ["at least 4"]


def test_a_trigger_on_fields_counts_only_the_answers_about_its_field_or_tag(client):
    tickets(client)
    for then in ("tags=urgent", "team=tech"):
        result = trigger("is down", then, "--json", code=0).json()
        assert (result["items"], result["fixes"], result["precision"]) == (3, 2, 1)
    assert trigger("invoice", "tags=urgent", "--json", code=1).json()["breaks"] == 1
    assert "NAME is one of: team, tags" in trigger("down", "tech", code=2).stderr
    assert "team needs one of" in trigger("down", "team=sales", code=2).stderr


def test_a_trigger_has_no_meaning_for_text(client):
    replies(client)
    assert "no meaning for text" in trigger("when", "x", code=2).stderr

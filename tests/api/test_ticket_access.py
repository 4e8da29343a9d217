"""Tickets and the widget's routes, on both databases and by both ways in."""

import random
from unittest.mock import ANY

import pytest

from demur import Client, NotFoundError, TooLargeError
from support.api import THREADS, asked, checks, decision, in_force, items, widget


@pytest.fixture(params=["recorded", "sealed"])
def make_ticket(request):
    """Give a function that makes a ticket for a decision, in each of the two ways."""

    def make_ticket(feature, data, viewer="v1", **options):
        if request.param == "sealed":
            return feature.seal(**data, viewer=viewer, **options)
        return feature.ticket(feature.record(**data).id, viewer=viewer, **options)

    return make_ticket


def test_a_viewer_is_told_titles_verdicts_and_the_public_rule_only(client, make_ticket):
    threads = client.feature("threads", **{**THREADS, "rule": "SECRET"}, public_rule="We show questions.")
    data = decision(about="SECRET", t1="comment", SECRET="skip")
    data["input"]["items"][0]["body"] = "SECRET"
    other = make_ticket(threads, data, viewer="v2")
    widget(client, "answers", other, item="t1", answer="disagreed", expected="skip", note="SECRET")

    ticket = make_ticket(threads, data)
    assert widget(client, "view", ticket).json == {
        "kind": "verdict",
        "verdicts": ["comment", "upvote", "skip"],
        "hidden": ["skip"],
        "public_rule": "We show questions.",
        "show_hidden": False,
        "has_prose": False,
        "takes_notes": False,
        "values": [],
        "now": ANY,
        "items": [
            {
                "item": "t1",
                "title": "Title of t1",
                "verdict": "comment",
                "values": [{"name": "verdict", "type": "choice", "value": "comment", "choices": ANY}],
                "output_fields": None,
                "hidden": False,
                "mine": None,
            }
        ],
    }
    reply = widget(client, "answers", ticket, item="t1", answer="disagreed", expected="skip")
    assert reply.json == {"answer": "disagreed"}
    assert widget(client, "view", ticket).json["items"][0]["mine"]["expected"] == "skip"
    assert threads.queue()["items"][0]["reports"][0]["count"] == 2


def test_a_hidden_item_and_a_missing_one_get_the_same_reply(client, brief, make_ticket):
    data = {"id": "d", "input": items("a", "hidden"), "output": {"selection": ["a"]}}
    ticket = make_ticket(brief, data)
    requests = [
        ("view", "item", {}),
        ("answers", "item", {"answer": "disagreed", "expected": "include"}),
        ("answers", "before", {"answer": "disagreed", "item": "a"}),
        ("answers/retract", "item", {}),
        ("actions", "item", {"did": "include"}),
    ]
    for route, field, body in requests:
        hidden, missing = (
            widget(client, route, ticket, **body, **{field: id}) for id in ("hidden", "missing")
        )
        assert (hidden.status, hidden.data) == (404, missing.data)
        assert "show_hidden" in hidden.json["detail"]

    ticket = make_ticket(brief, data, show_hidden=True)
    assert (
        widget(client, "answers", ticket, item="hidden", answer="disagreed", expected="include").status == 200
    )
    assert checks(brief, unconfirmed=True) == [{"op": "include", "item": "hidden"}]


def test_a_ticket_cannot_speak_as_a_reviewer_or_about_another_decision(client, threads, make_ticket):
    ticket = make_ticket(threads, decision())
    for extra in ({"reviewer": "ada"}, {"ruling": True}, {"decision": "other"}, {"source": "terminal"}):
        reply = widget(client, "answers", ticket, item="t1", answer="disagreed", expected="skip", **extra)
        assert (reply.status, reply.json["errors"][0]["field"]) == (422, *extra)
    assert widget(client, "answers", ticket, item="t1").json == {"answer": "deferred"}
    assert widget(client, "actions", ticket, item="t1", did="skip").json == {"differs": True}
    assert checks(threads, unconfirmed=True) == []


def test_a_sealed_decision_is_stored_as_if_recorded_once_someone_disagrees(client, threads):
    data = decision(about={"z": 1, "a": [1.0, "\ud83d"]})
    ticket = threads.seal(**data, viewer="v1", domain="r/x", at="2026-01-02T03:04:05Z")
    client.feature("threads", verdicts=["other", "words"], rule="A later rule.")
    assert widget(client, "answers", ticket, item="t1", answer="disagreed", expected="comment").status == 422
    assert threads.counts()["decisions"] == []

    for _ in range(2):
        assert widget(client, "answers", ticket, item="t1", answer="disagreed", expected="skip").status == 200
    stored = threads.decision("d")
    assert (stored["subject"], stored["domain"], stored["version"]) == ("v1", "r/x", 1)
    assert (stored["at"], repr(stored["input"])) == ("2026-01-02T03:04:05Z", repr(data["input"]))
    assert sorted(asked(threads)) == [("d", "t1", "reported"), ("d", "t2", "spot_check")]
    assert widget(client, "answers", ticket, item="t1", answer="agreed").json == {"answer": "agreed"}
    assert checks(threads, unconfirmed=True) == []


def test_sealed_decisions_that_share_an_id_lose_no_disagreement(client, threads):
    for viewer in ("v1", "v2", "v3"):
        ticket = threads.seal(**decision("2026-12-24", about=viewer), viewer=viewer)
        for _ in range(2):
            widget(client, "answers", ticket, item="t1", answer="disagreed", expected="skip")
    assert [case["input"]["context"] for case in in_force(threads, unconfirmed=True)] == ["v1", "v2", "v3"]
    assert sum(row["count"] for row in threads.counts()["decisions"]) == 3


def test_a_failed_decision_has_nothing_to_answer(client, threads, make_ticket):
    ticket = make_ticket(threads, {"input": items("t1"), "output": {"error": "SECRET"}}, show_hidden=True)
    assert widget(client, "view", ticket).json["items"] == []
    assert widget(client, "answers", ticket, item="t1", answer="disagreed", expected="skip").status == 404


def test_what_is_too_large_to_seal_should_be_recorded(threads):
    for about in ("x" * 1_100_000, random.Random(1).randbytes(120_000).hex()):
        with pytest.raises(TooLargeError, match="Record the decision instead"):
            threads.seal(**decision(about=about), viewer="v1")
    with pytest.raises(NotFoundError):
        threads.ticket("d", viewer="v1")


@pytest.mark.parametrize("headers", ["content-type", "authorization,baggage,content-type,traceparent"])
def test_the_preflight_allows_whatever_headers_the_host_page_adds(headers):
    asking = {
        "Origin": "https://shop.example",
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": headers,
    }
    with Client() as client:
        reply = client.wsgi_app().test_client().options("/widget/v1/answers", headers=asking)
    assert (reply.status_code, reply.headers["Access-Control-Allow-Headers"]) == (200, headers)
    assert "Access-Control-Request-Headers" in reply.vary
    assert "Access-Control-Allow-Credentials" not in reply.headers

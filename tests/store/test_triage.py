"""A flood of reports: directions, turns, deferral and expiry, and a feature's status."""

import json
from collections import Counter

import pytest
from sqlalchemy import text

from demur import Client, NotFoundError
from demur.domain.answers import Answer, Person
from demur.store import features, viewer_answers
from demur.store.connection.database import Database
from demur.store.transaction import write_transaction
from support.api import THREADS, Clock, decision, dump, in_force, items, report, withdrawals

INTENTS = ["login", "sso", "billing", "refund", "spam"]
DIRECTIONS = [(said, right) for said in INTENTS for right in INTENTS if said != right]


@pytest.fixture
def local():
    with Client() as client:
        yield client


@pytest.fixture
def intents(local):
    return local.feature("intents", verdicts=INTENTS, hidden=["spam"], rule="Route the ticket.")


def ticket(id, verdict, title=None):
    input = {"items": [{"id": "1", "title": title or f"Ticket {id}"}]}
    return {"id": id, "input": input, "output": {"verdicts": {"1": verdict}}}


def flood(feature, said, right, count, title=None):
    """Record this many decisions, and have a viewer report each, more quickly than requests could."""
    ids = [f"{said}_{right}_{number}" for number in range(count)]
    feature.record_many(ticket(id, said, title and f"{title} {id}") for id in ids)
    with Database(feature.client.url) as database:
        with database.connect() as connection:
            row = features.find(connection, feature.name)
        with write_transaction(database, row) as tx:
            for id in ids:
                answer = Answer("disagreed", right, fault="model", source="widget")
                viewer_answers.give(tx, tx.decision(id), "1", Person(id, is_viewer=True), answer)


def add_other_traffic(feature):
    feature.record_many(ticket(f"plain{number}", INTENTS[number % 5]) for number in range(60))
    feature.acted_many({"decision": f"plain{5 * number}", "item": "1", "did": "sso"} for number in range(10))


def directions(feature, **options):
    return [entry["direction"] for entry in feature.queue(**options)["items"] if entry["direction"]]


def deferred(feature, **options):
    return [each["deferred"] for each in feature.queue(**options)["waiting"]["directions"]]


@pytest.mark.system
@pytest.mark.parametrize("limits", [[20, 20], [40]])
def test_one_morning_sees_every_direction_of_500_reports_and_makes_a_case_of_the_largest(intents, limits):
    sizes = [400, 25, 20, 15, 10, *[2] * 15]
    for (said, right), size in zip(DIRECTIONS, sizes, strict=True):
        flood(intents, said, right, size)
    add_other_traffic(intents)
    waiting = intents.queue()["waiting"]
    assert (waiting["reports"], [each["count"] for each in waiting["directions"]]) == (500, sizes)
    largest = {"verdict": "login", "expected": "sso", "direction": "login → sso", "deferred": False}
    assert waiting["directions"][0] == {**largest, "count": 400}

    asked = []
    for limit in limits:
        for entry in intents.queue(limit)["items"]:
            asked.append(entry)
            said = {"answer": "agreed"}
            if entry["reports"]:
                said = {"answer": "disagreed", "checks": entry["reports"][0]["checks"]}
            intents.answer(entry["decision"], entry["item"], **said, why=entry["why"])

    assert len(asked) == 40
    assert {entry["direction"] for entry in asked} - {None} == {
        f"{said} → {right}" for said, right in DIRECTIONS
    }
    cases = {(line["recorded"]["verdicts"]["1"], line["checks"][0]["is"]) for line in in_force(intents)}
    assert cases >= set(DIRECTIONS[:5])
    whys = Counter(entry["why"] for entry in asked)
    assert whys["acted_otherwise"] >= 6
    assert whys["near_line"] + whys["spot_check"] >= 10
    assert len(in_force(intents)) == sum(bool(entry["reports"]) for entry in asked)  # nothing unseen


def test_a_flood_gets_a_few_places_and_fills_only_a_list_that_has_room(intents):
    flood(intents, "login", "sso", 30)
    flood(intents, "billing", "refund", 6)
    assert Counter(directions(intents)) == {"login → sso": 14, "billing → refund": 6}
    add_other_traffic(intents)
    assert Counter(directions(intents)) == {"login → sso": 4, "billing → refund": 6}
    assert directions(intents, direction="login → sso", limit=25) == ["login → sso"] * 25
    assert directions(intents, direction="sso → login") == []


def test_near_copies_within_a_direction_come_last(intents):
    flood(intents, "login", "sso", 5, title="I cannot sign in with the account that my company gave me")
    intents.record(**ticket("odd", "login", "SAML redirect loops"))
    report(intents, "odd", "1", "viewer", expected="sso")
    listed = intents.queue(direction="login → sso")["items"]
    assert [entry["decision"] for entry in listed[:2]] == ["login_sso_0", "odd"]
    assert len(listed) == 6


def test_narrowing_to_a_direction_puts_its_reports_first(threads):
    threads.record(**decision(t1="comment"))
    for viewer, expected in [("v1", "skip"), ("v2", "skip"), ("v3", "upvote")]:
        report(threads, "d", "t1", viewer, expected=expected)
    assert directions(threads) == ["comment → skip"]
    (entry,) = threads.queue(direction="comment → upvote")["items"]
    assert [group["direction"] for group in entry["reports"]] == ["comment → upvote", "comment → skip"]
    assert threads.queue()["waiting"]["reports"] == 1


def test_a_deferred_direction_asserts_nothing_and_stays_away_until_it_grows(threads):
    for id in "abc":
        threads.record(**decision(id, about=id, t1="skip"))
    for id in "ab":
        report(threads, id, "t1", "viewer", expected="comment")
    before = list(threads.cases(unconfirmed=True)), threads.counts(), threads.status()

    assert threads.defer_reports("skip → comment") == threads.defer_reports("skip → comment") == 2
    assert threads.defer_reports("no such direction") == 0
    assert (list(threads.cases(unconfirmed=True)), threads.counts(), threads.status()) == before
    assert [entry["decision"] for entry in threads.queue()["items"]] == ["c"]
    assert (deferred(threads), deferred(threads, reviewer="bo")) == ([True], [False])
    assert len(directions(threads, direction="skip → comment")) == 2

    threads.answer("a", "t1", "disagreed", expected="comment")
    assert directions(threads) == []
    report(threads, "c", "t1", "viewer", expected="comment")
    assert (len(directions(threads)), deferred(threads)) == (2, [False])


def test_a_direction_can_be_deferred_in_one_domain(threads):
    for domain in ("east", "west", None):
        threads.record(**decision(str(domain), about=domain, t1="comment"), domain=domain)
        report(threads, str(domain), "t1", "viewer", expected="skip")
    assert threads.queue(domain="east")["waiting"]["reports"] == 1
    assert threads.defer_reports("comment → skip", "east") == 1
    assert [entry["decision"] for entry in threads.queue()["items"]] == ["west", "None"]
    assert (deferred(threads), deferred(threads, domain="east")) == ([False], [True])


def test_reports_since_ones_own_answer_can_be_deferred(threads):
    threads.record(**decision(t1="comment"))
    threads.answer("d", "t1", "agreed")
    report(threads, "d", "t1", "v1", expected="skip")
    assert threads.answer("d", "t1")["answer"] == "agreed"
    assert (directions(threads), directions(threads, deferred=True)) == ([], ["comment → skip"])
    assert directions(threads, reviewer="bo") == ["comment → skip"]
    report(threads, "d", "t1", "v2", expected="skip")
    assert directions(threads) == ["comment → skip"]
    threads.answer("d", "t1", "agreed")
    assert threads.queue(deferred=True)["items"] == []


def test_an_unconfirmed_report_expires_with_its_case_and_its_decision(database_url, monkeypatch):
    clock = Clock(monkeypatch)
    with Client(database_url) as client:
        threads = client.feature("threads", **THREADS)
        assert threads.describe()["report_days"] == 90
        for id in ("ignored", "confirmed", "renewed"):
            threads.record(**decision(id, about=id))
            report(threads, id, "t1", "viewer", expected="skip", note=f"The note on {id}.")
        threads.answer("confirmed", "t1", "disagreed", expected="skip")
        clock.advance(89)
        report(threads, "renewed", "t1", "late viewer", expected="skip")
        assert threads.prune() == 0
        counts = threads.counts()

        clock.advance(2)
        assert threads.prune() == 1
        with pytest.raises(NotFoundError):
            threads.decision("ignored")
        assert [line["note"] for line in in_force(threads, unconfirmed=True)] == [
            "The note on confirmed.",
            None,
        ]
        assert withdrawals(threads) == ["expired"]
        assert (threads.counts(), threads.status()["reports"]) == (counts, 1)
    assert "ignored" not in str(dump(database_url))


def test_a_feature_from_the_first_release_keeps_its_reports_until_it_opts_in(local, monkeypatch):
    clock = Clock(monkeypatch)
    local.feature("threads", **THREADS)
    released = {"kind": "verdict", **THREADS, "public_rule": None, "keep_days": 30}
    with Database(local.url) as database, database.write() as connection:
        connection.execute(text("UPDATE versions SET definition = :text"), {"text": json.dumps(released)})
        connection.execute(text("UPDATE features SET created = 1"))  # definitions are cached by this

    threads = local.feature("threads", **THREADS)
    assert (threads.describe()["version"], threads.describe()["report_days"]) == (1, None)
    threads.record(**decision())
    report(threads, "d", "t1", "viewer", expected="skip")
    clock.advance(1_000)
    assert threads.prune() == 0
    local.feature("threads", **THREADS, report_days=365)
    assert local.feature("threads", **THREADS).describe()["report_days"] == 365
    assert threads.prune() == 1


def test_the_status_counts_what_waits_and_recent_failures(threads):
    assert threads.status()["last_decision"] is None
    threads.record(**decision(a="skip", b="skip", c="skip", d="skip", e="skip"))
    threads.record(items("a"), {"error": "timeout"})
    threads.record(items("a"), {"verdicts": {"a": "banana"}})
    last = threads.record(items("a"), {"prose": "Nothing today."})
    for viewer in ("v1", "v2"):
        report(threads, "d", "a", viewer, expected="comment")
    for item in "bc":
        threads.answer("d", item, "disagreed", expected="comment")
    threads.answer("d", "c", "agreed", reviewer="bo")
    for item in "bd":
        threads.acted("d", item, did="comment")
    threads.mark_many({"decision": "d", "item": item, "because": "flagged"} for item in "be")

    assert threads.status() == {
        "name": "threads",
        "reports": 1,
        "directions": threads.queue()["waiting"]["directions"],
        "contested": 1,
        "cases": 1,
        "decisions": 4,
        "failed": 2,
        "prose_only": 1,
        "acted_otherwise": 1,
        "marked": 2,
        "losses": [],
        "rule_changed": 0,
        "last_decision": threads.decision(last.id)["arrived"],
    }

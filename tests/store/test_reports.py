"""Viewers' reports: those that follow a review, those from several domains, and thousands on one item."""

import random
from collections import Counter

import pytest
from sqlalchemy import Engine, event

from demur import Client
from demur.store import answer_queries, retention
from demur.store.connection.database import Database
from support.api import BRIEF, THREADS, Clock, asked, checks, decision, in_force, items, report, rows, widget
from support.crowds import report_by_crowd


@pytest.fixture
def threads(database_url):
    with Client(database_url) as client:
        yield client.feature("threads", **THREADS)


def reported(threads, **options):
    return [entry for entry in threads.queue(**options)["items"] if entry["why"] == "reported"]


@pytest.mark.parametrize("review", [{"answer": "agreed"}, {"answer": "disagreed", "expected": "upvote"}])
def test_reports_since_a_review_bring_the_item_back_until_it_is_answered_again(threads, review):
    threads.record(**decision())
    report(threads, "d", "t1", "early", expected="skip", note="Seen already.")
    assert not reported(threads)[0]["reported_since"]
    threads.answer("d", "t1", **review)
    cases = checks(threads, unconfirmed=True)
    for number in range(10):
        report(threads, "d", "t1", f"v{number}", expected="skip", note="New.")

    (entry,) = reported(threads)
    assert (entry["reported_since"], entry["mine"]["answer"]) == (True, review["answer"])
    (group,) = entry["reports"]
    assert (group["expected"], group["count"], group["notes"]) == ("skip", 10, ["New."])
    assert [entry["reported_since"] for entry in reported(threads, reviewer="bo")] == [True]
    assert (threads.case_summary()["unconfirmed"], checks(threads, unconfirmed=True)) == (1, cases)

    threads.answer("d", "t1")
    assert (len(reported(threads)), len(reported(threads, reviewer="bo"))) == (0, 1)
    threads.answer("d", "t1", **review)
    assert (reported(threads), reported(threads, reviewer="bo")) == ([], [])
    assert (threads.case_summary()["unconfirmed"], checks(threads, unconfirmed=True)) == (0, cases)
    report(threads, "d", "t1", "late", expected="skip")
    assert reported(threads)[0]["reports"][0]["count"] == 1


def test_a_report_that_says_what_the_reviewer_said_brings_nothing_back(threads):
    threads.record(**decision())
    threads.answer("d", "t1", "disagreed", expected="skip")
    report(threads, "d", "t1", "v1", expected="skip")
    assert reported(threads) == []


def test_importing_a_log_again_settles_no_report(threads):
    threads.record(**decision())
    threads.answer("d", "t1", "agreed", source="import")
    report(threads, "d", "t1", "v1", expected="skip")
    threads.answer("d", "t1", "agreed", source="import")
    assert len(reported(threads)) == 1


def test_a_reviewer_who_is_persuaded_by_a_twins_report_does_not_contest_themselves(threads):
    threads.record_many([decision("d"), decision("twin")])
    threads.answer("d", "t1", "agreed")
    report(threads, "twin", "t1", "v1", expected="skip", note="A rant.")
    (entry,) = reported(threads)
    assert not threads.answer(entry["decision"], "t1", "disagreed", expected="skip")["contested"]
    assert [case["note"] for case in in_force(threads)] == ["A rant."]


def test_a_report_since_a_review_holds_its_decision_until_it_is_settled(threads, monkeypatch):
    clock = Clock(monkeypatch)
    threads.record(**decision())
    threads.answer("d", "t1", "agreed")
    report(threads, "d", "t1", "v1", expected="skip")
    clock.advance(40)
    assert (threads.prune(), asked(threads)) == (0, [("d", "t1", "reported")])
    threads.answer("d", "t1", "agreed")
    assert threads.prune() == 1


def test_a_settled_report_does_not_return_when_the_answer_that_settled_it_expires(threads, monkeypatch):
    clock = Clock(monkeypatch)
    threads.record(**decision("old"))
    clock.advance(20)
    threads.record(**decision("new"))
    threads.answer("new", "t1", "agreed")
    report(threads, "new", "t1", "v1", expected="skip")
    threads.answer("old", "t1", "agreed", reviewer="bo")
    clock.advance(20)
    assert (threads.prune(), reported(threads)) == (1, [])


def test_an_undone_report_does_not_bring_back_a_deferred_item(threads):
    threads.record(**decision())
    report(threads, "d", "t1", "v1", expected="skip")
    threads.answer("d", "t1")
    ticket = report(threads, "d", "t1", "v2", expected="skip")
    assert len(reported(threads)) == 1
    widget(threads.client, "answers/retract", ticket, item="t1")
    assert reported(threads) == []


def test_the_item_that_most_viewers_reported_comes_first(threads):
    threads.record(**decision(a="comment", b="comment", c="comment"))
    for item, viewer in [("c", "v1"), ("a", "v1"), ("b", "v1"), ("b", "v2")]:
        report(threads, "d", item, viewer, expected="skip")
    assert [entry["item"] for entry in reported(threads)] == ["b", "c", "a"]


@pytest.mark.parametrize("other_domain", ["west", None])
def test_a_cases_note_source_and_time_come_from_its_own_domain(threads, monkeypatch, other_domain):
    clock = Clock(monkeypatch)
    threads.record(**decision("east"), domain="east")
    threads.record(**decision("other"), domain=other_domain)
    report(threads, "east", "t1", "v1", expected="skip", note="From the east.")
    (unconfirmed,) = in_force(threads, unconfirmed=True)
    clock.advance(1)
    threads.answer("other", "t1", "disagreed", expected="skip")
    threads.answer("east", "t1", "disagreed", expected="skip", note="Bo's, in the east.", reviewer="bo")

    (case,) = in_force(threads)
    assert (case["domain"], case["note"], case["source"]) == (other_domain, None, "api")
    assert case["at"] > unconfirmed["at"]
    report(threads, "other", "t1", "v2", expected="skip", note="From here.")
    assert [case["note"] for case in in_force(threads)] == ["From here."]
    threads.retract("other", "t1")
    assert [(case["domain"], case["note"], case["source"]) for case in in_force(threads)] == [
        ("east", "Bo's, in the east.", "widget")
    ]


def test_the_queue_shows_each_domains_reports_beside_its_own_decision(threads):
    for domain in ("east", "west", "quiet"):
        threads.record(**decision(domain, t1="comment"), domain=domain)
    for domain in ("east", "west"):
        report(threads, domain, "t1", f"viewer in the {domain}", expected="skip", note=f"From the {domain}.")
    listed = []
    for entry in threads.queue()["items"]:
        listed.append((entry["decision"], entry["why"], [group["notes"] for group in entry["reports"]]))
    assert listed == [
        ("east", "reported", [["From the east."]]),
        ("west", "reported", [["From the west."]]),
    ]
    assert threads.case_summary()["unconfirmed"] == 1


def test_a_crowds_reports_are_counted_and_settled_together(threads):
    report_by_crowd(threads, 60)
    groups = reported(threads)[0]["reports"]
    assert [(group["expected"], group["count"], len(group["notes"])) for group in groups] == [
        ("skip", 54, 20),
        ("upvote", 6, 3),
    ]
    threads.answer("d", "t1", "disagreed", expected="skip")
    report(threads, "d", "t1", "late", expected="skip")
    assert ([case["note"] for case in in_force(threads)], reported(threads)) == (["Note 30."], [])


@pytest.mark.system
@pytest.mark.parametrize("seed", range(3))
def test_a_sample_of_the_viewers_leaves_what_reading_them_all_would(seed, monkeypatch):
    """After each random step, resolving the item from all its answers finds nothing to change."""
    monkeypatch.setattr(answer_queries, "_SAMPLE_PAGE", 2)  # so that a few viewers are enough to skip some
    rng = random.Random(seed)
    selections = {"mon": "ab", "tue": "ab", "wed": "ba", "thu": "a", "fri": "ab"}
    derived = [
        "SELECT pk, state, holds FROM answers ORDER BY pk",
        "SELECT * FROM cases ORDER BY pk",
        "SELECT group_key, domain, viewers FROM report_counts ORDER BY group_key",
    ]
    with Client() as client, Database(client.url) as database:
        brief = client.feature("brief", **BRIEF)
        for id, selection in selections.items():
            brief.record(items("a", "b"), {"selection": list(selection)}, id=id, domain=str(id == "fri"))
        for step in range(60):
            random_step(rng, brief, selections, note=rng.choice([None, None, f"Note {step}."]))
            before = [rows(client.url, query) for query in derived]
            with database.write() as connection:
                retention.refresh_after_upgrade(connection)
            assert [rows(client.url, query) for query in derived] == before, step


def random_step(rng, brief, selections, note):
    """Have a viewer, or now and then a reviewer, answer about the item b or retract."""
    id = rng.choice(list(selections))
    choices = [{"answer": "disagreed", "expected": "omit" if "b" in selections[id] else "include"}] * 4
    choices += [{"answer": "agreed"}, {"answer": "deferred"}, None]
    if selections[id] == "ab":
        choices += [{"answer": "disagreed", "before": "a"}] * 2
    answer = rng.choice(choices)
    if rng.random() < 0.15:
        for twin in selections:
            brief.retract(twin, "b")
        if answer:
            brief.answer(id, "b", **answer)
    elif answer:
        report(brief, id, "b", f"v{rng.randrange(8)}", **answer, note=note)
    else:
        ticket = brief.ticket(id, viewer=f"v{rng.randrange(8)}", show_hidden=True)
        widget(brief.client, "answers/retract", ticket, item="b")


@pytest.fixture
def sqlite_steps():
    """Count the steps of SQLite's virtual machine, which unlike time do not depend on the computer."""
    steps = Counter()

    def start_counting(driver, _):
        driver.set_progress_handler(lambda: steps.update(["all"]), 10)

    event.listen(Engine, "connect", start_counting)
    yield steps
    event.remove(Engine, "connect", start_counting)


@pytest.mark.system
def test_a_report_a_view_and_the_queue_do_as_much_work_beside_a_larger_crowd(sqlite_steps):
    work = {}
    for viewers in (250, 1_000):
        with Client(f"sqlite:///{viewers}.db") as client:
            threads = client.feature("threads", **THREADS)
            report_by_crowd(threads, viewers)
            ticket = threads.ticket("d", viewer="late")
            requests = {
                "answers": {"item": "t1", "answer": "disagreed", "expected": "skip"},
                "view": {},
                "answers/retract": {"item": "t1"},
            }
            for route, body in requests.items():
                sqlite_steps.clear()
                assert widget(client, route, ticket, **body).status == 200
                work[route, viewers] = sqlite_steps["all"]
            sqlite_steps.clear()
            assert reported(threads)
            work["queue", viewers] = sqlite_steps["all"]
    for request in (*requests, "queue"):
        assert 0 < work[request, 1_000] < 1.3 * work[request, 250], request

"""What a person said last stands, in whatever order their requests arrive."""

import itertools

import pytest

from demur.domain import clock
from support.api import Clock, checks, decision, dump, in_force, post, rows, set_state, widget

UPVOTE = {"answer": "disagreed", "expected": "upvote"}
SKIP = {"answer": "disagreed", "expected": "skip"}


@pytest.fixture
def earlier(threads):
    """A time a minute ago, as a front end would have counted it from a reply's `now`."""
    threads.record(**decision())
    return threads.queue()["now"] - 60_000


def mine(threads, id="d"):
    return threads.queue(decision=id)["items"][0]["mine"]


def test_every_order_of_a_reviewers_writes_ends_as_the_last_one_says(threads, earlier):
    writes = [
        ("answers", UPVOTE),
        ("answers/retract", {}),
        ("answers/set", {"answer": "agreed", "pin": {}}),
        ("answers/set", {**SKIP, "pin": None}),
    ]
    for number, order in enumerate(itertools.permutations(range(len(writes)))):
        threads.record(**decision(number, about=number))
        for index in order:
            route, body = writes[index]
            reply = post(threads, route, decision=number, item="t1", said_at=earlier + index, **body)
            assert reply.json.get("superseded", False) == (index < max(order[: order.index(index) + 1]))
        assert mine(threads, number)["expected"] == "skip"
    assert checks(threads) == [{"op": "verdict", "item": "t1", "is": "skip"}] * 24


def test_a_late_answer_does_not_come_back_after_it_was_taken_back(threads, earlier):
    assert not threads.retract("d", "t1", said_at=earlier + 1)
    late = threads.answer("d", "t1", **UPVOTE, said_at=earlier)
    assert late == {"answer": "deferred", "case": None, "contested": False, "superseded": True}
    assert mine(threads) is None


def test_saying_the_same_again_overtakes_what_was_said_in_between(threads, earlier):
    for seconds, said in [(0, UPVOTE), (2, UPVOTE), (1, SKIP)]:
        threads.answer("d", "t1", **said, said_at=earlier + seconds)
    assert mine(threads)["expected"] == "upvote"


def test_an_answer_without_a_time_overtakes_one_that_was_left_unsent(threads, earlier):
    assert "superseded" not in post(threads, "answers", decision="d", item="t1", **UPVOTE).json
    late = set_state(threads, "d", "t1", answer="agreed", said_at=earlier)
    assert (late["superseded"], late["mine"]["expected"]) == (True, "upvote")
    assert late["case"] == in_force(threads)[0]["id"]


@pytest.mark.parametrize("passing", [{"answer": "deferred"}, {"answer": "agreed", "source": "import"}])
def test_a_deferral_or_an_import_does_not_cost_an_unsent_answer(threads, earlier, passing):
    threads.answer("d", "t1", **passing)
    assert "superseded" not in threads.answer("d", "t1", **UPVOTE, said_at=earlier)
    assert mine(threads)["expected"] == "upvote"


def test_another_reviewers_time_does_not_count(threads, earlier):
    threads.answer("d", "t1", **UPVOTE, reviewer="bo")
    assert "superseded" not in threads.answer("d", "t1", **UPVOTE, said_at=earlier)


def test_a_device_whose_clock_runs_ahead_does_not_silence_the_next_answer(threads, earlier):
    threads.answer("d", "t1", **UPVOTE, said_at=earlier + 10**10)
    set_state(threads, "d", "t1", **SKIP, said_at=threads.queue()["now"])
    assert mine(threads)["expected"] == "skip"


def test_nor_does_a_server_whose_clock_ran_ahead(threads, earlier, monkeypatch):
    time = Clock(monkeypatch)
    time.advance(days=1)
    set_state(threads, "d", "t1", **UPVOTE)
    time.advance(days=-1)
    set_state(threads, "d", "t1", **SKIP, said_at=threads.queue()["now"])
    assert mine(threads)["expected"] == "skip"


def test_a_late_pin_or_unpin_changes_nothing(threads, earlier):
    threads.answer("d", "t1", "agreed", said_at=earlier)
    assert threads.unpin("d", "t1", said_at=earlier + 2) == 0
    assert threads.pin("d", "t1", said_at=earlier + 1) == []
    assert len(threads.pin("d", "t1", said_at=earlier + 4)) == 1
    assert threads.unpin("d", "t1", said_at=earlier + 3) == 0
    assert set_state(threads, "d", "t1", answer="agreed", pin=None, said_at=earlier + 3)["pin"] == "agreed"


def test_of_her_answers_on_twins_the_one_said_last_stands(threads, earlier):
    threads.record(**decision("twin"))
    threads.answer("twin", "t1", **SKIP, said_at=earlier + 1)
    assert not threads.answer("d", "t1", **UPVOTE, said_at=earlier)["contested"]
    assert [check["is"] for check in checks(threads)] == ["skip"]


@pytest.fixture(params=["recorded", "sealed"])
def new_ticket(request, threads):
    """A function that gives the ticket of one more load of the page."""
    if request.param == "sealed":
        return lambda: threads.seal(**decision(id=None), viewer="sam")
    threads.record(**decision())
    return lambda: threads.ticket("d", viewer="sam")


@pytest.mark.parametrize(
    ("route", "last", "expected"),
    [
        ("answers", SKIP, ["skip"]),
        ("answers", {"answer": "agreed"}, []),
        ("answers", {"answer": "deferred"}, []),
        ("answers/retract", {}, []),
    ],
)
def test_a_viewers_stalled_click_loses_to_their_next(client, threads, new_ticket, route, last, expected):
    now = widget(client, "view", new_ticket()).json["now"]
    standing = widget(client, route, new_ticket(), item="t1", said_at=now - 1_000, **last).json["mine"]
    stalled = widget(client, "answers", new_ticket(), item="t1", said_at=now - 2_000, **UPVOTE).json
    assert (stalled["superseded"], stalled["mine"]) == (True, standing)
    assert [check["is"] for check in checks(threads, unconfirmed=True)] == expected

    widget(client, "answers", new_ticket(), item="t1", said_at=stalled["now"], **UPVOTE)
    late = widget(client, "answers/retract", new_ticket(), item="t1", said_at=now - 500).json
    assert (late["retracted"], late["mine"]["expected"]) == (False, "upvote")


def test_a_note_from_an_older_tab_leaves_the_verdict_of_the_newer(client, new_ticket):
    older, newer = new_ticket(), new_ticket()
    note = {"item": "t1", "note": "It is spam.", "note_only": True, "said_at": 2**50}
    assert widget(client, "answers", older, **note).json["mine"] is None
    widget(client, "answers", older, item="t1", **UPVOTE)
    widget(client, "answers", newer, item="t1", **SKIP)
    standing = widget(client, "answers", older, **note).json["mine"]
    assert (standing["expected"], standing["note"]) == ("skip", "It is spam.")


def test_the_times_hold_no_content_are_erased_and_expire(client, threads, monkeypatch):
    for viewer in ("sam-the-viewer", "kim-the-viewer"):
        ticket = threads.seal(**decision(about="a private matter"), viewer=viewer)
        widget(client, "answers", ticket, item="t1", answer="agreed", said_at=clock.now_in_milliseconds())
    stored = dump(client.url)
    assert (len(stored["last_said"]), stored["decisions"]) == (2, [])
    assert not any(word in str(stored["last_said"]) for word in ("viewer", "private", "t1", "agreed"))

    client.erase("sam-the-viewer")
    threads.prune()
    assert rows(client.url, "SELECT count(*) FROM last_said") == [(1,)]
    Clock(monkeypatch).advance(days=91)
    threads.prune()
    assert rows(client.url, "SELECT count(*) FROM last_said") == [(0,)]

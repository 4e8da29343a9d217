"""What a ticket hides, and which ones are refused."""

import string
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from demur import Client, InputError
from demur.store import keys
from demur.store.connection.database import Database
from support.api import THREADS, Clock, checks, decision, dump, widget
from support.command import demur

OLD, NEW = "an old invented secret of some length", "a new invented secret of some length"
DISAGREE = {"item": "t1", "answer": "disagreed", "expected": "skip"}


@pytest.fixture
def threads():
    with Client() as client:
        yield client.feature("threads", **THREADS)


def outcome(threads, ticket):
    """Return the error code with which a view is refused, or else its status."""
    reply = widget(threads.client, "view", ticket)
    return reply.json.get("code", reply.status)


def test_sealed_decisions_without_a_disagreement_leave_none_of_their_text(threads):
    threads.seal(**decision(), viewer="makes the secret")
    before = dump(threads.client.url)
    for n in range(100):
        data = decision(f"marker-{n}", f"marker {n}", marker="comment", t2="upvote")
        ticket = threads.seal(**data, viewer=f"marker-viewer-{n}", domain="marker")
        replies = [
            widget(threads.client, "view", ticket),
            widget(threads.client, "answers", ticket, item="marker", answer="deferred"),
            widget(threads.client, "answers", ticket, item="t2", answer="agreed", note="marker"),
            widget(threads.client, "actions", ticket, item="marker", did="skip"),
        ]
        assert [reply.status for reply in replies] == [200] * 4

    def on_disk():
        return b"".join(path.read_bytes() for path in Path().glob("demur.db*"))

    assert dump(threads.client.url) == before
    assert b"marker" not in on_disk()
    widget(threads.client, "answers", ticket, item="t2", answer="disagreed", expected="skip")
    assert b"marker 99" in on_disk()


def test_any_change_to_a_ticket_is_refused(threads):
    ticket = threads.seal(**decision(), viewer="v")
    changed = [ticket[:n] + "AB"[ticket[n] == "A"] + ticket[n + 1 :] for n in range(len(ticket))]
    changed += [ticket[:-1] + last for last in string.ascii_letters + string.digits if last != ticket[-1]]
    changed += [ticket[:n] for n in range(0, len(ticket), 7)] + [ticket + "=", ticket + "A", f" {ticket}"]
    assert {outcome(threads, each) for each in changed} == {"ticket_invalid"}
    assert outcome(threads, ticket) == 200


@settings(max_examples=100)
@given(st.text(st.characters()) | st.text(string.ascii_letters + "-_=\ud83d").map("d1.".__add__))
def test_any_text_is_refused_without_an_error(threads, text):
    assert outcome(threads, text) == "ticket_invalid"


def test_a_ticket_expires(threads, monkeypatch):
    clock = Clock(monkeypatch)
    usual, short = (
        threads.seal(**decision(), viewer="v"),
        threads.seal(**decision(), viewer="v", expires_in=3_600),
    )
    clock.advance(2.99)
    assert (outcome(threads, usual), outcome(threads, short)) == (200, "ticket_expired")
    clock.advance(0.02)
    assert widget(threads.client, "answers", usual, **DISAGREE).status == 410


def test_another_stores_ticket_is_refused(threads):
    threads.seal(**decision(), viewer="v")
    with Client("sqlite:///other.db") as other:
        foreign = other.feature("threads", **THREADS).seal(**decision(), viewer="v")
    assert "secret that this server does not have" in widget(threads.client, "view", foreign).json["detail"]


def test_rotation_keeps_live_tickets_and_drops_a_secret_when_none_can_be_live(threads, monkeypatch):
    first = threads.seal(**decision(), viewer="v")
    demur("key", "rotate-secret")
    second = threads.seal(**decision(), viewer="v")
    assert first[:8] != second[:8]
    assert (outcome(threads, first), outcome(threads, second)) == (200, 200)
    demur("key", "rotate-secret", "--void")
    assert (outcome(threads, first), outcome(threads, second)) == ("ticket_invalid",) * 2

    clock = Clock(monkeypatch)
    with Database(threads.client.url) as database:
        for days, remaining in ((200, 2), (89, 3), (2, 3)):
            clock.advance(days)
            keys.rotate_secret(database)
            assert len(dump(threads.client.url)["secrets"]) == remaining


def test_with_a_shared_secret_sealing_needs_no_request(threads, monkeypatch):
    stored_secret = threads.seal(**decision("a"), viewer="v")
    monkeypatch.setenv("DEMUR_SECRET", OLD)
    with Client("sqlite:///no/such/folder.db") as product:
        ticket = product.feature("threads").seal(**decision(), viewer=42)
        with pytest.raises(InputError, match=r"input\.items"):
            product.feature("threads").seal({}, {}, viewer="v")

    monkeypatch.setenv("DEMUR_SECRET", f"{NEW}, {OLD}")
    threads.client.feature("threads", verdicts=["other", "words"], rule="A later rule.")
    assert widget(threads.client, "answers", ticket, **DISAGREE).status == 200
    assert (len(checks(threads, unconfirmed=True)), threads.decision("d")["subject"]) == (1, "42")
    assert outcome(threads, stored_secret) == 200
    monkeypatch.setenv("DEMUR_SECRET", NEW)
    assert outcome(threads, ticket) == "ticket_invalid"


def test_a_weak_secret_is_refused():
    assert "32 characters" in demur("serve", "--port", 0, env={"DEMUR_SECRET": "hunter2"}, code=2).stderr

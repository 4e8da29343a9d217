"""An invented store with something in every table."""

from demur import Client
from demur.store import keys
from demur.store.connection.database import Database
from support.api import BRIEF, THREADS, decision, items, widget


def fill(url):
    """Fill a store, and return an admin key and a live sealed ticket."""
    with Client(url, reviewer="ada") as client:
        client.erase("someone")
        client.feature("threads", verdicts=["reply", "upvote", "skip"], rule="An earlier rule.")
        threads = client.feature("threads", **THREADS, keep_days=0)
        threads.rename_verdict("reply", "comment")
        threads.record(**decision("pruned"))
        threads.prune()
        threads = client.feature("threads", **THREADS)
        threads.record(
            **decision(about={"z": "\0\ud83d 信息", "a": 10**30}), subject="user-42", meta={"a": 1}
        )
        still_open = decision("open", a={"verdict": "skip", "confidence": 1 / 3}, b="upvote", c="upvote")
        ticket = threads.seal(**still_open, viewer="v1")
        widget(client, "answers", ticket, item="c", answer="disagreed", expected="comment")
        threads.answer("open", "a", "agreed")
        threads.answer("d", "t1", "disagreed", expected="upvote")
        threads.answer("d", "t1", "disagreed", expected="skip", note="A rant.")
        threads.answer("d", "t2", "agreed")
        threads.pin("d", shape="ordinary day")
        threads.acted("open", "b", did="skip")
        threads.mark_many([{"decision": "open", "item": "b", "because": "flagged"}])
        threads.defer_reports("upvote → comment", reviewer="bo")
        brief = client.feature("brief", **BRIEF)
        brief.record(items("a", "b"), {"selection": ["a", "b"]}, id="d")
        brief.answer("d", "b", "disagreed", before="a")
        ticket = threads.seal(**decision("sealed", "sealed"), viewer="v2")
    with Database(url) as database:
        return keys.create(database, "ada", "admin"), ticket

"""What depends on time passing: retention, the queue's window and the daily counts."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sqlalchemy import Engine, event

from demur import Client, NotFoundError
from demur.store.connection.database import Database
from support.api import THREADS, Clock, asked, checks, decision, in_force, items, report, rows
from support.command import demur
from support.server import Served, wait_for


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def threads(database_url):
    with Client(database_url) as client:
        yield client.feature("threads", **THREADS)


def kept(feature):
    return {id for (id,) in rows(feature.client.url, "SELECT id FROM decisions")}


def test_only_what_a_disagreement_or_a_pin_holds_outlives_its_days(threads, clock):
    held = ["disagreed", "pinned", "reported", "contested"]
    for id in [*held, "untouched", "deferred", "agreed", "acted", "retracted", "rejected"]:
        threads.record(
            **decision(id, id), at="2001-01-01T00:00:00Z", domain="r/x", attempts=1 + (id == "acted")
        )
    threads.record(items("t1"), {"error": "timeout"})
    for id in ("disagreed", "contested", "retracted"):
        threads.answer(id, "t1", "disagreed", expected="skip")
    for id in ("reported", "rejected"):
        report(threads, id, "t1", "v1", expected="skip")
    for id in ("agreed", "pinned", "rejected", "contested"):
        threads.answer(id, "t1", "agreed", reviewer="bo")
    threads.answer("deferred", "t2")
    threads.retract("retracted", "t1")
    threads.pin("pinned", shape="ordinary day")
    threads.acted("acted", "t1", did="skip")

    clock.advance(29.9)
    assert threads.prune() == 0
    clock.advance(0.2)
    counts, cases = threads.counts(), list(threads.cases(unconfirmed=True))
    assert threads.prune() == 7
    assert kept(threads) == set(held)
    assert (threads.counts(), list(threads.cases(unconfirmed=True))) == (counts, cases)
    assert rows(threads.client.url, "SELECT count(*) FROM actions") == [(0,)]
    with pytest.raises(NotFoundError, match="pruned"):
        threads.answer("untouched", "t1", "agreed")


def test_null_keeps_everything_and_the_latest_setting_applies(threads, clock):
    threads.record_many(decision(n) for n in range(1_100))
    clock.advance(1_000)
    assert threads.client.feature("threads", **THREADS, keep_days=None).prune() == 0
    assert threads.client.feature("threads", **THREADS, keep_days=999).prune() == 1_100
    assert [row["count"] for row in threads.counts()["decisions"]] == [1_100]


def test_pruning_one_twin_does_not_revive_or_settle_the_other(threads, clock):
    threads.record_many([decision("old", "rejected"), decision("old contest", "contest")])
    clock.advance(20)
    threads.record_many([decision("new", "rejected"), decision("new contest", "contest")])
    report(threads, "new", "t1", "v1", expected="skip")
    threads.answer("old", "t1", "agreed")
    threads.answer("old contest", "t1", "agreed")
    threads.answer("new contest", "t1", "disagreed", expected="skip", reviewer="bo")
    clock.advance(20)
    assert threads.prune() == 1
    assert checks(threads, unconfirmed=True) == []
    assert len(asked(threads, contested=True)) == 2


def test_the_window_goes_by_arrival_and_reports_do_not_age_out(threads, clock):
    threads.record(**decision("old", a="comment", b="comment", c="comment"))
    threads.record(items("t1"), {"error": "timeout"})
    threads.acted("old", "b", did="skip")
    report(threads, "old", "c", "v1", expected="skip")
    clock.advance(7.1)
    threads.record(**decision("new", a="comment"), at="2001-01-01T00:00:00Z")
    assert asked(threads) == [("old", "c", "reported"), ("new", "a", "shown")]
    assert len(asked(threads, since="8d")) == len(asked(threads, since="all")) == 4
    assert [threads.queue(since=since)["unreviewable"]["failed"] for since in ("7d", "8d")] == [0, 1]


def test_an_answer_that_changes_across_midnight_is_one_answer(threads, clock):
    threads.record(**decision())
    threads.answer("d", "t1", "disagreed", expected="skip")
    clock.advance(1)
    threads.answer("d", "t1", "disagreed", expected="upvote")
    assert [(row["answer"], row["count"]) for row in threads.counts()["answers"]] == [("disagreed", 1)]
    assert len(in_force(threads)) == 1


def test_a_long_window_gives_the_candidates_that_a_plain_sort_would(threads, clock):
    rng, recent = random.Random(7), []
    for step in range(12):
        batch = []
        for n in range(90):
            verdicts = {
                item: {"verdict": rng.choice(["comment", "skip"]), "confidence": rng.random()}
                for item in "abc"
            }
            day = rng.randint(1, 3)
            batch.append(
                {**decision(f"{step}/{n}", f"{step}/{n}", **verdicts), "at": f"2026-01-0{day}T12:00:00Z"}
            )
            if step >= 3:
                recent += [(f"{step}/{n}", item, day, *said.values()) for item, said in verdicts.items()]
        threads.record_many(batch)
        clock.advance(0.75)  # so the 7 days begin between two steps, and part-way through a day

    for _ in range(3):
        listed = asked(threads, limit=120)
        by_why = {why: [entry[:2] for entry in listed if entry[2] == why] for *_, why in listed}
        assert (len(listed), len(by_why["spot_check"])) == (120, 6)
        assert len(by_why["shown"]) >= 18
        assert len(by_why["near_line"]) >= 24
        # The candidates are the newest day's least confident shown items, and hidden ones of any day.
        shown = sorted((row for row in recent if row[3] == "comment"), key=lambda row: (-row[2], row[4]))
        hidden = sorted((row for row in recent if row[3] == "skip"), key=lambda row: row[4])
        assert set(by_why["shown"]) <= {row[:2] for row in shown[:300]}
        assert set(by_why["near_line"]) <= {row[:2] for row in hidden}
        confidences = {row[:2]: row[4] for row in hidden}
        assert sum(confidences[ref] for ref in by_why["near_line"]) < len(by_why["near_line"]) / 3
        assert set(by_why["spot_check"]) <= {row[:2] for row in hidden}
        threads.answer_many(
            {"decision": id, "item": item, "answer": rng.choice(["agreed", "deferred"])}
            for id, item, _ in listed
        )
        recent = [row for row in recent if row[:2] not in {entry[:2] for entry in listed}]


@pytest.mark.system
def test_spot_checks_are_uniform_over_items_not_decisions():
    """One decision has 1 of the 10 hidden items, the least confident. It gets a tenth of the draws."""
    drawn = Counter()
    with Client() as client:
        for n in range(200):
            threads = client.feature(f"f{n}", **THREADS)
            doubtful = decision("one", z={"verdict": "skip", "confidence": 0.5})
            threads.record_many([doubtful, decision("nine", a="skip", **dict.fromkeys("bcdefghi"))])
            drawn.update(item for _, item, _ in asked(threads, limit=1))
    assert len(drawn) == 10
    assert sum((count - 20) ** 2 / 20 for count in drawn.values()) < 61  # chance exceeds this once in 10**9


@pytest.mark.system
def test_the_queue_does_as_much_work_beside_a_long_history(clock):
    """Counts SQLite's steps, which unlike time do not depend on the machine."""
    steps = Counter()

    def count(driver, _):
        driver.set_progress_handler(lambda: steps.update(["all"]), 100)

    def work(feature):
        steps.clear()
        assert len(asked(feature)) == 20
        return steps["all"]

    event.listen(Engine, "connect", count)
    try:
        with Client() as client:
            small, large = (client.feature(name, **THREADS) for name in ("small", "large"))
            large.record_many(decision(f"old {n}", n) for n in range(5_000))
            clock.advance(7.01)
            large.record_many(decision(n, n) for n in range(5_000))
            small.record_many(decision(n, n) for n in range(500))
            assert 0 < work(large) < 2 * work(small)
    finally:
        event.remove(Engine, "connect", count)


@pytest.mark.system
def test_erased_text_is_nowhere_in_the_sqlite_files():
    with Served() as served, Client(served.url, served.key()) as client:
        threads = client.feature("threads", **THREADS)
        for n in range(60):
            name = "marker" if n % 2 else "other"
            data = decision(f"{name}-{n}", f"{name} " * 50 * n, **{f"{name}-item": "comment"})
            threads.record(**data, subject=f"{name}-user", domain=name, meta={"note": name})
            threads.answer(data["id"], f"{name}-item", "disagreed", expected="skip", note=name)
        report(threads, "other-0", "other-item", "marker-user", expected="upvote", note="marker")

        def on_disk():
            return b"".join(path.read_bytes() for path in Path().glob("demur.db*"))

        assert b"marker" in on_disk()
        erased = demur("erase", "--subject", "marker-user", "--url", served.url, "--key", served.key())
        assert "30 decisions, 1 answer given as a viewer and 30 cases" in erased.stdout
        assert "backups still hold" in erased.stderr
        assert b"marker" not in on_disk()
        assert len(in_force(threads)) == 30


def test_pruning_a_twin_leaves_an_overruled_answer_whose_ruling_stays(threads, clock):
    threads.record_many([decision("old"), decision("old ruling", "other")])
    clock.advance(20)
    threads.record_many([decision("new"), decision("new dissent", "other")])
    threads.answer("old", "t1")
    for id in ("new", "new dissent"):
        threads.answer(id, "t1", "disagreed", expected="skip", reviewer="bo")
    for id in ("new", "old ruling"):
        threads.answer(id, "t1", "agreed", ruling=True)
    clock.advance(20)
    counts = threads.counts()
    assert (threads.prune(), threads.counts(), checks(threads)) == (2, counts, [])
    assert ("new dissent", "t1", "shown") in asked(threads, since="all")
    threads.retract("new", "t1")
    assert len(checks(threads)) == 1


def test_a_contested_pin_does_not_win_by_waiting(threads, clock):
    threads.record_many([decision("mon", t1="skip"), decision("tue", t1="comment")])
    threads.answer("mon", "t1", "agreed")
    threads.pin("mon", shape="ordinary day")
    threads.answer("tue", "t1", "agreed", reviewer="bo")
    clock.advance(40)
    assert (threads.prune(), checks(threads)) == (0, [])
    threads.unpin("mon")
    assert threads.prune() == 2


def test_writes_go_on_while_an_erasure_waits_for_a_long_read():
    with Client() as client, Database(client.url) as database, ThreadPoolExecutor(1) as pool:
        threads = client.feature("threads", **THREADS)
        threads.record(**decision(), subject="user-42")
        with database.read() as connection:
            connection.exec_driver_sql("SELECT * FROM decisions").all()
            erasing = pool.submit(client.erase, "user-42")
            wait_for(lambda: not kept(threads), "the erasure")
            for n in range(30):
                threads.record(**decision(n))
            assert not erasing.done()
        assert erasing.result()["decisions"] == 1

"""`demur status`."""

import json

from cli.review_ui.scene import declare, record, report
from demur import Client
from demur.client.spool import Spool, SpoolEntry
from support.api import decision
from support.command import demur


def test_it_says_what_waits_in_each_feature():
    with Client() as client:
        declare(client, "quiet")
        threads = declare(client)
        record(threads)
        report(threads, "v1", "t1", expected="skip")
        threads.answer("today", "t2", "disagreed", expected="skip")
        threads.answer("today", "t3", "agreed")
        threads.answer("today", "t3", "disagreed", expected="skip", reviewer="bo")
        threads.record(input={"items": []}, output={"error": "timeout"})

    counted = []
    for feature in demur("status", "--json").json()["features"]:
        counted.append([feature[key] for key in ("name", "reports", "contested", "cases", "failed")])
    assert counted == [["quiet", 0, 0, 0, 0], ["threads", 1, 1, 1, 1]]
    text = demur("status", "threads").stdout
    for part in ("1 case.", "comment → skip: 1", "1 call failed", "demur review threads --contested"):
        assert part in text
    assert demur("status", "quiet").stdout == "quiet: 0 cases. 0 decisions in the last 7 days.\n"
    assert "treads" in demur("status", "treads", code=2).stderr


def test_a_missing_store_is_no_quiet_day():
    assert "There is no store" in demur("status", "--json", code=2).stderr


def test_it_shows_what_demur_failed_with_apart_from_the_models_failures(threads):
    for _ in range(3):
        threads.count_loss("unrecorded", "The argument db cannot be frozen.")
    threads.count_loss("unreplayable", "The argument row cannot be rebuilt.")
    threads.flush()
    assert demur("status").stdout.splitlines() == [
        "threads: 0 cases. 0 decisions in the last 7 days.",
        "  3 calls not recorded: The argument db cannot be frozen.",
        "  1 call that cannot be replayed: The argument row cannot be rebuilt.",
    ]


def test_it_mentions_what_a_short_job_left_in_the_spool_and_sends_it_on_request(client, threads):
    entries = [SpoolEntry("threads", "decisions", json.dumps(decision(id)).encode(), id) for id in "ab"]
    client.spool.add([*entries, SpoolEntry("undeclared", "decisions", b"{}", "c")])
    Spool(client.store_id, reviewer="bo").add([SpoolEntry("threads", "answers", b"{}", "a")])

    text = demur("status").stdout
    for part in (str(client.spool.path), "2 decisions of threads", "1 decision of undeclared", "--send"):
        assert part in text
    assert "undeclared" not in demur("status", "threads").stdout
    after = demur("status", "--send", "--json").json()
    assert after["features"][0]["decisions"] == 2
    assert (after["spool"]["decisions"], after["spool"]["other_writes"]) == (
        {"undeclared": 1},
        {"threads": 1},
    )


def test_it_mentions_the_spool_even_when_the_store_cannot_be_read():
    with Client() as client:
        client.spool.add([SpoolEntry("threads", "decisions", b"{}", "d")])
    assert "1 decision of threads" in demur("status", code=2).stderr

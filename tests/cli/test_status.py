"""`demur status`."""

from cli.review_ui.scene import declare, record, report
from demur import Client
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

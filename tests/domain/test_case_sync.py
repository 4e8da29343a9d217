"""A table of examples for how an item's cases follow from its answers and pins, on a real store."""

import pytest

from demur import Client
from support.api import THREADS, decision, report, widget

# The model said "skip". Each step is what someone does, and then the lines that an export with the
# unconfirmed cases has: a case as the verdict that it expects, and a withdrawal as its reason.
EXAMPLES = {
    "a change of mind": [
        ("ada says comment", ["comment"]),
        ("ada says upvote", ["withdrawn: answer changed", "upvote"]),
        ("ada says comment", ["comment", "withdrawn: answer changed"]),
        ("ada retracts", ["withdrawn: retracted", "withdrawn: answer changed"]),
    ],
    "a case lasts while anyone says it": [
        ("ada says comment", ["comment"]),
        ("bo says comment", ["comment"]),
        ("ada retracts", ["comment"]),
        ("bo agrees", ["withdrawn: answer changed"]),
    ],
    "a contest": [
        ("ada says comment", ["comment"]),
        ("bo says upvote", ["withdrawn: contested"]),
        ("bo retracts", ["comment"]),
    ],
    "a ruling": [
        ("ada says comment", ["comment"]),
        ("bo rules upvote", ["withdrawn: overruled", "upvote"]),
        ("bo retracts", ["comment", "withdrawn: retracted"]),
    ],
    "a report that is confirmed": [
        ("viewer says comment", ["unconfirmed comment"]),
        ("ada says comment", ["comment"]),
        ("ada retracts", ["unconfirmed comment"]),
        ("viewer retracts", ["withdrawn: retracted"]),
    ],
    "a report that is rejected": [
        ("viewer says comment", ["unconfirmed comment"]),
        ("ada agrees", ["withdrawn: rejected"]),
    ],
    "a report since a review leaves the case alone": [
        ("ada says upvote", ["upvote"]),
        ("viewer says comment", ["upvote"]),
        ("ada says comment", ["withdrawn: answer changed", "comment"]),
    ],
    "a pin": [
        ("ada agrees", []),
        ("ada pins", ["skip"]),
        ("viewer says comment", ["skip"]),
        ("bo says upvote", ["withdrawn: contested"]),
        ("bo retracts", ["skip"]),
        ("ada unpins", ["withdrawn: unpinned"]),
    ],
    "a pin goes with its agreement": [
        ("ada agrees", []),
        ("ada pins", ["skip"]),
        ("ada retracts", ["withdrawn: retracted"]),
        ("ada agrees", ["withdrawn: retracted"]),
    ],
}


def take_step(threads, step):
    match step.split():
        case ["viewer", "says", verdict]:
            report(threads, "d", "t1", "viewer", expected=verdict)
        case ["viewer", "retracts"]:
            ticket = threads.ticket("d", viewer="viewer", show_hidden=True)
            widget(threads.client, "answers/retract", ticket, item="t1")
        case [name, "says" | "rules" as verb, verdict]:
            threads.answer("d", "t1", "disagreed", expected=verdict, reviewer=name, ruling=verb == "rules")
        case [name, "agrees"]:
            threads.answer("d", "t1", "agreed", reviewer=name)
        case [name, "retracts"]:
            threads.retract("d", "t1", reviewer=name)
        case [_, "pins"]:
            threads.pin("d", "t1", shape="ordinary day")
        case [_, "unpins"]:
            threads.unpin("d", "t1")
        case _:
            raise ValueError(step)


def in_words(line):
    if "withdraws" in line:
        return f"withdrawn: {line['why']}"
    verdict = line["checks"][0]["is"]
    if line.get("unconfirmed"):
        return f"unconfirmed {verdict}"
    return verdict


@pytest.mark.parametrize("steps", EXAMPLES.values(), ids=EXAMPLES)
def test_example(steps):
    with Client() as client:
        threads = client.feature("threads", **THREADS)
        threads.record(**decision(t1="skip"))
        for step, lines in steps:
            take_step(threads, step)
            assert [in_words(line) for line in threads.cases(unconfirmed=True)] == lines, step

"""`demur pin --agreed`, and the advice that leads to it."""

from collections import Counter

import pytest

from demur import Client
from demur.files.case_file import read_cases
from support.case_lines import FIELDS
from support.command import demur
from support.logs import declare


@pytest.fixture
def client():
    with Client() as client:
        yield client


def agree(feature, title, output, **details):
    decision = feature.record(input={"items": [{"id": "t", "title": title}]}, output=output, **details).id
    feature.answer(decision, "t", "agreed")
    return decision


def said(verdict):
    return {"verdicts": {"t": verdict}}


def exported(name="threads"):
    demur("export", name, "cases.jsonl")
    return read_cases("cases.jsonl")


def test_it_pins_the_most_varied_of_each_verdict_and_a_second_run_adds_nothing(client):
    threads = declare(client)
    for number in range(4):
        agree(threads, f"Show off: my new desk, take {number}", said("skip"))
    agree(threads, "Hiring a designer in Berlin", said("skip"))
    agree(threads, "Retries double my bill", said("comment"), id="d7")
    wrong = threads.record(input={"items": [{"id": "t", "title": "Help"}]}, output=said("skip")).id
    threads.answer(wrong, "t", "disagreed", expected="upvote")
    threads.record(input={"items": [{"id": "t", "title": "Nobody looked"}]}, output=said("upvote"))
    advice = (
        "No case guards the verdicts comment, upvote, skip. Pin what works: demur pin threads --agreed 5\n"
    )
    assert advice in demur("export", "threads", "cases.jsonl").stdout

    done = demur("pin", "threads", "--agreed", 2)
    assert done.stdout.startswith("Pinned 3 new cases.\n  Retries double my bill (decision d7)\n")
    assert done.stdout.endswith("In all:\n  comment: 1 pin\n  upvote: 0 pins\n  skip: 2 pins\n")
    assert "agree with some in: demur review threads" in done.stderr
    pins = [case.title[:6] for case in exported() if case.is_pin]
    assert sorted(pins) == ["Hiring", "Retrie", "Show o"]
    assert "Left out 3 agreed items" in demur("export", "threads", "cases.jsonl").stdout
    assert demur("export", "threads", "cases.jsonl", "--json").json()["unguarded"] == ["upvote"]

    agree(threads, "Something else entirely", said("skip"))
    assert demur("pin", "threads", "--agreed", 2, "--json").json()["cases"] == []
    assert len(demur("pin", "threads", "--agreed", 3, "--json").json()["cases"]) == 1
    assert exported()[-1].title == "Something else entirely"


def test_it_leaves_a_named_pin_alone_and_pins_a_repeated_item_once(client):
    threads = declare(client)
    demur("pin", "threads", agree(threads, "Named", said("skip")), "--shape", "empty", "--note", "Mine.")
    for _ in range(3):
        agree(threads, "Repeated", said("skip"))
    assert demur("pin", "threads", "--agreed", 5, "--json").json()["pins"]["skip"] == 2
    assert [(case.shape, case.note) for case in exported()] == [("empty", "Mine."), ("agreed", None)]


def test_a_domain_gets_pins_of_its_own(client):
    threads = declare(client)
    for domain in "ab":
        agree(threads, f"Thread of {domain}", said("skip"), domain=domain)
    for domain in "ba":
        demur("pin", "threads", "--agreed", 1, "--domain", domain)
    assert [case.domain for case in exported()] == ["b", "a"]


def test_each_choice_of_a_field_gets_its_pins(client):
    invoices = client.feature("invoices", fields=FIELDS, rule="Read it.")
    rows = [("billing", ["refund"])] * 4 + [("sales", ["refund", "urgent"])]
    for number, (team, tags) in enumerate(rows):
        agree(invoices, f"Invoice {number}", {"fields": {"t": {"team": team, "tags": tags, "total": "1.50"}}})
    assert demur("export", "invoices", "cases.jsonl", "--json").json()["unguarded"] == list(FIELDS)

    for new_cases in (2, 0):
        assert len(demur("pin", "invoices", "--agreed", 1, "--json").json()["cases"]) == new_cases
    cases = exported("invoices")
    teams = Counter(check["is"] for case in cases for check in case.checks if check["name"] == "team")
    assert teams == {"billing": 1, "sales": 1}
    assert demur("export", "invoices", "cases.jsonl", "--json").json()["unguarded"] == []


def test_a_text_is_pinned_as_a_valid_reply_unless_words_are_named(client):
    replies = client.feature("replies", kind="text", rule="Answer.")
    decisions = [agree(replies, f"Question {n}", {"prose": "Refunds take 5 days."}) for n in range(3)]
    assert "does not keep the wording" in demur("pin", "replies", "--agreed", 2).stderr
    assert demur("pin", "replies", "--agreed", 2).stdout.startswith("Pinned 0 new cases.")
    assert [case.checks for case in exported("replies")] == [[], []]

    [id] = demur("pin", "replies", decisions[0], "--must", "5 days", "--json").json()["cases"]
    [case] = [case for case in exported("replies") if case.id == id]
    assert case.passes({"prose": "In 5 days."})
    assert not case.passes({"prose": "Soon."})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give a DECISION or --agreed N"),
        (["today", "--agreed", 1], "Give a DECISION or --agreed N"),
        (["--agreed", 1, "--remove"], "need a DECISION"),
        (["today", "--domain", "a"], "--domain needs --agreed"),
    ],
)
def test_flags_that_do_not_go_together_are_refused(arguments, message):
    assert message in demur("pin", "threads", *arguments, code=2).stderr


def test_it_says_which_free_texts_it_pinned_word_for_word():
    fields = {"team": {"choices": ["a b"]}, "code": {}, "summary": {}, "reply": {"type": "text"}}
    values = {"team": "a b", "code": "X1", "summary": "It broke.", "reply": "So sorry."}
    with Client() as client:
        tickets = client.feature("tickets", fields=fields, rule="r")
        tickets.record({"items": [{"id": "1", "title": "Help"}]}, {"fields": {"1": values}}, id="d")
        tickets.answer("d", "1", "agreed")
    assert "require the text of summary word for word" in demur("pin", "tickets", "--agreed", 1).stderr
    demur("pin", "tickets", "d", "--must", "sorry")
    (case,) = demur("cases", "tickets", "--json").json()["cases"]
    assert case["checks"] == [{"op": "must", "item": "1", "name": "reply", "any": ["sorry"]}]

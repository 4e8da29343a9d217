"""What the queue and the status say is waiting, and what a reviewer is given to read."""

import base64
import json

import pytest

from demur import NotFoundError
from support.api import THREADS, Clock, checks, decision, items, post, report, set_state, widget


def flag(feature, id, note):
    feature.mark_many([{"decision": id, "item": "t1", "because": "flagged", "note": note}])


def found(feature, text):
    return [entry["decision"] for entry in feature.queue(find=text)["items"]]


@pytest.mark.parametrize("again", ["agreed", "deferred"])
def test_thumbs_downs_on_repeats_bring_an_answered_item_back_once(threads, again):
    threads.record(**decision(t1="comment"))
    threads.answer("d", "t1", "agreed")
    for number in range(3):
        threads.record(**decision(number, t1="comment"))
        threads.acted(number, "t1", did="skip")
        flag(threads, number, f"Wrong {number}")
    assert (threads.status()["marked"], threads.status()["acted_otherwise"]) == (1, 0)
    (entry,) = threads.queue()["items"]
    assert (entry["because"], entry["mine"]["answer"]) == ("flagged", "agreed")
    assert [mark["note"] for mark in entry["marks"]] == ["Wrong 0", "Wrong 1", "Wrong 2"]

    set_state(threads, entry["decision"], "t1", answer=again)
    assert threads.queue()["items"] == []
    assert threads.status()["marked"] == len(threads.queue(reviewer="bo")["items"]) == (again == "deferred")
    flag(threads, "d", "Still wrong")
    assert len(threads.queue()["items"]) == 1


def test_a_logs_thumbs_down_does_not_reopen_its_own_label(threads):
    threads.record(**decision(t1="comment"))
    threads.answer("d", "t1", "agreed", source="import")
    flag(threads, "d", "Wrong")
    assert (threads.queue()["items"], threads.status()["marked"]) == ([], 0)


def test_an_empty_queue_counts_the_contests_and_the_cases_of_another_rule(client, threads):
    threads.record(**decision(), domain="east")
    threads.answer("d", "t1", "agreed")
    threads.answer("d", "t1", "disagreed", expected="skip", reviewer="bo")
    threads.answer("d", "t2", "disagreed", expected="comment")

    def needs(**options):
        queue = threads.queue(**options)
        return len(queue["items"]), queue["waiting"]["contested"], queue["waiting"]["rule_changed"]

    assert needs() == (0, 1, 0)
    client.feature("threads", **THREADS | {"rule": "Another rule."})
    assert (needs(), needs(domain="east"), needs(domain="west")) == ((0, 1, 1), (0, 1, 1), (0, 0, 0))
    assert threads.status()["rule_changed"] == 1
    threads.answer("d", "t2", "disagreed", expected="comment")
    assert needs() == (0, 1, 0)


def test_a_deferred_direction_can_be_taken_back(threads):
    threads.record(**decision(t1="skip"))
    report(threads, "d", "t1", "sam", expected="comment")
    threads.defer_reports("skip → comment")
    threads.defer_reports("skip → comment", undo=True)
    assert [entry["why"] for entry in threads.queue()["items"]] == ["reported"]


def test_ones_own_answers_are_listed_and_marked_at_any_age(threads, monkeypatch):
    threads.record(**decision(a="comment", b="comment", c="comment", d="comment"))
    threads.answer("d", "b", "agreed")
    threads.answer("d", "a", "disagreed", expected="skip")
    threads.answer("d", "c")
    threads.answer("d", "d", "agreed", reviewer="bo")
    Clock(monkeypatch).advance(days=20)
    threads.record(**decision("repeat", a="comment", b="comment", c="comment", d="comment"))
    assert [entry["item"] for entry in threads.queue(answered=True)["items"]] == ["a", "b"]
    marks = [
        (each["answered"], (each["mine"] or {}).get("answer"))
        for each in threads.queue(find="title")["items"]
    ]
    assert marks == [(True, "disagreed"), (True, "agreed"), (False, None), (True, None)]


@pytest.mark.parametrize(
    "text",
    ["Sam.Lee@example.com", "ORD-12_34", "100%", 'say "hi"', "C:\\temp", "Straße", "ÉCOLE", "退款", "Ошибка"],
)
def test_text_is_found_with_its_punctuation_and_in_any_case(threads, text):
    threads.record(items("t1", body=f"About {text}, today"), {"verdicts": {"t1": "skip"}}, id="it")
    threads.record(items("t1", body="ORD-12x34 and 1000"), {"verdicts": {"t1": "skip"}}, id="other")
    assert found(threads, text) == found(threads, text.lower()) == ["it"]


def test_search_reads_what_was_kept_but_neither_types_nor_files(threads):
    input = {
        "items": [{"id": "t1", "ticket_id": 7, "scan": "data:image/png;base64,zebra"}],
        "context": {"ticket": {"text": "The printer is on fire."}},
        "types": {"ticket": "walrus"},
    }
    threads.record(input, {"verdicts": {"t1": "comment"}}, id="d")
    assert [found(threads, text) for text in ("printer fire", "zebra", "walrus")] == [["d"], [], []]
    queue = threads.queue()
    assert "The printer is on fire." in queue["items"][0]["title"]
    assert "walrus" not in str(queue)


def test_large_files_are_left_out_of_the_queue_and_fetched_one_by_one(threads):
    scans = [
        f"data:application/pdf;base64,{base64.b64encode(bytes(size)).decode()}" for size in (10**6, 50_000)
    ]
    input = {"items": [{"id": "t1", "pages": scans, "icon": "data:image/png;base64,AAAA"}]}
    for id in ("d", "twin"):
        threads.record(input, {"verdicts": {"t1": "comment"}}, id=id)
    (entry,) = threads.queue()["items"]
    assert entry["fields"]["icon"] == "data:image/png;base64,AAAA"
    assert entry["fields"]["pages"] == [
        "data:application/pdf;demur-file=1;bytes=1000000;base64,",
        "data:application/pdf;demur-file=2;bytes=50000;base64,",
    ]
    assert [threads.file("d", number) for number in (1, 2)] == scans
    with pytest.raises(NotFoundError, match="no file 3"):
        threads.file("d", 3)

    threads.answer("d", "t1", "disagreed", expected="skip")
    assert threads.queue()["items"] == []
    assert next(threads.cases())["input"] == input


def test_losses_are_counted_once_apart_from_failures_and_expire(threads, monkeypatch):
    for id, count in [("one", 2), ("one", 5), ("one", 3), ("two", 1)]:
        assert (
            post(threads, "losses", id=id, kind="lost", reason="The spool was full.", count=count).status
            == 200
        )
    post(threads, "losses", id="three", kind="unreplayable", reason="It holds a socket.")
    status = threads.status()
    assert [(loss["kind"], loss["count"]) for loss in status["losses"]] == [("lost", 6), ("unreplayable", 1)]
    assert status["failed"] == 0
    Clock(monkeypatch).advance(days=8)
    assert threads.status()["losses"] == []


CALL = {"tool": "cancel", "arguments": {"order": "SECRET-1"}}
TURN = {
    "id": "d",
    "input": {
        "items": [{"id": "1", "message": "Refund my order, please."}],
        "context": {
            "history": [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hi."}],
            "tool_results": [{**CALL, "result": "SECRET-2"}],
        },
    },
    "output": {"prose": "Done.", "calls": [CALL]},
}


@pytest.fixture
def agent(client):
    return client.feature(
        "agent", kind="text", rule="Help.", tools={"cancel": ["order"], "refund": ["order"]}
    )


def test_a_reviewer_reads_the_turns_and_the_calls_and_turns_a_note_into_a_check(agent):
    agent.record(**TURN)
    report(agent, "d", "1", "sam", note="I wanted a refund.")
    queue = agent.queue()
    (entry,), shown = queue["items"], queue["decisions"]["d"]
    assert [turn["text"] for turn in entry["transcript"]["turns"]] == [
        "Hello.",
        "Hi.",
        "Refund my order, please.",
    ]
    assert (shown["calls"], list(shown["context"])) == ([{**CALL, "result": "SECRET-2"}], ["history"])

    said = [{"op": "called", "tool": "refund"}, {"op": "not_called", "tool": "cancel"}]
    set_state(agent, "d", "1", confirm=said, reports={entry["reports"][0]["id"]: "read"})
    assert [check["op"] for check in checks(agent)] == ["called", "not_called"]
    assert agent.answer("d", "1", "agreed", reviewer="bo")["contested"]


@pytest.mark.parametrize("sealed", [False, True])
def test_a_viewer_learns_nothing_of_the_calls(client, agent, sealed):
    agent.record(**TURN)
    ticket = agent.seal(**TURN, viewer="sam") if sealed else agent.ticket("d", viewer="sam")
    replies = [widget(client, "view", ticket)]
    for order in ("SECRET-1", "another"):
        guess = {"op": "called", "tool": "cancel", "with": {"order": order}}
        replies.append(widget(client, "answers", ticket, item="1", answer="disagreed", checks=[guess]))
    assert (replies[1].status, replies[1].data) == (422, replies[2].data)
    assert not any(word in reply.data for reply in replies for word in (b"SECRET", b"cancel"))


def test_one_request_gives_the_answers_of_a_page(client, threads):
    tickets = [threads.seal(**decision(id, about=id), viewer="sam") for id in "ab"]
    widget(client, "answers", tickets[1], item="t1", answer="disagreed", expected="skip")
    body = json.dumps({"tickets": [*tickets, "d1.cut"]})
    unanswered, answered, bad = (
        client.wsgi_app().test_client().post("/widget/v1/views", data=body).json["results"]
    )
    assert (unanswered["items"][0]["mine"], answered["items"][0]["mine"]["expected"]) == (None, "skip")
    assert bad["error"]["code"] == "ticket_invalid"

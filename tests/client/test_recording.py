"""Features and decisions, on both databases and by both ways in."""

import hashlib
import json
from datetime import UTC, datetime

import pytest

from demur import ConflictError, InputError, NotFoundError, TooLargeError
from demur.domain import limits
from support.api import THREADS, asked, decision, in_force, items, widget


def test_a_change_makes_a_version_and_each_decision_keeps_its_own(client, threads):
    threads.record(**decision("old"))
    assert client.feature("threads", **THREADS).describe()["version"] == 1
    changed = client.feature("threads", verdicts=["read", "skip"], rule="Read it.", keep_days=None)
    changed.record(**decision("new", t1="read"))

    assert [(f["name"], f["version"], f["keep_days"]) for f in client.features()] == [("threads", 2, None)]
    headers = changed.queue()["decisions"]
    assert (headers["old"]["rule"], headers["new"]["rule"]) == (THREADS["rule"], "Read it.")
    changed.answer("old", "t1", "disagreed", expected="upvote")
    assert [(case["rule_version"], case["verdicts"]) for case in in_force(changed)] == [
        (1, ["comment", "upvote", "read", "skip"])  # a replay may give a verdict that was added later
    ]
    with pytest.raises(InputError, match='"upvote" is not a verdict here'):
        changed.answer("new", "t1", "disagreed", expected="upvote")


def test_naming_a_feature_does_not_declare_it(client, threads):
    assert client.feature("threads").describe()["rule"] == THREADS["rule"]
    with pytest.raises(NotFoundError, match=r'no feature "thread".*one of: threads'):
        client.feature("thread").record(**decision())


def test_a_bad_declaration_names_every_fault(client):
    with pytest.raises(InputError) as raised:
        client.feature("threads", verdicts=["a", "a"], hidden=["b"], rule=" ")
    assert [error.field for error in raised.value.errors] == ["verdicts", "hidden", "rule"]
    with pytest.raises(InputError, match="verdicts: must be a list"):
        client.feature("threads", verdicts="a,b", rule="r")
    with pytest.raises(InputError, match="cannot name a feature"):
        client.feature("a/b")
    assert client.features() == []


def test_every_output_is_kept_under_its_status(threads, brief):
    outputs = [
        (threads, {"verdicts": {"1": "skip"}}, "ok"),
        (threads, {"verdicts": {"t2": {"verdict": "comment", "confidence": 0.7}}}, "ok"),
        (threads, {"error": "timeout", "verdicts": {"1": "skip"}}, "failed"),
        (threads, {"prose": "Nothing today."}, "prose_only"),
        (threads, {"verdicts": {"t9": "skip"}}, "invalid"),
        (threads, {"verdicts": {"1": "banana"}}, "invalid"),
        (threads, {"verdicts": {}}, "invalid"),
        *((threads, empty, "invalid") for empty in (0, False, "", [], None, {})),
        (brief, {"selection": []}, "ok"),
        (brief, {"selection": ["t2", 1], "scores": {"1": 3}, "prose": "[Two](item:t2)"}, "ok"),
        (brief, {"selection": [1, "1"]}, "invalid"),
    ]
    for feature, output, status in outputs:
        recorded = feature.record(items(1, "t2"), output)
        assert (recorded.status, bool(recorded.problems)) == (status, status != "ok"), output
        assert json.dumps(feature.decision(recorded.id)["output"]) == json.dumps(output)
    unreviewable = threads.queue()["unreviewable"]
    assert [unreviewable[status] for status in ("failed", "invalid", "prose_only")] == [1, 9, 1]


def test_a_link_to_an_item_that_was_not_selected_is_a_problem(brief):
    recorded = brief.record(items("a", "b"), {"selection": ["a"], "prose": "[A](item:a) and [B](item:b)"})
    assert (recorded.status, recorded.problems) == (
        "ok",
        ['The prose links to item "b", which was not selected.'],
    )


def test_a_repeat_is_asked_about_once_and_a_conflict_changes_nothing(threads):
    first = decision()
    assert not threads.record(**first).repeat
    reordered = {"verdicts": dict(reversed(first["output"]["verdicts"].items()))}
    assert threads.record(**{**first, "output": reordered}).repeat
    for other in (decision(about="other"), decision(t1="skip", t2="skip")):
        with pytest.raises(ConflictError, match="already recorded"):
            threads.record(**other)
    assert [item for _, item, _ in asked(threads)] == ["t1", "t2"]
    assert threads.decision("d")["input"] == first["input"]


def test_the_input_comes_back_exactly_and_makes_the_case_id(threads):
    context = {
        "zebra": '{"a":1}',
        "a": {"a": 1},
        "10": "007",
        "2": [0, False, "", [], None, 1.0, -0.0, 1e100, 10**30, 2**70],
        "text": "¿Añadir? 信息安全 👩‍💻 \u2028 \0 \ud83d '; DROP TABLE decisions; -- %s :x",
    }
    input = {"items": [{"title": "\0\ud83d", "id": 7}], "context": context, "more": True}
    threads.record(input, {"verdicts": {7: "skip"}}, id=1)
    assert json.dumps(threads.queue()["decisions"]["1"]["context"]) == json.dumps(context)
    id = threads.answer(1, 7, "disagreed", expected="comment")["case"]

    (case,) = threads.cases()
    assert json.dumps(case["input"]) == json.dumps(input)
    compact = json.dumps(["threads", input, case["checks"]], separators=(",", ":"), ensure_ascii=False)
    assert (
        id == case["id"] == "c_" + hashlib.sha256(compact.encode(errors="backslashreplace")).hexdigest()[:24]
    )


def test_what_cannot_be_frozen_is_refused_with_its_path(threads):
    loop = []
    loop.append(loop)
    refused = [
        ({"input": {"items": [{"title": "no id"}]}}, "input.items[0].id"),
        ({"input": items(1, "1")}, "input.items[1].id"),
        ({"input": items("a\0")}, "input.items[0].id"),
        ({"input": items(True)}, "input.items[0].id"),
        ({"input": {"rows": []}}, "input.items"),
        ({"input": items("a", size=float("nan"))}, "input.items[0].size"),
        ({"input": items("a", when=object())}, "input.items[0].when"),
        ({"input": {"items": [], "context": loop}}, "input.context[0]"),
        ({"output": {"scores": {"t1": float("inf")}}}, "output.scores.t1"),
        ({"id": "\ud83d"}, "id"),
        ({"domain": "a\0"}, "domain"),
        ({"attempts": 1.9}, "attempts"),
        ({"at": "2026-12-24T07:00:00"}, "at"),
        ({"at": datetime(2026, 12, 24)}, "at"),  # noqa: DTZ001
        ({"at": "0001-01-01T00:00:00+05:00"}, "at"),
        ({"subjet": "typo"}, "subjet"),
    ]
    for change, field in refused:
        with pytest.raises(InputError) as raised:
            threads.record(**{**decision(), **change})
        assert raised.value.errors[0].field.startswith(field)
    assert threads.counts()["decisions"] == []


def test_times_are_kept_as_the_same_instant(threads):
    for id, at in enumerate(["2026-03-29T01:30:00Z", "2026-03-29T07:00:00+05:30"]):
        threads.record(**decision(id), at=at)
    threads.record(**decision(2), at=datetime(2026, 3, 29, 1, 30, tzinfo=UTC))
    assert {threads.decision(id)["at"] for id in range(3)} == {"2026-03-29T01:30:00Z"}


def test_a_decision_past_the_limit_is_refused_and_one_under_it_is_whole(threads):
    for size in (limits.DECISION_BYTES, 2 * limits.DECISION_BYTES + 1):
        with pytest.raises(TooLargeError, match="DEMUR_MAX_DECISION_MIB"):
            threads.record(**decision(about="x" * size))
    threads.record(**decision(about="é" * 2_000_000))
    assert threads.decision("d")["input"]["context"] == "é" * 2_000_000


def test_a_batch_has_one_result_for_each_entry_in_order(threads):
    entries = [decision("a"), decision("a"), decision("a", about="other"), {"input": {}}, 7]
    entries += [decision("nan", about=float("nan")), decision("big", about="x" * limits.DECISION_BYTES)]
    entries += [decision(number) for number in range(1_200)]
    results = threads.record_many(iter(entries))
    assert [result.get("repeat") for result in results[:2]] == [False, True]
    assert [result["error"]["status"] for result in results[2:7]] == [409, 422, 422, 422, 413]
    assert [result["id"] for result in results[7:]] == [str(number) for number in range(1_200)]
    assert sum(row["count"] for row in threads.counts()["decisions"]) == 1_201


def test_an_old_process_records_under_the_version_that_it_declared(client, threads):
    client.feature("threads", verdicts=["other", "words"], rule="A later rule.")
    threads.record(**decision("one"))
    threads.record_many([decision("many")])
    ticket = threads.seal(**decision("sealed"), viewer="v")
    assert (
        widget(client, "answers", ticket, item="t1", answer="disagreed", expected="skip", ruling=False).status
        == 200
    )
    client.feature("threads").record(**decision("named"))
    found = [threads.decision(id) for id in ("one", "many", "sealed", "named")]
    assert [(stored["version"], stored["status"]) for stored in found] == [(1, "ok")] * 3 + [(2, "invalid")]


def test_a_declaration_that_leaves_out_keep_days_does_not_shorten_them(client, threads):
    assert threads.describe()["keep_days"] == 30
    client.feature("threads", **THREADS, keep_days=None)
    again = client.feature("threads", **THREADS).describe()
    assert (again["keep_days"], again["version"]) == (None, 2)
    assert client.feature("threads", **{**THREADS, "rule": "Another."}).describe()["keep_days"] is None


@pytest.mark.parametrize("more", [{}, {"meta": {"at": "home"}}])
def test_an_encoded_decision_that_is_retried_does_not_outlive_an_erasure(gateway, monkeypatch, more):
    transport = gateway.store.client.transport
    request = transport.request

    def erase_first(method, target, *arguments, **options):
        if target.endswith("/batch"):
            gateway.store.client.erase("user-42")
        return request(method, target, *arguments, **options)

    monkeypatch.setattr(transport, "request", erase_first)
    (result,) = gateway.store.record_encoded(
        [json.dumps({**decision("d"), "subject": "user-42", **more}).encode()]
    )
    assert result["error"]["code"] == "erased"

"""The queue learns what is likely to be wrong, asks once, and puts marked items first."""

import random
from collections import Counter

import pytest

from demur import Client, InputError, NotFoundError
from support.api import THREADS, Clock, asked, decision, in_force, report

TOPICS = {
    "English": {
        "login": [
            "password",
            "reset",
            "locked",
            "account",
            "sign",
            "code",
            "token",
            "expired",
            "session",
            "email",
        ],
        "billing": [
            "invoice",
            "refund",
            "charge",
            "card",
            "payment",
            "receipt",
            "price",
            "plan",
            "tax",
            "overdue",
        ],
    },
    "Chinese": {
        "login": ["密码", "重置", "锁定", "账户", "登录", "验证", "令牌", "过期", "会话", "邮箱"],
        "billing": ["发票", "退款", "扣费", "银行", "付款", "收据", "价格", "套餐", "税费", "逾期"],
    },
}


@pytest.fixture
def store(database_url):
    with Client(database_url) as client:
        yield client


def tickets(count, topic, verdict, *, language="English", extra="", **details):
    """Invented tickets about `topic`, which the model routed to `verdict`. Their ids say both."""
    rng = random.Random(f"{topic}{verdict}{extra}{details}")
    space = " " if language == "English" else ""
    for n in range(count):
        text = space.join(rng.sample(TOPICS[language][topic], 4)) + extra
        yield {
            "id": f"{topic} as {verdict}{extra}{details.get('domain', '')} {n}",
            "input": {"items": [{"id": "1", "title": text}]},
            "output": {"verdicts": {"1": verdict}},
            **details,
        }


def routing(client):
    return client.feature("routing", verdicts=["login", "billing"], rule="Route by topic.")


def answer_all(feature, decisions, answer, **more):
    feature.answer_many({"decision": each["id"], "item": "1", "answer": answer, **more} for each in decisions)


@pytest.mark.parametrize("language", TOPICS)
def test_an_item_that_reads_like_another_verdict_comes_first(language):
    with Client() as client:
        feature = routing(client)
        for count, topic, verdict in [
            (30, "login", "login"),
            (30, "billing", "billing"),
            (2, "login", "billing"),
        ]:
            feature.record_many(tickets(count, topic, verdict, language=language))
        first = {item["decision"]: item["because"] for item in feature.queue(limit=6)["items"]}
    assert first["login as billing 0"] == first["login as billing 1"] == "reads_like_other"


@pytest.mark.system
def test_a_long_log_that_is_sorted_by_verdict_is_read_all_over(store):
    feature = routing(store)
    feature.record_many(tickets(700, "login", "login", domain="eu"))
    other_feature = store.feature("other", verdicts=["login", "billing"], rule="Route by topic.")
    other_feature.record_many(tickets(20, "billing", "login", extra=" other", domain="eu"))
    feature.record_many(tickets(20, "billing", "login", domain="us"))
    feature.record_many(tickets(700, "billing", "billing", domain="eu"))
    feature.record_many(tickets(20, "login", "billing", domain="eu"))

    listed = [id for id, _, _ in asked(feature, domain="eu")]
    assert sum(id.startswith("login as billing") for id in listed) >= 5
    assert not any(id.startswith("billing as login") for id in listed)
    assert listed == [id for id, _, _ in asked(feature, domain="eu")]


def test_fields_and_text_are_ranked_too():
    with Client() as client:
        fields = client.feature("fields", fields={"team": {"choices": ["login", "billing"]}}, rule="r")
        for count, topic, verdict in [
            (20, "login", "login"),
            (20, "billing", "billing"),
            (1, "login", "billing"),
        ]:
            output = {"fields": {"1": {"team": verdict}}}
            fields.record_many(each | {"output": output} for each in tickets(count, topic, verdict))
        assert "login as billing 0" in [id for id, *_ in asked(fields, limit=3)]

        text = client.feature("text", kind="text", rule="r")
        replies = {"login": "Try again later.", "billing": "You will be refunded in 30 days."}
        for topic, reply in replies.items():
            text.record_many(each | {"output": {"prose": reply}} for each in tickets(20, topic, topic))
        answer_all(text, tickets(3, "login", "login"), "agreed")
        must = [{"op": "must", "any": ["5 days"]}]
        answer_all(text, tickets(3, "billing", "billing"), "disagreed", checks=must)
        assert {id.split()[0] for id, *_ in asked(text, limit=10)} == {"billing"}


def test_only_reviewers_explicit_answers_teach_it(store):
    feature = routing(store)
    north, south = (
        list(tickets(30, "login", "login", domain=name, extra=f" {name}")) for name in ("north", "south")
    )
    feature.record_many(north + south)

    def order(**options):
        taught = {each["id"] for each in south[:6]}
        return [id for id, *_ in asked(feature, limit=60, reviewer="bo", **options) if id not in taught]

    before = order()
    answer_all(feature, south[:2], "deferred")
    for each in south[2:4]:
        feature.acted(each["id"], "1", "billing")
    for each in south[4:6]:
        report(feature, each["id"], "1", "viewer", expected="billing")
    assert order() == before
    assert any("north" in id for id in before[:15])

    answer_all(feature, south[:6], "disagreed", expected="billing")
    assert all("south" in id for id in order()[:15])
    assert order() == order()
    assert all("north" in id for id in order(domain="north"))


def test_repeats_are_one_question_and_an_answer_covers_later_ones(store):
    threads = store.feature("threads", **THREADS)
    threads.record_many(decision(n) for n in range(5))
    threads.acted(3, "t1", "skip")
    threads.acted(4, "t1", "skip")
    listed = asked(threads)
    assert [(item, why) for _, item, why in listed] == [("t1", "acted_otherwise"), ("t2", "spot_check")]

    threads.answer(listed[0][0], "t1", "agreed")
    threads.answer(listed[1][0], "t2")
    assert asked(threads) == []
    assert [item for _, item, _ in asked(threads, reviewer="bo")] == ["t2"]
    assert len(asked(threads, reviewer="bo", overlap=True)) == 2

    threads.record(**decision("later", t1={"verdict": "comment", "reason": "In other words."}, t2="skip"))
    threads.record(**decision("another verdict", t1="upvote", t2=None))
    assert {entry[:2] for entry in asked(threads)} == {
        ("later", "t2"),
        ("another verdict", "t1"),
        ("another verdict", "t2"),
    }


def test_an_answer_joins_the_sample_when_the_draw_reaches_one_of_its_repeats(store):
    threads = store.feature("threads", **THREADS)
    threads.record_many(decision(n, "repeated", t1="skip") for n in range(150))
    threads.record_many(decision(f"other {n}", n, t1="skip") for n in range(12))
    threads.answer(0, "t1", "disagreed", expected="comment", why="near_line")
    # That all twelve others are drawn before any of 150 repeats has a chance of less than 1 in 10**17.
    for _ in range(12):
        ((id, item, why),) = asked(threads, limit=1)
        threads.answer(id, item, "agreed", why=why)
    assert [row["spot_check"] for row in threads.counts()["items"] if row["missed"]] == [True]


def test_marks_come_first_assert_nothing_and_expire(store, monkeypatch):
    clock = Clock(monkeypatch)
    threads = store.feature("threads", **THREADS)
    threads.record_many(decision(n, n) for n in range(40))
    threads.answer(9, "t1")
    marks = [
        {"decision": 7, "item": "t1", "because": "flagged", "note": "Useless."},
        {"decision": 9, "item": "t1", "because": "versions_differ", "note": "skip"},
        {"decision": 9, "item": "t1", "because": "versions_differ", "note": "upvote"},
    ]
    assert threads.mark_many(marks + marks) == [{"marked": True}] * 6
    first = [
        (item["decision"], item["why"], item["because"], item["marks"])
        for item in threads.queue()["items"][:2]
    ]
    assert first == [
        ("7", "acted_otherwise", "flagged", [{"because": "flagged", "note": "Useless."}]),
        ("9", "shown", "versions_differ", [{"because": "versions_differ", "note": "upvote"}]),
    ]
    assert in_force(threads, unconfirmed=True) == []

    threads.answer(9, "t1")
    assert ("9", "t1", "shown") not in asked(threads, limit=100)
    (refused,) = threads.mark_many([{"decision": 7, "item": "absent", "because": "flagged"}])
    assert refused["error"]["code"] == "not_found"
    clock.advance(31)
    assert (asked(threads), threads.prune()) == ([], 40)


def test_one_decision_is_listed_in_the_products_order_and_then_a_few_hidden_items(client, brief):
    ids = [f"i{n}" for n in range(60)]
    selection = ids[:25][::-1]
    output = {"selection": selection, "scores": {id: 100 - n for n, id in enumerate(ids)}}
    brief.record({"items": [{"id": id} for id in ids]}, output, id="today")
    brief.answer("today", "i24", "agreed")
    brief.answer("today", "i25", "agreed")

    listed = brief.queue(decision="today")["items"]
    assert [item["item"] for item in listed] == selection + ids[26:31]
    assert Counter(item["why"] for item in listed) == {"shown": 25, "near_line": 5}
    assert listed[0]["mine"]["answer"] == "agreed"
    with pytest.raises(NotFoundError):
        brief.queue(decision="absent")
    with pytest.raises(InputError, match="one list at a time"):
        brief.queue(decision="today", find="i1")


def test_find_reaches_any_held_item_by_its_words(threads):
    titles = ["Refund for ÄRGER", 'He said "100%_sure"', "退款申请", "Nothing here"]
    for n, title in enumerate(titles):
        item = {"id": "t", "title": title}
        threads.record({"items": [item]}, {"verdicts": {"t": "skip"}}, id=f"d{n}", domain=f"domain {n}")
    threads.answer("d0", "t", "disagreed", expected="comment", why="spot_check")

    def found(text, **options):
        return [id for id, *_ in asked(threads, find=text, **options)]

    assert asked(threads, find="ärger REFUND") == [("d0", "t", "spot_check")]
    assert (found('"100%_'), found("退款"), found("d3"), found("title"), found("%")) == (
        ["d1"],
        ["d2"],
        ["d3"],
        [],
        ["d1"],
    )
    assert (found("re"), found("re", domain="domain 0")) == (["d3", "d1", "d0"], ["d0"])


@pytest.mark.parametrize("query", [{"find": "t1"}, {"decision": "later"}])
def test_mending_an_answer_through_a_repeat_replaces_it(threads, query):
    threads.record_many([decision("first"), decision("later")])
    threads.answer("first", "t1", "disagreed", expected="upvote")
    (item,) = [item for item in threads.queue(**query)["items"] if item["item"] == "t1"]
    assert (item["decision"], item["mine"]["expected"]) == ("first", "upvote")
    assert not threads.answer(item["decision"], "t1", "disagreed", expected="skip")["contested"]

"""Renaming and merging verdicts, and reaffirming a case after the rule has changed."""

import pytest

from demur import Client, DemurError, InputError, NotFoundError
from demur.domain.case import Case
from demur.domain.checks import outcome_of
from demur.domain.kinds import OutputSpec
from demur.store import renaming
from support.api import THREADS, Clock, asked, decision, in_force, report, withdrawals


@pytest.fixture
def threads(database_url):
    with Client(database_url) as client:
        yield client.feature("threads", **THREADS)


def directions(feature, **options):
    return sorted(Case.from_json(line).direction for line in in_force(feature, **options))


def item_counts(feature):
    rows = feature.counts()["items"]
    return sorted(
        (row["verdict"], row["expected"], row["outcome"], row["missed"], row["count"]) for row in rows
    )


def test_a_rename_reaches_answers_counts_and_cases_but_not_what_was_recorded(client):
    threads = client.feature("threads", **THREADS)
    threads.record(**decision(a="comment", b="skip", c="comment", e="upvote", f="comment"))
    threads.answer("d", "a", "disagreed", expected="skip")
    threads.answer("d", "b", "disagreed", expected="comment", note="It asks how.")
    threads.answer("d", "c", "agreed")
    threads.pin("d", "c")
    report(threads, "d", "e", "viewer", expected="comment")
    recorded, before = threads.decision("d"), in_force(threads)

    assert threads.rename_verdict("comment", "reply") == {"version": 2, "renamed": 2, "merged": 0}
    assert threads.rename_verdict("comment", "reply") == {"version": 2, "renamed": 0, "merged": 0}
    assert threads.describe()["verdicts"] == ["reply", "upvote", "skip"]
    assert threads.decision("d") == recorded
    assert directions(threads, unconfirmed=True) == [
        "pin: agreed",
        "reply → skip",
        "skip → reply",
        "upvote → reply",
    ]
    assert set(withdrawals(threads)) == {"renamed"}
    same, *successors = in_force(threads)
    assert (same["id"], same["renamed"]) == (before[0]["id"], {"comment": "reply"})
    assert [line["replaces"] for line in successors] == [[line["id"]] for line in before[1:]]
    assert (successors[0]["note"], successors[0]["recorded"]) == ("It asks how.", recorded["output"])
    assert "comment" not in str(threads.counts())
    listed = {item["item"]: item for item in threads.queue()["items"]}
    assert (listed["f"]["verdict"], listed["e"]["reports"][0]["expected"]) == ("reply", "reply")
    threads.answer("d", "e", "disagreed", expected="comment")
    assert "upvote → reply" in directions(threads)


def test_a_product_that_still_uses_the_old_name_is_read_in_the_new_one(threads):
    threads.client.feature("threads").rename_verdict("comment", "reply")
    assert threads.record(**decision(a="comment")).status == "ok"
    assert [item["verdict"] for item in threads.queue()["items"]] == ["reply"]
    assert threads.acted("d", "a", "comment") is False
    with pytest.raises(InputError, match="already meets"):
        threads.answer("d", "a", "disagreed", checks=[{"op": "verdict", "is": "comment"}])
    threads.answer("d", "a", "agreed")
    threads.pin("d", "a")
    (pin,) = map(Case.from_json, in_force(threads))
    assert pin.passes({"verdicts": {"a": "comment"}})
    assert not pin.passes({"verdicts": {"a": "skip"}})


@pytest.mark.parametrize("new", ["reply", "upvote"])
def test_old_code_that_restarts_does_not_undo_a_rename_or_a_merge(threads, new):
    threads.rename_verdict("comment", new, merge=True)
    renamed = threads.describe()
    for id in ("first", "second"):
        restarted = threads.client.feature("threads", **THREADS)
        assert restarted.record(**decision(id, id, a="comment")).status == "ok"
        assert restarted.describe() == renamed
    assert [item["verdict"] for item in threads.queue()["items"]] == [new, new]

    edited = threads.client.feature("threads", **THREADS | {"rule": "A new prompt, with the old name."})
    recorded = edited.record(**decision("third", "third", a="comment"))
    assert recorded.status == "ok"
    assert edited.describe()["verdicts"] == renamed["verdicts"]
    assert [item["verdict"] for item in threads.queue()["items"]] == [new] * 3


def test_an_old_name_is_a_verdict_again_when_it_is_declared_beside_the_new_one(threads):
    threads.rename_verdict("comment", "reply")
    both = ["reply", "comment", "upvote", "skip"]
    again = threads.client.feature("threads", **THREADS | {"verdicts": both})
    again.record(**decision(a="comment"))
    assert (again.describe()["verdicts"], again.queue()["items"][0]["verdict"]) == (both, "comment")


def test_a_merge_is_refused_with_its_count_unless_it_is_asked_for(threads):
    threads.record(**decision(a="upvote", b="comment", c="skip"))
    for item, expected in {"a": "comment", "b": "upvote", "c": "upvote"}.items():
        threads.answer("d", item, "disagreed", expected=expected)
    with pytest.raises(InputError, match="there are 2"):
        threads.rename_verdict("upvote", "comment")
    assert (threads.describe()["version"], len(in_force(threads))) == (1, 3)


def test_an_interrupted_rename_leaves_sound_cases_and_is_finished_by_repeating_it(threads, monkeypatch):
    threads.record(**decision(a="skip", b="skip"))
    for item in "ab":
        threads.answer("d", item, "disagreed", expected="comment")
    pauses = iter([None])  # the second one raises
    with monkeypatch.context() as patch:
        patch.setattr(renaming, "_ITEMS_PER_TRANSACTION", 1)
        patch.setattr(renaming, "yield_write_lock", lambda: next(pauses))
        with pytest.raises((DemurError, StopIteration)):
            threads.rename_verdict("comment", "reply")
    cases = [Case.from_json(line) for line in in_force(threads)]
    assert sorted(case.checks[0]["is"] for case in cases) == ["comment", "reply"]
    assert all(case.passes({"verdicts": {"a": "reply", "b": "reply"}}) for case in cases)
    assert threads.rename_verdict("comment", "reply") == {"version": 2, "renamed": 1, "merged": 0}
    assert [line["checks"][0]["is"] for line in in_force(threads)] == ["reply", "reply"]


def test_cases_on_an_enums_numbers_are_errors_until_each_has_its_name(threads):
    numbers = threads.client.feature("papers", verdicts=["1", "2"], rule="r")
    numbers.record(**decision(a="1"))
    numbers.answer("d", "a", "disagreed", expected="2")
    names = threads.client.feature("papers", verdicts=["URGENT", "READ", "SKIP"], rule="r")

    def outcome(verdict):
        (case,) = map(Case.from_json, in_force(names))
        case = case.widened(OutputSpec.from_json(names.describe()))
        return outcome_of(case.checks, case.parse({"verdicts": {"a": verdict}}), case.spec)

    assert (outcome("READ"), outcome("SKIP")) == ("error", "error")
    names.rename_verdict("1", "READ")
    assert outcome("SKIP") == "error"
    names.rename_verdict("2", "SKIP")
    assert (outcome("READ"), outcome("SKIP")) == ("failed", "passed")


def test_a_merge_withdraws_what_it_makes_moot_and_settles_contests(threads, monkeypatch):
    clock = Clock(monkeypatch)
    threads.record(**decision("pruned", "old", a="upvote", b="comment"))
    threads.answer_many({"decision": "pruned", "item": item, "answer": "agreed"} for item in "ab")
    clock.advance(31)
    threads.record(**decision(moot="upvote", contested="skip", acted="comment"))
    assert threads.prune() == 1
    threads.answer("d", "moot", "disagreed", expected="comment")
    threads.answer("d", "contested", "disagreed", expected="comment")
    threads.answer("d", "contested", "disagreed", expected="upvote", reviewer="bo")
    threads.acted("d", "acted", "upvote")

    assert threads.rename_verdict("upvote", "comment", merge=True) == {
        "version": 2,
        "renamed": 0,
        "merged": 1,
    }
    assert (directions(threads), withdrawals(threads)) == (["skip → comment"], ["merged"])
    assert asked(threads) == [("d", "acted", "shown")]
    assert item_counts(threads) == [
        ("comment", "comment", "agreed", False, 1),
        ("comment", "comment", "agreed", False, 2),
        ("skip", "comment", "disagreed", True, 1),
    ]


def test_a_merge_does_not_hand_a_contest_to_the_other_side(threads):
    threads.record(**decision(a="upvote"))
    threads.answer("d", "a", "disagreed", expected="comment")
    threads.answer("d", "a", "disagreed", expected="skip", reviewer="bo")
    threads.rename_verdict("upvote", "comment", merge=True)
    assert (in_force(threads), threads.case_summary()["contested"]) == ([], 1)


def test_an_item_stays_hidden_when_its_verdict_is_merged_into_a_shown_one(threads):
    threads.record(**decision(a="skip"))
    threads.rename_verdict("skip", "upvote", merge=True)
    (item,) = threads.queue()["items"]
    assert (item["verdict"], item["why"], threads.describe()["hidden"]) == ("upvote", "spot_check", [])


def test_the_product_may_declare_the_new_name_first_and_renames_chain(threads):
    threads.record(**decision())
    first = threads.answer("d", "t2", "disagreed", expected="comment")["case"]
    threads.client.feature("threads", **THREADS | {"verdicts": ["reply", "upvote", "skip"]})
    threads.rename_verdict("comment", "reply")
    (second,) = in_force(threads)
    threads.rename_verdict("reply", "answer")
    (third,) = in_force(threads)
    assert (third["verdicts"], third["renamed"]) == (["answer", "upvote", "skip"], {"comment": "answer"})
    assert set(third["replaces"]) == {first, second["id"]}
    threads.rename_verdict("answer", "comment")
    (back,) = in_force(threads)
    assert (back["id"], back.get("renamed")) == (first, None)


def test_a_scale_keeps_its_bounds_and_merges_only_neighbours(threads):
    scale = threads.client.feature("scale", verdicts=["1", "2", "3", "4"], ordered=True, rule="r")
    scale.record(**decision(a="3", b="4"))
    for item in "ab":
        scale.answer("d", item, "disagreed", checks=[{"op": "at_most", "is": "2"}])
    with pytest.raises(InputError, match="neighbours"):
        scale.rename_verdict("2", "4")
    assert scale.rename_verdict("2", "3", merge=True) == {"version": 2, "renamed": 1, "merged": 1}
    assert directions(scale) == ["4 → at most 3"]
    assert [item for _, item, _ in asked(scale, reviewer="bo")] == ["a"]


def test_erasure_reaches_a_case_under_its_old_name(threads):
    threads.record(**decision(), subject="user-42")
    threads.answer("d", "t2", "disagreed", expected="comment")
    threads.rename_verdict("comment", "reply")
    threads.client.erase("user-42")
    assert withdrawals(threads) == ["erased", "erased"]


def test_a_rename_that_cannot_be_made_says_why(threads):
    two = threads.client.feature("two", verdicts=["yes", "no"], rule="r")
    text = threads.client.feature("text", kind="text", rule="r")
    for feature, old, new, message in [
        (threads, "absent", "skip", "not a verdict of this feature"),
        (threads, "skip", "skip", "same as the old"),
        (two, "yes", "no", "needs two"),
        (text, "a", "b", "The kind text has none"),
    ]:
        with pytest.raises(InputError, match=message):
            feature.rename_verdict(old, new)
        assert feature.describe()["version"] == 1


@pytest.mark.parametrize("reviewer", ["ada", "bo"])
def test_answering_again_after_the_rule_changed_reaffirms_a_case(threads, reviewer):
    threads.record(**decision())
    case = threads.answer("d", "t2", "disagreed", expected="comment")["case"]
    threads.answer("d", "t1", "agreed")
    threads.pin("d", "t1")
    assert threads.queue(case=case)["items"][0]["rule_change"] is None
    threads.client.feature("threads", **THREADS | {"rule": "Comment on every question."})

    (item,) = threads.queue(case=case)["items"]
    assert item["rule_change"] == {"version": 1, "old": THREADS["rule"], "new": "Comment on every question."}
    old_digest = in_force(threads)[0]["rule_digest"]
    threads.answer("d", "t2", "disagreed", expected="comment", source="import", reviewer="log")
    threads.answer("d", "t2", reviewer=reviewer)
    assert "reaffirmed_version" not in in_force(threads)[0]

    threads.answer("d", "t2", "disagreed", expected="comment", reviewer=reviewer)
    threads.answer("d", "t1", "agreed", reviewer=reviewer)
    threads.answer("d", "t2", "disagreed", expected="comment", note="Still so.", reviewer=reviewer)
    for line in in_force(threads):
        assert (line["rule_version"], line["reaffirmed_version"]) == (1, 2)
        assert line["rule_digest"] != old_digest
    assert threads.queue(case=case)["items"][0]["rule_change"] is None


def test_a_case_is_found_for_review_by_the_start_of_its_id(threads):
    threads.record(**decision(a="skip", b="skip"))
    ids = {item: threads.answer("d", item, "disagreed", expected="comment")["case"] for item in "ab"}
    for start in (ids["a"][:10], ids["a"][2:10]):
        assert [question["item"] for question in threads.queue(case=start)["items"]] == ["a"]
    with pytest.raises(InputError, match="several cases"):
        threads.queue(case="c_")
    with pytest.raises(NotFoundError, match="has no case"):
        threads.queue(case="%")

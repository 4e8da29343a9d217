"""A viewer's answer belongs to what they saw, whichever ticket and decision id it comes with."""

import itertools

import pytest

from demur import Client
from support.api import THREADS, Clock, asked, checks, decision, in_force, rows, widget

WAYS = ["sealed", "sealed with an id", "recorded"]


@pytest.fixture
def threads(database_url):
    with Client(database_url) as client:
        yield client.feature("threads", **THREADS)


class Page:
    """One load of a product's page, which gets a new decision id and a new ticket."""

    _numbers = itertools.count()

    def __init__(self, threads, way="sealed", viewer="v1", **fields):
        self.client = threads.client
        fields = decision(f"load {next(self._numbers)}", t1="comment", t2="upvote") | fields
        if way == "sealed":
            del fields["id"]
        if way == "recorded":
            self.ticket = threads.ticket(threads.record(**fields).id, viewer=viewer)
        else:
            self.ticket = threads.seal(**fields, viewer=viewer)

    def answer(self, answer, item="t1", **fields):
        return widget(self.client, "answers", self.ticket, item=item, answer=answer, **fields).json["answer"]

    def report(self, expected="skip", **fields):
        assert self.answer("disagreed", expected=expected, **fields) == "disagreed"

    def undo(self):
        return widget(self.client, "answers/retract", self.ticket, item="t1").json["retracted"]

    def shown_answer(self):
        """Return the verdict that the page says the viewer asked for, or their other answer, or None."""
        mine = widget(self.client, "view", self.ticket).json["items"][0]["mine"]
        if mine is None:
            return None
        return mine["expected"] or mine["answer"]


def stored_decisions(threads):
    return len(rows(threads.client.url, "SELECT pk FROM decisions"))


def reports(threads):
    return [(group["expected"], group["count"]) for group in threads.queue()["items"][0]["reports"]]


@pytest.mark.parametrize(("first", "later"), list(itertools.product(WAYS, repeat=2)))
def test_a_new_ticket_shows_replaces_and_retracts_the_same_answer(threads, first, later):
    original = Page(threads, first)
    original.report("skip")
    reloaded = Page(threads, later)
    assert reloaded.shown_answer() == "skip"
    assert reloaded.answer("deferred") == "disagreed"

    reloaded.report("upvote")
    assert (original.shown_answer(), reports(threads)) == ("upvote", [("upvote", 1)])
    assert [check["is"] for check in checks(threads, unconfirmed=True)] == ["upvote"]

    assert [Page(threads, later).undo() for _ in range(2)] == [True, False]
    assert (original.shown_answer(), reports(threads)) == (None, [])
    assert checks(threads, unconfirmed=True) == []


@pytest.mark.parametrize("first", WAYS)
def test_a_reload_does_not_store_the_decision_again(threads, first):
    Page(threads, first).report("skip")
    Page(threads, "sealed").report("upvote")
    Page(threads, "sealed with an id").report("skip", item="t2")
    assert Page(threads, "sealed").answer("agreed") == "agreed"
    assert stored_decisions(threads) == 1


def test_nor_does_a_reload_after_an_undo(threads):
    for _ in range(2):
        Page(threads).report()
        assert Page(threads).undo()
    assert stored_decisions(threads) == 1


def test_another_viewer_input_or_output_has_its_own_answer(threads):
    Page(threads).report()
    reordered = {"verdicts": {"t2": "upvote", "t1": "comment"}}
    assert Page(threads, output=reordered).shown_answer() == "skip"

    other_output = Page(threads, output={"verdicts": {"t1": "upvote", "t2": "upvote"}})
    other_input = Page(threads, input=decision(about="other")["input"])
    other_feature = Page(threads.client.feature("other", **THREADS))
    for page in (Page(threads, viewer="v2"), other_output, other_input, other_feature):
        assert (page.shown_answer(), page.undo()) == (None, False)

    other_output.report()
    assert reports(threads) == [("skip", 1)]
    assert other_output.undo()
    assert reports(threads) == [("skip", 1)]


@pytest.mark.parametrize("difference", [{"domain": "west"}, {"subject": "team-2"}])
def test_an_answer_moves_to_a_decision_of_another_domain_or_subject(threads, difference):
    Page(threads).report(note="Mine.")
    Page(threads, "sealed with an id", id="moved", **difference).report(note="Mine.")
    assert (asked(threads)[0], reports(threads)) == (("moved", "t1", "reported"), [("skip", 1)])
    assert difference.items() <= threads.decision("moved").items()


def test_an_answer_under_a_new_rule_is_a_case_of_that_rule(threads):
    Page(threads).report()
    threads = threads.client.feature("threads", verdicts=["comment", "upvote", "later"], rule="A later rule.")
    Page(threads).report("later")
    assert [case["rule_version"] for case in in_force(threads, unconfirmed=True)] == [2]


def test_an_agreement_replaces_a_report_without_storing_its_own_decision(threads):
    Page(threads, subject="team-1").report()
    page = Page(threads, subject="team-2")
    assert page.answer("agreed") == "agreed"
    assert (page.shown_answer(), reports(threads), stored_decisions(threads)) == ("agreed", [], 1)


@pytest.mark.parametrize("way", WAYS)
def test_an_answer_is_erased_with_the_subject_that_it_was_last_given_about(threads, way):
    Page(threads, way, subject="team-1").report()
    Page(threads, way, subject="team-2").report()
    threads.client.erase("team-1")
    assert (Page(threads).shown_answer(), reports(threads)) == ("skip", [("skip", 1)])
    threads.client.erase("team-2")
    assert (Page(threads).shown_answer(), checks(threads, unconfirmed=True)) == (None, [])
    for table in ("decisions", "answers", "report_counts", "sealed_decisions"):
        assert rows(threads.client.url, f"SELECT * FROM {table}") == []


def test_a_subjects_answer_is_not_left_on_a_twin_that_has_no_subject(threads):
    Page(threads, "recorded").report()
    Page(threads, subject="team-1").report(note="About team 1.")
    threads.client.erase("team-1")
    assert checks(threads, unconfirmed=True) == []


def test_an_erased_viewer_starts_afresh(threads):
    Page(threads, "recorded").report()
    Page(threads).report("upvote")
    assert threads.client.erase("v1")["answers"] == 1
    assert (Page(threads).shown_answer(), threads.case_summary()["unconfirmed"]) == (None, 0)


def test_the_twin_that_an_answer_left_expires_and_the_answer_stays(threads, monkeypatch):
    clock = Clock(monkeypatch)
    Page(threads, "recorded").report("upvote")
    Page(threads, "recorded").report("skip")
    clock.advance(31)
    assert threads.prune() == 1
    assert (Page(threads).shown_answer(), reports(threads)) == ("skip", [("skip", 1)])


def test_a_sealed_decision_that_was_pruned_is_stored_again(threads, monkeypatch):
    clock = Clock(monkeypatch)
    Page(threads).report()
    Page(threads).undo()
    clock.advance(31)
    assert threads.prune() == 1
    Page(threads).report()
    assert reports(threads) == [("skip", 1)]


def test_sending_a_rejected_report_again_does_not_bring_it_back_but_a_new_note_does(threads):
    Page(threads, "recorded", id="d").report()
    threads.answer("d", "t1", "agreed")
    Page(threads, "recorded").report()
    assert threads.case_summary()["unconfirmed"] == 0
    Page(threads, "recorded").report(note="Look again.")
    assert asked(threads)[0] == ("d", "t1", "reported")

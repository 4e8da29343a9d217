"""The seven laws, held against random histories by a model that shares no code with the store."""

import itertools
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from demur import Client, InputError, NotFoundError
from demur.files.case_file import read_cases
from demur_cli.exporting.case_export import export_cases
from support.api import THREADS, decision, report, rows, set_state

VERDICTS = THREADS["verdicts"]
AWKWARD = {"z": [0, False, "", None, 1.0], "a": "007 \u2028 \0"}
# `mon` and `tue` are twins, whose outputs differ on one item.
DECISIONS = {
    "mon": decision("mon", AWKWARD, a="comment", b="skip"),
    "tue": decision("tue", AWKWARD, a="upvote", b="skip"),
    "wed": decision("wed", "another", a="skip", b="comment"),
    "bad": {**decision("bad", "bad", a="skip", b="skip"), "output": {"verdicts": {"stranger": "skip"}}},
}

ids = st.sampled_from(["mon", "mon", "tue", "tue", "wed", "bad"])
items = st.sampled_from("aab")
people = st.sampled_from(["ada", "bo"])  # the same names as reviewers and as viewers
verdicts = st.sampled_from(VERDICTS)


def model_verdict(id, item):
    return DECISIONS[id]["output"]["verdicts"].get(item)


def about(id, item):
    """Return what twins share: the input and the item."""
    return json.dumps(DECISIONS[id]["input"]), item


class Laws(RuleBasedStateMachine):
    """An explicit answer is the verdict that the person holds right; agreeing is holding the model's."""

    def __init__(self, threads):
        super().__init__()
        self.threads, self.folder = threads, tempfile.TemporaryDirectory()
        self.file = Path(self.folder.name, "cases.jsonl")
        self.stored_ids, self.arrivals, self.pins = set(), 0, set()
        self.reviewed, self.viewed = {}, {}  # (decision, item, person) -> verdict, oldest first
        self.rulings = set()
        self.ticks, self.said_at, self.viewed_at = itertools.count(1), {}, {}
        self.read_at = {}  # for each review: it has settled the reports that came before
        self.read, self.rejected = set(), set()  # the reports that a reviewer has settled by name

    def teardown(self):
        self.folder.cleanup()

    def current(self):
        """The reviews that their own reviewer has not contradicted since, on a twin."""
        replaced = set()
        for old, new in itertools.permutations(self.reviewed, 2):
            is_own_later = (about(*old[:2]), old[2]) == (about(*new[:2]), new[2])
            if (
                is_own_later
                and self.said_at[old] < self.said_at[new]
                and self.reviewed[old] != self.reviewed[new]
            ):
                replaced.add(old)
        return {key: verdict for key, verdict in self.reviewed.items() if key not in replaced}

    def outcome(self, subject):
        """The verdict that reviewers hold right for an input's item, "contested", or None."""
        reviews = {key: verdict for key, verdict in self.current().items() if about(*key[:2]) == subject}
        held = [verdict for key, verdict in reviews.items() if key in self.rulings][-1:] or set(
            reviews.values()
        )
        return "contested" if len(held) > 1 else next(iter(held), None)

    def disagreements(self, answers):
        return [(key, verdict) for key, verdict in answers.items() if verdict != model_verdict(*key[:2])]

    def reported_since(self):
        """The reports that say otherwise than reviewers, and came after the last review of their item."""
        found = set()
        for key, verdict in self.disagreements(self.viewed):
            subject = about(*key[:2])
            if self.outcome(subject) in (verdict, "contested", None) or key in self.read | self.rejected:
                continue
            if self.viewed_at[key] > max(
                self.read_at[other] for other in self.reviewed if about(*other[:2]) == subject
            ):
                found.add(key)
        return found

    def is_confirmed(self, subject, verdict):
        """Whether a reviewer's disagreement that stands asks for this verdict."""
        asked = [held for key, held in self.disagreements(self.current()) if about(*key[:2]) == subject]
        return self.outcome(subject) == verdict and verdict in asked

    def expected_cases(self, unconfirmed=False):
        cases = {
            (*about(id, item), verdict)
            for (id, item, _), verdict in self.disagreements(self.current())
            if self.outcome(about(id, item)) == verdict
        }
        for id, item in self.pins:
            if self.agreement_stands(id, item):
                cases.add((*about(id, item), model_verdict(id, item)))
        for key, verdict in self.disagreements(self.viewed):
            subject = about(*key[:2])
            views = {view for other, view in self.viewed.items() if about(*other[:2]) == subject}
            is_open = self.outcome(subject) in (None, verdict) and key not in self.rejected
            if unconfirmed and is_open and views == {verdict}:
                cases.add((*subject, verdict))
        return cases

    def agreement_stands(self, id, item):
        verdict = model_verdict(id, item)
        agreed = any(key[:2] == (id, item) and held == verdict for key, held in self.current().items())
        return agreed and self.outcome(about(id, item)) == verdict

    def waiting_reports(self):
        """The reports that are new to reviewers, or ask for the verdict that they agreed to on a twin."""
        waiting = self.reported_since()
        for key, verdict in self.disagreements(self.viewed):
            subject = about(*key[:2])
            if self.outcome(subject) in (None, verdict) and not self.is_confirmed(subject, verdict):
                waiting.add(key)
        return waiting - self.rejected

    def has_waiting_report(self, id, item, after):
        waiting = [key for key in self.waiting_reports() if about(*key[:2]) == about(id, item)]
        return any(self.viewed_at[key] > after for key in waiting)

    def answerable(self, id):
        return id in self.stored_ids and id != "bad"

    def drop_orphaned_pins(self):
        agreed = {key[:2] for key, verdict in self.reviewed.items() if verdict == model_verdict(*key[:2])}
        self.pins &= agreed

    @initialize()
    def begin(self):
        for id in DECISIONS:
            self.record(id)

    @rule(id=ids)
    def record(self, id):
        recorded = self.threads.record(**DECISIONS[id])
        assert (recorded.status, recorded.repeat) == (
            "invalid" if id == "bad" else "ok",
            id in self.stored_ids,
        )
        self.arrivals += id not in self.stored_ids
        self.stored_ids.add(id)

    @rule(id=ids, item=items, person=people, verdict=verdicts, ruling=st.sampled_from([False, False, True]))
    def answer(self, id, item, person, verdict, ruling):
        agrees, key = verdict == model_verdict(id, item), (id, item, person)
        fields = {"answer": "agreed"} if agrees else {"answer": "disagreed", "expected": verdict}
        if not self.answerable(id):
            with pytest.raises(InputError):
                self.threads.answer(id, item, **fields, reviewer=person)
            return
        self.threads.answer(id, item, **fields, reviewer=person, ruling=ruling)
        self.said_at[key] = next(self.ticks)
        repeats = self.reviewed.get(key) == verdict and not ruling and key not in self.rulings
        if not repeats or self.has_waiting_report(id, item, after=self.read_at[key]):
            self.hold(key, verdict, ruling=ruling)
            self.read_at[key] = self.said_at[key]

    def hold(self, key, verdict, ruling=False):
        """Replace a review, or with None take it back."""
        if self.reviewed.pop(key, None) is None:
            self.read_at[key] = 0
        if verdict is not None:
            self.reviewed[key] = verdict
        (self.rulings.add if ruling else self.rulings.discard)(key)
        self.drop_orphaned_pins()

    @rule(
        new=st.tuples(ids, items, people, verdicts),
        person=people,
        confirms=st.booleans(),
        undoes=st.booleans(),
        data=st.data(),
    )
    def settle_a_report(self, new, person, confirms, undoes, data):
        """Confirming changes the reviewer's own answer, rejecting never does, and either can be undone."""
        self.view(*new)
        entries = [entry for entry in self.threads.queue(reviewer=person)["items"] if entry["reports"]]
        entries = [entry for entry in entries if not (entry["mine"] or {}).get("ruling")]
        if not entries:
            return
        entry = data.draw(st.sampled_from(entries))
        id, item, (group, *_) = entry["decision"], entry["item"], entry["reports"]
        key = id, item, person
        shown = {each for each in self.waiting_reports() if about(*each[:2]) == about(id, item)}
        chosen = {each for each in shown if self.viewed[each] == group["expected"]}
        own = self.reviewed.get(key)
        earlier = {"reviewer": person, "reports": {each["id"]: "waiting" for each in entry["reports"]}}
        if own is not None:
            earlier |= {"answer": entry["mine"]["answer"], "expected": entry["mine"]["expected"]}

        outcomes = earlier["reports"] | {group["id"]: "read" if confirms else "rejected"}
        set_state(
            self.threads, id, item, **earlier | {"reports": outcomes}, confirm=group["checks"] * confirms
        )
        self.said_at[key] = next(self.ticks)
        self.read -= shown
        if confirms:
            self.hold(key, group["expected"])
            self.read |= shown if group["expected"] != model_verdict(id, item) else chosen
        else:
            self.rejected |= chosen
        self.the_cases_are_the_real_disagreements_and_pins()
        if undoes:
            set_state(self.threads, id, item, **earlier)
            self.hold(key, own)
            self.read -= shown
            self.rejected -= shown

    @rule(id=ids, item=items, person=people, verdict=verdicts)
    def arrive_late(self, id, item, person, verdict):
        """A request that was overtaken by the same reviewer's next one changes nothing."""
        if (id, item, person) in self.reviewed:
            late = {"answer": "agreed"}
            if verdict != model_verdict(id, item):
                late = {"answer": "disagreed", "expected": verdict}
            assert self.threads.answer(id, item, **late, reviewer=person, said_at=1)["superseded"]
            assert set_state(self.threads, id, item, reviewer=person, said_at=1, pin=None)["superseded"]

    @rule(id=ids, item=items, person=people, verdict=verdicts)
    def view(self, id, item, person, verdict):
        if self.answerable(id):
            agrees = verdict == model_verdict(id, item)
            report(
                self.threads, id, item, person, **{"answer": "agreed"} if agrees else {"expected": verdict}
            )
            if self.viewed.get((id, item, person)) != verdict:
                self.viewed_at[id, item, person] = next(self.ticks)
                self.read.discard((id, item, person))
                self.rejected.discard((id, item, person))
            self.viewed[id, item, person] = verdict

    @rule(id=ids, item=items, person=people, did=verdicts)
    def say_nothing(self, id, item, person, did):
        """Laws 1, 2 and 4: none of this may change a case."""
        if self.answerable(id):
            self.threads.answer(id, item, reviewer=person)
            report(self.threads, id, item, person, "deferred")
            self.threads.acted(id, item, did=did)
            with pytest.raises(InputError):
                self.threads.answer(id, item, "disagreed", expected=model_verdict(id, item), reviewer=person)

    @rule(id=ids, item=items, person=people)
    def retract(self, id, item, person):
        if self.answerable(id):
            self.threads.retract(id, item, reviewer=person)
            self.reviewed.pop((id, item, person), None)
            self.rulings.discard((id, item, person))
            self.drop_orphaned_pins()

    @rule(id=ids, item=items)
    def pin(self, id, item):
        if self.agreement_stands(id, item):
            self.threads.pin(id, item, shape="ordinary day")
            self.pins.add((id, item))
        else:
            with pytest.raises(InputError):
                self.threads.pin(id, item, shape="ordinary day")

    @rule()
    def prune(self):
        """Law 4: what no disagreement or pin holds expires, and pruning never changes a case."""
        cases = self.expected_cases()
        outcomes = {key: self.outcome(about(*key[:2])) for key in [*self.reviewed, *self.viewed]}
        current = self.current()
        dismissed = [self.reviewed.keys() - current.keys(), set()]
        for key in self.rejected & self.viewed.keys():
            if not self.is_confirmed(about(*key[:2]), self.viewed[key]):
                dismissed[1].add(key)
        reports = [
            (key, verdict) for key, verdict in self.disagreements(self.viewed) if key not in dismissed[1]
        ]
        real = self.disagreements(current) + reports
        held = {id for id, _ in self.pins}
        held |= {key[0] for key, verdict in real if outcomes[key] in (verdict, "contested", None)}
        held |= {key[0] for key in self.reported_since()}
        contests = {about(*key[:2]) for key, _ in real if outcomes[key] == "contested"}
        contests |= {about(*pin) for pin in self.pins if self.outcome(about(*pin)) == "contested"}
        held |= {key[0] for key in current if about(*key[:2]) in contests}

        assert self.threads.prune() == len(self.stored_ids - held)
        for id in self.stored_ids - held:
            with pytest.raises(NotFoundError):
                self.threads.decision(id)
        self.stored_ids = held
        # An answer that was dismissed may go with the one that dismissed it. Any other must stay.
        query = "SELECT d.id, item, person, is_viewer FROM answers JOIN decisions d ON d.pk = decision_pk"
        left = set(rows(self.threads.client.url, f"{query} JOIN features f ON f.pk = d.feature_pk "
                        f"WHERE name = '{self.threads.name}' AND answer <> 'deferred'"))  # fmt: skip
        for is_viewer, answers in enumerate((self.reviewed, self.viewed)):
            for key, verdict in list(answers.items()):
                if (*key, is_viewer) not in left:
                    stood = outcomes[key] in (verdict, "contested", None) and key not in dismissed[is_viewer]
                    assert key[0] not in held or not stood
                    del answers[key]
        self.rulings &= self.reviewed.keys()
        self.drop_orphaned_pins()
        assert self.expected_cases() == cases

    @rule()
    def export(self):
        """Laws 5 and 7: the file only grows, and then holds the cases in force with their whole inputs."""
        before = self.file.read_bytes() if self.file.exists() else b""
        export_cases(self.file, self.threads.cases)
        after = self.file.read_bytes()
        assert after.startswith(before)
        assert self.stated(case.line for case in read_cases(self.file)) == self.expected_cases()
        export_cases(self.file, self.threads.cases)
        assert self.file.read_bytes() == after

    def stated(self, lines):
        cases = [line for line in lines if "withdraws" not in line]
        found = {(json.dumps(case["input"]), *map(case["checks"][0].get, ("item", "is"))) for case in cases}
        assert len(found) == len(cases)
        return found

    @invariant()
    def the_cases_are_the_real_disagreements_and_pins(self):
        for unconfirmed in (False, True):
            assert self.stated(self.threads.cases(unconfirmed=unconfirmed)) == self.expected_cases(
                unconfirmed
            )

    @rule(person=people)
    def look(self, person):
        """Laws 3 and 6: only a report brings a settled item back, and failures are counted, not asked."""
        queue = self.threads.queue(reviewer=person)
        settled = {key[:2] for key in self.reviewed} | {("bad", "a"), ("bad", "b")}
        waiting = {about(*key[:2]) for key in self.waiting_reports()}
        for entry in queue["items"]:
            key = entry["decision"], entry["item"]
            if entry["why"] == "reported":
                assert about(*key) in waiting
            else:
                assert key not in settled
        assert self.threads.case_summary()["unconfirmed"] == len(waiting)
        assert queue["unreviewable"]["invalid"] == ("bad" in self.stored_ids)
        assert sum(row["count"] for row in self.threads.counts()["decisions"]) == self.arrivals


@pytest.mark.system
def test_the_laws_hold(database_url):
    with Client(database_url) as client:

        def machine():
            return Laws(client.feature(f"f{len(client.features())}", **THREADS, keep_days=0))

        run_state_machine_as_test(machine, settings=settings(max_examples=40, stateful_step_count=40))

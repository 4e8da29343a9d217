"""A table of examples for resolving the answers about one item, and the laws of clashing claims."""

from itertools import product

import pytest

from demur.domain.answers import Answer, Person
from demur.domain.checks import expectation
from demur.domain.claims import SeenItem, claim_of
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import parse_output
from demur.domain.resolution import StoredAnswer, resolve

VERDICTS = OutputSpec("verdict", ("comment", "upvote", "skip", "mute"))
SELECTION = OutputSpec("selection", ("include", "omit"))


def selected(order):
    """Describe the item x, in a selection of the items with these ids."""
    output = parse_output(SELECTION, order, {"selection": list(order)})
    return SeenItem("include", hidden=False, selection=order, output=output)


SKIPPED = SeenItem("skip", hidden=True)
MUTED = SeenItem("mute", hidden=True)
UNJUDGED = SeenItem(None, hidden=True)
COMMENTED = SeenItem("comment", hidden=False)
FIRST = selected("xab")
LAST = selected("abx")


def answer_saying(words, ruling=False):
    """Build an answer from "agreed", "deferred", "before ITEM", or the verdict that it should have been."""
    if words in ("agreed", "deferred"):
        return Answer(words, ruling=ruling)
    if words.startswith("before "):
        check = expectation("selection", "x", None, words.removeprefix("before "))
    else:
        check = expectation("selection" if words in SELECTION.verdicts else "verdict", "x", words)
    return Answer("disagreed", checks=(check,), ruling=ruling)


def spec_of(seen):
    return SELECTION if seen.selection else VERDICTS


def reviewer(words, saw=SKIPPED):
    return False, answer_saying(words), saw


def ruling(words, saw=SKIPPED):
    return False, answer_saying(words, ruling=True), saw


def viewer(words, saw=SKIPPED):
    return True, answer_saying(words), saw


def stored_in_order(history):
    """Give each answer of a history to another person, one after the other."""
    answers = []
    for index, (is_viewer, answer, seen) in enumerate(history):
        person = Person(f"p{index}", is_viewer)
        times = {"at": index, "said_at": index, "read_at": index}
        answers.append(StoredAnswer(1, person, answer, seen, "unasked", spec=spec_of(seen), **times))
    return answers


# The answers in order, their states, and the cases as the indexes of the answers behind each.
EXAMPLES = {
    "a deferral decides nothing": ([reviewer("deferred")], "receipt", []),
    "an agreement makes no case": ([reviewer("agreed")], "stands", []),
    "a disagreement makes a case": ([reviewer("comment")], "stands", [[0]]),
    "two who say the same make one": ([reviewer("comment"), reviewer("comment")], "stands stands", [[0, 1]]),
    "two verdicts contest": ([reviewer("comment"), reviewer("upvote")], "contested contested", []),
    "so does an agreement": ([reviewer("comment"), reviewer("agreed")], "contested contested", []),
    "a contest takes in the reports": (
        [viewer("comment"), reviewer("comment"), reviewer("agreed")],
        "contested contested contested",
        [],
    ),
    "a ruling ends a contest": (
        [reviewer("comment"), reviewer("agreed"), ruling("comment")],
        "stands dismissed stands",
        [[2, 0]],
    ),
    "the latest ruling decides": ([ruling("comment"), ruling("agreed")], "dismissed stands", []),
    "a ruling outlasts a later answer": ([ruling("agreed"), reviewer("comment")], "stands dismissed", []),
    "agreeing with a twin can be the same claim": (
        [reviewer("comment"), reviewer("agreed", saw=COMMENTED)],
        "stands stands",
        [[0]],
    ),
    "unjudged and hidden are both out of sight": (
        [reviewer("agreed"), reviewer("agreed", saw=UNJUDGED)],
        "stands stands",
        [],
    ),
    "answers that fit a ruling may clash with each other": (
        [reviewer("agreed"), reviewer("agreed", saw=MUTED), ruling("agreed", saw=UNJUDGED)],
        "dismissed dismissed stands",
        [],
    ),
    "two orders can both hold": (
        [reviewer("before a", saw=LAST), reviewer("before b", saw=LAST), reviewer("agreed", saw=FIRST)],
        "stands stands stands",
        [[0], [1]],
    ),
    "an order contests an agreement with another": (
        [reviewer("before a", saw=LAST), reviewer("agreed", saw=LAST)],
        "contested contested",
        [],
    ),
    "a report waits": ([viewer("comment")], "reported", [[0]]),
    "a deferral leaves it waiting": ([viewer("comment"), reviewer("deferred")], "reported receipt", [[0]]),
    "a reviewer confirms it": ([viewer("comment"), reviewer("comment")], "stands stands", [[1, 0]]),
    "a reviewer rejects it": ([viewer("comment"), reviewer("agreed")], "dismissed stands", []),
    "viewers who differ make no case": ([viewer("comment"), viewer("upvote")], "reported reported", []),
    "nor does one who agrees": ([viewer("comment"), viewer("agreed")], "reported receipt", []),
    "a report since an agreement waits": ([reviewer("agreed"), viewer("comment")], "stands reported", []),
    "a report since another verdict waits": (
        [reviewer("upvote"), viewer("comment")],
        "stands reported",
        [[0]],
    ),
    "a report since the same verdict is confirmed": (
        [reviewer("comment"), viewer("comment")],
        "stands stands",
        [[0, 1]],
    ),
    "only the reports since the last review wait": (
        [reviewer("agreed"), viewer("comment"), reviewer("agreed"), viewer("comment")],
        "stands dismissed stands reported",
        [],
    ),
    "an overruled reviewer settles reports too": (
        [ruling("agreed"), viewer("comment"), reviewer("comment")],
        "stands dismissed dismissed",
        [],
    ),
    "agreeing with a twin does not reject a report that asks for its verdict": (
        [viewer("comment"), reviewer("agreed", saw=COMMENTED)],
        "reported stands",
        [[0]],
    ),
}


@pytest.mark.parametrize(("history", "states", "cases"), EXAMPLES.values(), ids=EXAMPLES)
def test_example(history, states, cases):
    answers = stored_in_order(history)
    resolution = resolve(reversed(answers))
    assert [resolution.states[stored] for stored in answers] == states.split()
    assert [[stored.at for stored in case] for case in resolution.cases] == cases


@pytest.mark.parametrize(
    ("history", "contested"),
    [
        ([reviewer("comment"), reviewer("agreed")], True),
        ([viewer("comment"), viewer("upvote")], True),
        ([reviewer("agreed"), viewer("comment"), viewer("upvote")], False),
        ([viewer("agreed"), viewer("agreed", saw=COMMENTED)], False),
    ],
)
def test_viewers_contest_an_item_only_with_a_report_and_before_any_review(history, contested):
    assert resolve(stored_in_order(history)).contested == contested


@pytest.mark.parametrize(
    ("history", "pinned", "holds"),
    [
        ([reviewer("comment"), reviewer("deferred")], False, [True, False]),
        ([viewer("comment"), reviewer("agreed"), viewer("comment")], False, [False, False, True]),
        ([reviewer("comment"), reviewer("agreed")], False, [True, True]),
        ([reviewer("agreed"), reviewer("agreed", saw=COMMENTED)], False, [False, False]),
        ([reviewer("agreed"), reviewer("agreed", saw=COMMENTED)], True, [True, True]),
    ],
)
def test_which_answers_keep_their_decision_from_expiring(history, pinned, holds):
    answers = stored_in_order(history)
    resolution = resolve(answers)
    assert [resolution.holds(stored, pinned=pinned) for stored in answers] == holds


def test_clashing_is_mutual_and_no_claim_clashes_with_itself():
    said_and_seen = [
        *product(["agreed", "comment", "skip"], [SKIPPED, MUTED, UNJUDGED, COMMENTED]),
        *product(["agreed", "include", "omit", "before a", "before c"], [FIRST, LAST]),
    ]
    claims = {claim_of(answer_saying(words), seen, spec_of(seen)) for words, seen in said_and_seen}
    for first, second in product(claims, repeat=2):
        assert first.clashes(second) == second.clashes(first)
    assert not any(claim.clashes(claim) for claim in claims)

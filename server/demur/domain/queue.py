"""Which items are worth a question, and in what order (law 3).

A list is made from four sources: viewers' reports, items that people treated otherwise than the model did,
a random draw of hidden items, and all the other open items in the order of `suspicion`. Each has a share
that the others cannot take:

- A quarter of the list is about hidden items, since nobody complains of what they never saw. One question
  in twenty is a spot check from the draw, which is what makes the miss rate fair.
- Reports come next, but leave a few places for what people did otherwise.
- A few questions are always about items that someone saw.
- The most suspicious items, shown or hidden, fill the rest.

For example, with 2 reports and 1 differing action, a list of 20 has those 3, 1 spot check, the 4 most
suspicious hidden items, and the 12 most suspicious of all that remain.

`store.queue` finds the candidates. `tests/domain/test_queue.py` has a table of examples.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Final, Literal

from demur.domain import clock

# Why an item is asked about, or was.
Why = Literal[
    "reported", "acted_otherwise", "shown", "near_line", "spot_check", "contested", "case", "unasked"
]
REPORTED: Final = "reported"
ACTED_OTHERWISE: Final = "acted_otherwise"
SHOWN: Final = "shown"
NEAR_LINE: Final = "near_line"
SPOT_CHECK: Final = "spot_check"
ASKED: Final[tuple[Why, ...]] = (REPORTED, ACTED_OTHERWISE, SHOWN, NEAR_LINE, SPOT_CHECK)
# The parts in which each decision ranks its own items. Each is also a column of the table `decisions`.
RANKED: Final[tuple[Why, ...]] = (SHOWN, NEAR_LINE, SPOT_CHECK)
UNASKED: Final = "unasked"  # answered without the queue having offered it
# The lists that bring an item back. Its receipt keeps the first `why`.
REVISITED: Final[tuple[Why, ...]] = ("contested", "case")

DEFAULT_LIMIT = 20
DEFAULT_WINDOW = 7 * clock.DAY

# The finer reason for a question.
Because = Literal[
    "flagged",  # someone gave it a thumbs-down or the like
    "versions_differ",  # `demur try --ask` found that another version decides it otherwise
    "unsure",  # the model's confidence was low, or its score near the line
    "reads_like_other",  # it reads like the items that got another verdict
    "like_disagreements",  # it reads like those that reviewers disagreed with
    "often_wrong",  # reviewers often disagree with this verdict in this domain
]

Ref = tuple[int, str]  # a decision's primary key and an item's id

# Each source's least share of a list.
_HIDDEN_SHARE = 0.25
_SPOT_CHECK_SHARE = 0.05
_ACTED_SHARE = 0.15
_SEEN_SHARE = 0.15

_NEAR_COPY_OVERLAP = 0.8  # the part of two items' words that they must have in common


@dataclass(frozen=True)
class Question:
    """An item that could be asked about."""

    ref: Ref
    why: Why
    because: Because | None = None
    repeat_key: Hashable = None  # equal for items with the same input and output, which are one question
    label: str = ""  # what the model said, since only items that got the same can be near-copies
    words: Set[str] = frozenset()
    marked_on: Sequence[int] = ()  # the decisions whose marks prompted it, which may be its repeats

    def is_near_copy(self, other: "Question") -> bool:
        """Return whether both got the same from the model, and have nearly all their words in common."""
        if self.label != other.label or not self.words:
            return False
        shared = len(self.words & other.words)
        return shared >= _NEAR_COPY_OVERLAP * (len(self.words) + len(other.words) - shared)


@dataclass
class Candidates:
    """The sources of a list, each with its best first. Those that are iterators are read only as needed."""

    reported: Iterator[Question]
    acted_otherwise: Iterator[Question]
    suspicious: Sequence[Question]  # the `why` of each is `shown` or `near_line`
    spot_checks: Iterator[Question]


class _Chosen:
    """The questions that have been chosen so far."""

    def __init__(self) -> None:
        self.questions: dict[Ref, Question] = {}
        self._repeat_keys: set[Hashable] = set()
        self._near_copies: set[Ref] = set()

    def __len__(self) -> int:
        return len(self.questions)

    def take(self, source: Iterable[Question], count: int, *, varied: bool = False) -> int:
        """Choose up to `count` new questions, and return how many. `varied` passes over near-copies."""
        taken = 0
        remaining = iter(source)
        while taken < count:
            question = next(remaining, None)
            if question is None:
                break
            if self._is_repeat(question) or (varied and self._is_near_copy(question)):
                continue
            self.questions[question.ref] = question
            self._repeat_keys.add(question.repeat_key)
            taken += 1
        return taken

    def _is_repeat(self, question: Question) -> bool:
        if question.ref in self.questions:
            return True
        # Reports from two domains about one item are asked apart, since each has its own notes.
        if question.why == REPORTED or question.repeat_key is None:
            return False
        return question.repeat_key in self._repeat_keys

    def _is_near_copy(self, question: Question) -> bool:
        if question.ref not in self._near_copies and any(map(question.is_near_copy, self.questions.values())):
            self._near_copies.add(question.ref)
        return question.ref in self._near_copies


def compose(limit: int, candidates: Candidates) -> list[Question]:
    """Choose at most `limit` questions, and return them in the order of asking."""
    hidden = [question for question in candidates.suspicious if question.why == NEAR_LINE]
    shown = [question for question in candidates.suspicious if question.why == SHOWN]
    hidden_share = math.ceil(limit * _HIDDEN_SHARE)
    chosen = _Chosen()

    # People's own signals are taken first, so that a reported item is asked as a report.
    room = limit - hidden_share
    acted_share = min(math.floor(limit * _ACTED_SHARE), room)
    chosen.take(candidates.reported, room - acted_share)
    chosen.take(candidates.acted_otherwise, room - len(chosen))
    chosen.take(candidates.reported, room - len(chosen))  # in the places that actions did not need
    seen_count = len(chosen)

    # The draw comes before the suspicious items, or those would be missing from the sample.
    hidden_count = chosen.take(candidates.spot_checks, math.ceil(limit * _SPOT_CHECK_SHARE))
    hidden_count += chosen.take(hidden, hidden_share - hidden_count, varied=True)
    chosen.take(candidates.spot_checks, hidden_share - hidden_count)

    # Places that hidden items did not need go back to people's signals, and what is left to suspicion.
    chosen.take(candidates.reported, limit - len(chosen))
    chosen.take(candidates.acted_otherwise, limit - len(chosen))
    shown_share = math.ceil(limit * _SEEN_SHARE) - seen_count
    chosen.take(shown, min(shown_share, limit - len(chosen)), varied=True)
    chosen.take(candidates.suspicious, limit - len(chosen), varied=True)
    # Near-copies and unjudged items are asked only when nothing else is left.
    chosen.take(candidates.suspicious, limit - len(chosen))
    chosen.take(candidates.spot_checks, limit - len(chosen))
    return _in_order_of_asking(list(chosen.questions.values()), candidates.suspicious)


def _in_order_of_asking(questions: list[Question], suspicious: Sequence[Question]) -> list[Question]:
    """Sort by `why`, with the items that two versions differ on ahead of the other suspicious ones."""
    index_by_ref = {question.ref: index for index, question in enumerate(suspicious)}
    differing = {question.ref for question in suspicious if question.because == "versions_differ"}

    def position(question: Question) -> tuple[int, int]:
        if question.why in (REPORTED, ACTED_OTHERWISE):
            return ASKED.index(question.why), 0
        if question.ref in differing:  # it may have been drawn as a spot check too
            return ASKED.index(ACTED_OTHERWISE), 1 + index_by_ref[question.ref]
        if question.why == SPOT_CHECK:
            return ASKED.index(SPOT_CHECK), 0
        return ASKED.index(question.why), index_by_ref[question.ref]

    return sorted(questions, key=position)

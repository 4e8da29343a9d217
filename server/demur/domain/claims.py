"""What an explicit answer claims about its item, and whether two claims clash.

This is the only module that compares the contents of answers. `resolution` works with claims alone, so a new
way to disagree is added here.
"""

import hashlib
import json
from typing import NamedTuple

from demur.domain.answers import AGREED, Answer
from demur.domain.decision import FrozenDecision
from demur.domain.kinds import INCLUDE

_KEY_CHARS = 32


class SeenItem(NamedTuple):
    """What the model's output did with the item that an answer is about."""

    verdict: str | None  # None if the item was left unjudged
    hidden: bool
    # The selected items that came after it. Only `needs_order` claims look at them.
    ahead_of: frozenset[str] = frozenset()


class Claim(NamedTuple):
    """What must be true of an item if an explicit answer is right. Equal claims say the same thing."""

    verdict: str | None
    before: str | None = None
    agrees_with: SeenItem | None = None  # for an agreement, the output that it calls right

    @property
    def needs_order(self) -> bool:
        """Whether comparing an agreement with this claim takes the agreement's `ahead_of`."""
        return self.before is not None

    def clashes(self, other: "Claim") -> bool:
        """Return whether the two claims cannot both be true."""
        if self.verdict != other.verdict:
            return not _both_keep_it_out_of_sight(self, other)
        return _breaks_agreed_order(self, other) or _breaks_agreed_order(other, self)


def claim_of(answer: Answer, seen: SeenItem) -> Claim:
    """Return what an explicit answer claims, given what the person was shown."""
    if answer.answer == AGREED:
        return Claim(seen.verdict, agrees_with=seen)
    # To come before another item, this one has to be selected.
    return Claim(answer.expected or INCLUDE, answer.before)


def group_key(answer: Answer, decision: FrozenDecision, item: str) -> str:
    """Return the key that a viewer's explicit answer shares with others that are interchangeable with it.

    Answers with one key make the same claim, and reports with one key also come from one domain. The store
    holds these keys, so a change to the key of an existing answer needs a migration.
    """
    parts: list[object]
    if answer.answer == AGREED:
        hidden = not decision.shows(item)
        parts = [answer.answer, decision.parsed.verdict(item), hidden, decision.parsed.selection]
    else:
        parts = [answer.answer, decision.domain, answer.expected, answer.before]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:_KEY_CHARS]


def _both_keep_it_out_of_sight(first: Claim, second: Claim) -> bool:
    """Return whether one agrees that the item stayed unjudged, and the other that it was hidden."""
    if first.agrees_with is None or second.agrees_with is None:
        return False
    one_was_unjudged = first.verdict is None or second.verdict is None
    return one_was_unjudged and first.agrees_with.hidden and second.agrees_with.hidden


def _breaks_agreed_order(disagreement: Claim, agreement: Claim) -> bool:
    """Return whether the first claim asks for an order that the output behind the second does not have."""
    if disagreement.before is None or agreement.agrees_with is None:
        return False
    return disagreement.before not in agreement.agrees_with.ahead_of

"""Which items are worth a question, and in what order (law 3)."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import Final, Literal, TypeVar

from demur.domain import clock
from demur.domain.decision import FrozenDecision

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
UNASKED: Final = "unasked"  # answered without the queue having offered it
# The lists that bring an item back. Its receipt keeps the first `why`.
REVISITED: Final[tuple[Why, ...]] = ("contested", "case")

DEFAULT_LIMIT = 20
DEFAULT_WINDOW = 7 * clock.DAY

Ranks = dict[str, float]  # item -> rank; the lowest is asked first, and ties keep this order
Item = TypeVar("Item", bound=Hashable)


def shown_ranks(decision: FrozenDecision) -> Ranks:
    """Newest day first, then least confident; an item with no confidence comes last in its day."""
    parsed, hidden = decision.parsed, decision.definition.hidden
    day = -4.0 * (decision.at // clock.DAY)
    return {
        item: day + (2 if judged.confidence is None else judged.confidence)
        for item in parsed.selection or decision.items
        if (judged := parsed.item_verdicts.get(item)) and judged.verdict not in hidden
    }


def near_ranks(decision: FrozenDecision) -> Ranks:
    """Hidden items, lowest confidence first, else highest score. With neither, nothing says it was close."""
    hidden = decision.definition.hidden
    close = [
        (item, judged.confidence, judged.score or 0)
        for item, judged in decision.parsed.item_verdicts.items()
        if judged.verdict in hidden and not (judged.confidence is None and judged.score is None)
    ]
    close.sort(key=lambda entry: -entry[2])
    # asinh keeps the order of any two scores, and puts them all behind the confidences.
    return {
        item: 1_000 - math.asinh(score) if confidence is None else float(confidence)
        for item, confidence, score in close
    }


def spot_ranks(decision: FrozenDecision) -> Ranks:
    """Hidden and unjudged items, each with a uniform rank that follows from the seed stored on arrival."""
    if decision.parsed.status != "ok":
        return {}
    judged, hidden = decision.parsed.item_verdicts, decision.definition.hidden
    draws = decision.draws.items()
    return {item: draw for item, draw in draws if item not in judged or judged[item].verdict in hidden}


RANKS: dict[str, Callable[[FrozenDecision], Ranks]] = {
    SHOWN: shown_ranks,
    NEAR_LINE: near_ranks,
    SPOT_CHECK: spot_ranks,
}


def compose(limit: int, candidates: dict[str, Iterator[Item]]) -> dict[Item, str]:
    """The list, as item -> why, from each `why`'s candidates in their order. It reads only what it needs."""
    taken: dict[Item, str] = {}

    def take(why: str, count: int) -> list[Item]:
        fresh: Iterable[Item] = (item for item in candidates[why] if item not in taken)
        chosen = []
        for item in islice(fresh, count):
            taken[item] = why
            chosen.append(item)
        return chosen

    front: list[Item] = []
    for why in (REPORTED, ACTED_OTHERWISE, SHOWN):
        front += take(why, limit - len(front))
    room = max(math.ceil(limit / 4), limit - len(front))
    # Drawn first, or the doubtful items would be missing from the sample.
    spots = take(SPOT_CHECK, max(1, room // 5))
    near = take(NEAR_LINE, room - len(spots))
    spots += take(SPOT_CHECK, room - len(spots) - len(near))
    return {item: taken[item] for item in front[: limit - len(near) - len(spots)] + near + spots}

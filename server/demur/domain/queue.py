"""Which items are worth a question, and in what order (law 3).

The queue has five parts, and an item's `why` names its part. Three are about items that someone saw:
`reported`, `acted_otherwise` and `shown`, which are asked in that order. Two are about hidden items:
`near_line` and `spot_check`. Nobody complains of what they never saw, so those two always get a quarter of
the list, and all the room that the others leave.

For example, with plenty of candidates in every part but only 2 reports and 1 differing action, a list of 20
holds the 2 reports, the 1 action, 12 shown items, 4 hidden items near the line and 1 spot check.

`compose` shares out the list. `ranks` orders the items within a part, and `store.ranking` finds the best ones
among many decisions. `tests/domain/test_queue.py` has a table of examples.
"""

import math
from collections.abc import Hashable, Iterator, Mapping
from typing import Final, Literal, TypeVar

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
# The parts whose order follows from the decision alone. Each is also a column of the table `decisions`.
RANKED: Final[tuple[Why, ...]] = (SHOWN, NEAR_LINE, SPOT_CHECK)
UNASKED: Final = "unasked"  # answered without the queue having offered it
# The lists that bring an item back. Its receipt keeps the first `why`.
REVISITED: Final[tuple[Why, ...]] = ("contested", "case")

DEFAULT_LIMIT = 20
DEFAULT_WINDOW = 7 * clock.DAY

_ITEMS_PER_HIDDEN_ITEM = 4  # at least one question in four is about a hidden item
_HIDDEN_ITEMS_PER_SPOT_CHECK = 5  # and at least one of those in five is a spot check

Item = TypeVar("Item", bound=Hashable)


def compose(limit: int, candidates: Mapping[Why, Iterator[Item]]) -> dict[Item, Why]:
    """Build a list of at most `limit` items from each part's candidates, which come best first.

    The result maps each item to its `why`, in the order of asking. An item that is a candidate in two parts
    is asked once. Candidates are costly to find, so no more are read than the list could need.
    """
    why_of: dict[Item, Why] = {}

    def take(why: Why, count: int) -> list[Item]:
        chosen: list[Item] = []
        while len(chosen) < count:
            item = next(candidates[why], None)
            if item is None:
                break
            if item not in why_of:
                why_of[item] = why
                chosen.append(item)
        return chosen

    seen: list[Item] = []
    for why in (REPORTED, ACTED_OTHERWISE, SHOWN):
        seen += take(why, limit - len(seen))

    hidden_room = max(math.ceil(limit / _ITEMS_PER_HIDDEN_ITEM), limit - len(seen))
    # Spot checks are drawn first, or the doubtful items would be missing from the sample.
    spot_checks = take(SPOT_CHECK, max(1, hidden_room // _HIDDEN_ITEMS_PER_SPOT_CHECK))
    near_line = take(NEAR_LINE, hidden_room - len(spot_checks))
    spot_checks += take(SPOT_CHECK, hidden_room - len(spot_checks) - len(near_line))

    hidden = near_line + spot_checks
    listed = seen[: limit - len(hidden)] + hidden
    return {item: why_of[item] for item in listed}

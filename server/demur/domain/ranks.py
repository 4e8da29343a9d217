"""The order in which a decision offers its items as candidates for the queue.

A rank is a number, and the lowest is gathered first. It only picks the candidates: `suspicion` and `queue`
set the order of asking. Each decision is stored with its lowest ranks, so these formulas can never change.
"""

import hashlib
import math
import struct
from collections.abc import Collection, Container

from demur.domain import clock
from demur.domain.feature import FeatureDefinition
from demur.domain.outputs import ParsedOutput

Ranks = dict[str, float]  # from an item's id to its rank; items with equal ranks keep this order

_NO_CONFIDENCE = 2  # above every confidence, so that an item without one comes last in its day
_RANK_PER_DAY = -4.0  # larger than any difference within a day, and negative so that new days come first
_SCORES_START = 1_000  # asinh of a float is below 711, so every score ranks behind every confidence


def shown_ranks(
    parsed: ParsedOutput, item_ids: Collection[str], definition: FeatureDefinition, at: int
) -> Ranks:
    """Rank the shown items: the newest day first, and within a day the least confident."""
    day_rank = _RANK_PER_DAY * (at // clock.DAY)
    ranks = {}
    for item in parsed.selection or item_ids:
        said = parsed.by_item.get(item)
        if said is not None and said.verdict not in definition.hidden:
            ranks[item] = day_rank + (_NO_CONFIDENCE if said.confidence is None else said.confidence)
    return ranks


def near_line_ranks(parsed: ParsedOutput, definition: FeatureDefinition) -> Ranks:
    """Rank the hidden items that came closest to being shown: the least confident, then the highest score.

    An item with neither a confidence nor a score gets no rank, since nothing says that it was close.
    """
    ranks = {}
    for item, said in parsed.by_item.items():
        if said.verdict not in definition.hidden:
            continue
        if said.confidence is not None:
            ranks[item] = float(said.confidence)
        elif said.score is not None:
            # asinh shrinks a score of any size, and keeps the order of any two.
            ranks[item] = _SCORES_START - math.asinh(said.score)
    # Among items with the same confidence, the higher score comes first.
    in_order = sorted(ranks, key=lambda item: -(parsed.by_item[item].score or 0))
    return {item: ranks[item] for item in in_order}


def spot_check_ranks(parsed: ParsedOutput, draws: Ranks, shown: Container[str]) -> Ranks:
    """Rank the hidden and unjudged items by their random draws, so that the first few are a fair sample."""
    if parsed.status != "ok":
        return {}
    return {item: draw for item, draw in draws.items() if item not in shown}


def random_draws(seed: str, item_ids: Collection[str]) -> Ranks:
    """Give each item a uniform number from 0 to 1, which is always the same for one seed."""
    count = len(item_ids)
    random_bytes = hashlib.shake_128(seed.encode()).digest(8 * count)
    numbers = struct.unpack(f">{count}Q", random_bytes)
    return {item: number * 2.0**-64 for item, number in zip(item_ids, numbers, strict=True)}

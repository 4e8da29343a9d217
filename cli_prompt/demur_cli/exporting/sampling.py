"""Choosing the most varied cases, so that a file holds many kinds of error and not a hundred of one.

Each case is reduced to the set of words in its item. Cases are then chosen one at a time, and each is the one
that has the least in common with its nearest neighbour among those chosen before.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from demur.domain.case import Case
from demur.domain.checks import checked_item
from demur.domain.evidence import texts_in
from demur.domain.jsontext import JsonObject

Key = TypeVar("Key")

_WORD_BITS = 4096
_MAX_WORDS = 2000
_MAX_EXISTING = 200  # only this many of the file's latest cases are compared with, which bounds the time
_MAX_DISTANCE = 2.0  # no word in common, and another domain
# Chinese and Japanese leave no space between words, so each character stands for one.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")


class Sketch(NamedTuple):
    """What is needed to compare a case with another. It takes half a kilobyte, however long the case is."""

    domain: str | None
    word_bits: int  # each word sets the bit that its hash picks

    @classmethod
    def of_items(cls, domain: str | None, items: Iterable[JsonObject]) -> "Sketch":
        """Sketch the values of some items, apart from their ids."""
        word_bits = 0
        for word in islice(_words(items), _MAX_WORDS):
            word_bits |= 1 << (zlib.crc32(word.encode()) % _WORD_BITS)
        return cls(domain, word_bits)

    @classmethod
    def of_case(cls, case: Case) -> "Sketch":
        """Sketch the items that a case is about, and what it says of the prose."""
        return cls.of_items(case.domain, [*_prose_in_question(case), *_items_in_question(case)])

    def distance(self, other: "Sketch") -> float:
        """Return the share of their words that only one of the two has, plus 1 if their domains differ."""
        in_only_one = (self.word_bits ^ other.word_bits).bit_count()
        in_either = (self.word_bits | other.word_bits).bit_count()
        distance = in_only_one / max(in_either, 1)
        if self.domain != other.domain:
            distance += 1
        return distance


class DirectionQuota:
    """Lets through `limit` new cases for each direction of error. A pin is no error, so every pin passes."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._existing: dict[str, list[Sketch]] = defaultdict(list)  # by direction
        self._offered: dict[str, dict[str, Sketch]] = defaultdict(dict)  # by direction, then by id

    def note_existing(self, case: Case) -> None:
        """Note a case that is in the file already, so that the chosen ones differ from it too."""
        self._existing[case.direction].append(Sketch.of_case(case))

    def offer(self, case: Case) -> None:
        """Add a new case to those from which to choose."""
        if not case.is_pin:
            self._offered[case.direction][case.id] = Sketch.of_case(case)

    def left_out(self) -> dict[str, str]:
        """Make the choice. Return the direction, by id, of each offered case that was not chosen."""
        directions = {}
        for direction, offered in self._offered.items():
            chosen = set(most_varied(offered, self._limit, self._existing[direction]))
            for id in offered:
                if id not in chosen:
                    directions[id] = direction
        return directions


def most_varied(candidates: Mapping[Key, Sketch], limit: int, existing: Sequence[Sketch]) -> list[Key]:
    """Choose up to `limit` candidates that differ most from each other and from those in `existing`."""
    if len(candidates) <= limit:
        return list(candidates)
    # For each candidate that remains, the distance to the nearest one that is chosen or exists.
    nearest = dict.fromkeys(candidates, _MAX_DISTANCE)

    def compare_with(sketch: Sketch) -> None:
        for key, distance in nearest.items():
            nearest[key] = min(distance, sketch.distance(candidates[key]))

    for sketch in existing[-_MAX_EXISTING:]:
        compare_with(sketch)
    chosen = []
    for _ in range(limit):
        farthest = max(nearest, key=lambda key: nearest[key])  # among equals, the earliest
        chosen.append(farthest)
        del nearest[farthest]
        compare_with(candidates[farthest])
    return chosen


def _words(items: Iterable[JsonObject]) -> Iterator[str]:
    for item in items:
        for key, value in item.items():
            if key == "id":
                continue
            for text in texts_in(value):
                for match in _WORD.finditer(text.casefold()):
                    yield match[0]


def _prose_in_question(case: Case) -> list[JsonObject]:
    """Return the phrases that a case looks for and the recorded prose, as an item, if it looks for any.

    The item alone may not tell such cases apart: a chat's question can be in the context.
    """
    phrases = [check["any"] for check in case.checks if "any" in check]
    if not phrases:
        return []
    return [{"phrases": phrases, "prose": case.parse(case.recorded).prose}]


def _items_in_question(case: Case) -> list[JsonObject]:
    """Return the items that a case checks, or all of them if it checks none."""
    items = []
    for check in case.checks:
        id = checked_item(check)
        if id is not None:
            items.append(case.items[id])
    return items or list(case.items.values())

"""Choosing the most varied cases, so that a file holds many kinds of error and not a hundred of one.

Each case is reduced to the set of words in its item. Cases are then chosen one at a time, and each is the one
that has the least in common with its nearest neighbour among those chosen before.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from demur.domain.case import Case
from demur.domain.checks import checked_item
from demur.domain.jsontext import Json, JsonObject

_WORD_BITS = 4096
_MAX_WORDS = 2000
_MAX_EXISTING = 200  # only this many of the file's latest cases are compared with, which bounds the time
_MAX_DISTANCE = 2.0  # no word in common, and another domain
# Chinese and Japanese leave no space between words, so each character stands for one.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")


class _Sketch(NamedTuple):
    """What is needed to compare a case with another. It takes half a kilobyte, however long the case is."""

    domain: str | None
    word_bits: int  # each word sets the bit that its hash picks

    @classmethod
    def of(cls, case: Case) -> "_Sketch":
        """Sketch the items that a case is about."""
        word_bits = 0
        for word in islice(_words(case), _MAX_WORDS):
            word_bits |= 1 << (zlib.crc32(word.encode()) % _WORD_BITS)
        return cls(case.domain, word_bits)

    def distance(self, other: "_Sketch") -> float:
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
        self._existing: dict[str, list[_Sketch]] = defaultdict(list)  # by direction
        self._offered: dict[str, dict[str, _Sketch]] = defaultdict(dict)  # by direction, then by id

    def note_existing(self, case: Case) -> None:
        """Note a case that is in the file already, so that the chosen ones differ from it too."""
        self._existing[case.direction].append(_Sketch.of(case))

    def offer(self, case: Case) -> None:
        """Add a new case to those from which to choose."""
        if not case.is_pin:
            self._offered[case.direction][case.id] = _Sketch.of(case)

    def left_out(self) -> dict[str, str]:
        """Make the choice. Return the direction, by id, of each offered case that was not chosen."""
        directions = {}
        for direction, offered in self._offered.items():
            for id in _not_chosen(offered, self._limit, self._existing[direction]):
                directions[id] = direction
        return directions


def _not_chosen(candidates: Mapping[str, _Sketch], limit: int, existing: Sequence[_Sketch]) -> list[str]:
    """Choose the `limit` most varied candidates, and return the ids of the rest."""
    if len(candidates) <= limit:
        return []
    # For each candidate that remains, the distance to the nearest case that is chosen or in the file.
    nearest = dict.fromkeys(candidates, _MAX_DISTANCE)

    def compare_with(sketch: _Sketch) -> None:
        for id, distance in nearest.items():
            nearest[id] = min(distance, sketch.distance(candidates[id]))

    for sketch in existing[-_MAX_EXISTING:]:
        compare_with(sketch)
    for _ in range(limit):
        farthest = max(nearest, key=lambda id: nearest[id])  # among equals, the earliest
        del nearest[farthest]
        compare_with(candidates[farthest])
    return list(nearest)


def _words(case: Case) -> Iterator[str]:
    for item in _items_in_question(case):
        for key, value in item.items():
            if key == "id":
                continue
            for text in _texts(value):
                for match in _WORD.finditer(text.casefold()):
                    yield match[0]


def _items_in_question(case: Case) -> list[JsonObject]:
    """Return the items that a case checks, or all of them if it checks none."""
    items = []
    for check in case.checks:
        id = checked_item(check)
        if id is not None:
            items.append(case.items[id])
    return items or list(case.items.values())


def _texts(value: Json) -> Iterator[str]:
    """Yield every string, number and boolean in a JSON value, as text."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from _texts(child)
    elif value is not None:
        yield str(value)

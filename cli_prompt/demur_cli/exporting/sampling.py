"""Choosing the most varied cases, so that a file holds shapes of error and not a hundred of one shape."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from demur.domain.case import Case
from demur.domain.jsontext import Json

_BITS = 4096
_MOST_WORDS = 2000
_MOST_HELD = 200  # of the cases already in a file, only the latest are compared, which bounds the time
# Chinese and Japanese leave no space between words, so each character stands for one.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+")


class _Sketch(NamedTuple):
    """What is needed to compare a case with another, in half a kilobyte however long it is."""

    domain: str | None
    words: int  # a bit for each word of the item in question

    @classmethod
    def of(cls, case: Case) -> "_Sketch":
        items = [
            case.items[str(check["item"])] for check in case.checks if str(check.get("item")) in case.items
        ]
        fields = [
            value for item in items or case.items.values() for key, value in item.items() if key != "id"
        ]
        words = (match[0] for text in _texts(fields) for match in _WORD.finditer(text.casefold()))
        places = {zlib.crc32(word.encode()) % _BITS for word in islice(words, _MOST_WORDS)}
        return cls(case.domain, sum(1 << place for place in places))

    def distance(self, other: "_Sketch") -> float:
        """The share of their words that the two do not have in common. Another domain counts for more."""
        apart = (self.words ^ other.words).bit_count() / max((self.words | other.words).bit_count(), 1)
        return apart + (self.domain != other.domain)


class Quota:
    """Lets through `limit` cases for each direction of error. A pin is no error, so every pin passes."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._held: dict[str, list[_Sketch]] = defaultdict(list)
        self._offered: dict[str, dict[str, _Sketch]] = defaultdict(dict)

    def hold(self, case: Case) -> None:
        """Note a case that is in the file already, so that those chosen differ from it too."""
        self._held[case.direction].append(_Sketch.of(case))

    def offer(self, case: Case) -> None:
        if not case.is_pin:
            self._offered[case.direction][case.id] = _Sketch.of(case)

    def left_out(self) -> dict[str, str]:
        """The id and direction of each offered case that does not pass."""
        left: dict[str, str] = {}
        for direction, offered in self._offered.items():
            chosen = set(_most_varied(list(offered.values()), self._limit, self._held[direction]))
            left |= {id: direction for place, id in enumerate(offered) if place not in chosen}
        return left


def _most_varied(candidates: Sequence[_Sketch], limit: int, held: Sequence[_Sketch]) -> list[int]:
    """The places of `limit` candidates, each in turn the farthest from those `held` or already chosen."""
    if len(candidates) <= limit:
        return list(range(len(candidates)))
    nearest = dict.fromkeys(range(len(candidates)), 2.0)

    def take(sketch: _Sketch) -> None:
        for place, distance in nearest.items():
            nearest[place] = min(distance, sketch.distance(candidates[place]))

    for sketch in held[-_MOST_HELD:]:
        take(sketch)
    chosen = []
    for _ in range(limit):
        chosen.append(place := max(nearest, key=nearest.__getitem__))  # the earliest, among equals
        del nearest[place]
        take(candidates[place])
    return chosen


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _texts(child)
    elif value is not None:
        yield str(value)

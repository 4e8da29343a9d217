"""Choosing the most varied cases and pins, so that a file holds many kinds and not a hundred of one.

Each case is reduced to the set of words in its item. Cases are then chosen one at a time, and each is the one
that has the least in common with its nearest neighbour among those chosen before.
"""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.checks import Check, checked_item, condition_of, verdict_check
from demur.domain.evidence import count_words, start_of, texts_in
from demur.domain.fields import value_text
from demur.domain.inputs import says_nothing, title_of
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import OutputSpec
from demur.domain.payloads import JudgedItem

Key = TypeVar("Key")

_WORD_BITS = 4096
_MAX_CHARS = 12_000  # of a case that are compared
_MAX_EXISTING = 200  # only this many of the file's latest cases are compared with, which bounds the time
_MAX_DISTANCE = 2.0  # no word in common, and another domain
_ONLY_GROUP = "all items"


class Sketch(NamedTuple):
    """What is needed to compare a case with another. It takes half a kilobyte, however long the case is."""

    domain: str | None
    word_bits: int  # each word sets the bit that its hash picks

    @classmethod
    def of_items(cls, domain: str | None, items: Iterable[JsonObject]) -> "Sketch":
        """Sketch the values of some items, apart from their ids."""
        values = [value for item in items for name, value in item.items() if name != "id"]
        word_bits = 0
        for word in count_words(start_of(values, _MAX_CHARS)):
            word_bits |= 1 << (zlib.crc32(word.encode()) % _WORD_BITS)
        return cls(domain, word_bits)

    @classmethod
    def of_case(cls, case: Case) -> "Sketch":
        """Sketch the items that a case is about, and what it says of the prose."""
        items = _items_in_question(case)
        if len(case.items) == 1 and says_nothing(items[0]):  # what the function kept says more than an id
            items.append({"context": case.input.get("context")})
        return cls.of_items(case.domain, [*_prose_in_question(case), *items])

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


# Choosing agreed items to pin


class AgreedItem(NamedTuple):
    """An item of a decision that a reviewer has agreed with."""

    decision: str
    item: str
    title: str
    free_texts: tuple[str, ...]  # the fields whose wording its pin would require


@dataclass
class _Group:
    pinned: list[Sketch] = field(default_factory=list)
    candidates: dict[AgreedItem, Sketch] = field(default_factory=dict)


class PinChooser:
    """Chooses the items that bring each group up to a number of pins. The pins that exist count.

    A group is one choice of one named value, such as a verdict. Without choices, all items form one group.
    """

    def __init__(self, spec: OutputSpec, cases: Iterable[Case], judged: Iterable[JudgedItem]) -> None:
        self._spec = spec
        self._groups: dict[str, _Group] = defaultdict(_Group, {name: _Group() for name in spec.verdicts})
        self._seen: set[bytes] = set()  # an item that is a case already, or that repeats, adds no variety
        for case in cases:
            self._note_case(case)
        for line in judged:
            if line["outcome"] == "agreed":
                self._offer(line)

    def choose(self, limit: int) -> list[AgreedItem]:
        """Choose the items to pin, and count them as pinned."""
        chosen = []
        # An item may be in several groups. Rare groups go first, as their items often fill the common ones.
        for group in sorted(self._groups.values(), key=lambda group: len(group.candidates)):
            room = max(limit - len(group.pinned), 0)
            for item in most_varied(group.candidates, room, group.pinned):
                chosen.append(item)
                self._count_as_pinned(item)
        return chosen

    def pins_by_group(self) -> dict[str, int]:
        """Count the pins of each group. Every verdict has a group, even if it has no item."""
        return {name: len(group.pinned) for name, group in self._groups.items()}

    def _note_case(self, case: Case) -> None:
        if case.item is None:
            return
        item = case.items[case.item]
        self._seen.add(_digest(item))
        if case.is_pin:
            for name in self._group_names(case.checks):
                self._groups[name].pinned.append(Sketch.of_items(case.domain, [item]))

    def _offer(self, line: JudgedItem) -> None:
        digest = _digest(line["fields"])
        if digest in self._seen:
            return
        self._seen.add(digest)
        checks = line["checks"]
        if line["verdict"] is not None:
            checks = [verdict_check(self._spec.kind, line["item"], line["verdict"])]
        sketch = Sketch.of_items(line["domain"], [line["fields"]])
        item = AgreedItem(line["decision"], line["item"], title_of(line["fields"]), self._free_texts(checks))
        for name in self._group_names(checks):
            self._groups[name].candidates[item] = sketch

    def _free_texts(self, checks: Sequence[Check]) -> tuple[str, ...]:
        names = []
        for check in checks:
            named, _, relation, value, _ = condition_of(check, self._spec)
            if (
                relation == "equals"
                and named.choices is None
                and any(" " in text for text in texts_in(value))
            ):
                names.append(named.name)
        return tuple(names)

    def _count_as_pinned(self, item: AgreedItem) -> None:
        for group in self._groups.values():
            if item in group.candidates:
                group.pinned.append(group.candidates.pop(item))

    def _group_names(self, checks: Sequence[Check]) -> list[str]:
        """Name the groups of the item that these checks keep. A verdict that is gone has none."""
        names = []
        for check in checks:
            named, _, relation, value, _ = condition_of(check, self._spec)
            if relation != "equals" or named.choices is None:
                continue
            if named.part == "verdict":
                return [value] if value in named.choices else []
            if named.many:
                tags = [f"{named.name} with {value_text(tag)}" for tag in value or ()]
                names += tags or [f"{named.name} = []"]
            else:
                names.append(f"{named.name} = {value_text(value)}")
        if self._spec.verdicts:
            return []
        return list(dict.fromkeys(names)) or [_ONLY_GROUP]


def _digest(item: JsonObject) -> bytes:
    return hashlib.sha256(jsontext.encode(item)).digest()

"""Choosing the most varied cases and pins, so that a file holds many kinds and not a hundred of one.

Each case is reduced to the set of words in its item. Cases are then chosen one at a time, and each is the one
that has the least in common with its nearest neighbour among those chosen before.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from demur.domain import jsontext
from demur.domain.case import Case, text_digest
from demur.domain.checks import Check, condition_of, verdict_check
from demur.domain.evidence import count_words, start_of, texts_in
from demur.domain.fields import value_text
from demur.domain.inputs import says_nothing, title_of
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import OutputSpec
from demur.domain.payloads import JudgedItem
from demur.replay.results import group_by

Key = TypeVar("Key")

_WORD_BITS = 4096
_MAX_CHARS = 12_000  # of a case that are compared
_MAX_EXISTING = 200  # only this many of the file's latest cases are compared with, which bounds the time


class Sketch(NamedTuple):
    """What is needed to compare a case with another. It takes half a kilobyte, however long the case is."""

    domain: str | None
    word_bits: int  # each word sets the bit that its hash picks

    @classmethod
    def of(cls, domain: str | None, item: JsonObject, *more: Json) -> "Sketch":
        """Sketch an item apart from its id, and any other values that are given."""
        word_bits = 0
        for word in count_words(start_of([{**item, "id": None}, *more], _MAX_CHARS)):
            word_bits |= 1 << (zlib.crc32(word.encode()) % _WORD_BITS)
        return cls(domain, word_bits)

    @classmethod
    def of_case(cls, case: Case) -> "Sketch":
        """Sketch a case's item and its prose. The whole input stands in for an item that says nothing."""
        item = case.items.get(case.item or "", {})
        rest = case.input if says_nothing(item) else None
        return cls.of(case.domain, item, case.parse(case.recorded).prose, rest)

    def distance(self, other: "Sketch") -> float:
        """Return the share of their words that only one of the two has, plus 1 if their domains differ."""
        in_only_one = (self.word_bits ^ other.word_bits).bit_count()
        in_either = (self.word_bits | other.word_bits).bit_count()
        return in_only_one / max(in_either, 1) + (self.domain != other.domain)


def most_varied(candidates: Mapping[Key, Sketch], limit: int, existing: Sequence[Sketch]) -> list[Key]:
    """Choose up to `limit` candidates that differ most from each other and from those in `existing`."""
    if len(candidates) <= limit:
        return list(candidates)
    nearest = {}  # for each candidate that remains, the distance to the nearest one that is chosen or exists
    for key, sketch in candidates.items():
        nearest[key] = min(map(sketch.distance, existing[-_MAX_EXISTING:]), default=2.0)
    chosen = []
    for _ in range(limit):
        farthest = max(nearest, key=lambda key: nearest[key])  # among equals, the earliest
        chosen.append(farthest)
        del nearest[farthest]
        for key, distance in nearest.items():
            nearest[key] = min(distance, candidates[key].distance(candidates[farthest]))
    return chosen


def by_direction(cases: Iterable[Case]) -> dict[str, list[Case]]:
    """Group cases by their direction of error, largest group first, and pins last."""
    groups = group_by(cases, lambda case: case.direction)
    return dict(sorted(groups.items(), key=lambda entry: (entry[1][0].is_pin, -len(entry[1]))))


def beyond_quota(new: Iterable[Case], limit: int, in_file: Iterable[Case]) -> dict[str, str]:
    """Return the direction of each new case beyond the `limit` most varied of its own, by the case's id.

    A pin is no error, so it is never beyond. Only sketches are kept, since there may be very many cases.
    """
    existing = by_direction(in_file)
    candidates: dict[str, dict[str, Sketch]] = defaultdict(dict)
    for case in new:
        if not case.is_pin:
            candidates[case.direction][case.id] = Sketch.of_case(case)
    beyond: dict[str, str] = {}
    for direction, sketches in candidates.items():
        chosen = most_varied(sketches, limit, [Sketch.of_case(case) for case in existing.get(direction, ())])
        beyond |= {id: direction for id in sketches if id not in chosen}
    return beyond


class AgreedItem(NamedTuple):
    """An item of a decision that a reviewer has agreed with."""

    decision: str
    item: str
    title: str
    free_texts: tuple[str, ...]  # the fields whose wording its pin would require


def choose_pins(
    spec: OutputSpec, cases: Iterable[Case], judged: Iterable[JudgedItem], limit: int
) -> tuple[list[AgreedItem], dict[str, int]]:
    """Choose the agreed items that bring each group up to `limit` pins, and count each group's pins then.

    A group is one choice of one named value, such as a verdict. Without choices, all items form one group.
    """
    pinned: dict[str, list[Sketch]] = defaultdict(list, {verdict: [] for verdict in spec.verdicts})
    candidates: dict[str, dict[AgreedItem, Sketch]] = defaultdict(dict)
    seen = set()  # an item that is a case already, or that repeats, adds no variety
    for case in cases:
        if case.item is not None:
            seen.add(text_digest(jsontext.dumps(case.items[case.item])))
            for group in _groups(case.checks, spec) if case.is_pin else ():
                pinned[group].append(Sketch.of(case.domain, case.items[case.item]))
    for line in judged:
        digest = text_digest(jsontext.dumps(line["fields"]))
        if line["outcome"] == "agreed" and digest not in seen:
            seen.add(digest)
            checks = line["checks"]
            if line["verdict"] is not None:
                checks = [verdict_check(spec.kind, line["item"], line["verdict"])]
            free_texts = tuple(check["name"] for check in checks if _is_free_text(check, spec))
            item = AgreedItem(line["decision"], line["item"], title_of(line["fields"]), free_texts)
            for group in _groups(checks, spec):
                candidates[group][item] = Sketch.of(line["domain"], line["fields"])

    chosen = []
    # An item may be in several groups. Rare groups go first, as their items often fill the common ones.
    for group in sorted(candidates, key=lambda group: len(candidates[group])):
        for item in most_varied(candidates[group], max(limit - len(pinned[group]), 0), pinned[group]):
            chosen.append(item)
            for other, items in candidates.items():
                if item in items:
                    pinned[other].append(items.pop(item))
    return chosen, {group: len(sketches) for group, sketches in pinned.items()}


def _is_free_text(check: Check, spec: OutputSpec) -> bool:
    named, _, relation, value, _ = condition_of(check, spec)
    return relation == "equals" and named.choices is None and any(" " in text for text in texts_in(value))


def _groups(checks: Sequence[Check], spec: OutputSpec) -> list[str]:
    """Name the groups of the item that these checks keep. A verdict that is gone has none."""
    names = []
    for check in checks:
        named, _, relation, value, _ = condition_of(check, spec)
        if relation != "equals" or named.choices is None:
            continue
        if named.part == "verdict":
            return [value] if value in named.choices else []
        if named.many and value:
            names += [f"{named.name} with {value_text(tag)}" for tag in value]
        else:
            names.append(f"{named.name} = {value_text([] if named.many else value)}")
    return names or ([] if spec.verdicts else ["all items"])

"""Choosing agreed items to pin: the most varied of each verdict.

Items are put in groups, and each group is filled up to the same number of pins. A group is a verdict or, for
the kind fields, one choice of one field. Where there are no choices, as for a text, all items form one group.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.checks import Check, verdict_check, wanted_verdict
from demur.domain.fields import value_text
from demur.domain.inputs import title_of
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import OutputSpec
from demur.domain.payloads import JudgedItem
from demur_cli.exporting.sampling import Sketch, most_varied

_ONLY_GROUP = "all items"


class AgreedItem(NamedTuple):
    """An item of a decision that a reviewer has agreed with."""

    decision: str
    item: str
    title: str


@dataclass
class _Group:
    pinned: list[Sketch] = field(default_factory=list)
    candidates: dict[AgreedItem, Sketch] = field(default_factory=dict)


class PinChooser:
    """Chooses the items that bring each group up to a number of pins. The pins that exist count."""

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
        item = AgreedItem(line["decision"], line["item"], title_of(line["fields"]))
        for name in self._group_names(checks):
            self._groups[name].candidates[item] = sketch

    def _count_as_pinned(self, item: AgreedItem) -> None:
        for group in self._groups.values():
            if item in group.candidates:
                group.pinned.append(group.candidates.pop(item))

    def _group_names(self, checks: Sequence[Check]) -> list[str]:
        """Name the groups of the item that these checks keep. A verdict that is gone has none."""
        if self._spec.verdicts:
            wanted = [wanted_verdict(check) for check in checks]
            return [verdict for verdict in self._spec.verdicts if verdict in wanted]
        names = []
        for check in checks:
            names += self._choice_names(check)
        return list(dict.fromkeys(names)) or [_ONLY_GROUP]

    def _choice_names(self, check: Check) -> list[str]:
        declared = self._spec.field(check.get("name"))
        if check["op"] != "field" or declared is None or declared.choices is None:
            return []
        if not declared.many:
            return [f"{declared.name} = {value_text(check['is'])}"]
        names = [f"{declared.name} with {value_text(value)}" for value in check["is"] or ()]
        return names or [f"{declared.name} = []"]


def _digest(item: JsonObject) -> bytes:
    return hashlib.sha256(jsontext.encode(item)).digest()

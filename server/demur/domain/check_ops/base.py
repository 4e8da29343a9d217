"""What a check looks like, and what each op must be able to say about one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Literal, Required, TypedDict

from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import KINDS, Kind, OutputSpec
from demur.domain.outputs import ParsedOutput

Op = Literal[
    "verdict",
    "include",
    "omit",
    "before",
    "at_most",
    "at_least",
    "field",
    "has",
    "has_not",
    "must",
    "must_not",
    "contains",
    "lacks",
    "min_length",
]

# One thing that an output must meet. Which keys it has beside `op` depends on the op.
Check = TypedDict(
    "Check",
    {
        "op": Required[Op],
        "item": str | int,
        "other": str | int,
        "name": str,
        "is": Json,
        "value": Json,
        "any": list[str],
        "text": str,
        "chars": int,
    },
    total=False,
)

Items = Mapping[str, JsonObject]  # an input's items, by id

UNJUDGED = "unjudged"  # how messages name the verdict of an item that has none


class Operation(ABC):
    """The meaning of one op."""

    kinds: tuple[Kind, ...] = tuple(KINDS)  # the kinds of feature that can meet it
    item_keys: tuple[str, ...] = ()  # the check's keys that must hold the id of an item
    own_keys: tuple[str, ...] = ()  # its keys beside `op` and `item`, in the order that is stored
    in_answers = True  # False for an op that only a case written by hand may use

    def error(self, check: JsonObject, spec: OutputSpec) -> str | None:
        """Say what is wrong with the values of the check's own keys, or return None."""
        return None

    @abstractmethod
    def is_met(self, check: Check, parsed: ParsedOutput, spec: OutputSpec) -> bool:
        """Return whether an output whose status is ok meets the check."""

    @abstractmethod
    def expected(self, check: Check, items: Items) -> str:
        """Describe what the check asks for, to follow the word "expected"."""

    @abstractmethod
    def actual(self, check: Check, parsed: ParsedOutput) -> str:
        """Describe what the output has instead, to follow the word "got"."""

    def direction(self, check: Check, recorded: ParsedOutput, spec: OutputSpec) -> str:
        """Name the sort of mistake that the recorded output made, for grouping. It quotes no free text."""
        return "other"

    def wanted_verdict(self, check: Check) -> str | None:
        """Return the one verdict that the check needs its item to have, if there is one."""
        return None

    def allowed_verdicts(self, check: Check, spec: OutputSpec) -> tuple[str, ...] | None:
        """Return the verdicts that the check leaves its item, or None if it says nothing about them."""
        wanted = self.wanted_verdict(check)
        if wanted is None:
            return None
        return (wanted,)

    def is_ruled_out(self, check: Check, others: Sequence[Check], spec: OutputSpec) -> bool:
        """Return whether other checks make this one impossible, for a reason other than the verdict."""
        return False

    def follows_from(self, check: Check, other: Check, spec: OutputSpec) -> bool:
        """Return whether every output that meets a different check on the same item meets this one too."""
        return False

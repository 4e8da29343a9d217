"""A decision, frozen as text (law 5) and read against its feature (law 6)."""

import hashlib
import json
import os
import struct
from dataclasses import dataclass
from functools import cached_property

from demur.domain import clock, jsontext, limits
from demur.domain.errors import InputError, NotFoundError, TooLargeError
from demur.domain.feature import FeatureDefinition
from demur.domain.inputs import items_by_id, validate_input
from demur.domain.jsontext import JsonObject, quote
from demur.domain.outputs import ParsedOutput, parse_output


def new_id() -> str:
    """An id that sorts by time, so that new ones land together in the index."""
    return f"d_{clock.now() // 1_000:011x}{os.urandom(8).hex()}"


def validate_decision(data: JsonObject) -> list[str]:
    """The ids of the decision's items, unless its input is malformed or JSON cannot carry it exactly."""
    ids = validate_input(data["input"])
    # A model that repeats a key has given an invalid output, which is kept as it came.
    errors = jsontext.find_errors(data["output"], "output", repeats=True)
    if errors := errors + jsontext.find_errors(data.get("meta"), "meta"):
        raise InputError.naming(errors)
    return ids


@dataclass
class FrozenDecision:
    definition: FeatureDefinition
    version: int
    id: str
    domain: str | None
    subject: str | None
    model: str | None
    attempts: int
    at: int
    seed: str  # random: it gives each item its rank in the draw, and tells apart two uses of one id
    meta_text: str | None
    output_text: str
    input_text: str

    @cached_property
    def input(self) -> JsonObject:
        input: JsonObject = json.loads(self.input_text)
        return input

    @cached_property
    def input_hash(self) -> str:
        """Decisions with one hash are *twins*: answers about either are answers about both."""
        return hashlib.sha256(self.input_text.encode()).hexdigest()

    @cached_property
    def items(self) -> dict[str, JsonObject]:
        return items_by_id(self.input)

    @cached_property
    def parsed(self) -> ParsedOutput:
        output = jsontext.loads(self.output_text)
        return parse_output(self.definition.spec, self.items, output)

    @cached_property
    def draws(self) -> dict[str, float]:
        """A uniform number from 0 to 1 for each item. Stored ranks follow from it, so it can never change."""
        count = len(self.items)
        numbers = struct.unpack(f">{count}Q", hashlib.shake_128(self.seed.encode()).digest(8 * count))
        return {item: number * 2.0**-64 for item, number in zip(self.items, numbers, strict=True)}

    def shows(self, item: str) -> bool:
        return self.definition.shows(self.parsed.verdict(item))

    def repeats(self, other: "FrozenDecision") -> bool:
        """Whether both are one model call. Key order is part of an input, but means nothing in an output."""
        if self.input_text != other.input_text:
            return False
        return len({json.dumps(json.loads(one.output_text), sort_keys=True) for one in (self, other)}) == 1

    def require_item(self, item: str) -> None:
        if item not in self.items:
            raise NotFoundError.at(
                "item", f"Decision {quote(self.id)} has no item {quote(item)}. Use an id from its input."
            )

    def require_verdict(self, field: str, verdict: str) -> None:
        if verdict not in self.definition.verdicts:
            known = quote(self.definition.verdicts, 200)
            raise InputError.at(field, f"{quote(verdict)} is not a verdict here. Use one of {known}.")

    def require_ok(self) -> None:
        if self.parsed.status != "ok":
            raise InputError.at(
                "decision",
                f"{quote(self.id)} is {self.parsed.status}, so it has no verdict to differ from. "
                "To keep an invalid or failed decision as a case, pin it.",
            )


def freeze(data: JsonObject, definition: FeatureDefinition, version: int, most_bytes: int) -> FrozenDecision:
    """Freeze a decision whose plain fields have been validated."""
    ids = validate_decision(data)
    input, output = jsontext.encode(data["input"]), jsontext.encode(data["output"])
    meta = b"" if data.get("meta") is None else jsontext.encode(data["meta"])
    if (size := len(input) + len(output) + len(meta)) > most_bytes:
        raise TooLargeError(
            f"The decision is {size:,} bytes, and the limit is {most_bytes:,}. Nothing is cut to fit: "
            f"record one decision for each model call, or raise {limits.DECISION_SETTING} where Demur runs."
        )
    frozen = FrozenDecision(
        definition,
        version,
        id=data.get("id") or new_id(),
        domain=data.get("domain"),
        subject=data.get("subject"),
        model=data.get("model"),
        attempts=data.get("attempts") or 1,
        at=clock.now() if data.get("at") is None else data["at"],
        seed=os.urandom(8).hex(),
        meta_text=meta.decode() or None,
        output_text=output.decode(),
        input_text=input.decode(),
    )
    # Both are at hand, which saves parsing the text again.
    frozen.items = dict(zip(ids, data["input"]["items"], strict=True))
    frozen.parsed = parse_output(definition.spec, ids, data["output"])
    return frozen

"""A decision, frozen as text (law 5) and parsed against its feature (law 6)."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import itemgetter

from demur.domain import clock, jsontext, limits, ranks
from demur.domain.caching import cached_property
from demur.domain.errors import InputError, NotFoundError, TooLargeError
from demur.domain.feature import FeatureDefinition
from demur.domain.fields import PROSE
from demur.domain.inputs import items_by_id, validate_input
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.outputs import ParsedOutput, parse_output
from demur.domain.queue import NEAR_LINE, SHOWN, Why
from demur.domain.ranks import Ranks


def new_id() -> str:
    """Make an id for a decision. Ids sort by time, so that new ones land together in the index."""
    milliseconds = clock.now() // clock.MILLISECOND
    return f"d_{milliseconds:011x}{os.urandom(8).hex()}"


def validate_decision(data: Mapping[str, Json]) -> list[str]:
    """Return the ids of a decision's items.

    Raise InputError if its input is malformed, or if JSON cannot carry some part of it exactly.
    """
    item_ids = validate_input(data["input"])
    errors = jsontext.find_errors(data["output"], "output")
    errors += jsontext.find_errors(data.get("meta"), "meta")
    if errors:
        raise InputError.naming(errors)
    return item_ids


@dataclass
class FrozenDecision:
    """One model call. Its input and output are held as JSON text, and parsed when they are first needed."""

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
    _ranks: dict[Why, Ranks] = field(default_factory=dict, init=False, repr=False, compare=False)

    @cached_property
    def input(self) -> JsonObject:
        """All that the model saw."""
        input: JsonObject = json.loads(self.input_text)
        return input

    @cached_property
    def input_hash(self) -> str:
        """A hash of the input. Decisions that share it are twins: an answer about one is about both."""
        return hashlib.sha256(self.input_text.encode()).hexdigest()

    @cached_property
    def items(self) -> dict[str, JsonObject]:
        """The input's items, by id."""
        return items_by_id(self.input)

    @cached_property
    def parsed(self) -> ParsedOutput:
        """The output's status, and what it says about each item, with the verdicts in today's names."""
        if self.definition.recorded_as is None:
            return self._as_recorded
        return self._as_recorded.with_verdicts_renamed(self.definition.renamed)

    @property
    def _recorded_definition(self) -> FeatureDefinition:
        """The definition before any renaming. It decides what is valid, what was shown, and the ranks."""
        return self.definition.recorded_as or self.definition

    @cached_property
    def _as_recorded(self) -> ParsedOutput:
        output = json.loads(self.output_text)
        return parse_output(self._recorded_definition.spec, self.items, output)

    @cached_property
    def selection_text(self) -> str:
        """The selected ids in order, as one string, which is quick to compare many times."""
        return jsontext.dumps(self.parsed.selection)

    @cached_property
    def draws(self) -> Ranks:
        """Each item's random number in the draw for spot checks."""
        return ranks.random_draws(self.seed, self.items)

    def ranks(self, why: Why) -> Ranks:
        """Return the items in one of the queue's ranked parts, with their ranks, best first."""
        if why not in self._ranks:
            parsed, definition = self._as_recorded, self._recorded_definition
            if why == SHOWN:
                unordered = ranks.shown_ranks(parsed, self.items, definition, self.at)
            elif why == NEAR_LINE:
                unordered = ranks.near_line_ranks(parsed, definition)
            else:
                unordered = ranks.spot_check_ranks(parsed, self.draws, self.ranks(SHOWN))
            self._ranks[why] = dict(sorted(unordered.items(), key=itemgetter(1)))
        return self._ranks[why]

    @property
    def has_prose(self) -> bool:
        """Whether the output has prose that a person can disagree with: a text's, or a selection's."""
        spec = self.definition.spec
        is_for_readers = PROSE in spec.values + spec.shared
        return is_for_readers and self.parsed.status == "ok" and self.parsed.prose is not None

    @property
    def takes_notes(self) -> bool:
        """Whether a viewer may disagree by a note alone, since there is more to judge than a verdict."""
        return self.has_prose or bool(self.definition.fields or self.definition.tools or self.parsed.calls)

    def shows(self, item: str) -> bool:
        """Return whether the product showed the item."""
        return self._recorded_definition.shows_item(self._as_recorded, item)

    def repeats(self, other: "FrozenDecision") -> bool:
        """Return whether both have the same input and output. Key order counts only in the input."""
        outputs = {json.dumps(json.loads(each.output_text), sort_keys=True) for each in (self, other)}
        return self.input_text == other.input_text and len(outputs) == 1

    def require_item(self, item: str) -> None:
        """Raise NotFoundError unless the input has this item."""
        if item not in self.items:
            raise NotFoundError.at(
                "item", f"Decision {quote(self.id)} has no item {quote(item)}. Use an id from its input."
            )

    def require_ok(self) -> None:
        """Raise InputError unless the output is one that a person can agree or disagree with."""
        if self.parsed.status != "ok":
            raise InputError.at(
                "decision",
                f"{quote(self.id)} is {self.parsed.status}, so it has no verdict to differ from. "
                "To keep an invalid or failed decision as a case, pin it.",
            )


def freeze(
    data: Mapping[str, Json], definition: FeatureDefinition, version: int, max_bytes: int
) -> FrozenDecision:
    """Turn a decision, whose plain fields the schema has validated, into the text that is stored."""
    item_ids = validate_decision(data)
    input_bytes = jsontext.encode(data["input"])
    output_bytes = jsontext.encode(data["output"])
    meta_bytes = b"" if data.get("meta") is None else jsontext.encode(data["meta"])
    size = len(input_bytes) + len(output_bytes) + len(meta_bytes)
    if size > max_bytes:
        raise TooLargeError(
            f"The decision is {size:,} bytes, and the limit is {max_bytes:,}. Nothing is cut to fit: "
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
        meta_text=meta_bytes.decode() or None,
        output_text=output_bytes.decode(),
        input_text=input_bytes.decode(),
    )
    # Fill in two cached properties from the values at hand, which saves parsing the text again.
    frozen.items = dict(zip(item_ids, data["input"]["items"], strict=True))
    frozen._as_recorded = parse_output(frozen._recorded_definition.spec, item_ids, data["output"])
    return frozen

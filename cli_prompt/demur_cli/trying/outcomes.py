"""Working out what a change does to each item of one stored input."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Final, Literal, NamedTuple, assert_never, get_args

from demur.domain.check_ops import Check
from demur.domain.checks import expected_text, is_met
from demur.domain.fields import value_text
from demur.domain.inputs import items_by_id, title_of
from demur.domain.jsontext import Json
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput, parse_output
from demur.domain.payloads import TrafficInput

Outcome = Literal["fixed", "still_wrong", "kept", "broke", "changed", "unchanged", "errors"]
OUTCOMES: Final[tuple[Outcome, ...]] = get_args(Outcome)

INVALID_OUTPUT: Final = "The output is invalid."  # how the error starts, when the call itself did not fail

_NO_VERDICT = "no verdict"
_MAX_ERROR_CHARS = 2_000


class Difference(NamedTuple):
    """One thing that the two versions say differently about an item."""

    direction: str  # for grouping: `skip → read`, a field's name, or `prose`
    old: str
    new: str


@dataclass(frozen=True)
class TriedItem:
    """What became of one item."""

    decision: str
    item: str
    title: str
    domain: str | None
    outcome: Outcome
    differences: tuple[Difference, ...] = ()
    unmet: tuple[str, ...] = ()  # what reviewers asked for, and the new version does not give
    old_reason: str | None = None
    new_reason: str | None = None
    error: str | None = None
    is_unstable: bool = False  # the samples did not all have this outcome


class TriedInput:
    """A stored input, with the outputs that the changed function gave for it."""

    def __init__(self, stored: TrafficInput, outputs: Sequence[Json]) -> None:
        self.stored = stored
        self.spec = OutputSpec.from_json(stored["spec"])
        self._items = items_by_id(stored["input"])
        self._outputs = outputs
        self._old = self._parse(stored["output"])
        self._samples = [self._parse(output) for output in outputs]
        self._error = self._find_error()

    def items(self) -> list[TriedItem]:
        """Return what became of each item."""
        return [self._try_item(item) for item in self._items]

    def usual_output(self) -> Json:
        """Return the first of the outputs that decide as most do, or one that went wrong if that counts."""
        by_decision: dict[tuple[tuple[Difference, ...], ...], list[Json]] = {}
        for output, new in zip(self._outputs, self._samples, strict=True):
            if new.status == "ok":
                decided = tuple(self._differences(item, new) for item in self._items)
                by_decision.setdefault(decided, []).append(output)
            elif self._error:
                return output
        return max(by_decision.values(), key=len)[0]

    def _parse(self, output: Json) -> ParsedOutput:
        return parse_output(self.spec, self._items, output, allow_new_fields=True)

    def _find_error(self) -> str | None:
        """Say why the input has no result: a call failed, or no more than half of the outputs are valid."""
        for output, new in zip(self._outputs, self._samples, strict=True):
            if new.status == "failed":
                return value_text(output["error"])[:_MAX_ERROR_CHARS]
        invalid = [new for new in self._samples if new.status != "ok"]
        if len(invalid) >= len(self._samples) / 2:
            return " ".join([INVALID_OUTPUT, *invalid[0].problems])
        return None

    def _try_item(self, item: str) -> TriedItem:
        """Judge an item by a strict majority of the samples, as `demur check` does. A tie goes against it."""
        stored = self.stored
        title = title_of(self._items[item])
        if self._error:
            return TriedItem(stored["decision"], item, title, stored["domain"], "errors", error=self._error)
        valid = [new for new in self._samples if new.status == "ok"]
        holding = [new for new in valid if self._holds(item, new)]
        holds = len(holding) > len(self._samples) / 2
        deciding = holding
        if not holds:
            deciding = [new for new in valid if not self._holds(item, new)] or valid
        shown = self._most_usual(item, deciding)
        return TriedItem(
            stored["decision"],
            item,
            title,
            stored["domain"],
            self._outcome(item, holds),
            differences=self._differences(item, shown),
            unmet=tuple(expected_text(check, self._items) for check in self._unmet(item, shown)),
            old_reason=_reason(self._old, item),
            new_reason=_reason(shown, item),
            is_unstable=0 < len(holding) < len(self._samples),
        )

    def _holds(self, item: str, new: ParsedOutput) -> bool:
        """Return whether an output is as reviewers asked or, if they have not said, as it was."""
        if item in self.stored["settled"]:
            return not self._unmet(item, new)
        return not self._differences(item, new)

    def _unmet(self, item: str, new: ParsedOutput) -> list[Check]:
        if item not in self.stored["settled"]:
            return []
        return [
            check for check in self.stored["settled"][item]["checks"] if not is_met(check, new, self.spec)
        ]

    def _outcome(self, item: str, holds: bool) -> Outcome:
        settled = self.stored["settled"].get(item)
        if settled is None:
            return "unchanged" if holds else "changed"
        if settled["agreed"]:
            return "kept" if holds else "broke"
        return "fixed" if holds else "still_wrong"

    def _most_usual(self, item: str, samples: list[ParsedOutput]) -> ParsedOutput:
        counts = Counter(self._differences(item, new) for new in samples)
        return max(samples, key=lambda new: counts[self._differences(item, new)])

    def _differences(self, item: str, new: ParsedOutput) -> tuple[Difference, ...]:
        match self.spec.kind:
            case "verdict" | "selection":
                old_verdict = self._old.verdict(item) or _NO_VERDICT
                new_verdict = new.verdict(item) or _NO_VERDICT
                if old_verdict == new_verdict:
                    return ()
                return (Difference(f"{old_verdict} → {new_verdict}", old_verdict, new_verdict),)
            case "fields":
                return self._field_differences(item, new)
            case "text":
                if self._old.prose == new.prose:
                    return ()
                return (Difference("prose", self._old.prose or "", new.prose or ""),)
            case _:
                assert_never(self.spec.kind)

    def _field_differences(self, item: str, new: ParsedOutput) -> tuple[Difference, ...]:
        differences = []
        for field in self.spec.fields:
            old_value = self._old.fields(item).get(field.name)
            new_value = new.fields(item).get(field.name)
            if not field.equal(old_value, new_value):
                old_text = f"{field.name} = {value_text(old_value)}"
                new_text = f"{field.name} = {value_text(new_value)}"
                differences.append(Difference(field.name, old_text, new_text))
        return tuple(differences)


def _reason(parsed: ParsedOutput, item: str) -> str | None:
    if not parsed.is_judged(item):
        return None
    return parsed.by_item[item].reason

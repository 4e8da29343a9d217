"""What an explicit answer claims about its item, and how two claims bear on each other.

This is the only module that compares the contents of answers. `resolution` works with claims alone.

A disagreement claims that the right output meets its checks, and an agreement that the output which the
person saw is right. Agreeing with an item of a selection says nothing about the prose, and a check on the
prose says nothing about the item. A note alone claims nothing that could clash.
"""

import hashlib
import json
from dataclasses import dataclass, field

from demur.domain import jsontext
from demur.domain.answers import AGREED, Answer
from demur.domain.checks import (
    Check,
    allowed_verdicts,
    can_all_hold,
    condition_of,
    follows_from,
    is_met,
    own_values,
)
from demur.domain.decision import FrozenDecision
from demur.domain.fields import ORDER
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput

_KEY_CHARS = 32


@dataclass(frozen=True)
class SeenItem:
    """What the model's output did with the item that an answer is about.

    An answer's row holds the first two. The rest take reading its decision, so they are filled in only for
    the items where `needs_output` says so.
    """

    verdict: str | None  # None if the item was left unjudged, or its kind has no verdicts
    hidden: bool
    content: str | None = None  # see `content_of`
    selection: str | None = None
    fields: JsonObject = field(default_factory=dict, compare=False)
    output: ParsedOutput | None = field(default=None, compare=False)

    @classmethod
    def in_full(cls, decision: FrozenDecision, item: str) -> "SeenItem":
        """Describe an item with all that any claim can look at."""
        parsed = decision.parsed
        return cls(
            verdict=parsed.verdict(item),
            hidden=not decision.shows(item),
            content=content_of(decision, item),
            selection=decision.selection_text,
            fields=parsed.fields(item),
            output=parsed,
        )


@dataclass(frozen=True)
class Claim:
    """What must be true of an item if an explicit answer is right. Equal claims say the same thing."""

    checks_text: str  # the checks as JSON, by which claims are compared
    agrees_with: SeenItem | None  # for an agreement, the output that it calls right
    checks: tuple[Check, ...] = field(compare=False)
    spec: OutputSpec = field(compare=False)

    @property
    def has_content_check(self) -> bool:
        """Whether one of its checks is on a field, the prose or the calls."""
        return any(allowed_verdicts(check, self.spec) is None for check in self.checks)

    @property
    def is_about_content(self) -> bool:
        """Whether this is a disagreement with fields, prose or calls, and with no verdict or order."""
        return self.agrees_with is None and self._verdicts is None

    def clashes(self, other: "Claim") -> bool:
        """Return whether the two claims cannot both be true."""
        own_verdicts, other_verdicts = self._verdicts, other._verdicts
        if own_verdicts and other_verdicts and own_verdicts.isdisjoint(other_verdicts):
            return not _both_keep_it_out_of_sight(self, other)
        if self.spec.kind != other.spec.kind:
            return False
        return self._is_ruled_out_by(other) or other._is_ruled_out_by(self)

    def confirms(self, report: "Claim") -> bool:
        """Return whether this asks for all that a report's checks do, as "2" does for "at most 3"."""
        if not report.checks:
            return False
        return all(follows_from(check, self.checks, report.spec) for check in report.checks)

    @property
    def _verdicts(self) -> set[str | None] | None:
        """The verdicts that the claim leaves the item, or None if it says nothing about them."""
        if self.agrees_with is not None:
            return {self.agrees_with.verdict}
        by_check = [allowed_verdicts(check, self.spec) for check in self.checks]
        allowed = [set[str | None](verdicts) for verdicts in by_check if verdicts is not None]
        return set.intersection(*allowed) if allowed else None

    def _is_ruled_out_by(self, other: "Claim") -> bool:
        """Return whether the other claim makes this one false, for a reason other than the verdict."""
        if self.agrees_with and other.agrees_with:
            return _choices_differ(self.spec, self.agrees_with, other.agrees_with)
        checks = _beyond_the_verdict(self.checks)
        if not checks:
            return False
        if other.agrees_with is None:
            both = checks + _beyond_the_verdict(other.checks)
            return not can_all_hold(both, self.spec.widened(other.spec))
        output = other.agrees_with.output
        assert output is not None  # see `needs_output`
        agreed = own_values(output, other.spec)
        for check in checks:
            named = condition_of(check).field
            is_agreed = not named.is_shared or named is ORDER or named in agreed
            if is_agreed and not is_met(check, output, self.spec):
                return True
        return False


def claim_of(answer: Answer, seen: SeenItem, spec: OutputSpec) -> Claim:
    """Return what an accepted, explicit answer claims, given what the person was shown."""
    if answer.answer == AGREED:
        return Claim("", seen, (), spec)
    return Claim(jsontext.dumps(answer.checks), None, answer.checks, spec)


def needs_output(answer: Answer, spec: OutputSpec) -> bool:
    """Return whether comparing this answer with others takes more than the verdicts that each saw."""
    return bool(spec.fields) or answer.is_note_only or bool(_beyond_the_verdict(answer.checks))


def content_of(decision: FrozenDecision, item: str) -> str | None:
    """Return what a note about an item is about, as text: its fields or the prose, and the calls."""
    parsed = decision.parsed
    content = None
    if decision.definition.fields:
        content = json.dumps(parsed.fields(item), sort_keys=True)
    elif decision.has_prose:
        content = parsed.prose
    if parsed.calls:
        return json.dumps([content, parsed.calls], sort_keys=True)
    return content


def group_key(answer: Answer, decision: FrozenDecision, item: str) -> str:
    """Return the key that a viewer's explicit answer shares with others that are interchangeable with it.

    Answers with one key make the same claim, and reports with one key also come from one domain. The store
    holds these keys, so a change to the key of an existing answer needs a migration.
    """
    parts: list[object]
    if answer.answer == AGREED:
        hidden = not decision.shows(item)
        parts = [answer.answer, decision.parsed.verdict(item), hidden, decision.parsed.selection]
        if not decision.definition.verdicts or decision.parsed.calls:
            parts.append(content_of(decision, item))
    elif answer.is_note_only:
        parts = [answer.answer, decision.domain, content_of(decision, item)]
    elif answer.expected is None and answer.before is None:
        parts = [answer.answer, decision.domain, answer.checks]
    else:
        parts = [answer.answer, decision.domain, answer.expected, answer.before]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:_KEY_CHARS]


def _beyond_the_verdict(checks: tuple[Check, ...]) -> list[Check]:
    return [check for check in checks if condition_of(check).field.part != "verdict"]


def _both_keep_it_out_of_sight(first: Claim, second: Claim) -> bool:
    """Return whether one agrees that the item stayed unjudged, and the other that it was hidden."""
    if first.agrees_with is None or second.agrees_with is None:
        return False
    one_was_unjudged = first.agrees_with.verdict is None or second.agrees_with.verdict is None
    return one_was_unjudged and first.agrees_with.hidden and second.agrees_with.hidden


def _choices_differ(spec: OutputSpec, first: SeenItem, second: SeenItem) -> bool:
    """Return whether two agreed outputs differ in a field with choices. Free values can both be right."""
    in_both = first.fields.keys() & second.fields.keys()  # any other may have been added between the two
    compared = [named for named in spec.fields if named.choices is not None and named.name in in_both]
    return not all(named.equal(first.fields[named.name], second.fields[named.name]) for named in compared)

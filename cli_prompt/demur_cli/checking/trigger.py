"""Trying "when an item says this, it should have that verdict" on the items that reviewers have settled.

The conclusion is replayed on every such item, as `demur try` would replay a function that always gave it.
What it fixes and breaks among the items that say the phrase is then what the rule would.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypedDict, cast

from demur.domain import jsontext
from demur.domain.checks import Check, condition_of, expected_text, is_met
from demur.domain.errors import InputError
from demur.domain.fields import FieldSpec, as_list
from demur.domain.inputs import is_file, items_by_id, without_files
from demur.domain.jsontext import Json, quote
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import parse_output
from demur.domain.payloads import SettledItem, TrafficInput
from demur.domain.values import build_output, parse_typed
from demur.domain.words import has_words
from demur.replay.engine import Call
from demur.replay.results import Fixture
from demur_cli.checking.trial import TriedItem, try_change
from demur_cli.document import Block, Bullets, Heading, Table, section
from demur_cli.formatting import NO_DOMAIN, count, fraction, join_names, share

DEFAULT_MIN_PRECISION = 0.8
DEFAULT_MIN_RECALL = 0.3
_NEARLY_EVERYTHING = 0.8  # a phrase that this share of the items say tells them apart no better than none
_MAX_NAMES = 20  # of verdicts or fields, in an error
_PHRASE_CHARS = 200  # of the phrase, in the title

# A rule that matched an id, a time or a number would say nothing about what an item means.
_STRUCTURE_KEY = re.compile(r"(?i:(^|[\W_])(ids?|uuid|guid|date|time|timestamp|at))$|[a-z](Ids?|IDs?|At)$")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.,]+)?|\d\d? [A-Z][a-z]{2} \d{4} [\d:]+")
_LETTER = re.compile(r"[A-Za-z]{2}|[^\x00-\x7f]")

TriggerVerdict = Literal["pass", "fail", "degenerate"]


class TriggerCounts(TypedDict):
    """How many settled items there are of each sort."""

    items: int
    wanted: int  # should have the rule's verdict
    matched: int  # say the phrase
    right: int  # say the phrase, and should have the rule's verdict
    disagreements: int  # should have the rule's verdict, and the model gave another
    fixes: int  # disagreements that say the phrase
    breaks: int  # say the phrase, though the model rightly gave another verdict
    structure: int  # hold the phrase only in a field's name, an id, a number or a timestamp


class TriggerFigures(TriggerCounts):
    """How the rule does on one group of items. A share with nothing behind it is None."""

    verdict: TriggerVerdict
    reasons: list[str]  # why it does not pass
    precision: float | None
    recall: float | None
    base_rate: float | None


class FalsePositive(TypedDict):
    """An item that says the phrase, and should not have the rule's verdict."""

    decision: str
    item: str
    domain: str | None
    verdict: str | None
    expected: str
    title: str
    field: str  # the one that says the phrase


class TriggerResult(TriggerFigures):
    """How the rule "when an item says `when`, it should be `then`" does, as `--json` prints it."""

    feature: str
    domain: str | None  # the only domain that was counted, if one was named
    when: str
    then: str
    thresholds: dict[str, float]  # the precision and the recall that it needs
    domains: dict[str, TriggerFigures]
    false_positives: list[FalsePositive]


@dataclass(frozen=True)
class Conclusion:
    """What a rule concludes of an item: its verdict, the value of a field, or one more tag."""

    field: FieldSpec
    value: Json

    @classmethod
    def parse(cls, text: str, feature: str, spec: OutputSpec) -> "Conclusion":
        """Read the value of `--then`. Raise InputError if the feature could not give it."""
        if spec.verdict:
            if text not in spec.verdicts:
                verdicts = join_names(spec.verdicts, _MAX_NAMES)
                raise InputError(f"{quote(text)} is not a verdict of {feature}. Use one of: {verdicts}.")
            return cls(spec.verdict, text)
        fields = {field.name: field for field in spec.values if field.form != "text"}
        if not fields:
            raise InputError(
                f"A trigger has no meaning for {feature}, which writes text and gives no verdict. "
                "Test a change to it with `demur try`, and its quality with `demur compare`."
            )
        name, equals, typed = text.partition("=")
        field = fields.get(name.strip())
        if field is None or not equals:
            names = join_names(list(fields), _MAX_NAMES)
            raise InputError(f"{feature} has fields, so give --then as NAME=VALUE. NAME is one of: {names}.")
        value = parse_typed(field, typed, recorded=None)
        if field.many and value is None:
            raise InputError(f"Give --then the tag that such an item should have, as {field.name}=TAG.")
        return cls(field, value)

    def narrowed(self, stored: TrafficInput) -> TrafficInput:
        """Leave out what reviewers said about anything else than this verdict, field or tag."""
        spec = OutputSpec.from_json(stored["spec"])
        old = parse_output(spec, items_by_id(stored["input"]), stored["output"], allow_new_fields=True)
        settled: dict[str, SettledItem] = {}
        for item, said in stored["settled"].items():
            checks = [check for check in said["checks"] if self._bears_on(check, is_agreed=said["agreed"])]
            if checks:
                settled[item] = {
                    "agreed": all(is_met(check, old, spec) for check in checks),
                    "checks": checks,
                }
        return {**stored, "settled": settled}

    def call_round(self, fixtures: Sequence[Fixture], is_repeat: bool) -> list[Call]:
        """Stand in for the feature: give each stored output again, with the conclusion for every item."""
        calls = []
        for fixture in fixtures:
            case = fixture.cases[0]
            values = case.parse(case.recorded).values(case.spec)
            for item in case.items:
                named = values.setdefault(item, {})
                tags = as_list(named.get(self.field.name))
                named[self.field.name] = [*tags, self.value] if self.field.many else self.value
            calls.append(Call(build_output(case.spec, values)))
        return calls

    def _bears_on(self, check: Check, *, is_agreed: bool) -> bool:
        field, _, relation, operand, _ = condition_of(check)
        if (field.part, field.name) != (self.field.part, self.field.name):
            return False
        if relation == "has":
            return self.field.contains([operand], self.value)
        # The correction of a whole list does not say whether the model had this one tag right.
        return is_agreed or not self.field.many


@dataclass(frozen=True)
class Trigger:
    """A candidate rule, where it is tried, and what it needs to pass."""

    feature: str
    domain: str | None
    when: str
    then: str  # as it was typed
    conclusion: Conclusion
    min_precision: float
    min_recall: float


def try_trigger(trigger: Trigger, traffic: Sequence[TrafficInput]) -> TriggerResult:
    """Count what a rule would fix and break, and decide whether it passes."""
    conclusion = trigger.conclusion
    _, items = try_change([conclusion.narrowed(stored) for stored in traffic], conclusion.call_round)
    by_domain: dict[str, Counter[str]] = defaultdict(Counter)
    false_positives = []
    for item in items:
        if item.id not in item.stored["settled"]:
            continue
        fields = item.result.case.items[item.id]
        match = field_that_says(trigger.when, fields)
        is_fixed = item.outcome == "fixed"
        is_right = is_fixed or item.outcome == "kept"
        counts = by_domain[item.stored["domain"] or NO_DOMAIN]
        counts.update(items=1, wanted=is_right, disagreements=is_fixed)
        if match:
            counts.update(matched=1, right=is_right, fixes=is_fixed, breaks=item.outcome == "broke")
        elif has_words(jsontext.dumps(without_files(fields)), trigger.when):
            counts.update(structure=1)
        if match and not is_right:
            false_positives.append(_false_positive(item, match))

    domains = {}
    if by_domain.keys() != {NO_DOMAIN}:
        for name in sorted(by_domain, key=str.casefold):
            domains[name] = _figures(by_domain[name], trigger)
    return {
        "feature": trigger.feature,
        "domain": trigger.domain,
        "when": trigger.when,
        "then": trigger.then,
        **_figures(sum(by_domain.values(), Counter()), trigger),
        "thresholds": {"precision": trigger.min_precision, "recall": trigger.min_recall},
        "domains": domains,
        "false_positives": false_positives,
    }


def field_that_says(phrase: str, value: Json, path: str = "") -> str | None:
    """Find the first text inside an item that has the phrase as whole words, and return its path."""
    if isinstance(value, str) and not is_file(value):
        text = _TIMESTAMP.sub("|", value)
        return path if _LETTER.search(text) and has_words(text, phrase) else None
    parts = []
    if isinstance(value, dict):
        parts = [(f"{path}.{key}", part) for key, part in value.items() if not _STRUCTURE_KEY.search(key)]
    elif isinstance(value, list):
        parts = [(path, part) for part in value]
    return next(filter(None, (field_that_says(phrase, part, name.lstrip(".")) for name, part in parts)), None)


def _false_positive(item: TriedItem, field: str) -> FalsePositive:
    return {
        "decision": item.stored["decision"],
        "item": item.id,
        "domain": item.stored["domain"],
        "verdict": item.old.verdict(item.id),
        "expected": " and ".join(expected_text(check, {}) for check in item.result.case.checks),
        "title": item.title,
        "field": field,
    }


def _figures(counted: Counter[str], trigger: Trigger) -> TriggerFigures:
    counts = cast(TriggerCounts, {name: int(counted[name]) for name in TriggerCounts.__annotations__})
    verdict: TriggerVerdict = "degenerate"
    reasons = _why_degenerate(counts)
    if not reasons:
        reasons = _shortfalls(counts, trigger)
        verdict = "fail" if reasons else "pass"
    return {
        "verdict": verdict,
        "reasons": reasons,
        "precision": share(counts["right"], counts["matched"]),
        "recall": share(counts["fixes"], counts["disagreements"]),
        "base_rate": share(counts["wanted"], counts["items"]),
        **counts,
    }


def _why_degenerate(counts: TriggerCounts) -> list[str]:
    """Say why the rule's figures would mean nothing, if they would."""
    matched, items = counts["matched"], counts["items"]
    if matched and matched / items >= _NEARLY_EVERYTHING:
        return [
            f"It matches nearly everything, {matched:,} of {count(items, 'item')}, so its "
            "precision is only the base rate. Choose words that set the mistaken items apart."
        ]
    if counts["structure"] and not matched:
        items_have = count(counts["structure"], "item has", "items have")
        return [
            f"It matches only structure: {items_have} it in a field "
            "name, an id, a number, a timestamp or punctuation, and none says it. Use words from the text."
        ]
    return []


def _shortfalls(counts: TriggerCounts, trigger: Trigger) -> list[str]:
    """List the conditions for passing that the rule does not meet."""
    right, matched = counts["right"], counts["matched"]
    fixes, disagreements = counts["fixes"], counts["disagreements"]
    if not matched:
        return ["No answered item says this whole phrase. Try a shorter one, or answer more items."]
    reasons = []
    precision = right / matched
    base_rate = counts["wanted"] / counts["items"]
    if precision < trigger.min_precision:
        reasons.append(f"Precision, {fraction(right, matched)}, is under {trigger.min_precision:g}.")
    elif precision <= base_rate < 1:
        reasons.append(f"Precision is no better than calling every item {quote(trigger.then)}.")
    if not disagreements:
        reasons.append(f"No disagreement asks for {quote(trigger.then)}, so there is nothing for it to fix.")
    elif fixes / disagreements < trigger.min_recall:
        reasons.append(f"Recall, {fraction(fixes, disagreements)}, is under {trigger.min_recall:g}.")
    # Where most items should have this verdict, a common word is precise and still does harm.
    if fixes and counts["breaks"] >= fixes:
        reasons.append(f"It would break {count(counts['breaks'], 'right verdict')} to fix {fixes:,}.")
    return reasons


def describe(result: TriggerResult) -> Iterator[Block]:
    """Give the figures, the false positives and the verdict."""
    then, needed = result["then"], result["thresholds"]
    subject = "an item" if result["domain"] is None else f"an item in {result['domain']}"
    yield Heading(f"When {subject} says {quote(result['when'], _PHRASE_CHARS)}, it should be {then}", level=1)
    yield (
        f"It matches {result['matched']:,} of {count(result['items'], 'answered item')}. It would fix "
        f"{count(result['fixes'], 'disagreement')} and break {count(result['breaks'], 'right verdict')}."
    )
    precision, recall = _shares(result)
    rows = [
        ["precision", f"matches that should be {then}", precision, f"{needed['precision']:g}"],
        ["recall", f"disagreements for {then} that it fixes", recall, f"{needed['recall']:g}"],
        ["base rate", f"items that should be {then}", fraction(result["wanted"], result["items"]), ""],
    ]
    yield from section("Figures", Table(["", "the share of", "found", "needed"], rows, text_columns=2))

    domains = result["domains"]
    if len(domains) > 1:
        rows = [
            [name, each["verdict"], *_shares(each), f"{each['breaks']:,}"] for name, each in domains.items()
        ]
        yield from section(
            "By domain", Table(["domain", "", "precision", "recall", "breaks"], rows, text_columns=2)
        )
    wrong = [
        f"{each['title']} [{each['decision']}, {each['item']}] should be {each['expected']}"
        for each in result["false_positives"]
    ]
    yield from section(f"False positives ({len(wrong):,})", Bullets(wrong))

    yield Heading(f"Verdict: {result['verdict']}")
    yield from result["reasons"]


def _shares(figures: TriggerFigures) -> tuple[str, str]:
    """Write the precision and the recall."""
    return fraction(figures["right"], figures["matched"]), fraction(
        figures["fixes"], figures["disagreements"]
    )

"""Trying "when an item says this, it should have that verdict" on the items that reviewers have settled."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypedDict, cast

from demur.domain import jsontext
from demur.domain.checks import Check, condition_of, expected_text, is_met
from demur.domain.errors import InputError
from demur.domain.fields import FieldSpec, as_list
from demur.domain.inputs import is_file, items_by_id, title_of, without_files
from demur.domain.jsontext import Json, quote
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import parse_output
from demur.domain.payloads import TrafficInput
from demur.domain.values import parse_typed
from demur.domain.words import has_words
from demur_cli.document import Block, Bullets, Heading, Table, section
from demur_cli.formatting import count, fraction, join_names, share

_NEARLY_EVERYTHING = 0.8  # a phrase that this share of the items say tells them apart no better than none
_MAX_NAMES = 20  # of verdicts or fields, in an error
_PHRASE_CHARS = 200  # of the phrase, in the title

# A rule that matched an id, a time or a number would say nothing about what an item means.
_STRUCTURE_KEY = re.compile(r"(?i:(^|[\W_])(ids?|uuid|guid|date|time|timestamp|at))$|[a-z](Ids?|IDs?|At)$")
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.,]+)?|\d\d? [A-Z][a-z]{2} \d{4} [\d:]+")
_LETTER = re.compile(r"[A-Za-z]{2}|[^\x00-\x7f]")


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


class FalsePositive(TypedDict):
    """An item that says the phrase, and should not have the rule's verdict."""

    decision: str
    item: str
    title: str
    expected: str


class TriggerResult(TriggerCounts):
    """How a rule does, as `--json` prints it. A share with nothing behind it is None."""

    verdict: Literal["pass", "fail", "degenerate"]
    reasons: list[str]  # why it does not pass
    precision: float | None
    recall: float | None
    base_rate: float | None
    false_positives: list[FalsePositive]


@dataclass(frozen=True)
class Trigger:
    """The rule "when an item says `when`, it should be `then`", and what it needs to pass."""

    when: str
    then: str  # a verdict, or NAME=VALUE for the value of a field or one more tag
    min_precision: float
    min_recall: float


def try_trigger(trigger: Trigger, spec: OutputSpec, traffic: Iterable[TrafficInput]) -> TriggerResult:
    """Count what a rule would fix and break, and decide whether it passes."""
    field, value = _parse_then(trigger.then, spec)
    counted: Counter[str] = Counter()
    false_positives = []
    for stored in traffic:
        own_spec = OutputSpec.from_json(stored["spec"])
        items = items_by_id(stored["input"])
        old = parse_output(own_spec, items, stored["output"], allow_new_fields=True)
        for id, said in stored["settled"].items():
            checks = [each for each in said["checks"] if _bears_on(each, field, value, said["agreed"])]
            if not checks:
                continue
            new = value
            if field.many:
                new = [tag for tag in as_list(old.value(id, field)) if not field.contains([value], tag)]
                new.append(value)
            was_right = all(is_met(check, old, own_spec) for check in checks)
            is_right = all(condition_of(check, own_spec).holds(new) for check in checks)
            is_fix = is_right and not was_right
            counted.update(items=1, wanted=is_right, disagreements=is_fix)
            if says(trigger.when, items[id]):
                counted.update(matched=1, right=is_right, fixes=is_fix, breaks=was_right and not is_right)
                if not is_right:
                    asked = " and ".join(expected_text(check, {}) for check in checks)
                    title = title_of(items[id], stored["input"])
                    wrong = FalsePositive(decision=stored["decision"], item=id, title=title, expected=asked)
                    false_positives.append(wrong)
            elif has_words(jsontext.dumps(without_files(items[id])), trigger.when):
                counted.update(structure=1)

    counts = cast(TriggerCounts, {name: int(counted[name]) for name in TriggerCounts.__annotations__})
    degenerate = _why_degenerate(counts)
    reasons = degenerate or _shortfalls(counts, trigger)
    verdict: Literal["pass", "fail"] = "fail" if reasons else "pass"
    return {
        "verdict": "degenerate" if degenerate else verdict,
        "reasons": reasons,
        "precision": share(counts["right"], counts["matched"]),
        "recall": share(counts["fixes"], counts["disagreements"]),
        "base_rate": share(counts["wanted"], counts["items"]),
        **counts,
        "false_positives": false_positives,
    }


def _parse_then(text: str, spec: OutputSpec) -> tuple[FieldSpec, Json]:
    """Read `--then` as a named value and what it should be. Raise InputError if the feature has no such."""
    if spec.verdict:
        if text not in spec.verdicts:
            verdicts = join_names(spec.verdicts, _MAX_NAMES)
            raise InputError(f"{quote(text)} is not a verdict of this feature. Use one of: {verdicts}.")
        return spec.verdict, text
    fields = {field.name: field for field in spec.values if field.form != "text"}
    if not fields:
        raise InputError("A trigger has no meaning for text. Test a change to it with `demur try`.")
    name, equals, typed = text.partition("=")
    field = fields.get(name.strip())
    if field is None or not equals:
        names = join_names(list(fields), _MAX_NAMES)
        raise InputError(f"This feature has fields, so give --then as NAME=VALUE. NAME is one of: {names}.")
    value = parse_typed(field, typed, recorded=None)
    if field.many and value is None:
        raise InputError(f"Give --then the tag that such an item should have, as {field.name}=TAG.")
    return field, value


def _bears_on(check: Check, field: FieldSpec, value: Json, is_agreed: bool) -> bool:
    """Return whether a check is about this verdict, field or tag."""
    checked, _, relation, operand, _ = condition_of(check)
    if (checked.part, checked.name) != (field.part, field.name):
        return False
    if relation == "has":
        return field.contains([operand], value)
    # The correction of a whole list does not say whether the model had this one tag right.
    return is_agreed or not field.many


def says(phrase: str, value: Json) -> bool:
    """Return whether any one text inside an item has the phrase as whole words."""
    if isinstance(value, dict):
        return any(says(phrase, part) for key, part in value.items() if not _STRUCTURE_KEY.search(key))
    if isinstance(value, list):
        return any(says(phrase, part) for part in value)
    if not isinstance(value, str) or is_file(value):
        return False
    text = _TIMESTAMP.sub("|", value)
    return bool(_LETTER.search(text)) and has_words(text, phrase)


def _why_degenerate(counts: TriggerCounts) -> list[str]:
    """Say why the rule's figures would mean nothing, if they would."""
    matched, items = counts["matched"], counts["items"]
    if matched and matched / items >= _NEARLY_EVERYTHING:
        return [f"It matches nearly everything, {matched:,} of {items:,}. Choose words that set items apart."]
    if counts["structure"] and not matched:
        return ["It matches only structure, such as a field's name, an id or a time. Use words of the text."]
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


def describe(trigger: Trigger, result: TriggerResult) -> Iterator[Block]:
    """Give the figures, the false positives and the verdict."""
    then = trigger.then
    yield Heading(f"When an item says {quote(trigger.when, _PHRASE_CHARS)}, it should be {then}", level=1)
    yield (
        f"It matches {result['matched']:,} of {count(result['items'], 'answered item')}. It would fix "
        f"{count(result['fixes'], 'disagreement')} and break {count(result['breaks'], 'right verdict')}."
    )
    rows = [
        ["precision", f"matches that should be {then}", fraction(result["right"], result["matched"])],
        ["recall", f"misses of {then} that it fixes", fraction(result["fixes"], result["disagreements"])],
        ["base rate", f"items that should be {then}", fraction(result["wanted"], result["items"])],
    ]
    yield from section("Figures", Table(["", "the share of", "found"], rows, text_columns=2))
    wrong = [
        f"{each['title']} [{each['decision']}, {each['item']}] should be {each['expected']}"
        for each in result["false_positives"]
    ]
    yield from section(f"False positives ({len(wrong):,})", Bullets(wrong))
    yield Heading(f"Verdict: {result['verdict']}")
    yield from result["reasons"]

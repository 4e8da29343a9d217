"""Finding the constant values of fields that meet the most checks, and the fields that they would fool."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.check_ops import Check
from demur.domain.checks import is_met
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.outputs import ItemOutput, ParsedOutput
from demur_cli.audit.findings import Finding, how_to_pin
from demur_cli.formatting import count

_MAX_CANDIDATES = 5  # of the whole values that checks ask for, only the commonest are tried
_MIN_CASES_ON_A_FIELD = 5  # Fewer may all ask for one value by chance.


@dataclass
class _FieldChecks:
    """The checks on one field, each with its case."""

    name: str
    checks: list[tuple[Check, Case]] = field(default_factory=list)

    def count_met(self, value: Json) -> int:
        """Count the checks that this value of the field meets."""
        item_output = ItemOutput(fields={self.name: value})
        met = 0
        for check, case in self.checks:
            parsed = ParsedOutput("ok", by_item={str(check["item"]): item_output})
            met += is_met(check, parsed, case.spec)
        return met

    def best_value(self) -> Json:
        """Find the value that meets most checks: one that is asked for whole, or the tags that are wanted."""
        whole_values: Counter[str] = Counter()  # as JSON text, since a list cannot be a key
        tag_votes: Counter[str] = Counter()
        for check, _ in self.checks:
            if check["op"] == "field":
                whole_values[jsontext.dumps(check["is"])] += 1
            elif check["op"] == "has":
                tag_votes[jsontext.dumps(check["value"])] += 1
            else:
                tag_votes[jsontext.dumps(check["value"])] -= 1
        candidates = [jsontext.loads(text) for text, _ in whole_values.most_common(_MAX_CANDIDATES)]
        if tag_votes:
            candidates.append([jsontext.loads(text) for text, votes in tag_votes.items() if votes > 0])
        return max(candidates, key=self.count_met)


def best_constants(cases: Sequence[Case]) -> JsonObject:
    """Return the value of each field that meets most of its checks, leaving out those that are empty."""
    values = {}
    for checks in _checks_by_field(cases):
        value = checks.best_value()
        if value is not None and value != []:
            values[checks.name] = value
    return values


def every_tag(cases: Sequence[Case]) -> JsonObject:
    """Return all the choices of each field that is a list or, if it has none, the tags that checks name."""
    tags_by_field: dict[str, dict[str, Json]] = {}  # each tag by its JSON text
    for case in cases:
        for spec in case.spec.fields:
            if not spec.many:
                continue
            named = [
                check["value"] for check in case.checks if "value" in check and check["name"] == spec.name
            ]
            for tag in spec.choices or named:
                tags_by_field.setdefault(spec.name, {})[jsontext.dumps(tag)] = tag
    return {name: list(tags.values()) for name, tags in tags_by_field.items()}


def find_unguarded_fields(cases: Sequence[Case]) -> Iterator[Finding]:
    """Yield a warning for each field whose checks one value meets, though other fields stop the cheats."""
    constants = best_constants(cases)
    if all(case.passes({"fields": dict.fromkeys(case.items, constants)}) for case in cases):
        return  # The cheat's own finding says so.
    for checks in _checks_by_field(cases):
        field_cases = list({case.id: case for _, case in checks.checks}.values())
        value = checks.best_value()
        if len(field_cases) < _MIN_CASES_ON_A_FIELD or checks.count_met(value) < len(checks.checks):
            continue
        yield Finding(
            "warning",
            "field_unguarded",
            f"Always giving {quote(value)} meets every check on {quote(checks.name)}, "
            f"in {count(len(field_cases), 'case')}.",
            f"Pin an item that rightly got another value: {how_to_pin(cases[0].feature)}",
            field_cases,
        )


def _checks_by_field(cases: Sequence[Case]) -> list[_FieldChecks]:
    by_name: dict[str, _FieldChecks] = {}
    for case in cases:
        for check in case.checks:
            if check["op"] in ("field", "has", "has_not"):
                name = check["name"]
                by_name.setdefault(name, _FieldChecks(name)).checks.append((check, case))
    return list(by_name.values())

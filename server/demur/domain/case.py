"""A case, as one line of a case file holds it."""

from dataclasses import dataclass
from functools import cached_property

from demur.domain import jsontext
from demur.domain.checks import Check, case_id, check_error, checked_item, is_met
from demur.domain.errors import FieldError, InputError
from demur.domain.feature import INCLUDE, KINDS, OMIT
from demur.domain.inputs import items_by_id, title_of, validate_input
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.outputs import ParsedOutput, parse_output

FORMAT = 1
ERASED = "erased"
UNJUDGED = "unjudged"


def withdrawal(id: str, why: str) -> JsonObject:
    return {"format": FORMAT, "withdraws": id, "why": why}


def validate_format(line: Json) -> None:
    if not isinstance(line, dict):
        raise InputError(f"{quote(line)} is not a case. Each line holds one JSON object.")
    format = line.get("format", FORMAT)
    if type(format) is not int or format != FORMAT:
        fix = "Upgrade Demur." if type(format) is int and format > FORMAT else f"Write it as {FORMAT}."
        raise InputError.at("format", f"is {quote(format)}, and this Demur reads {FORMAT}. {fix}")


@dataclass(frozen=True)
class Case:
    id: str
    feature: str
    kind: str
    verdicts: tuple[str, ...]
    input: JsonObject
    checks: list[Check]
    line: JsonObject  # the whole line, for `recorded` and for fields that this release does not know
    domain: str | None = None
    rule_version: int | None = None
    fault: str | None = None
    note: str | None = None
    source: str | None = None
    shape: str | None = None

    @classmethod
    def from_json(cls, line: Json) -> "Case":
        """Validate a line. One written by hand needs only `kind` or `verdicts`, `input` and `checks`."""
        validate_format(line)
        ids = set(validate_input(line.get("input")))
        errors = jsontext.find_errors(line.get("recorded"), "recorded", repeats=True)
        kind = line.get("kind", "verdict")
        verdicts = [INCLUDE, OMIT] if kind == "selection" else line.get("verdicts")
        checks = line.get("checks")
        if kind not in KINDS:
            errors.append(FieldError("kind", f"is {quote(kind)}. Use verdict or selection."))
        elif not (isinstance(verdicts, list) and verdicts and all(isinstance(v, str) for v in verdicts)):
            errors.append(FieldError("verdicts", 'must list the verdicts, unless "kind" is "selection".'))
        elif not isinstance(checks, list):
            errors.append(FieldError("checks", "must be a list. An empty one requires only a valid output."))
        else:
            errors += jsontext.find_errors(checks, "checks")
            for place, check in enumerate(checks):
                if fault := check_error(check, kind, verdicts, ids):
                    errors.append(FieldError(f"checks[{place}]", fault))
        texts = {name: line.get(name) for name in ("domain", "fault", "note", "source", "shape")}
        for name in ("id", "feature", *texts):
            if not isinstance(line.get(name), str | None):
                errors.append(FieldError(name, "must be text."))
        if not isinstance(line.get("rule_version"), int | None):
            errors.append(FieldError("rule_version", "must be a whole number."))
        if errors:
            raise InputError.naming(errors)
        feature = line.get("feature") or ""
        id = line.get("id") or case_id(feature, line["input"], checks)
        version = line.get("rule_version")
        return cls(
            id, feature, kind, tuple(verdicts), line["input"], checks, line, rule_version=version, **texts
        )

    @cached_property
    def items(self) -> dict[str, JsonObject]:
        return items_by_id(self.input)

    @property
    def is_pin(self) -> bool:
        return self.shape is not None

    def parse(self, output: Json) -> ParsedOutput:
        return parse_output(self.kind, self.verdicts, self.items, output)

    def passes(self, output: Json) -> bool:
        parsed = self.parse(output)
        return parsed.status == "ok" and all(is_met(check, parsed) for check in self.checks)

    @property
    def direction(self) -> str:
        """The direction of error, such as `skip → comment`."""
        if self.is_pin:
            return f"pin: {self.shape}"
        if len(self.checks) != 1 or "item" not in self.checks[0]:
            return "other"
        check = self.checks[0]
        if check["op"] == "before":
            return "order"
        said = self.parse(self.line.get("recorded")).verdict(str(check["item"]))
        return f"{said or UNJUDGED} → {check.get('is', check['op'])}"


def case_item(case: Case) -> str | None:
    """The first item that the case judges."""
    return next((item for check in case.checks if (item := checked_item(check)) is not None), None)


def case_title(case: Case) -> str:
    if (item := case_item(case)) is not None:
        return title_of(case.items[item])
    return "the prose" if case.checks else "the whole output"

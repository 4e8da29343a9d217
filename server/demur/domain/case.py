"""A case, as one line of a case file holds it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Final, NotRequired, TypedDict, TypeGuard

from demur.domain import jsontext
from demur.domain.checks import Check, case_id, check_error, checked_item, direction_of, outcome_of
from demur.domain.errors import FieldError, InputError
from demur.domain.evaluator import condition_of
from demur.domain.feature import spec_errors
from demur.domain.fields import PROSE
from demur.domain.inputs import as_id, items_by_id, title_of, validate_input
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec, SpecJson
from demur.domain.outputs import ParsedOutput, parse_output
from demur.domain.wording import actual_text, expected_text

FORMAT: Final = 1  # the version of the case file's format
ERASED: Final = "erased"  # why a case was withdrawn, when a person's data was erased
DEFAULT_SHAPE: Final = "agreed"  # the shape of a pin that nobody has named

_DIGEST_CHARS = 12
_TEXT_FIELDS = ("id", "feature", "domain", "fault", "note", "source", "shape")


class CaseLine(SpecJson):
    """A case as the server writes it. `docs/cases.md` explains each field."""

    format: int
    id: str
    feature: str
    domain: str | None
    input: JsonObject
    checks: list[Check]
    recorded: Json
    rule_version: int
    fault: str | None
    note: str | None
    source: str | None
    shape: str | None
    at: str
    rule_digest: str
    note_digest: NotRequired[str]
    reaffirmed_version: NotRequired[int]
    decided_rule_digest: NotRequired[str]  # of the rule on the day, once `rule_digest` is a later one's
    replaces: NotRequired[list[str]]
    unconfirmed: NotRequired[bool]
    redacted: NotRequired[bool]


class WithdrawalLine(TypedDict):
    """The line that takes a case out of force."""

    format: int
    withdraws: str
    why: str
    redacted: NotRequired[bool]


def text_digest(text: str) -> str:
    """Return a short hash of a rule or a note, by which a case file can tell that the text has changed."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:_DIGEST_CHARS]


def withdrawal(id: str, why: str) -> WithdrawalLine:
    """Build the line that withdraws a case."""
    return {"format": FORMAT, "withdraws": id, "why": why}


def is_withdrawal(line: CaseLine | WithdrawalLine) -> TypeGuard[WithdrawalLine]:
    """Return whether a line of a case file withdraws a case."""
    return "withdraws" in line


def validate_format(line: Json) -> None:
    """Raise InputError unless the line is a case or a withdrawal in a format that this release reads."""
    if not isinstance(line, dict):
        raise InputError(f"{quote(line)} is not a case. Each line holds one JSON object.")
    version = line.get("format", FORMAT)
    if type(version) is not int or version != FORMAT:
        raise InputError.at("format", f"is {quote(version)}, not {FORMAT}. Upgrade Demur, or correct it.")
    if not isinstance(line.get("withdraws", ""), str):
        raise InputError.at("withdraws", "must be the id of a case.")


@dataclass(frozen=True)
class Case:
    """A frozen input, and the checks that an output for it must meet."""

    id: str
    feature: str
    spec: OutputSpec
    input: JsonObject
    items: dict[str, JsonObject] = field(repr=False, compare=False)  # the input's items, by id
    checks: list[Check]
    line: JsonObject  # the whole line, for `recorded` and for fields that this release does not know
    domain: str | None = None
    rule_version: int | None = None
    fault: str | None = None
    note: str | None = None
    shape: str | None = None

    @classmethod
    def from_json(cls, line: Json) -> "Case":
        """Validate a line. One written by hand needs only `kind` or `verdicts`, `input` and `checks`."""
        validate_format(line)
        validate_input(line.get("input"))
        errors = list(_line_errors(line))
        if errors:
            raise InputError.naming(errors)
        case = cls.from_store(line)
        for index, check in enumerate(case.checks):
            message = check_error(check, case.spec, case.items)
            if message:
                raise InputError.at(f"checks[{index}]", message)
        return case

    @classmethod
    def from_store(cls, line: Json) -> "Case":
        """Build a case from a line that is known to be valid, as the store's are."""
        feature = line.get("feature") or ""
        return cls(
            id=line.get("id") or case_id(feature, line["input"], line["checks"]),
            feature=feature,
            spec=OutputSpec.from_json(line),
            input=line["input"],
            items=items_by_id(line["input"]),
            checks=line["checks"],
            line=line,
            domain=line.get("domain"),
            rule_version=line.get("rule_version"),
            fault=line.get("fault"),
            note=line.get("note"),
            shape=line.get("shape"),
        )

    @property
    def recorded(self) -> Json:
        """The output on the day, with any verdict that has been renamed since under its new name."""
        recorded = self.line.get("recorded")
        names = self.line.get("renamed")
        if not names or not isinstance(recorded, dict) or not isinstance(recorded.get("verdicts"), dict):
            return recorded
        verdicts = {item: _renamed_entry(entry, names) for item, entry in recorded["verdicts"].items()}
        return {**recorded, "verdicts": verdicts}

    @property
    def decided_rule_digest(self) -> str | None:
        """The digest of the rule that the model was given on the day, which an old input may hold."""
        return as_id(self.line.get("decided_rule_digest") or self.line.get("rule_digest"))

    @property
    def is_pin(self) -> bool:
        """Whether the case keeps something that the model got right, rather than a disagreement."""
        return self.shape is not None

    @property
    def item(self) -> str | None:
        """The id of the first item that the case checks, or None if it checks no item."""
        for check in self.checks:
            item = checked_item(check)
            if item is not None:
                return item
        is_about_calls = any("tool" in check for check in self.checks)
        if len(self.items) == 1 and (is_about_calls or PROSE in self.spec.values):
            return next(iter(self.items))
        return None

    @property
    def title(self) -> str:
        """A line that tells a person what the case is about."""
        if self.item is not None:
            return title_of(self.items[self.item], self.input)
        if self.checks:
            return f"the {condition_of(self.checks[0]).field.name}"
        return "the whole output"

    @property
    def direction(self) -> str:
        """The direction of error, such as `skip → comment`."""
        if self.is_pin:
            return f"pin: {self.shape}"
        checked_items = {checked_item(check) for check in self.checks} - {None}
        if not self.checks or len(checked_items) > 1:
            return "other"
        return direction_of(self.checks, self.parse(self.recorded), self.spec)

    @property
    def expected_text(self) -> str:
        """What the case asks for, in words."""
        return ", ".join(expected_text(check, self.items) for check in self.checks) or "a valid output"

    @property
    def recorded_text(self) -> str | None:
        """What the recorded output had where the checks look, or None if the case has no such output."""
        if self.recorded is None:
            return None
        parsed = self.parse(self.recorded)
        if self.checks:
            return ", ".join(dict.fromkeys(actual_text(check, parsed) for check in self.checks))
        if parsed.status == "ok":
            return parsed.prose or "a valid output"
        return f"an output with the status {parsed.status}"

    @property
    def recorded_reason(self) -> str | None:
        """The reason that the model gave for the case's item on the day."""
        return self.parse(self.recorded).reason(self.item)

    def widened(self, today: OutputSpec) -> "Case":
        """Return the case with the verdicts, fields and choices that its feature has gained since.

        A named value stays as it was if a check on it would no longer mean the same.
        """
        if today == self.spec:
            return self
        spec = self.spec.widened(today)
        for check in self.checks:
            if self._means_the_same(check, spec, today):
                continue
            named = condition_of(check, self.spec).field
            if named.part == "verdict":
                return self
            fields = tuple(named if new.name == named.name else new for new in spec.fields)
            spec = replace(spec, fields=fields)
        return replace(self, spec=spec)

    def _means_the_same(self, check: Check, widened: OutputSpec, today: OutputSpec) -> bool:
        """Return whether a check is as before. A bound is not, if its scale was reordered or it is gone."""
        if check_error(check, widened, self.items):
            return False
        if check["op"] not in ("at_most", "at_least"):
            return True
        before, after = condition_of(check, self.spec), condition_of(check, widened)
        known = [widened.todays_name(choice) for choice in before.field.choices or ()]
        is_in_order = known == [choice for choice in after.field.choices or () if choice in known]
        return is_in_order and not check_error(check, today, self.items)

    def parse(self, output: Json) -> ParsedOutput:
        """Parse an output for this case's input."""
        return parse_output(self.spec, self.items, output, allow_new_fields=True)

    def passes(self, output: Json) -> bool:
        """Return whether an output is valid and meets every check."""
        return outcome_of(self.checks, self.parse(output), self.spec) == "passed"


def _renamed_entry(entry: Json, names: dict[str, str]) -> Json:
    """Rename the verdict of one item, which is given as text or inside an object."""
    if isinstance(entry, dict):
        return {**entry, "verdict": _renamed_entry(entry.get("verdict"), names)}
    if isinstance(entry, str):
        return names.get(entry, entry)
    return entry


def _are_texts(values: Json) -> bool:
    return isinstance(values, list) and set(map(type, values)) <= {str}


def _line_errors(line: JsonObject) -> Iterator[FieldError]:
    """Yield what is wrong with a case's line, apart from its input and the meaning of its checks."""
    kind = line.get("kind", "verdict")
    yield from spec_errors(kind, line)
    if kind == "verdict" and not (line.get("verdicts") and _are_texts(line["verdicts"])):
        yield FieldError("verdicts", 'must be listed, unless "kind" is selection, fields or text.')
    renamed = line.get("renamed")
    if renamed and not (isinstance(renamed, dict) and _are_texts(list(renamed.values()))):
        yield FieldError("renamed", "must be an object from each old verdict to its new name.")
    if not isinstance(line.get("checks"), list):
        yield FieldError("checks", "must be a list. An empty one requires only a valid output.")
    if "replaces" in line and not _are_texts(line["replaces"]):
        yield FieldError("replaces", "must be a list of the ids of earlier cases.")
    for name, value in line.items():
        if name in _TEXT_FIELDS and value is not None and type(value) is not str:
            yield FieldError(name, "must be text.")
        elif name in ("rule_version", "reaffirmed_version") and not isinstance(value, int | None):
            yield FieldError(name, "must be a whole number.")
        elif name in ("checks", "recorded"):
            yield from jsontext.find_errors(value, name)

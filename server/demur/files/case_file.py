"""Reading a case file, and choosing among its cases. The last line about an id says if it is in force."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from demur.domain.case import ERASED, Case, WithdrawalLine, validate_format
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject, quote
from demur.files.jsonl import SharedValues, located, read_json_lines


class _HasId(Protocol):
    @property
    def id(self) -> str: ...


ParsedCase = TypeVar("ParsedCase", bound=_HasId)


class CaseLedger(Generic[ParsedCase]):
    """Which cases are in force and which are withdrawn, after the lines that have been applied.

    `parse_case` decides what is held for a case: a replay needs all of it, and an export very little.
    """

    def __init__(self, parse_case: Callable[[JsonObject], ParsedCase]) -> None:
        self._parse_case = parse_case
        self.in_force: dict[str, ParsedCase] = {}  # by id, in the order in which they came into force
        self.withdrawn: dict[str, str] = {}  # why, by id
        self.erased: set[str] = set()  # the ids of the cases whose earlier text must not be kept

    @property
    def cases(self) -> list[ParsedCase]:
        """The cases in force, in the order in which they came into force."""
        return list(self.in_force.values())

    def apply(self, line: Json) -> ParsedCase | None:
        """Validate and apply the next line. Return its case, or None if it is a withdrawal."""
        validate_format(line)
        if "withdraws" in line:
            self._withdraw(line)
            return None
        case = self._parse_case(line)
        self.in_force[case.id] = case
        self.withdrawn.pop(case.id, None)
        return case

    def _withdraw(self, line: WithdrawalLine) -> None:
        id: Json = line["withdraws"]
        if not isinstance(id, str):
            raise InputError.at("withdraws", "must be the id of a case.")
        self.in_force.pop(id, None)
        self.withdrawn[id] = str(line.get("why"))
        if erases_text(line):
            self.erased.add(id)


class CaseParser:
    """Parses case lines so that the cases share one copy of each distinct input and recorded output."""

    def __init__(self) -> None:
        self._values = SharedValues()
        self._items_by_input: dict[int, dict[str, JsonObject]] = {}  # by the identity of the shared input

    def parse(self, line: JsonObject) -> Case:
        """Validate a line and return its case."""
        case = Case.from_json(line)
        input = self._values.share(case.input)
        items = self._items_by_input.setdefault(id(input), case.items)
        shared_line = {**line, "input": input}
        if "recorded" in line:
            shared_line["recorded"] = self._values.share(line["recorded"])
        return replace(case, input=input, items=items, line=shared_line)


def erases_text(line: WithdrawalLine) -> bool:
    """Return whether a withdrawal says that the case's earlier lines hold text that has been erased."""
    return line.get("why") == ERASED or bool(line.get("redacted"))


def read_ledger(path: Path) -> CaseLedger[Case]:
    """Read a whole case file."""
    ledger = CaseLedger(CaseParser().parse)
    for number, line in read_json_lines(path):
        with located(path, number):
            ledger.apply(line)
    return ledger


def ledger_of(lines: Iterable[Json]) -> CaseLedger[Case]:
    """Collect the lines that a store gives."""
    ledger = CaseLedger(CaseParser().parse)
    for line in lines:
        ledger.apply(line)
    return ledger


def read_cases(path: str | Path) -> list[Case]:
    """Read the cases in force, in the order in which they came into force."""
    return read_ledger(Path(path)).cases


def is_case_file(path: Path) -> bool:
    """Return whether `path` is a file whose first line is a case or a withdrawal."""
    if not path.is_file():
        return False
    try:
        for _, line in read_json_lines(path):
            return isinstance(line, dict) and ("checks" in line or "withdraws" in line)
    except InputError:
        pass
    return False


def refuse_case_file(path: Path) -> None:
    """Raise InputError if `path`, which is about to be replaced, is a case file (law 7)."""
    if is_case_file(path):
        raise InputError(f"{path} is a case file, and would be overwritten. Name another file.")


def read_case_set(path: str | Path) -> list[Case]:
    """Read the cases in force, ready to replay. A file with none is refused."""
    cases = read_cases(path)
    if not cases:
        raise InputError(
            f"{path} has no case in force, and an empty gate would always be green. "
            "Disagree with something in `demur review`, then run `demur export`."
        )
    return with_newer_verdicts(cases)


def features_of(cases: Iterable[Case]) -> list[str]:
    """List the features that the cases name, sorted."""
    return sorted({case.feature for case in cases if case.feature})


def of_feature(cases: list[Case], feature: str | None) -> list[Case]:
    """Return one feature's cases, or all of them if `feature` is None."""
    if feature is None:
        return cases
    if feature not in features_of(cases):
        raise unknown_feature_error(cases, feature)
    return [case for case in cases if case.feature == feature]


def unknown_feature_error(cases: list[Case], feature: str | None) -> InputError:
    """Say that none of the cases is of this feature, and which features they are of."""
    known = features_of(cases)
    fix = f"Use one of: {', '.join(known)}." if known else "No case names a feature, so leave it out."
    return InputError(f"No case in force is of the feature {quote(feature)}. {fix}")


def newest_cases(cases: Iterable[Case]) -> dict[str, Case]:
    """Find, for each feature, the last case of its newest rule version.

    Without a store, that case is all that is known of the feature as it is today.
    """
    newest: dict[str, Case] = {}
    for case in cases:
        if case.rule_version is None:
            continue
        best = newest.get(case.feature, case)
        if case.rule_version >= (best.rule_version or 0):
            newest[case.feature] = case
    return newest


def with_newer_verdicts(cases: list[Case]) -> list[Case]:
    """Let older cases accept the verdicts, and the choices of fields, that their feature has gained since.

    Otherwise a new verdict, rightly given to an item that nobody judged, would make the output invalid.
    """
    newest = newest_cases(cases)
    return [case if case.rule_version is None else case.widened(newest[case.feature].spec) for case in cases]


def choose_cases(cases: list[Case], domains: Sequence[str], ids: Sequence[str]) -> list[Case]:
    """Keep the cases with these domains and these ids, or all if none is named.

    The start of an id is enough. A name that matches nothing is refused.
    """
    where = ""
    if domains:
        _refuse_unknown_domains(cases, domains)
        cases = [case for case in cases if (case.domain or "") in domains]
        where = " in that domain"
    if not ids:
        return cases
    whole_ids = {_whole_id(cases, start, where) for start in ids}
    return [case for case in cases if case.id in whole_ids]


def _whole_id(cases: list[Case], start: str, where: str) -> str:
    """Find the one id that starts so. The `c_` of the ids that Demur makes may be left out."""
    matches = [case.id for case in cases if case.id.startswith((start, f"c_{start}"))]
    if start in matches:
        return start
    if not matches or not start:
        raise InputError(f"No case in force{where} has the id {quote(start)}. `demur cases` lists them.")
    if len(matches) > 1:
        raise InputError(f"{quote(start)} starts the ids {quote(matches, 150)}. Give more of the id.")
    return matches[0]


def _refuse_unknown_domains(cases: list[Case], domains: Sequence[str]) -> None:
    known = {case.domain or "" for case in cases}
    for domain in domains:
        if cases and domain not in known:
            raise InputError(
                f"No case has the domain {quote(domain)}. Use one of {quote(sorted(known), 400)}."
            )

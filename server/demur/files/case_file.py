"""Reading a case file, and choosing among its cases. The last line about an id says if it is in force."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from demur.domain.case import Case, validate_format
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.files.jsonl import SharedValues, located, read_json_lines


class _CasesInForce:
    """The cases in force after the lines so far. They share one copy of each distinct input and output."""

    def __init__(self) -> None:
        self.by_id: dict[str, Case] = {}  # in the order in which they came into force
        self._values = SharedValues()
        self._first_by_input: dict[int, Case] = {}  # by the identity of the shared input
        self._rule_digests: dict[tuple[str, int | None], str | None] = {}  # by feature and version

    def apply(self, line: Json) -> None:
        """Validate and apply the next line."""
        validate_format(line)
        if "withdraws" in line:
            self.by_id.pop(line["withdraws"], None)
            return
        case = Case.from_json(line)
        # 0.2.0 gave a reaffirmed case only the later rule's digest. An earlier line has that of its own day.
        version = case.feature, case.rule_version
        if "reaffirmed_version" not in line:
            self._rule_digests[version] = case.decided_rule_digest
        elif self._rule_digests.get(version):
            line.setdefault("decided_rule_digest", self._rule_digests[version])
        for part in line.keys() & {"input", "recorded"}:
            line[part] = self._values.share(line[part])
        first = self._first_by_input.setdefault(id(line["input"]), case)
        if first is not case:
            case = replace(case, input=first.input, items=first.items)
        self.by_id[case.id] = case


def read_cases(path: str | Path) -> list[Case]:
    """Read the cases in force, in the order in which they came into force."""
    cases = _CasesInForce()
    path = Path(path)
    for number, line in read_json_lines(path):
        with located(path, number):
            cases.apply(line)
    return list(cases.by_id.values())


def cases_in_force(lines: Iterable[Json]) -> list[Case]:
    """Collect the cases in force from the lines that a store gives."""
    cases = _CasesInForce()
    for line in lines:
        cases.apply(line)
    return list(cases.by_id.values())


def is_case_file(path: Path) -> bool:
    """Return whether `path` is a file whose first line is a case or a withdrawal."""
    if not path.is_file():
        return False
    with suppress(InputError):
        for _, line in read_json_lines(path):
            return isinstance(line, dict) and ("checks" in line or "withdraws" in line)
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
            f"{path} has no case to replay, and an empty gate would always be green. "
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
    known = features_of(cases)
    if feature not in known:
        fix = f"Use one of: {', '.join(known)}." if known else "No case names a feature, so leave it out."
        raise InputError(f"No case is of the feature {quote(feature)}. {fix}")
    return [case for case in cases if case.feature == feature]


def newest_cases(cases: Iterable[Case]) -> dict[str, Case]:
    """Find, for each feature, the last case of its newest rule version.

    Without a store, that case is all that is known of the feature as it is today.
    """
    versioned = [case for case in cases if case.rule_version is not None]
    return {case.feature: case for case in sorted(versioned, key=lambda case: case.rule_version or 0)}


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
    known = sorted({case.domain or "" for case in cases})
    for domain in domains:
        if cases and domain not in known:
            raise InputError(f"No case has the domain {quote(domain)}. Use one of {quote(known, 400)}.")
    if domains:
        cases = [case for case in cases if (case.domain or "") in domains]
    if not ids:
        return cases
    whole_ids = {_whole_id(cases, start) for start in ids}
    return [case for case in cases if case.id in whole_ids]


def _whole_id(cases: list[Case], start: str) -> str:
    """Find the one id that starts so. The `c_` of the ids that Demur makes may be left out."""
    matches = [case.id for case in cases if case.id.startswith((start, f"c_{start}"))]
    if start in matches:
        return start
    if not matches or not start:
        raise InputError(f"No case has the id {quote(start)}, of those chosen. See `demur cases`.")
    if len(matches) > 1:
        raise InputError(f"{quote(start)} starts the ids {quote(matches, 150)}. Give more of the id.")
    return matches[0]

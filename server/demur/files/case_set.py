"""The cases in force, as a gate reads them."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.files.case_file import read_cases
from demur.files.jsonl import read_json_lines


def read_case_set(path: str | Path) -> list[Case]:
    cases = read_cases(path)
    if not cases:
        raise InputError(
            f"{path} has no case in force, and an empty gate would always be green. "
            "Disagree with something in `demur review`, then run `demur export`."
        )
    return with_newer_verdicts(cases)


def features_of(cases: Iterable[Case]) -> list[str]:
    return sorted({case.feature for case in cases if case.feature})


def of_feature(cases: list[Case], feature: str | None) -> list[Case]:
    """One feature's cases, or all of them if none is named."""
    if feature is None:
        return cases
    if feature not in (known := features_of(cases)):
        fix = f"Use one of: {', '.join(known)}." if known else "No case names a feature, so leave it out."
        raise InputError(f"No case in force is of the feature {quote(feature)}. {fix}")
    return [case for case in cases if case.feature == feature]


def is_case_file(path: Path) -> bool:
    try:
        _, line = next(read_json_lines(path), (0, None)) if path.is_file() else (0, None)
    except InputError:
        return False
    return isinstance(line, dict) and bool({"checks", "withdraws"} & line.keys())


def refuse_case_file(path: Path) -> None:
    """Guard a path that is about to be replaced: cases only accumulate (law 7)."""
    if is_case_file(path):
        raise InputError(f"{path} is a case file, and would be overwritten. Name another file.")


def newest_cases(cases: Iterable[Case]) -> dict[str, Case]:
    """A case of each feature's newest rule version: all that a file can know of the current one."""
    versioned = [case for case in cases if case.rule_version is not None]
    return {case.feature: case for case in sorted(versioned, key=lambda case: case.rule_version or 0)}


def with_newer_verdicts(cases: list[Case]) -> list[Case]:
    """Let older cases accept the verdicts that their feature has gained since.

    Otherwise a new verdict, rightly given to an item that nobody judged, would make the output invalid.
    """
    newest = newest_cases(cases)

    def widened(case: Case) -> Case:
        now = newest.get(case.feature, case)
        if case.rule_version is None or case.kind != now.kind or case.verdicts == now.verdicts:
            return case
        verdicts = tuple(dict.fromkeys(case.verdicts + now.verdicts))
        return replace(case, spec=replace(case.spec, verdicts=verdicts))

    return [widened(case) for case in cases]

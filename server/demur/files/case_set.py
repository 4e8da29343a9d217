"""Preparing the cases of a file for a replay."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.files.case_file import read_cases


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
    known = features_of(cases)
    if feature not in known:
        fix = "No case names a feature, so leave it out."
        if known:
            fix = f"Use one of: {', '.join(known)}."
        raise InputError(f"No case in force is of the feature {quote(feature)}. {fix}")
    return [case for case in cases if case.feature == feature]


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
    """Let older cases accept the verdicts that their feature has gained since.

    Otherwise a new verdict, rightly given to an item that nobody judged, would make the output invalid.
    """
    newest = newest_cases(cases)
    return [_with_verdicts_of(case, newest.get(case.feature, case)) for case in cases]


def _with_verdicts_of(case: Case, newest: Case) -> Case:
    if case.rule_version is None or case.kind != newest.kind or case.verdicts == newest.verdicts:
        return case
    verdicts = tuple(dict.fromkeys(case.verdicts + newest.verdicts))
    return replace(case, spec=replace(case.spec, verdicts=verdicts))

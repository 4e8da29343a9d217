"""Preparing the cases of a file for a replay."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.fields import FieldSpec
from demur.domain.jsontext import quote
from demur.domain.kinds import OutputSpec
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
    """Let older cases accept the verdicts, and the choices of fields, that their feature has gained since.

    Otherwise a new verdict, rightly given to an item that nobody judged, would make the output invalid.
    """
    newest = newest_cases(cases)
    return [_widened_case(case, newest.get(case.feature, case).spec) for case in cases]


def _widened_case(case: Case, newest: OutputSpec) -> Case:
    spec = case.spec
    if case.rule_version is None or spec.kind != newest.kind or spec == newest:
        return case
    if spec.ordered:
        verdicts = _widened_scale(case, newest)
    else:
        verdicts = tuple(dict.fromkeys(spec.verdicts + newest.verdicts))
    fields = tuple(_widened_field(field, newest.field(field.name)) for field in spec.fields)
    return replace(case, spec=replace(spec, verdicts=verdicts, fields=fields))


def _widened_scale(case: Case, newest: OutputSpec) -> tuple[str, ...]:
    """Put each newer verdict in its place on an older scale, so that a bound keeps its meaning.

    A new verdict has no known place if the others have been reordered, or if the bound itself is gone.
    """
    scale = case.verdicts
    shared = [verdict for verdict in scale if verdict in newest.verdicts]
    in_newest_order = sorted(shared, key=newest.verdicts.index)
    if not newest.ordered or not shared or shared != in_newest_order:
        return scale
    for check in case.checks:
        if check["op"] in ("at_most", "at_least") and check["is"] not in shared:
            return scale
    widened = list(scale)
    position = 0
    for verdict in newest.verdicts:
        if verdict not in widened:
            widened.insert(position, verdict)
        position = widened.index(verdict) + 1
    return tuple(widened)


def _widened_field(field: FieldSpec, newest: FieldSpec | None) -> FieldSpec:
    if newest is None or field.choices is None:
        return field
    if newest.choices is None:
        return replace(field, choices=None)
    gained = [choice for choice in newest.choices if not field.contains(field.choices, choice)]
    return replace(field, choices=(*field.choices, *gained))

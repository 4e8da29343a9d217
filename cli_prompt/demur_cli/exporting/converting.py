"""Exports for other tools, which are written anew from the cases in force."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from demur.domain.case import Case, CaseLine, WithdrawalLine
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.files.case_file import CaseLedger, CaseParser, read_ledger
from demur.files.jsonl import read_lines
from demur_cli.checking.guards import guarded_by
from demur_cli.exporting.result import ExportResult
from demur_cli.exporting.sampling import DirectionQuota
from demur_cli.exporting.summary import unknown_domains_warning
from demur_cli.exporting.targets import WrittenFiles, data_path, write_target
from demur_cli.exporting.targets.formats import TargetFormat

_CASE_ID = re.compile(r"c_[0-9a-f]{24}")


class CasesToConvert(NamedTuple):
    """The cases in force, and the ids of the cases whose text has been erased."""

    in_force: list[Case]
    erased_ids: set[str]


def cases_from_store(lines: Iterable[CaseLine | WithdrawalLine]) -> CasesToConvert:
    """Collect the cases from the store's lines."""
    ledger = CaseLedger(CaseParser().parse)
    for line in lines:
        ledger.apply(line)
    return CasesToConvert(list(ledger.in_force.values()), ledger.erased)


def cases_from_file(path: Path, feature: str | None) -> CasesToConvert:
    """Collect the cases of a case file. A case that names no feature belongs to every one."""
    ledger = read_ledger(path)
    cases = list(ledger.in_force.values())
    chosen = [case for case in cases if feature is None or case.feature in (feature, "")]
    if cases and not chosen:
        features = ", ".join(sorted({quote(case.feature) for case in cases}))
        raise InputError(
            f"{path} has no case of {quote(feature)}, only of {features}. Name one of those, or none."
        )
    return CasesToConvert(chosen, ledger.erased)


def convert(
    format: TargetFormat,
    source: CasesToConvert,
    path: Path,
    *,
    run: str | None,
    domains: Collection[str],
    per_direction: int | None,
) -> tuple[ExportResult, WrittenFiles]:
    """Write the cases for another tool. `run` is the MODULE:FUNCTION that its adapter will call."""
    result = ExportResult()
    cases = source.in_force
    result.store_domains = {case.domain or "" for case in cases}
    if domains:
        cases = [case for case in cases if (case.domain or "") in domains]
    if per_direction:
        quota = DirectionQuota(per_direction)
        for case in cases:
            quota.offer(case)
        left_out = quota.left_out()
        result.left_out = Counter(left_out.values())
        cases = [case for case in cases if case.id not in left_out]
    if source.erased_ids:
        result.erased = len(source.erased_ids & _ids_in_export(data_path(format, path)))

    try:
        written = write_target(format, cases, path, run=run)
    except InputError as error:
        if cases or not source.in_force:
            raise
        raise InputError(f"{unknown_domains_warning(domains, result.store_domains)} {error}") from None
    for case in cases:
        if case.is_pin:
            result.has_pins = True
            result.guarded |= guarded_by(case)
    result.added = Counter(case.direction for case in cases)
    result.in_force = written.cases
    return result, written


def _ids_in_export(path: Path) -> set[str]:
    """Find the case ids in an earlier export, whatever its format."""
    ids: set[str] = set()
    if path.is_file():
        for text in read_lines(path):
            ids.update(_CASE_ID.findall(text))
    return ids

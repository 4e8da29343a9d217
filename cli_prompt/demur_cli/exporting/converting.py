"""Exports for other tools, which are written anew from the cases in force."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject, quote
from demur.files.case_file import read_cases, withdrawn_id
from demur.files.jsonl import read_json_lines, read_lines
from demur_cli.exporting.case_export import Exported, holds_erased_text
from demur_cli.exporting.sampling import Quota
from demur_cli.exporting.targets import Written, write_target

_CASE_ID = re.compile(r"c_[0-9a-f]{24}")


def from_store(lines: Iterable[JsonObject]) -> tuple[list[Case], set[str]]:
    """The cases in force, and the ids of those whose text was erased."""
    cases, erased = [], set()
    for line in lines:
        if (id := withdrawn_id(line)) is None:
            cases.append(Case.from_json(line))
        elif holds_erased_text(line):
            erased.add(id)
    return cases, erased


def from_file(path: Path, feature: str | None) -> tuple[list[Case], set[str]]:
    """As `from_store`. A case written by hand may name no feature, and then belongs to any."""
    cases = read_cases(path)
    wanted = [case for case in cases if feature is None or case.feature in (feature, "")]
    if cases and not wanted:
        held = ", ".join(sorted({quote(case.feature) for case in cases}))
        raise InputError(
            f"{path} has no case of {quote(feature)}, only of {held}. Name one of those, or none."
        )
    lines = (line for _, line in read_json_lines(path))
    return wanted, {line["withdraws"] for line in lines if "withdraws" in line and holds_erased_text(line)}


def convert(
    format: str, cases: list[Case], erased: set[str], path: Path, run: str | None, per_direction: int | None
) -> tuple[Exported, Written]:
    left: dict[str, str] = {}
    if per_direction:
        quota = Quota(per_direction)
        for case in cases:
            quota.offer(case)
        left = quota.left_out()
    taken = [case for case in cases if case.id not in left]
    gone = erased & _ids_in(path) if erased else set()
    written = write_target(format, taken, path, run=run)
    added = Counter(case.direction for case in taken)
    return Exported(added, Counter(left.values()), erased=len(gone), in_force=written.cases), written


def _ids_in(path: Path) -> set[str]:
    """The ids in an older export. Given a folder, `write_target` names its data file `cases`."""
    files = filter(Path.is_file, path.glob("cases.*") if path.is_dir() else [path])
    return {id for file in files for text in read_lines(file) for id in _CASE_ID.findall(text)}

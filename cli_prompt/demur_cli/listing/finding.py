"""Reading the cases of a feature or of a file, searching them, and grouping them."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from demur.domain.case import Case
from demur.domain.evidence import texts_in
from demur.domain.feature import NAME_PATTERN
from demur.files.case_file import is_case_file, read_cases
from demur.replay.results import recorded_reason
from demur_cli.checking.case_text import expected_of, recorded_of
from demur_cli.exporting.converting import cases_from_store
from demur_cli.options import connect


class HeldCases(NamedTuple):
    """The cases in force, and today's rule, which only a store knows."""

    cases: list[Case]
    rule: str | None


def read_held_cases(source: str) -> HeldCases:
    """Read the cases of the file, or else of the feature, that has this name."""
    if _names_a_file(source):
        return HeldCases(read_cases(source), None)
    feature = connect().feature(source)
    return HeldCases(cases_from_store(feature.cases()).in_force, feature.describe()["rule"])


def matching(cases: list[Case], text: str) -> list[Case]:
    """Keep the cases that have every word of `text` somewhere in them, whatever its case."""
    words = text.casefold().split()
    found = []
    for case in cases:
        searched = _searched_text(case).casefold()
        if all(word in searched for word in words):
            found.append(case)
    return found


def by_direction(cases: list[Case]) -> dict[str, list[Case]]:
    """Group cases by their direction of error, largest group first, and pins last."""
    groups = defaultdict(list)
    for case in cases:
        groups[case.direction].append(case)
    return dict(sorted(groups.items(), key=lambda entry: (entry[1][0].is_pin, -len(entry[1]))))


def _names_a_file(source: str) -> bool:
    path = Path(source)
    return not re.fullmatch(NAME_PATTERN, source) or path.suffix == ".jsonl" or is_case_file(path)


def _searched_text(case: Case) -> str:
    """Join what a search looks in. The input's other items are left out, since many cases may share them."""
    texts = [case.id, case.note, case.shape, expected_of(case), recorded_of(case), recorded_reason(case)]
    if case.item is not None:
        texts += texts_in(case.items[case.item])
    if case.item is None or case.kind == "text":
        texts.append(case.parse(case.recorded).prose)
    return " ".join(filter(None, texts))

"""The tables of a comparison's report, which the terminal and the page both show."""

from collections.abc import Mapping
from typing import Final

from demur.domain.inputs import title_of
from demur_cli.compare.changes import find_changes
from demur_cli.compare.result import (
    AnsweredFixture,
    ChangeCount,
    ComparisonFigures,
    MaterialDifference,
    PairFigures,
    PairOutcome,
)
from demur_cli.formatting import TextTable, number_cells, p_value

# How each outcome is written, in the order of the table's columns.
OUTCOME_NAMES: Final[dict[PairOutcome, str]] = {
    "new_worse": "new worse",
    "old_worse": "old worse",
    "minor": "minor",
    "equivalent": "equivalent",
    "deferred": "deferred",
    "unjudged": "unjudged",
}


def change_and_control(figures: ComparisonFigures) -> dict[str, PairFigures]:
    """Return the figures of the change, and of the control if there is one, by the names of their rows."""
    groups: dict[str, PairFigures] = {"change": figures}
    if figures["control"] is not None:
        groups["control"] = figures["control"]
    return groups


def pairs_table(groups: Mapping[str, PairFigures]) -> TextTable:
    """Tabulate the number of pairs with each outcome, with a row for each group."""
    rows = []
    for name, group in groups.items():
        counts = [group[outcome] for outcome in OUTCOME_NAMES]
        rows.append([name, *number_cells(*counts)])
    return TextTable(["pairs", *OUTCOME_NAMES.values()], rows)


def floor_table(figures: ComparisonFigures, max_fixed: int | None = None) -> TextTable:
    """Tabulate every fixture that broke, and then those that were fixed, up to `max_fixed`."""
    floor = figures["floor"]
    rows = []
    for name in floor["broke"]:
        rows.append(["broke", name, floor["titles"][name]])
    for name in floor["fixed"][:max_fixed]:
        rows.append(["fixed", name, floor["titles"][name]])
    return TextTable(["", "fixture", "input"], rows, text_columns=3)


def domain_tests_table(figures: ComparisonFigures) -> TextTable:
    """Tabulate each domain's own test, which counts fixtures."""
    rows = []
    for name, domain in figures["domains"].items():
        counts = number_cells(
            domain["fixtures"],
            domain["fixtures_new_worse"],
            domain["fixtures_old_worse"],
            domain["floor"]["new_broke"],
        )
        verdict = "regression" if domain["regressed"] else ""
        rows.append([name, *counts, p_value(domain["p_new_worse_holm"]), verdict])
    return TextTable(["fixtures", "all", "new worse", "old worse", "broke", "Holm p", "verdict"], rows)


def changes_table(changes: list[ChangeCount]) -> TextTable:
    """Tabulate the pairs that have each sort of change."""
    rows = []
    for change in changes:
        counts = number_cells(change["pairs"], change["new_worse"], change["old_worse"])
        rows.append([change["change"], *counts])
    return TextTable(["from old to new", "pairs", "new worse", "old worse"], rows)


def answered_table(fixtures: list[AnsweredFixture]) -> TextTable:
    """Tabulate pairs that reviewers' answers decide."""
    rows = []
    for fixture in fixtures:
        outcome = fixture["outcome"].replace("_", " ")
        rows.append([outcome, fixture["fixture"], ", ".join(fixture["changes"]), fixture["title"]])
    return TextTable(["", "decision", "change", "input"], rows, text_columns=4)


def changed_items_table(difference: MaterialDifference) -> TextTable:
    """Tabulate the verdicts and the fields on which the two arms differ. For prose it has no rows."""
    changes = find_changes(difference["input"], difference["old"], difference["new"], difference["scale"])
    rows = []
    for change in changes:
        if change.item is None:
            continue
        row = [title_of(change.item), change.a, change.b]
        if change.field is not None:
            row[1:] = [f"{change.field}: {change.a}", f"{change.field}: {change.b}"]
        rows.append(row)
    return TextTable(["item", "old", "new"], rows, text_columns=3)

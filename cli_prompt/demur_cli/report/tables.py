"""Puts the report's figures into tables, for both the terminal and the page.

Each table has one row, or a few, for each named group. `heading` heads the column of their names.
"""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from demur.domain.kinds import INCLUDE
from demur_cli.formatting import TextTable, fraction, number_cells
from demur_cli.report.messages import miss_headline
from demur_cli.report.results import Activity, FeatureReport, GroupFigures
from demur_cli.report.timeline import PeriodTotals

# The keys of `DecisionTotals` that add up to its total, with their names.
STATUS_NAMES = {
    "clean": "clean",
    "recovered": "recovered",
    "invalid": "invalid",
    "failed": "failed",
    "prose_only": "prose only",
}

Groups = Mapping[str, GroupFigures]
ActivityGroups = Mapping[str, Activity | PeriodTotals]


class ErrorRow(NamedTuple):
    """One direction of error, in words."""

    verdict: str
    expected: str
    items: int


def breakdowns(report: FeatureReport) -> dict[str, Groups]:
    """Return the ways in which the figures split, by heading. The current rule alone is no split."""
    splits: dict[str, Groups] = {}
    if report["domains"]:
        splits["domain"] = report["domains"]
    if report["versions"].keys() - {str(report["version"])}:
        splits["rule version"] = {f"v{number}": group for number, group in report["versions"].items()}
    return splits


def breakdown(heading: str, groups: Groups) -> dict[str, TextTable]:
    """Return every table that has rows for these groups, by its title."""
    tables = {
        "Decisions": decisions(heading, groups),
        "Answers": answers(heading, groups),
        "Directions of error": directions(heading, groups),
        "Errors in fields and prose": mistakes(heading, groups),
        "Too high and too low": scale(heading, groups),
        "Precision": precision(heading, groups),
        "Accuracy beside the baseline": accuracy(heading, groups),
        "Hidden wrongly": misses(heading, groups),
    }
    return {title: table for title, table in tables.items() if table.rows}


def decisions(heading: str, groups: ActivityGroups) -> TextTable:
    """Tabulate decisions by status."""
    rows = []
    for name, group in groups.items():
        totals = group["decisions"]
        numbers = number_cells(
            totals["total"],
            totals["clean"],
            totals["recovered"],
            totals["invalid"],
            totals["failed"],
            totals["prose_only"],
        )
        rows.append([name, *numbers])
    return TextTable([heading, "decisions", *STATUS_NAMES.values()], rows)


def answers(heading: str, groups: ActivityGroups) -> TextTable:
    """Tabulate reviewers' answers by what they said."""
    rows = []
    for name, group in groups.items():
        totals = group["answers"]
        numbers = number_cells(totals["asked"], totals["deferred"], totals["agreed"], totals["disagreed"])
        rows.append([name, *numbers])
    return TextTable([heading, "asked", "deferred", "agreed", "disagreed"], rows)


def precision(heading: str, groups: Groups) -> TextTable:
    """Tabulate the precision, base rate and recall of each verdict that was used."""
    rows = []
    for name, group in groups.items():
        for verdict, figures in group["verdicts"].items():
            if figures["given"] or figures["wanted"]:
                precision = fraction(figures["right"], figures["given"])
                recall = fraction(figures["right"], figures["wanted"])
                rows.append([name, verdict, precision, f"{figures['base_rate']:.3f}", recall])
    header = [heading, "verdict", "precision", "base rate", "recall"]
    return _name_groups_once(TextTable(header, rows, text_columns=2))


def accuracy(heading: str, groups: Groups) -> TextTable:
    """Tabulate accuracy beside that of always giving the commonest right verdict."""
    rows = []
    for name, group in groups.items():
        if group["majority_verdict"] is not None:
            baseline = f"{group['majority_baseline']:.3f}"
            rows.append(
                [name, group["majority_verdict"], baseline, fraction(group["right"], group["settled"])]
            )
    return TextTable([heading, "majority", "majority baseline", "accuracy"], rows, text_columns=2)


def error_rows(group: GroupFigures) -> list[ErrorRow]:
    """List a group's directions of error, with a wrong order as one more."""
    rows = []
    for direction in group["directions"]:
        rows.append(ErrorRow(direction["verdict"] or "(unjudged)", direction["expected"], direction["count"]))
    if group["items"]["reordered"]:
        rows.append(ErrorRow(INCLUDE, f"{INCLUDE}, earlier", group["items"]["reordered"]))
    return rows


def error_counts(group: GroupFigures) -> dict[str, int]:
    """Count the items with each sort of error, whatever the kind, with the commonest first."""
    counts: Counter[str] = Counter()
    for error in error_rows(group):
        counts[f"{error.verdict} → {error.expected}"] = error.items
    for mistake in group["mistakes"]:
        counts[mistake["direction"]] = mistake["count"]
    return dict(counts.most_common())


def mistakes(heading: str, groups: Groups) -> TextTable:
    """Tabulate the corrections to fields, tags and prose."""
    rows = []
    for name, group in groups.items():
        for mistake in group["mistakes"]:
            rows.append([name, mistake["direction"], *number_cells(mistake["count"])])
    return _name_groups_once(TextTable([heading, "correction", "items"], rows, text_columns=2))


def scale(heading: str, groups: Groups) -> TextTable:
    """Tabulate how often the model was too high on its scale, and how often too low."""
    rows = []
    for name, group in groups.items():
        errors = group["scale"]
        if errors and group["settled"]:
            rows.append([name, *number_cells(errors["too_high"], errors["too_low"], group["settled"])])
    return TextTable([heading, "too high", "too low", "settled"], rows)


def directions(heading: str, groups: Groups) -> TextTable:
    """Tabulate what the model said against what it should have said."""
    rows = []
    for name, group in groups.items():
        for error in error_rows(group):
            rows.append([name, error.verdict, error.expected, f"{error.items:,}"])
    header = [heading, "the model said", "it should have been", "items"]
    return _name_groups_once(TextTable(header, rows, text_columns=3))


def misses(heading: str, groups: Groups) -> TextTable:
    """Tabulate the miss rate, with what it rests on. A group that hid nothing has no row."""
    rows = []
    for name, group in groups.items():
        if not group["items"]["hidden"]:
            continue
        headline = miss_headline(group["miss_rate"])
        deferred = f"{group['miss_rate']['deferred']:,}"
        rows.append(
            [name, headline.rate, headline.interval, f"{headline.missed:,}", headline.out_of, deferred]
        )
    return TextTable([heading, "miss rate", "95% interval", "missed", "out of", "deferred"], rows)


def _name_groups_once(table: TextTable) -> TextTable:
    """Blank a group's name on all but its first row. With no heading, drop the column of names."""
    heading, *other_headings = table.header
    if not heading:
        return TextTable(other_headings, [cells for _, *cells in table.rows], table.text_columns - 1)
    rows = []
    previous_name = None
    for name, *cells in table.rows:
        if name == previous_name:
            rows.append(["", *cells])
        else:
            rows.append([name, *cells])
        previous_name = name
    return TextTable(table.header, rows, table.text_columns)

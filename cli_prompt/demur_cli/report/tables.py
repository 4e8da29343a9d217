"""The report's figures as tables."""

from collections import Counter
from collections.abc import Mapping
from datetime import date, timedelta

from demur.domain.jsontext import JsonObject
from demur.domain.kinds import INCLUDE
from demur_cli.formatting import Table, figures, fraction, interval, percent

STATUS_NAMES = {
    "clean": "clean",
    "recovered": "recovered",
    "invalid": "invalid",
    "failed": "failed",
    "prose_only": "prose only",
}
ANSWER_NAMES = {name: name for name in ("asked", "deferred", "agreed", "disagreed")}

Groups = Mapping[str, JsonObject]


def breakdowns(report: JsonObject) -> dict[str, Groups]:
    """The ways in which the figures split, by the name of each. The current rule alone is no split."""
    versions = {f"v{number}": group for number, group in report["versions"].items()}
    splits = {
        "domain": report["domains"],
        "rule version": versions if versions.keys() - {f"v{report['version']}"} else {},
    }
    return {name: groups for name, groups in splits.items() if groups}


def periods(report: JsonObject, most: int) -> tuple[str, dict[str, JsonObject]]:
    """The days, quiet ones too, merged into the shortest unit of which `most` cover them."""
    days = {date.fromisoformat(day["day"]): day for day in report["days"]}
    span = [min(days) + timedelta(n) for n in range((max(days) - min(days)).days + 1)] if days else []
    units = {
        "day": [str(day) for day in span],
        "week of": [str(day - timedelta(day.weekday())) for day in span],
        "month": [str(day)[:7] for day in span],
        "year": [str(day.year) for day in span],
    }
    unit = next((unit for unit, labels in units.items() if len(set(labels)) <= most), "year")
    merged: dict[str, JsonObject] = {
        label: {"decisions": Counter(), "answers": Counter()} for label in units[unit]
    }
    for day, label in zip(span, units[unit], strict=True):
        for name, tally in merged[label].items():
            tally.update(days[day][name] if day in days else {})
    return unit, merged


def decisions(label: str, groups: Groups) -> Table:
    rows = [[name, *figures(group["decisions"], "total", *STATUS_NAMES)] for name, group in groups.items()]
    return Table([label, "decisions", *STATUS_NAMES.values()], rows)


def answers(label: str, groups: Groups) -> Table:
    rows = [[name, *figures(group["answers"], *ANSWER_NAMES)] for name, group in groups.items()]
    return Table([label, *ANSWER_NAMES], rows)


def precision(label: str, groups: Groups) -> Table:
    rows = [
        [
            name,
            verdict,
            fraction(v["right"], v["given"]),
            f"{v['base_rate']:.3f}",
            fraction(v["right"], v["wanted"]),
        ]
        for name, group in groups.items()
        for verdict, v in group["verdicts"].items()
        if v["given"] or v["wanted"]
    ]
    return _grouped(Table([label, "verdict", "precision", "base rate", "recall"], rows, labels=2))


def accuracy(label: str, groups: Groups) -> Table:
    rows = [
        [
            name,
            group["majority_verdict"],
            f"{group['majority_baseline']:.3f}",
            fraction(group["right"], group["settled"]),
        ]
        for name, group in groups.items()
        if group["settled"]
    ]
    return Table([label, "majority", "majority baseline", "accuracy"], rows, labels=2)


def errors(group: JsonObject) -> list[tuple[str, str, int]]:
    """The directions of error, with a wrong order as one more."""
    found = [(row["verdict"] or "(unjudged)", row["expected"], row["count"]) for row in group["directions"]]
    reordered = group["items"]["reordered"]
    return found + [(INCLUDE, f"{INCLUDE}, earlier", reordered)] * bool(reordered)


def directions(label: str, groups: Groups) -> Table:
    rows = [
        [name, said, wanted, f"{n:,}"] for name, group in groups.items() for said, wanted, n in errors(group)
    ]
    return _grouped(Table([label, "the model said", "it should have been", "items"], rows, labels=3))


def misses(label: str, groups: Groups) -> Table:
    rows = []
    for name, group in groups.items():
        rate = group["miss_rate"]
        known = (
            [percent(rate["estimate"]), interval(*rate["interval"])] if rate["answered"] else ["unknown", ""]
        )
        rows.append([name, *known, *figures(rate, "missed", "answered", "deferred")])
    return Table([label, "miss rate", "95% interval", "missed", "spot checks", "deferred"], rows)


def _grouped(table: Table) -> Table:
    """Name each group once. A table of one unnamed group needs no such column."""
    if not table.header[0]:
        return Table(table.header[1:], [row[1:] for row in table.rows], table.labels - 1)
    above = [None, *(row[0] for row in table.rows)]
    rows = [
        ["" if row[0] == last else row[0], *row[1:]] for last, row in zip(above, table.rows, strict=False)
    ]
    return table._replace(rows=rows)


def breakdown(label: str, groups: Groups) -> dict[str, Table]:
    """Every figure for each of the groups, by its title."""
    made = {
        "Decisions": decisions(label, groups),
        "Answers": answers(label, groups),
        "Directions of error": directions(label, groups),
        "Precision": precision(label, groups),
        "Accuracy beside the baseline": accuracy(label, groups),
        "Hidden wrongly": misses(label, groups),
    }
    return {title: table for title, table in made.items() if table.rows}

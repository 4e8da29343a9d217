"""From the daily counts to the report's figures: overall, by domain and by rule version."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from demur.domain.jsontext import JsonObject
from demur.domain.outputs import STATUSES
from demur_cli import statistics
from demur_cli.formatting import NO_DOMAIN, share

ANSWERS = ("deferred", "agreed", "disagreed")

_LISTS = ("decisions", "answers", "items")
_SETTLED = ("agreed", "disagreed", "reordered")

Rows = list[JsonObject]
Counts = dict[str, Rows]
Key = TypeVar("Key")


def summarise(feature: JsonObject, counts: Counts) -> JsonObject:
    # An answer that was retracted or changed can leave a row that counts nothing.
    counts = {name: [row for row in counts[name] if row["count"]] for name in _LISTS}
    verdicts = feature["verdicts"]
    domains = _split(counts, lambda row: row["domain"] or NO_DOMAIN)
    versions = _split(counts, lambda row: row["version"])
    named = sorted(domains, key=str.casefold) if domains.keys() - {NO_DOMAIN} else []
    return {
        "feature": feature["name"],
        "version": feature["version"],
        **_figures(counts, verdicts),
        "domains": {name: _figures(domains[name], verdicts) for name in named},
        "versions": {str(version): _figures(versions[version], ()) for version in sorted(versions)},
    }


def _split(counts: Counts, key: Callable[[JsonObject], Key]) -> dict[Key, Counts]:
    groups: dict[Key, Counts] = {}
    for name, rows in counts.items():
        for row in rows:
            if (group := key(row)) not in groups:
                groups[group] = {name: [] for name in _LISTS}
            groups[group][name].append(row)
    return groups


def _total(rows: Iterable[JsonObject], **where: object) -> int:
    return sum(row["count"] for row in rows if where.items() <= row.items())


def _figures(counts: Counts, verdicts: Sequence[str]) -> JsonObject:
    items = counts["items"]
    days = _split(counts | {"items": []}, lambda row: row["day"])
    return {
        **_activity(counts),
        "items": {
            "total": sum(row["items"] for row in counts["decisions"] if row["status"] == "ok"),
            "hidden": sum(row["hidden"] for row in counts["decisions"] if row["status"] == "ok"),
            "asked": _total(items),
            "hidden_asked": _total(items, hidden=True),
            **{outcome: _total(items, outcome=outcome) for outcome in (*_SETTLED, "contested", "deferred")},
        },
        **_agreement(items, verdicts),
        "miss_rate": _miss_rate([row for row in items if row["hidden"]]),
        "days": [{"day": day, **_activity(days[day])} for day in sorted(days)],
    }


def _activity(counts: Counts) -> JsonObject:
    decisions, answers = counts["decisions"], counts["answers"]
    return {
        "decisions": {
            "total": _total(decisions),
            **{status: _total(decisions, status=status) for status in STATUSES},
            "clean": _total(decisions, status="ok", recovered=False),
            "recovered": _total(decisions, status="ok", recovered=True),
        },
        **{
            name: {"asked": _total(answers, by=by), **{a: _total(answers, by=by, answer=a) for a in ANSWERS}}
            for name, by in (("answers", "reviewer"), ("viewers", "viewer"))
        },
    }


def _agreement(items: Rows, declared: Sequence[str]) -> JsonObject:
    """Only explicit answers count. A deferred item is in no numerator and no denominator."""
    confusion: Counter[tuple[str | None, str]] = Counter()
    for row in items:
        if row["outcome"] in _SETTLED and row["expected"] is not None:
            confusion[row["verdict"], row["expected"]] += row["count"]
    given: Counter[str | None] = Counter()
    wanted: Counter[str] = Counter()
    for (verdict, expected), number in confusion.items():
        given[verdict] += number
        wanted[expected] += number
    settled = confusion.total()
    names = dict.fromkeys([*declared, *sorted(wanted.keys() | {name for name in given if name is not None})])
    right = sum(confusion[name, name] for name in names)
    majority = max(names, key=wanted.__getitem__) if settled else None
    return {
        "settled": settled,
        "right": right,
        "accuracy": share(right, settled),
        "majority_verdict": majority,
        "majority_baseline": share(max(wanted.values(), default=0), settled),
        "verdicts": {
            name: {
                "right": confusion[name, name],
                "given": given[name],
                "wanted": wanted[name],
                "precision": share(confusion[name, name], given[name]),
                "recall": share(confusion[name, name], wanted[name]),
                "base_rate": share(wanted[name], settled),
            }
            for name in names
        },
        "directions": [
            {"verdict": verdict, "expected": expected, "count": number}
            for (verdict, expected), number in confusion.most_common()
            if verdict != expected
        ],
    }


def _miss_rate(hidden: Rows) -> JsonObject:
    """The rest of the queue seeks out doubtful items, so only the uniform draw can stand for them all."""
    settled = [row for row in hidden if row["outcome"] in _SETTLED]
    answered, missed = _total(settled, spot_check=True), _total(settled, spot_check=True, missed=True)
    return {
        "estimate": share(missed, answered),
        "interval": list(statistics.share_interval(missed, answered)) if answered else None,
        "missed": missed,
        "answered": answered,
        "deferred": _total(hidden, spot_check=True, outcome="deferred"),
        "contested": _total(hidden, spot_check=True, outcome="contested"),
        "found": _total(settled, missed=True),
    }

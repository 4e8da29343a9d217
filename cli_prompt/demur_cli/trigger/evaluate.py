"""Trying "when the item says TEXT, the verdict should be V" on the answers that reviewers have settled."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from demur.domain.inputs import title_of
from demur.domain.jsontext import JsonObject, quote
from demur_cli.formatting import NO_DOMAIN, count, fraction, share
from demur_cli.trigger.matching import Phrase

PASS, FAIL, DEGENERATE = "pass", "fail", "degenerate"
NEARLY_EVERYTHING = 0.8

_COUNTS = ("items", "wanted", "matched", "right", "disagreements", "fixes", "breaks", "structure")


class Thresholds(NamedTuple):
    precision: float = 0.8
    recall: float = 0.3


def try_trigger(judged: Iterable[JsonObject], when: str, then: str, thresholds: Thresholds) -> JsonObject:
    phrase = Phrase(when)
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    false_positives = []
    for line in judged:
        item, expected = line["fields"], line["expected"]
        match = phrase.said_by(item)
        wanted, wrong = expected == then, expected != line["verdict"]
        holds = {
            "items": True,
            "wanted": wanted,
            "matched": match,
            "right": match and wanted,
            "disagreements": wanted and wrong,
            "fixes": match and wanted and wrong,
            "breaks": match and not wanted and not wrong,
            "structure": not match and phrase.occurs_in(item),
        }
        tallies[line["domain"] or NO_DOMAIN].update(name for name, true in holds.items() if true)
        if match and not wanted:
            about = {name: line[name] for name in ("decision", "item", "domain", "verdict", "expected")}
            false_positives.append({**about, "title": title_of(item), **match._asdict()})
    named = sorted(tallies, key=str.casefold) if tallies.keys() - {NO_DOMAIN} else []
    return {
        "when": when,
        "then": then,
        **_figures(sum(tallies.values(), Counter()), then, thresholds),
        "thresholds": {**thresholds._asdict(), "nearly_everything": NEARLY_EVERYTHING},
        "domains": {name: _figures(tallies[name], then, thresholds) for name in named},
        "false_positives": false_positives,
    }


def _figures(tally: Counter[str], then: str, thresholds: Thresholds) -> JsonObject:
    degenerate = _degenerate(tally)
    reasons = [degenerate] if degenerate else _shortfalls(tally, then, thresholds)
    return {
        "verdict": DEGENERATE if degenerate else FAIL if reasons else PASS,
        "reasons": reasons,
        "precision": share(tally["right"], tally["matched"]),
        "recall": share(tally["fixes"], tally["disagreements"]),
        "base_rate": share(tally["wanted"], tally["items"]),
        **{name: tally[name] for name in _COUNTS},
    }


def _degenerate(tally: Counter[str]) -> str | None:
    if tally["matched"] and tally["matched"] / tally["items"] >= NEARLY_EVERYTHING:
        return (
            f"It matches nearly everything, {tally['matched']:,} of {count(tally['items'], 'item')}, so its "
            "precision is only the base rate. Choose words that set the mistaken items apart."
        )
    if tally["structure"] and not tally["matched"]:
        return (
            f"It matches only structure: {count(tally['structure'], 'item has', 'items have')} it in a field "
            "name, an id, a number, a timestamp or punctuation, and none says it. Use words from the text."
        )
    return None


def _shortfalls(tally: Counter[str], then: str, thresholds: Thresholds) -> list[str]:
    right, matched, fixes, fixable = (tally[name] for name in ("right", "matched", "fixes", "disagreements"))
    if not matched:
        return ["No answered item says this whole phrase. Try a shorter one, or answer more items."]
    reasons = []
    if right / matched < thresholds.precision:
        reasons.append(f"Precision, {fraction(right, matched)}, is under {thresholds.precision:g}.")
    elif right / matched <= tally["wanted"] / tally["items"] < 1:
        reasons.append(f"Precision is no better than calling every item {quote(then)}.")
    if not fixable:
        reasons.append(f"No disagreement asks for {quote(then)}, so there is nothing for it to fix.")
    elif fixes / fixable < thresholds.recall:
        reasons.append(f"Recall, {fraction(fixes, fixable)}, is under {thresholds.recall:g}.")
    # Where most items should have this verdict, a common word is precise and still does harm.
    if tally["breaks"] >= fixes > 0:
        reasons.append(f"It would break {count(tally['breaks'], 'right verdict')} to fix {fixes:,}.")
    return reasons

"""Adds the daily counts up into the figures of a group of decisions, such as a domain or a rule version.

An item is "settled" when reviewers have agreed or disagreed with it, and do not contest each other. A share
with nothing behind it is None.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from demur.domain.checks import UNJUDGED
from demur.domain.fields import FieldSpec, value_text
from demur.domain.kinds import OutputSpec
from demur.domain.payloads import AnswerCount, Counts, DailyCount, DecisionCount, ItemCount, Outcome
from demur_cli import statistics
from demur_cli.formatting import NO_DOMAIN, share

Key = TypeVar("Key")

_SETTLED: tuple[Outcome, ...] = ("agreed", "disagreed", "reordered")


def split(counts: Counts, key: Callable[[DailyCount], Key]) -> dict[Key, Counts]:
    """Divide the counts into groups whose rows have the same key."""
    groups: dict[Key, Counts] = defaultdict(lambda: {**counts, "decisions": [], "answers": [], "items": []})
    for decision_row in counts["decisions"]:
        groups[key(decision_row)]["decisions"].append(decision_row)
    for answer_row in counts["answers"]:
        groups[key(answer_row)]["answers"].append(answer_row)
    for item_row in counts["items"]:
        groups[key(item_row)]["items"].append(item_row)
    return groups


def _total(rows: Iterable[DailyCount], **labels: object) -> int:
    """Add up the rows that have these labels."""
    return sum(row["count"] for row in rows if labels.items() <= row.items())


class DecisionTotals:
    """Decisions by status. Those that are `ok` are `recovered` if they took a retry, and else `clean`."""

    def __init__(self, rows: list[DecisionCount]) -> None:
        self.total = _total(rows)
        self.ok = _total(rows, status="ok")
        self.failed = _total(rows, status="failed")
        self.invalid = _total(rows, status="invalid")
        self.prose_only = _total(rows, status="prose_only")
        self.clean = _total(rows, status="ok", recovered=False)
        self.recovered = self.ok - self.clean


class AnswerTotals:
    """The answers of reviewers or of viewers, by what they said."""

    def __init__(self, rows: list[AnswerCount], by: str) -> None:
        self.asked = _total(rows, by=by)
        self.deferred = _total(rows, by=by, answer="deferred")
        self.agreed = _total(rows, by=by, answer="agreed")
        self.disagreed = _total(rows, by=by, answer="disagreed")


class ItemTotals:
    """The items of the decisions that are `ok`, and what came of asking reviewers about them."""

    def __init__(self, decisions: list[DecisionCount], rows: list[ItemCount]) -> None:
        outcomes: Counter[Outcome] = Counter()
        for row in rows:
            outcomes[row["outcome"]] += row["count"]
        self.total = sum(row["items"] for row in decisions if row["status"] == "ok")
        self.hidden = sum(row["hidden"] for row in decisions if row["status"] == "ok")
        self.asked = outcomes.total()
        self.hidden_asked = _total(row for row in rows if row["hidden"] and row["outcome"] != "prose")
        self.agreed = outcomes["agreed"]
        self.disagreed = outcomes["disagreed"]
        self.reordered = outcomes["reordered"]
        self.prose = outcomes["prose"]  # Through these, only a selection's prose was judged.
        self.contested = outcomes["contested"]
        self.deferred = outcomes["deferred"]


class Activity:
    """What was recorded, what reviewers answered (`answers`), and what viewers answered."""

    def __init__(self, counts: Counts) -> None:
        self.decisions = DecisionTotals(counts["decisions"])
        self.items = ItemTotals(counts["decisions"], counts["items"])
        self.answers = AnswerTotals(counts["answers"], by="reviewer")
        self.viewers = AnswerTotals(counts["answers"], by="viewer")


class Day(Activity):
    """The decisions and items of the day on which the model decided, and the answers given on that day."""

    def __init__(self, day: str, counts: Counts) -> None:
        self.day = day
        super().__init__(counts)


# A row of the counts names each sort of mistake in words, such as `5 → at most 2`, `score: 4 → 2`,
# `tags: add urgent` or `must say`.


class _Judged(NamedTuple):
    """What the model chose, what reviewers wanted in words, and the choices that would have done."""

    said: str | None
    wanted: str
    allowed: tuple[str, ...]


def _verdict_prefix(row: ItemCount) -> str:
    return f"{row['verdict'] or UNJUDGED} → "


def _directions(row: ItemCount, prefix: str) -> list[str]:
    """Return what follows `prefix` in those of a row's directions that start with it."""
    return [each.removeprefix(prefix) for each in row.get("directions", []) if each.startswith(prefix)]


def _judged_on_scale(said: str | None, wanted: list[str], scale: Sequence[str]) -> _Judged:
    """Find the choices that meet all of what was wanted, such as `2` or `at most 2`."""
    meanings = {}
    for place, choice in enumerate(scale):
        meanings[choice] = [choice]
        meanings[f"at most {choice}"] = list(scale[: place + 1])
        meanings[f"at least {choice}"] = list(scale[place:])
    allowed = [choice for choice in scale if all(choice in meanings.get(text, ()) for text in wanted)]
    return _Judged(said, ", ".join(wanted), tuple(allowed))


def _judged_verdicts(rows: list[ItemCount], scale: Sequence[str]) -> Counter[_Judged]:
    """Count the items by their verdict and the right one. One whose verdict nobody judged is left out."""
    judged: Counter[_Judged] = Counter()
    for row in rows:
        bounds = _directions(row, _verdict_prefix(row))
        if row["expected"] is not None:
            judged[_Judged(row["verdict"], row["expected"], (row["expected"],))] += row["count"]
        elif bounds:
            judged[_judged_on_scale(row["verdict"], bounds, scale)] += row["count"]
    return judged


class VerdictFigures:
    """How the model did on one verdict, among the settled items."""

    def __init__(self, verdict: str, judged: Counter[_Judged]) -> None:
        given = [each for each in judged if each.said == verdict]
        self.given = sum(judged[each] for each in given)
        self.right = sum(judged[each] for each in given if verdict in each.allowed)
        self.wanted = sum(judged[each] for each in judged if verdict in each.allowed)
        self.precision = share(self.right, self.given)
        self.recall = share(self.right, self.wanted)
        self.base_rate = share(self.wanted, judged.total())


class ScaleErrors:
    """How many items the model placed above what reviewers wanted, and how many below."""

    def __init__(self, judged: Counter[_Judged], scale: Sequence[str]) -> None:
        self.too_high = 0
        self.too_low = 0
        for each, number in judged.items():
            places = [scale.index(choice) for choice in each.allowed if choice in scale]
            if each.said not in scale or not places:  # The scale has changed since.
                continue
            if scale.index(each.said) > max(places):
                self.too_high += number
            elif scale.index(each.said) < min(places):
                self.too_low += number


def _field_scale_errors(rows: list[ItemCount], field: FieldSpec) -> ScaleErrors:
    scale = [value_text(choice) for choice in field.choices or ()]
    judged: Counter[_Judged] = Counter()
    for row in rows:
        for said in scale:
            wanted = _directions(row, f"{field.name}: {said} → ")
            if wanted:
                judged[_judged_on_scale(said, wanted, scale)] += row["count"]
    return ScaleErrors(judged, scale)


@dataclass(frozen=True)
class WrongVerdict:
    """How many items got one verdict and should have got another. An unjudged item's verdict is None."""

    verdict: str | None
    expected: str  # on a scale, this may be a bound such as "at most 2"
    count: int


@dataclass(frozen=True)
class Mistake:
    """How many items have one sort of mistake other than a verdict, such as `tags: add urgent`."""

    direction: str
    count: int


class MissRate:
    """The share of the hidden items that should have been shown, on the best `basis` there is.

    - "all": every one is settled, as after importing a labelled log. The rate is exact for these items.
    - "spot_checks": they are a uniform draw, so they give an estimate. The other answers do not, because the
      queue seeks out doubtful items.
    - "bounds": any answers limit the rate. With 3 misses among 90 settled items of 100, it is from 3% to 13%.
      This is the basis when there is no spot check, or when it is narrower than the estimate's interval.
    """

    def __init__(self, rows: list[ItemCount], hidden: int) -> None:
        settled = [row for row in rows if row["hidden"] and _says_whether_missed(row)]
        self.settled = _total(settled)
        self.found = _total(settled, missed=True)
        unsettled = hidden - self.settled
        self.bounds = (self.found / hidden, (self.found + unsettled) / hidden) if hidden else None

        # The rest describe the spot checks or, when none is left unsettled, all the hidden items.
        sample = [row for row in settled if row["spot_check"] or not unsettled]
        self.answered = _total(sample)
        self.missed = _total(sample, missed=True)
        self.deferred = _total(rows, hidden=True, spot_check=True, outcome="deferred")
        self.contested = _total(rows, hidden=True, spot_check=True, outcome="contested")
        self.estimate = share(self.missed, self.answered)
        self.interval: tuple[float, float] | None = None
        self.basis: Literal["all", "spot_checks", "bounds"] | None = "bounds" if self.settled else None
        if self.settled and not unsettled:
            self.basis, self.interval = "all", self.bounds
        elif self.answered:
            low, high = self.interval = statistics.share_interval(self.missed, self.answered)
            if high - low <= unsettled / hidden:
                self.basis = "spot_checks"


def _says_whether_missed(row: ItemCount) -> bool:
    """Return whether reviewers settled an item's verdict. Correcting only its calls does not."""
    if row["outcome"] != "disagreed":
        return row["outcome"] in _SETTLED
    return row["missed"] or row["expected"] is not None or bool(_directions(row, _verdict_prefix(row)))


def _is_settled(row: ItemCount) -> bool:
    """Return whether reviewers agreed or disagreed. Agreeing that an item is unjudged says nothing."""
    is_agreed_unjudged = row["outcome"] == "agreed" and row["hidden"] and row["expected"] is None
    return row["outcome"] in _SETTLED and not is_agreed_unjudged


class Group(Activity):
    """Every figure for one group of decisions. A part that the feature's outputs lack is empty or None."""

    def __init__(self, counts: Counts, spec: OutputSpec) -> None:
        super().__init__(counts)
        rows = counts["items"]
        settled = [row for row in rows if _is_settled(row)]
        self.settled = _total(settled)
        self.right = self.settled - self.items.disagreed
        self.accuracy = share(self.right, self.settled)
        self.miss_rate = MissRate(rows, self.items.hidden)

        judged = _judged_verdicts(settled, spec.verdicts)
        seen = {verdict for each in judged for verdict in (each.said, *each.allowed) if verdict is not None}
        verdicts = {name: VerdictFigures(name, judged) for name in [*spec.verdicts, *sorted(seen)]}
        self.verdicts = verdicts
        self.verdicts_settled = judged.total()  # without the items of which only calls or prose were wrong
        self.majority_verdict = max(verdicts, key=lambda name: verdicts[name].wanted) if judged else None
        self.majority_baseline = verdicts[self.majority_verdict].base_rate if self.majority_verdict else None
        self.scale = ScaleErrors(judged, spec.verdicts) if spec.ordered else None
        wrong = [(each, number) for each, number in judged.most_common() if each.said not in each.allowed]
        self.directions = [WrongVerdict(each.said, each.wanted, number) for each, number in wrong]

        mistakes: Counter[str] = Counter()
        for row in rows:
            for direction in row.get("directions", []):
                if not direction.startswith(_verdict_prefix(row)):
                    mistakes[direction] += row["count"]
        self.mistakes = [Mistake(direction, number) for direction, number in mistakes.most_common()]
        self.fields: dict[str, int] = {}  # the items in which each field was corrected
        for field in spec.fields:
            self.fields[field.name] = _total(row for row in rows if _directions(row, f"{field.name}: "))
        scales = [field for field in spec.fields if field.ordered]
        self.field_scales = {field.name: _field_scale_errors(rows, field) for field in scales}

        by_day = split(counts, lambda row: row["day"])
        self.days = [Day(day, by_day[day]) for day in sorted(by_day)]


class Period(Group):
    """The figures of a rule version or of a stretch of days, overall and in each domain."""

    def __init__(self, counts: Counts, spec: OutputSpec) -> None:
        super().__init__(counts, spec)
        by_domain = split(counts, lambda row: row["domain"] or NO_DOMAIN)
        names = [] if by_domain.keys() == {NO_DOMAIN} else sorted(by_domain, key=str.casefold)
        self.domains = {name: Group(by_domain[name], spec) for name in names}

"""Puts a feature's report into a document. Whatever is not about the live rule version says so."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import date, timedelta

from demur.domain.kinds import INCLUDE
from demur.domain.payloads import FeatureStatus
from demur_cli.document import Block, Bullets, Colour, Heading, Html, Paragraph, Table, first, section
from demur_cli.formatting import PROSE_FLOOR, count, fraction, interval, join_names, percent, shell_quote
from demur_cli.html_page import ChartRow, bar, chart, stacked_bars, tick, tiles
from demur_cli.report.figures import AnswerTotals, Day, Group, MissRate
from demur_cli.report.result import Report
from demur_cli.report.trend import Measure, Share, Trend

_MAX_NAMED = 3  # of the errors or the domains that the summary names
_MAX_PERIODS = 14

_PRECISION_COLUMNS = ["verdict", "precision", "base rate", "recall"]
_MEASURES = {"wrong_items": "wrong items", "miss_rate": "misses", "unusable_calls": "unusable calls"}
_OUTCOME_COLOURS: dict[str, Colour] = {"disagreed": "bad", "agreed": "good", "left open": "amber"}
_STATUS_COLOURS: dict[str, Colour] = {
    "clean": "good",
    "recovered": "slate",
    "invalid": "amber",
    "failed": "bad",
    "prose only": "violet",
}
# Each unit of time, shortest first, with the function that names the period in which a day falls.
_UNITS: dict[str, Callable[[date], str]] = {
    "day": str,
    "week": lambda day: str(day - timedelta(day.weekday())),
    "month": lambda day: f"{day:%Y-%m}",
    "year": lambda day: str(day.year),
}


def describe_report(report: Report, store_flags: str, *, full: bool) -> Iterator[Block]:
    """Say what waits and whether it is getting better. Then sum up or, with `full`, give every table."""
    live = report.live
    target = shell_quote(report.feature) + store_flags
    yield Heading(f"{report.feature}, rule version {live.version}", level=1)
    if report.version != live.version:
        yield f"Rule version {report.version} is newer, but has made no decision yet."
    yield from section("Waiting for you", *_waiting(report.waiting, target))
    if not report.decisions.total:
        yield "Nothing has been recorded yet. Call your function, or use: demur import"
        return
    yield from section(
        "Is it getting better?",
        *_trend(report.trend),
        Paragraph("To test a change on the same inputs:", f"demur try {target} --run MODULE:FUNCTION"),
        *(Paragraph(warning.message, tone="warning") for warning in report.warnings),
    )
    yield from section(f"Rule version {live.version} so far", *_activity(report))
    yield from _details(report) if full else _summary(report)


def _waiting(status: FeatureStatus, target: str) -> Iterator[Block]:
    review = f"demur review {target}"
    if status["reports"]:
        directions = [f"{group['direction']} ({group['count']:,})" for group in status["directions"]]
        reported = f"{count(status['reports'], 'item')}, for {join_names(directions, _MAX_NAMED)}"
        text = f"Viewers have reported {reported}. No figure below counts a report until you confirm it:"
        yield Paragraph(text, review)
    lost = sum(loss["count"] for loss in status["losses"] if loss["kind"] != "unreplayable")
    for number, noun, what, command in (
        (status["acted_otherwise"], "item", "on which someone acted against the model", review),
        (status["marked"], "item", "that someone doubted, or that demur try changed", review),
        (status["contested"], "item", "on which reviewers differ", f"{review} --contested"),
        (status["rule_changed"], "item", "judged under an earlier rule", f"{review} --rule-changed"),
        (lost, "call", "of the last 7 days that Demur could not record", f"demur status {target}"),
    ):
        if number:
            yield Paragraph(f"{count(number, noun)} {what}:", command)


def _trend(trend: Trend | None) -> Iterator[Block]:
    """Say whether the feature is getting better, and give the figures behind that."""
    if trend is None:
        text = "It is too early to say: there is one rule version, and at most a week of decisions."
        yield Paragraph(text, tone="lead")
        return
    changes = []
    evidence = []
    for measure in trend.measures:
        name = _MEASURES[measure.measure]
        evidence.append(f"{name.capitalize()}: {_share(measure.before)}, then {_share(measure.after)}.")
        if measure.change != "unclear":
            changes.append(f"a {'lower' if measure.change == 'better' else 'higher'} share of {name}")
    text = f"{trend.verdict.capitalize()}: {trend.after} had {' and '.join(changes)} than {trend.before}."
    if trend.needed:  # That is when nothing has changed clearly.
        text = f"The data cannot tell: nothing differs clearly between {trend.before} and {trend.after}."
        roughly = round(float(f"{trend.needed.answers:.2g}"))
        name = _MEASURES[trend.needed.measure]
        start, end = trend.needed.shares
        ending = ", but that takes more items than the two have" if trend.needed.needs_more_items else ""
        evidence.append(
            f"About {count(roughly, 'more answer')} would show a change in {name}, "
            f"such as from {100 * start:.3g}% to {100 * end:.3g}%{ending}."
        )
    yield Paragraph(text, tone="lead")
    yield from first([_worse_domain(measure) for measure in trend.worse_domains], _MAX_NAMED)
    yield Bullets(evidence)


def _worse_domain(measure: Measure) -> Paragraph:
    rise = f"{_MEASURES[measure.measure]} rose from {_share(measure.before)} to {_share(measure.after)}"
    doubt = "" if measure.change == "worse" else ", though that could be chance"
    return Paragraph(f"{measure.domain} got worse. Its {rise}{doubt}.", tone="warning")


def _share(share: Share) -> str:
    if share.unknown:
        return f"{share.found:,} found among {share.out_of:,} ({share.unknown:,} unanswered)"
    return f"{share.found:,} of {share.out_of:,} ({percent(share.found / share.out_of)})"


def _activity(report: Report) -> Iterator[Block]:
    """Count the live version's decisions and answers: in tiles on a page, and otherwise in a sentence."""
    live = report.live
    decisions, answers = live.decisions, live.answers
    unusable = f"{decisions.total - decisions.ok:,} unusable"
    figures = [
        ("Decisions", f"{decisions.total:,}", unusable),
        ("Asked", f"{answers.asked:,}", f"{answers.deferred:,} deferred"),
        ("Reviewers disagreed", f"{answers.disagreed:,}", f"{answers.agreed:,} agreed"),
    ]
    if report.hides:
        figures.append(("Hidden wrongly", *_miss_headline(live.miss_rate)))
    sentence = f"{count(decisions.total, 'decision')}, {unusable}. Reviewers' answers: {_tally(answers)}."
    yield replace(tiles(figures), instead=sentence)
    if live.viewers.asked:
        yield f"Viewers' answers are counted apart: {_tally(live.viewers)}."


def _tally(answers: AnswerTotals) -> str:
    return f"{answers.agreed:,} agreed, {answers.disagreed:,} disagreed, {answers.deferred:,} deferred"


def _summary(report: Report) -> Iterator[Block]:
    yield from _accuracy(report.live)
    errors = [f"{direction} ({number:,})" for direction, number in _errors(report.live)]
    if errors:
        yield f"The commonest errors: {join_names(errors, _MAX_NAMED)}."
    yield from _notes_on_errors(report)
    if report.hides:
        yield " ".join(_misses(report.live))
    yield "For the tables by day, verdict, domain and rule version, add --full."


def _details(report: Report) -> Iterator[Block]:
    live = report.live
    precision = Table(_PRECISION_COLUMNS, list(_precision_rows(live)))
    heading = "Precision" if live.verdicts else "Agreement"
    yield from section(heading, _precision_chart(live), precision, *_accuracy(live))
    yield from section("Mistakes", _errors_chart(live), *_notes_on_errors(report))
    if report.hides:
        yield from section("What the model hides wrongly", " ".join(_misses(live)))
    yield from section("By domain", *_breakdown("domain", live.domains))
    if len(report.versions) > 1:
        versions: dict[str, Group] = {f"v{number}": group for number, group in report.versions.items()}
        versions["all, pooled"] = report
        yield from section("By rule version", *_breakdown("rule version", versions))
    yield from _history(report)


def _history(report: Report) -> Iterator[Block]:
    """Count by the day on which the model decided, however much later a reviewer answered."""
    subtitle = "by when the model decided"
    if len(report.versions) > 1:
        subtitle += ", with all rule versions pooled"
    unit, periods = timeline(report.days)
    for title, colours in (("Items asked about", _OUTCOME_COLOURS), ("Decisions", _STATUS_COLOURS)):
        rows: list[list[str | int]] = []
        for period, counts in periods.items():
            numbers = [counts[name] for name in colours]
            rows.append([period, sum(numbers), *numbers])
        table = Table([unit, "all", *colours], rows)
        yield from section(f"{title}, {subtitle}", stacked_bars(periods, colours), table)


def _accuracy(group: Group) -> Iterator[str]:
    """State the accuracy beside its baseline, since always giving the commonest verdict can score well."""
    accuracy, majority = fraction(group.right, group.settled), group.majority_verdict
    if not group.settled:
        yield "Accuracy is unknown: no reviewer has agreed or disagreed yet."
    elif majority is None:
        yield f"Reviewers agreed with {accuracy} of the answered items."
    else:
        baseline = fraction(group.verdicts[majority].wanted, group.verdicts_settled)
        comparison = f"a majority baseline of {baseline} for always saying {majority}"
        yield f"Accuracy is {accuracy}, beside {comparison}."
    if 0 < group.settled < group.items.total:
        yield (
            f"These figures cover the {group.settled:,} of {group.items.total:,} items that reviewers "
            "answered. The queue asks where errors are likely, so they are no estimate for the rest."
        )


def _precision_rows(group: Group) -> Iterator[tuple[str, ...]]:
    for name, verdict in group.verdicts.items():
        if verdict.given or verdict.wanted:
            precision = fraction(verdict.right, verdict.given)
            recall = fraction(verdict.right, verdict.wanted)
            yield name, precision, f"{verdict.base_rate:.3f}", recall


def _precision_chart(group: Group) -> Html | None:
    rows = []
    for name, verdict in group.verdicts.items():
        if verdict.precision is not None:
            marks = [bar(0, verdict.precision, "good"), tick(verdict.base_rate or 0)]
            rows.append(ChartRow(name, marks, fraction(verdict.right, verdict.given)))
    caption = (
        "How often each verdict was right when the model gave it. "
        "The tick is the base rate: what giving that verdict to every item would score."
    )
    return chart(rows, caption)


def _errors(group: Group) -> list[tuple[str, int]]:
    """Count the items with each sort of error, the commonest first."""
    counts: Counter[str] = Counter()
    for wrong in group.directions:
        counts[f"{wrong.verdict or '(unjudged)'} → {wrong.expected}"] = wrong.count
    counts.update({mistake.direction: mistake.count for mistake in group.mistakes})
    if group.items.reordered:
        counts[f"{INCLUDE} → {INCLUDE}, earlier"] = group.items.reordered
    return counts.most_common()


def _errors_chart(group: Group) -> Html | None:
    errors = _errors(group)
    most = max((number for _, number in errors), default=1)
    rows = [ChartRow(name, [bar(0, number / most, "bad")], f"{number:,}") for name, number in errors]
    drawn = chart(rows, "An arrow goes from what the model said to what it should have been.")
    return drawn and replace(drawn, instead=Table(["correction", "items"], errors))


def _notes_on_errors(report: Report) -> Iterator[str]:
    """Say what is particular to fields, to scales and to prose."""
    live = report.live
    corrected = [f"{name} ({number:,})" for name, number in Counter(live.fields).most_common() if number]
    if corrected:
        yield f"Items corrected, by field: {join_names(corrected)}."
    scales = {f"Its {name}": errors for name, errors in live.field_scales.items()}
    for subject, errors in ({"The model": live.scale} | scales).items():
        if errors and live.settled:
            too_high = count(errors.too_high, "item")
            yield f"{subject} was too high on {too_high}, and too low on {errors.too_low:,}."
    if report.has_prose or any(mistake.direction.endswith(" say") for mistake in live.mistakes):
        yield PROSE_FLOOR


def _miss_headline(rate: MissRate) -> tuple[str, str]:
    """Sum up the miss rate by its best basis: the rate, and what it rests on."""
    if rate.basis == "bounds" and rate.bounds:
        return interval(*rate.bounds), f"{rate.found:,} of {rate.settled:,} answered"
    if rate.estimate is None or rate.interval is None:
        return "unknown", "none is answered"
    if rate.basis == "all":
        return percent(rate.estimate), f"{rate.missed:,} of all {rate.answered:,} hidden"
    spot_checks = f"{rate.missed:,} of {count(rate.answered, 'spot check')}"
    return percent(rate.estimate), f"{spot_checks}, 95% interval {interval(*rate.interval)}"


def _misses(group: Group) -> Iterator[str]:
    """Say what is known of the miss rate, with the most telling sentence first."""
    rate, hidden = group.miss_rate, group.items.hidden
    figure, basis = _miss_headline(rate)
    if rate.basis is None or rate.bounds is None:
        yield f"The miss rate is unknown: the model has hidden {count(hidden, 'item')}, and {basis}."
        return
    if rate.basis == "spot_checks":
        yield f"An estimated {figure} of hidden items should have been shown ({basis})."
        if rate.deferred:
            yield f"That leaves out {count(rate.deferred, 'deferred spot check')}."
    yield f"Reviewers found {count(rate.found, 'miss', 'misses')} among {count(hidden, 'hidden item')}."
    if rate.basis == "all":
        yield f"All were answered, so on these the miss rate is exactly {figure}."
    else:
        unanswered = hidden - rate.settled
        yield f"With {unanswered:,} still unanswered, the miss rate can only be {interval(*rate.bounds)}."


def _breakdown(heading: str, groups: Mapping[str, Group]) -> Iterator[Block]:
    """Tabulate the figures of each group. `heading` heads the column of their names."""
    overview = []
    misses = []
    for name, group in groups.items():
        calls = (group.decisions.total, group.decisions.total - group.decisions.ok)
        baseline = "none" if group.majority_baseline is None else f"{group.majority_baseline:.3f}"
        overview.append((name, *calls, group.items.asked, fraction(group.right, group.settled), baseline))
        if group.items.hidden:
            figure, basis = _miss_headline(group.miss_rate)
            misses.append((name, basis, figure))
    precision = [(name, *row) for name, group in groups.items() for row in _precision_rows(group)]
    errors = [(name, *row) for name, group in groups.items() for row in _errors(group)]
    tables = {
        "Accuracy": Table([heading, "decisions", "unusable", "asked", "accuracy", "baseline"], overview),
        "Hidden wrongly": Table([heading, "missed", "miss rate"], misses, text_columns=2),
        "Precision": Table([heading, *_PRECISION_COLUMNS], precision, text_columns=2),
        "Errors": Table([heading, "correction", "items"], errors, text_columns=2),
    }
    for title, table in tables.items():
        if table:
            yield from (Heading(f"{title} by {heading}", level=3), table)


def timeline(days: list[Day]) -> tuple[str, dict[str, Counter[str]]]:
    """Merge the days with decisions into the shortest unit of time that makes few enough periods.

    Return that unit, and the counts of each period, quiet ones included.
    """
    by_date = {date.fromisoformat(day.day): day for day in days if day.decisions.total}
    start, end = min(by_date), max(by_date)
    calendar = [start + timedelta(offset) for offset in range((end - start).days + 1)]
    unit = next((unit for unit in _UNITS if len(set(map(_UNITS[unit], calendar))) <= _MAX_PERIODS), "year")
    periods: dict[str, Counter[str]] = {_UNITS[unit](day): Counter() for day in calendar}
    for day, activity in by_date.items():
        counts, items = periods[_UNITS[unit](day)], activity.items
        for status, number in vars(activity.decisions).items():
            counts[status.replace("_", " ")] += number
        counts["agreed"] += items.agreed
        counts["disagreed"] += items.disagreed + items.reordered + items.prose
        counts["left open"] += items.deferred + items.contested
    return unit, periods

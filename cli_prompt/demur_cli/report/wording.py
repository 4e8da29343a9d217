"""Puts a feature's report into a document. Whatever is not about the live rule version says so."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from datetime import date, timedelta

from demur.domain.kinds import INCLUDE
from demur_cli import html_page
from demur_cli.advice import shell_quote
from demur_cli.document import (
    Block,
    Bullets,
    Colour,
    Document,
    Heading,
    Html,
    Paragraph,
    Table,
    first,
    section,
)
from demur_cli.formatting import PROSE_FLOOR, count, fraction, interval, join_names, percent
from demur_cli.html_page import ChartRow, bar, chart
from demur_cli.report import results
from demur_cli.report.results import DayActivity, FeatureReport, GroupFigures, MissRate, Trend

_Groups = Mapping[str, GroupFigures]

_MAX_NAMED = 3  # of the errors or the domains that the summary names
_MAX_TABLE_PERIODS = 14
_MAX_CHART_PERIODS = 92  # three months of days
_MISS_AXIS_ENDS = (0.1, 0.2, 0.4, 0.6, 1.0)

_MEASURES: dict[results.MeasureName, str] = {
    "wrong_items": "wrong items",
    "miss_rate": "misses",
    "unusable_calls": "unusable calls",
}


def describe_report(report: FeatureReport, store_flags: str, *, full: bool) -> Document:
    """Say what waits and whether it is getting better. Then sum up or, with `full`, give every table."""
    live = report["live"]
    target = shell_quote(report["feature"]) + store_flags
    document: Document = [Heading(f"{report['feature']}, rule version {live['version']}", level=1)]
    if report["version"] != live["version"]:
        document.append(f"Rule version {report['version']} is newer, but has made no decision yet.")
    document += section("Waiting for you", *_waiting(report, target))
    if not report["decisions"]["total"]:
        return [
            *document,
            "Nothing has been recorded yet. Record a decision from your code, or use: demur import",
        ]
    warnings = [Paragraph(warning["message"], tone="warning") for warning in report["warnings"]]
    document += section("Is it getting better?", *_opening(report["trend"], target), *warnings)
    if full:
        return [*document, *_details(report)]
    return [
        *document,
        *_summary(report),
        "For the tables by day, verdict, domain and rule version, add --full.",
    ]


def _waiting(report: FeatureReport, target: str) -> Iterator[Block]:
    status = report["waiting"]
    if status["reports"]:
        directions = [f"{group['direction']} ({group['count']:,})" for group in status["directions"]]
        named = join_names(directions, _MAX_NAMED)
        text = (
            f"Viewers have reported {count(status['reports'], 'item')}, for {named}. "
            "No figure below counts a report until you confirm it:"
        )
        yield Paragraph(text, f"demur review {target}")
    flagged = status["acted_otherwise"] + status["marked"]
    if flagged:
        text = f"{count(flagged, 'item was', 'items were')} flagged, changed or treated otherwise:"
        yield Paragraph(text, f"demur review {target}")
    if status["contested"]:
        text = f"{count(status['contested'], 'item is', 'items are')} contested:"
        yield Paragraph(text, f"demur review {target} --contested")
    if status["rule_changed"]:
        text = f"{count(status['rule_changed'], 'case was', 'cases were')} judged under an older rule:"
        yield Paragraph(text, f"demur review {target} --rule-changed")
    lost = sum(loss["count"] for loss in status["losses"] if loss["kind"] != "unreplayable")
    if lost:
        text = f"Demur could not record {count(lost, 'call')} in the last 7 days, which no figure counts:"
        yield Paragraph(text, f"demur status {target}")


def _opening(trend: Trend | None, target: str) -> Iterator[Block]:
    """Answer the question, and give the figures behind the answer."""
    if trend is None:
        text = "It is too early to say: there is one rule version, and at most a week of decisions."
        yield Paragraph(text, tone="lead")
    else:
        yield Paragraph(_verdict(trend), tone="lead")
        yield from first([_worse_domain(worse) for worse in trend["worse_domains"]], _MAX_NAMED)
        yield Bullets(list(_evidence(trend)))
    yield Paragraph("To test a change on the same inputs:", f"demur try {target} --run MODULE:FUNCTION")


def _verdict(trend: Trend) -> str:
    before, after = trend["before"]["name"], trend["after"]["name"]
    changes = []
    for measure in trend["measures"]:
        if measure["change"] != "unclear":
            way = "lower" if measure["change"] == "better" else "higher"
            changes.append(f"a {way} share of {_MEASURES[measure['measure']]}")
    if not changes:
        return f"The data cannot tell: nothing differs clearly between {before} and {after}."
    return f"{trend['verdict'].capitalize()}: {after} had {' and '.join(changes)} than {before}."


def _worse_domain(worse: results.WorseDomain) -> Paragraph:
    text = (
        f"{worse['domain']} got worse. Its {_MEASURES[worse['measure']]} rose from {_share(worse['before'])} "
        f"to {_share(worse['after'])}"
    )
    ending = "." if worse["change"] == "worse" else ", though that could be chance."
    return Paragraph(text + ending, tone="warning")


def _evidence(trend: Trend) -> Iterator[str]:
    shown = [measure for measure in trend["measures"] if _is_worth_showing(measure)]
    for measure in shown:
        name = _MEASURES[measure["measure"]].capitalize()
        yield f"{name}: {_share(measure['before'])}, then {_share(measure['after'])}."

    before, after = trend["before"], trend["after"]
    unreviewed = [period["name"] for period in (before, after) if not period["settled"]]
    if unreviewed:
        yield f"Reviewers have answered no item of {' or of '.join(unreviewed)}."
    elif all(measure["measure"] != "wrong_items" for measure in shown):
        yield (
            f"Reviewers disagreed with {before['disagreed']:,} of the {before['settled']:,} items that they "
            f"answered, then with {after['disagreed']:,} of {after['settled']:,}. That is no error rate, "
            "because the queue asks where errors are likely."
        )
    needed = trend["needed"]
    if needed:
        roughly = round(float(f"{needed['answers']:.2g}"))
        start, end = needed["shares"]
        text = (
            f"About {count(roughly, 'more answer')} would show a change in {_MEASURES[needed['measure']]}, "
            f"such as from {100 * start:.3g}% to {100 * end:.3g}%"
        )
        yield text + (", but that takes more items than the two have." if needed["needs_more_items"] else ".")


def _is_worth_showing(measure: results.Measure) -> bool:
    """Leave out unusable calls if there are none, and an undecided measure that is mostly unknown."""
    shares = [measure["before"], measure["after"]]
    if measure["measure"] == "unusable_calls":
        return any(share["found"] for share in shares)
    is_mostly_unknown = any(2 * share["unknown"] > share["out_of"] for share in shares)
    return measure["change"] != "unclear" or not is_mostly_unknown


def _share(share: results.MeasuredShare) -> str:
    found, out_of = share["found"], share["out_of"]
    if share["unknown"]:
        return f"{found:,} of {out_of:,} with {share['unknown']:,} unanswered"
    return f"{found:,} of {out_of:,} ({percent(found / out_of)})"


def _summary(report: FeatureReport) -> Document:
    live = report["live"]
    errors = [f"{direction} ({number:,})" for direction, number in _errors(live).items()]
    return section(
        f"Rule version {live['version']} so far",
        *_activity(report),
        *_accuracy(live),
        f"The commonest errors: {join_names(errors, _MAX_NAMED)}." if errors else None,
        *_notes_on_errors(report),
        " ".join(_misses(live))
        if report["hides"]
        else "There is no miss rate, because this feature hides nothing.",
    )


def _details(report: FeatureReport) -> Iterator[Block]:
    live = report["live"]
    yield from section(f"Rule version {live['version']} so far", *_activity(report))
    yield from section(
        "Precision" if live["verdicts"] else "Agreement",
        _precision_chart(live),
        _precision_table("", {"": live}),
        *_accuracy(live),
    )
    yield from section("Directions of error", _errors_chart(live), *_notes_on_errors(report))
    if report["hides"]:
        yield from section("What the model hides wrongly", " ".join(_misses(live)), _misses_chart(live))
    yield from section("By domain", *_breakdown("domain", live["domains"]))

    versions = {f"v{number}": group for number, group in report["versions"].items()}
    if len(versions) > 1:
        yield from section(
            "By rule version", *_breakdown("rule version", {**versions, "all, pooled": report})
        )
    pooled = ", with all rule versions pooled" if len(versions) > 1 else ""
    yield from _history(f"by when the model decided{pooled}", report["days"])


def _activity(report: FeatureReport) -> Iterator[Block]:
    """Count the live version's decisions and answers: in tiles on a page, and otherwise in a sentence."""
    live = report["live"]
    decisions, answers = live["decisions"], live["answers"]
    unusable = f"{decisions['total'] - decisions['ok']:,} unusable"
    tiles = [
        ("Decisions", f"{decisions['total']:,}", unusable),
        ("Asked", f"{answers['asked']:,}", f"{answers['deferred']:,} deferred"),
        ("Reviewers disagreed", f"{answers['disagreed']:,}", f"{answers['agreed']:,} agreed"),
    ]
    if report["hides"]:
        tiles.append(("Hidden wrongly", *_miss_headline(live["miss_rate"])))
    sentence = f"{count(decisions['total'], 'decision')}, {unusable}. Reviewers' answers: {_tally(answers)}."
    yield replace(html_page.tiles(tiles), instead=sentence)
    if live["viewers"]["asked"]:
        yield f"Viewers' answers are counted apart: {_tally(live['viewers'])}."


def _tally(answers: results.AnswerTotals) -> str:
    return ", ".join(f"{answers[answer]:,} {answer}" for answer in ("agreed", "disagreed", "deferred"))


def _accuracy(group: GroupFigures) -> Iterator[str]:
    """State the accuracy beside its baseline, since always giving the commonest verdict can score well."""
    settled, majority = group["settled"], group["majority_verdict"]
    if not settled:
        yield "Accuracy is unknown: no reviewer has agreed or disagreed yet."
    elif majority is None:
        yield f"Reviewers agreed with {fraction(group['right'], settled)} of the answered items."
    else:
        baseline = fraction(group["verdicts"][majority]["wanted"], group["verdicts_settled"])
        yield (
            f"Accuracy is {fraction(group['right'], settled)}, beside a majority baseline of {baseline} "
            f"for always saying {majority}."
        )
    if 0 < settled < group["items"]["total"]:
        yield (
            f"These figures cover the {settled:,} of {group['items']['total']:,} items that reviewers "
            "answered. The queue asks where errors are likely, so they are no estimate for the rest."
        )


def _precision_chart(group: GroupFigures) -> Html | None:
    rows = []
    for name, verdict in group["verdicts"].items():
        if verdict["precision"] is not None:
            base_rate = html_page.tick(verdict["base_rate"] or 0, "range")
            marks = [bar(0, 1, "wash"), bar(0, verdict["precision"], "good"), base_rate]
            rows.append(ChartRow(name, marks, fraction(verdict["right"], verdict["given"])))
    caption = (
        "How often each verdict was right when the model gave it. "
        "The tick is the base rate: what giving that verdict to every item would score."
    )
    return chart(rows, caption, axis=["0", "0.5", "1"])


def _errors(group: GroupFigures) -> dict[str, int]:
    """Count the items with each sort of error, the commonest first."""
    counts: Counter[str] = Counter()
    for direction in group["directions"]:
        counts[f"{direction['verdict'] or '(unjudged)'} → {direction['expected']}"] = direction["count"]
    if group["items"]["reordered"]:
        counts[f"{INCLUDE} → {INCLUDE}, earlier"] = group["items"]["reordered"]
    for mistake in group["mistakes"]:
        counts[mistake["direction"]] = mistake["count"]
    return dict(counts.most_common())


def _errors_chart(group: GroupFigures) -> Html | None:
    errors = _errors(group)
    commonest = max(errors.values(), default=1)
    rows = [
        ChartRow(name, [bar(0, number / commonest, "bad")], f"{number:,}") for name, number in errors.items()
    ]
    drawn = chart(rows, "An arrow goes from what the model said to what it should have been.")
    return drawn and replace(drawn, instead=_errors_table("", {"": group}))


def _notes_on_errors(report: FeatureReport) -> Iterator[str]:
    """Say what is particular to scales, to fields and to prose."""
    live = report["live"]
    scales = {
        "The model": live["scale"],
        **{f"Its {name}": each for name, each in live["field_scales"].items()},
    }
    if any(live["fields"].values()):
        names = [f"{name} ({number:,})" for name, number in Counter(live["fields"]).most_common() if number]
        yield f"Items corrected, by field: {join_names(names)}."
    for subject, errors in scales.items():
        if errors and live["settled"]:
            too_high = count(errors["too_high"], "item")
            yield f"{subject} was too high on {too_high}, and too low on {errors['too_low']:,}."
    if report["has_prose"] or any(mistake["direction"].endswith(" say") for mistake in live["mistakes"]):
        yield PROSE_FLOOR


def _miss_headline(rate: MissRate) -> tuple[str, str]:
    """Sum up the miss rate by its best basis: the rate, and what it rests on."""
    if rate["basis"] == "bounds" and rate["bounds"]:
        return interval(*rate["bounds"]), f"{rate['found']:,} of {rate['settled']:,} answered"
    if rate["estimate"] is None or rate["interval"] is None:
        return "unknown", "none is answered"
    if rate["basis"] == "all":
        return percent(rate["estimate"]), f"{rate['missed']:,} of all {rate['answered']:,} hidden"
    spot_checks = f"{rate['missed']:,} of {count(rate['answered'], 'spot check')}"
    return percent(rate["estimate"]), f"{spot_checks}, 95% interval {interval(*rate['interval'])}"


def _misses(group: GroupFigures) -> list[str]:
    """Say what is known of the miss rate, with the most telling sentence first."""
    rate, items = group["miss_rate"], group["items"]
    hidden_items = count(items["hidden"], "hidden item")
    if rate["bounds"] is None:
        return ["The miss rate is unknown: the model has hidden nothing."]
    if rate["basis"] == "all":
        return [
            f"{rate['found']:,} of {hidden_items} should have been shown. Every one was answered, "
            f"so on these the miss rate is exactly {percent(rate['found'] / items['hidden'])}."
        ]
    left_out = f"{rate['deferred']:,} deferred"
    if rate["contested"]:
        left_out += f", {rate['contested']:,} contested"
    if rate["basis"] is None:
        return [f"The miss rate is unknown: no spot check has been answered ({left_out}), of {hidden_items}."]
    bounds = (
        f"Reviewers have found {count(rate['found'], 'miss', 'misses')} among {hidden_items}. With "
        f"{items['hidden'] - rate['settled']:,} still unanswered, the miss rate can only be "
        f"{interval(*rate['bounds'])}."
    )
    spot_checks = f"{rate['missed']:,} of {count(rate['answered'], 'answered spot check')} ({left_out})"
    if rate["basis"] == "spot_checks" and rate["estimate"] is not None and rate["interval"]:
        estimate = (
            f"An estimated {percent(rate['estimate'])} of hidden items should have been shown "
            f"(95% interval {interval(*rate['interval'])}), from {spot_checks}."
        )
        return [estimate, bounds]
    return [bounds, f"The spot checks alone say less: {spot_checks}."]


def _misses_chart(live: results.LiveFigures) -> Html | None:
    groups = {"All hidden items": live, **{f"in {name}": domain for name, domain in live["domains"].items()}}
    ranges: dict[str, tuple[list[float], float | None]] = {}
    for name, group in groups.items():
        rate = group["miss_rate"]
        if rate["basis"] == "bounds" and rate["bounds"]:
            ranges[name] = (rate["bounds"], None)
        elif rate["basis"] and rate["interval"]:
            ranges[name] = (rate["interval"], rate["estimate"])
    highest = max((high for (_, high), _ in ranges.values()), default=0)
    end = next((end for end in _MISS_AXIS_ENDS if end >= highest), highest)
    rows = []
    for name, ((low, high), point) in ranges.items():
        marks = html_page.estimate(low / end, high / end, point and point / end)
        rows.append(ChartRow(name, marks, _miss_headline(groups[name]["miss_rate"])[0]))
    caption = (
        "The miss rate. A dot alone means that every hidden item was answered. A dot on a line is an "
        "estimate from spot checks, with its 95% interval. A line alone is what the answers leave open."
    )
    return chart(rows, caption, axis=["0%", f"{end / 2:.0%}", f"{end:.0%}"])


def _breakdown(heading: str, groups: _Groups) -> Iterator[Block]:
    """Tabulate the figures of each group. `heading` heads the column of their names."""
    overview: list[list[str | int]] = []
    misses = []
    for name, group in groups.items():
        decisions, baseline = group["decisions"], group["majority_baseline"]
        accuracy = fraction(group["right"], group["settled"])
        unusable = decisions["total"] - decisions["ok"]
        baseline_text = "none" if baseline is None else f"{baseline:.3f}"
        overview.append(
            [name, decisions["total"], unusable, group["items"]["asked"], accuracy, baseline_text]
        )
        if group["items"]["hidden"]:
            rate, basis = _miss_headline(group["miss_rate"])
            misses.append([name, basis, rate])
    tables = {
        "Accuracy": Table([heading, "decisions", "unusable", "asked", "accuracy", "baseline"], overview),
        "Hidden wrongly": Table([heading, "missed", "miss rate"], misses, text_columns=2),
        "Precision": _precision_table(heading, groups),
        "Errors": _errors_table(heading, groups),
    }
    for title, table in tables.items():
        if table:
            yield from (Heading(f"{title} by {heading}", level=3), table)


def _precision_table(heading: str, groups: _Groups) -> Table:
    rows: list[list[str | int]] = []
    for name, group in groups.items():
        for verdict, figures in group["verdicts"].items():
            if figures["given"] or figures["wanted"]:
                precision = fraction(figures["right"], figures["given"])
                recall = fraction(figures["right"], figures["wanted"])
                rows.append([name, verdict, precision, f"{figures['base_rate']:.3f}", recall])
    return _grouped_table([heading, "verdict", "precision", "base rate", "recall"], rows)


def _errors_table(heading: str, groups: _Groups) -> Table:
    rows: list[list[str | int]] = []
    for name, group in groups.items():
        rows += [[name, direction, number] for direction, number in _errors(group).items()]
    return _grouped_table([heading, "correction", "items"], rows)


def _grouped_table(header: list[str], rows: list[list[str | int]]) -> Table:
    """Make a table whose first column names a group. Without a heading, that column is left out."""
    if header[0]:
        return Table(header, rows, text_columns=2)
    return Table(header[1:], [row[1:] for row in rows])


# The history goes by the day on which the model decided, however much later a reviewer answered.

_OUTCOME_COLOURS: dict[str, Colour] = {"disagreed": "bad", "agreed": "good", "left open": "amber"}
_STATUS_COLOURS: dict[str, Colour] = {
    "clean": "good",
    "recovered": "sky",
    "invalid": "amber",
    "failed": "bad",
    "prose only": "violet",
}
# Each unit, shortest first, with the function that names the period in which a day falls.
_UNITS: dict[str, Callable[[date], str]] = {
    "day": str,
    "week": lambda day: str(day - timedelta(day.weekday())),
    "month": lambda day: f"{day:%Y-%m}",
    "year": lambda day: str(day.year),
}


def _history(subtitle: str, days: list[DayActivity]) -> Iterator[Block]:
    chart_unit, chart_periods = timeline(days, _MAX_CHART_PERIODS)
    unit, periods = timeline(days, _MAX_TABLE_PERIODS)
    for title, colours in (("Items asked about", _OUTCOME_COLOURS), ("Decisions", _STATUS_COLOURS)):
        rows: list[list[str | int]] = []
        for period, counts in periods.items():
            numbers = [counts[name] for name in colours]
            rows.append([period, sum(numbers), *numbers])
        drawn = html_page.columns(chart_periods, colours, chart_unit)
        yield from section(f"{title}, {subtitle}", drawn, Table([unit, "all", *colours], rows))


def timeline(days: list[DayActivity], max_periods: int) -> tuple[str, dict[str, Counter[str]]]:
    """Merge the days with decisions into the shortest unit that makes at most `max_periods` periods.

    Return that unit, and the counts of each period, quiet ones included.
    """
    by_date = {date.fromisoformat(day["day"]): day for day in days if day["decisions"]["total"]}
    start, end = min(by_date), max(by_date)
    calendar = [start + timedelta(offset) for offset in range((end - start).days + 1)]
    unit = next((unit for unit in _UNITS if len(set(map(_UNITS[unit], calendar))) <= max_periods), "year")
    periods: dict[str, Counter[str]] = {_UNITS[unit](day): Counter() for day in calendar}
    for day, activity in by_date.items():
        counts, items = periods[_UNITS[unit](day)], activity["items"]
        counts.update({status.replace("_", " "): number for status, number in activity["decisions"].items()})
        counts["agreed"] += items["agreed"]
        counts["disagreed"] += items["disagreed"] + items["reordered"] + items["prose"]
        counts["left open"] += items["deferred"] + items["contested"]
    return unit, periods

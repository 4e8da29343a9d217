"""Puts the report's figures into sentences, for both the terminal and the page."""

from collections import Counter
from typing import NamedTuple

from demur_cli.formatting import PROSE_FLOOR, count, fraction, interval, join_names, percent
from demur_cli.report.results import FeatureReport, GroupFigures, MissRate

EMPTY = "Nothing has been recorded yet. Record a decision from your code, or use: demur import"
NOTHING_HIDDEN = "There is no miss rate, because this feature hides nothing."

_MAX_ERRORS_NAMED = 3


class MissHeadline(NamedTuple):
    """The miss rate in a few words, for a table's row or a chart."""

    rate: str  # such as "5.5%", "3.0% to 13.0%" or "unknown"
    interval: str  # the 95% interval, or a word that says why there is none
    missed: int
    out_of: str  # such as "18 spot checks"


def agreement_heading(report: FeatureReport) -> str:
    """Name the section on how often the model was right. Only verdicts have a precision."""
    if report["verdicts"]:
        return "Precision"
    return "Agreement"


def accuracy(group: GroupFigures) -> str:
    """State the accuracy beside its baseline, since always giving the commonest verdict can score well."""
    majority = group["majority_verdict"]
    if not group["settled"]:
        return "Accuracy is unknown: no reviewer has agreed or disagreed yet."
    if majority is None:
        return f"Reviewers agreed with {fraction(group['right'], group['settled'])} of the settled items."
    baseline = fraction(group["verdicts"][majority]["wanted"], group["settled"])
    return (
        f"Accuracy is {fraction(group['right'], group['settled'])}, beside a majority baseline of "
        f"{baseline} for always saying {majority}."
    )


def activity(group: GroupFigures) -> str:
    """Count the decisions and reviewers' answers."""
    decisions, answers = group["decisions"], group["answers"]
    unusable = decisions["total"] - decisions["ok"]
    return (
        f"{count(decisions['total'], 'decision')}, {unusable:,} unusable. Reviewers' answers: "
        f"{answers['agreed']:,} agreed, {answers['disagreed']:,} disagreed, {answers['deferred']:,} deferred."
    )


def commonest_errors(errors: dict[str, int]) -> str:
    """Name the first few sorts of error, with the number of items that have each."""
    names = [f"{direction} ({number:,})" for direction, number in errors.items()]
    return f"The commonest errors: {join_names(names, _MAX_ERRORS_NAMED)}."


def kind_notes(report: FeatureReport) -> list[str]:
    """Say what is particular to a scale, to fields or to prose."""
    sentences = []
    if report["scale"] and report["settled"]:
        too_high, too_low = report["scale"]["too_high"], report["scale"]["too_low"]
        sentences.append(f"The model was too high on {count(too_high, 'item')}, and too low on {too_low:,}.")
    if report["fields"] and report["settled"]:
        worst_first = Counter(report["fields"]).most_common()
        names = [f"{name} ({number:,})" for name, number in worst_first]
        sentences.append(f"Items corrected, by field: {join_names(names)}.")
    if report["kind"] == "text" or report["items"]["prose"]:
        sentences.append(PROSE_FLOOR)
    return sentences


def precision_caveat(group: GroupFigures) -> str | None:
    """Warn that precision covers only some items, unless reviewers settled every item or none."""
    if not 0 < group["settled"] < group["items"]["total"]:
        return None
    return (
        f"These figures cover the {group['settled']:,} of {group['items']['total']:,} items that reviewers "
        "settled. The queue asks where errors are likely, so they are no estimate for the rest."
    )


def miss_headline(rate: MissRate) -> MissHeadline:
    """Sum up the miss rate by its best basis."""
    if rate["basis"] == "bounds" and rate["bounds"]:
        return MissHeadline(
            interval(*rate["bounds"]), "certain", rate["found"], f"{rate['settled']:,} settled"
        )
    if rate["estimate"] is None or rate["interval"] is None:
        return MissHeadline("unknown", "", 0, "0 settled")
    if rate["basis"] == "all":
        return MissHeadline(
            percent(rate["estimate"]), "exact", rate["missed"], f"{rate['answered']:,} hidden"
        )
    spot_checks = count(rate["answered"], "spot check")
    return MissHeadline(percent(rate["estimate"]), interval(*rate["interval"]), rate["missed"], spot_checks)


def misses(group: GroupFigures) -> list[str]:
    """Say what is known of the miss rate, with the most telling sentence first."""
    rate, items = group["miss_rate"], group["items"]
    if rate["bounds"] is None:
        return ["The miss rate is unknown: the model has hidden nothing."]
    hidden_items = count(items["hidden"], "hidden item")
    if rate["basis"] == "all":
        return [
            f"{rate['found']:,} of {hidden_items} should have been shown. Every one was answered, "
            f"so the miss rate is exactly {percent(rate['found'] / items['hidden'])}."
        ]
    found = (
        f"Reviewers have found {count(rate['found'], 'miss', 'misses')} in all, having been "
        f"asked about {items['hidden_asked']:,} of {hidden_items}."
    )
    if rate["basis"] is None:
        return [_spot_checks(rate), found]
    unsettled = items["hidden"] - rate["settled"]
    found += f" With {unsettled:,} still unsettled, the miss rate can only be {interval(*rate['bounds'])}."
    if rate["basis"] == "bounds":
        return [found, _spot_checks(rate)]
    return [_spot_checks(rate), found]


def _spot_checks(rate: MissRate) -> str:
    """Say what the spot checks show."""
    left_out = f"{rate['deferred']:,} deferred"
    if rate["contested"]:
        left_out += f", {rate['contested']:,} contested"
    if rate["basis"] == "bounds" and not rate["answered"]:
        return f"There is no closer estimate, since no spot check has been answered ({left_out})."
    if rate["estimate"] is None or rate["interval"] is None:
        return f"The miss rate is unknown: no spot check has been answered ({left_out})."
    evidence = f"{rate['missed']:,} of {count(rate['answered'], 'answered spot check')} ({left_out})"
    if rate["basis"] == "bounds":
        return f"The spot checks alone say less: {evidence}."
    return (
        f"An estimated {percent(rate['estimate'])} of hidden items should have been shown "
        f"(95% interval {interval(*rate['interval'])}), from {evidence}."
    )


def other_answers(group: GroupFigures) -> list[str]:
    """Mention the answers that the figures leave out: those of viewers, and those in a contest."""
    viewers, contested = group["viewers"], group["items"]["contested"]
    sentences = []
    if viewers["asked"]:
        sentences.append(
            f"Viewers' answers are counted apart: {viewers['disagreed']:,} disagreed, "
            f"{viewers['agreed']:,} agreed, {viewers['deferred']:,} deferred."
        )
    if contested:
        sentences.append(f"{count(contested, 'item is', 'items are')} contested: demur review --contested")
    return sentences

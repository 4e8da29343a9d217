"""Puts the report's figures into sentences, for both the terminal and the page."""

from typing import NamedTuple

from demur_cli.formatting import count, fraction, interval, percent
from demur_cli.report.results import GroupFigures, MissRate

EMPTY = "Nothing has been recorded yet. Record a decision from your code, or use: demur import"


class MissHeadline(NamedTuple):
    """The miss rate in a few words, for a table's row or a chart."""

    rate: str  # such as "5.5%", "3.0% to 13.0%" or "unknown"
    interval: str  # the 95% interval, or a word that says why there is none
    missed: int
    out_of: str  # such as "18 spot checks"


def accuracy(group: GroupFigures) -> str:
    """State the accuracy beside its baseline, since always giving the commonest verdict can score well."""
    majority = group["majority_verdict"]
    if majority is None:
        return "Precision is unknown: no reviewer has agreed or disagreed yet."
    baseline = fraction(group["verdicts"][majority]["wanted"], group["settled"])
    return (
        f"Accuracy is {fraction(group['right'], group['settled'])}, beside a majority baseline of "
        f"{baseline} for always saying {majority}."
    )


def precision_caveat(group: GroupFigures) -> str | None:
    """Warn that precision covers only some items, unless reviewers settled every item or none."""
    if not 0 < group["settled"] < group["items"]["total"]:
        return None
    return (
        f"These figures cover the {group['settled']:,} of {group['items']['total']:,} items that reviewers "
        "settled. The queue chooses doubtful ones, so they are no estimate for the rest."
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

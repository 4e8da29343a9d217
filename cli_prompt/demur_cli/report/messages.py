"""The report's sentences and warnings."""

from demur.domain.jsontext import JsonObject
from demur_cli.formatting import count, few, fraction, interval, percent

EMPTY = "Nothing has been recorded yet. Record a decision from your code, or use: demur import"


def warnings(report: JsonObject) -> list[JsonObject]:
    """Each has a stable `code`, and names the domains where it holds if it does not hold overall."""
    overall = _concerns(report)
    found: list[JsonObject] = [
        {"code": code, "domains": [], "message": text} for code, text in overall.items()
    ]
    places: dict[str, list[str]] = {}
    for name, domain in report["domains"].items():
        for code in _concerns(domain):
            if code not in overall and "never_asked" not in overall:
                places.setdefault(code, []).append(name)
    return found + [
        {"code": code, "domains": names, "message": f"In {few(names)}: {_IN_DOMAINS[code]}"}
        for code, names in places.items()
    ]


_IN_DOMAINS = {
    "never_asked": "no reviewer has been asked about any item.",
    "hidden_never_asked": "no reviewer was ever asked about a hidden item, so misses are unknown.",
    "shown_never_asked": "no reviewer was ever asked about a shown item.",
    "mostly_deferred": "most answers are deferred, so the figures rest on the few others.",
    "prose_only": "some decisions are prose only.",
}


def _concerns(group: JsonObject) -> dict[str, str]:
    decisions, items, answers = group["decisions"], group["items"], group["answers"]
    shown = items["total"] - items["hidden"]
    found = {}
    if items["total"] and not items["asked"]:
        found["never_asked"] = (
            f"No reviewer was ever asked about any of the {count(items['total'], 'item')}, so having no "
            "disagreements says nothing. Run: demur review"
        )
    elif items["hidden"] and not items["hidden_asked"]:
        found["hidden_never_asked"] = (
            f"No reviewer was ever asked about the {count(items['hidden'], 'hidden item')}, so nobody could "
            "say what the model missed. The queue asks about them: demur review"
        )
    elif shown and items["asked"] == items["hidden_asked"]:
        found["shown_never_asked"] = (
            f"No reviewer was ever asked about the {count(shown, 'shown item')}, so nobody could say "
            "what was shown wrongly. Run: demur review"
        )
    if 2 * answers["deferred"] > answers["asked"]:
        found["mostly_deferred"] = (
            f"Most answers are deferred ({answers['deferred']:,} of {answers['asked']:,}), and a deferred "
            "answer says nothing about the model. Ask less with --limit, or run: demur review --deferred"
        )
    if decisions["prose_only"]:
        found["prose_only"] = (
            f"The output is prose only in {decisions['prose_only']:,} of "
            f"{count(decisions['total'], 'decision')}, which nobody can review. "
            "Have the model return its verdicts or its selection beside the prose."
        )
    return found


def accuracy(group: JsonObject) -> str:
    """Never alone: where one verdict is most of the answers, always giving it scores well."""
    if not group["settled"]:
        return "Precision is unknown: no reviewer has agreed or disagreed yet."
    majority = group["majority_verdict"]
    return (
        f"Accuracy is {fraction(group['right'], group['settled'])}, beside a majority baseline of "
        f"{fraction(group['verdicts'][majority]['wanted'], group['settled'])} for always saying {majority}."
    )


def sample(group: JsonObject) -> list[str]:
    """The caveat on precision, unless reviewers settled every item or none."""
    if not 0 < group["settled"] < group["items"]["total"]:
        return []
    return [
        f"These figures cover the {group['settled']:,} of {group['items']['total']:,} items that reviewers "
        "settled. The queue chooses doubtful ones, so they are no estimate for the rest."
    ]


def miss_rate(group: JsonObject) -> str:
    rate = group["miss_rate"]
    left = f"{rate['deferred']:,} deferred" + (
        f", {rate['contested']:,} contested" if rate["contested"] else ""
    )
    if not rate["answered"]:
        nothing = "" if group["items"]["hidden"] else " The model has hidden nothing."
        return f"The miss rate is unknown: no spot check has been answered ({left}).{nothing}"
    return (
        f"An estimated {percent(rate['estimate'])} of hidden items should have been shown "
        f"(95% interval {interval(*rate['interval'])}), from {rate['missed']:,} of "
        f"{count(rate['answered'], 'answered spot check')} ({left})."
    )


def misses_found(group: JsonObject) -> str:
    return (
        f"Reviewers have found {count(group['miss_rate']['found'], 'miss', 'misses')} in all, having been "
        f"asked about {group['items']['hidden_asked']:,} of {count(group['items']['hidden'], 'hidden item')}."
    )


def asides(group: JsonObject) -> list[str]:
    """What is counted apart from the reviewers' verdicts."""
    viewers, items = group["viewers"], group["items"]
    found = []
    if viewers["asked"]:
        said = ", ".join(f"{viewers[answer]:,} {answer}" for answer in ("disagreed", "agreed", "deferred"))
        found.append(f"Viewers' answers are counted apart: {said}.")
    if items["contested"]:
        found.append(
            f"{count(items['contested'], 'item is', 'items are')} contested: demur review --contested"
        )
    return found

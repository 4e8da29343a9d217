"""Puts the trend into the few sentences with which the terminal and the page both open."""

from demur_cli.advice import shell_quote
from demur_cli.formatting import percent
from demur_cli.report.results import FeatureReport, Measure, MeasuredShare, MeasureName, Trend

QUESTION = "Is it getting better?"

_MEASURE_NAMES: dict[MeasureName, str] = {
    "wrong_items": "wrong items",
    "miss_rate": "misses",
    "unusable_calls": "unusable calls",
}


def answer(report: FeatureReport) -> str:
    """Answer the question in a sentence, which names the measures that it rests on."""
    trend = report["trend"]
    if trend is None:
        return "It is too early to say: there is one rule version, and at most a week of decisions."
    before, after = trend["before"]["name"], trend["after"]["name"]
    if trend["verdict"] == "unclear":
        return f"The data cannot tell: no fair measure differs clearly between {before} and {after}."
    changes = []
    for measure in trend["measures"]:
        if measure["change"] == "better":
            changes.append(f"a lower share of {_MEASURE_NAMES[measure['measure']]}")
        elif measure["change"] == "worse":
            changes.append(f"a higher share of {_MEASURE_NAMES[measure['measure']]}")
    return f"{trend['verdict'].capitalize()}: {after} had {' and '.join(changes)} than {before}."


def evidence(report: FeatureReport) -> list[str]:
    """List the figures behind the answer, and what they cannot show."""
    trend = report["trend"]
    command = f"demur try {shell_quote(report['feature'])} --run MODULE:FUNCTION"
    if trend is None:
        return [f"To test a change on the inputs that are held: {command}"]
    sentences = []
    has_error_rate = False
    for measure in trend["measures"]:
        if _is_worth_showing(measure):
            has_error_rate |= measure["measure"] == "wrong_items"
            name = _MEASURE_NAMES[measure["measure"]].capitalize()
            sentences.append(f"{name}: {_share(measure['before'])}, then {_share(measure['after'])}.")
    if not has_error_rate:
        sentences.append(_disagreements(trend))
    sentences.append(f"The two saw different inputs. To test a change on the same ones: {command}")
    return sentences


def _is_worth_showing(measure: Measure) -> bool:
    """Leave out unusable calls if there are none, and an undecided measure that is mostly unknown."""
    shares = [measure["before"], measure["after"]]
    if measure["measure"] == "unusable_calls":
        return any(share["found"] for share in shares)
    is_mostly_unknown = any(2 * share["unknown"] > share["out_of"] for share in shares)
    return measure["change"] != "unclear" or not is_mostly_unknown


def _share(share: MeasuredShare) -> str:
    found, out_of = share["found"], share["out_of"]
    if share["unknown"]:
        return f"{found:,} of {out_of:,} with {share['unknown']:,} unsettled"
    return f"{found:,} of {out_of:,} ({percent(found / out_of)})"


def _disagreements(trend: Trend) -> str:
    before, after = trend["before"], trend["after"]
    unreviewed = [period["name"] for period in (before, after) if not period["settled"]]
    if unreviewed:
        return f"Reviewers have settled no item of {' or of '.join(unreviewed)}."
    return (
        f"Reviewers disagreed with {before['disagreed']:,} of the {before['settled']:,} items that they "
        f"settled, then with {after['disagreed']:,} of {after['settled']:,}. That is no error rate, because "
        "the queue asks where errors are likely."
    )

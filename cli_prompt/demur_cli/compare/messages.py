"""The sentences of a comparison's report. Each says what the figures support, and no more."""

from typing import assert_never

from demur_cli.compare.figures import ALPHA, MIN_FIXTURES, POWER
from demur_cli.compare.result import (
    AnsweredFigures,
    ComparisonFigures,
    Doubt,
    GroupFigures,
    JudgeCounts,
    PairFigures,
)
from demur_cli.formatting import count, interval, join_names, p_statement, percent

_MAX_NAMES_IN_A_CLAUSE = 3
_MAX_IGNORED_FIELDS = 20


def claim(figures: ComparisonFigures) -> str:
    """State the verdict in one sentence, with its reasons or its reservations."""
    size = f"{count(figures['fixtures'], 'fixture')}, {count(figures['pairs'], 'pair')}"
    verdict = figures["verdict"]
    match verdict:
        case "regression":
            return f"Regression: {'; '.join(_regression_reasons(figures))}."
        case "inconclusive":
            reasons = [_doubt_reason(doubt, figures) for doubt in figures["doubts"]]
            return f"Inconclusive: {'; '.join(reasons)}."
        case "improvement":
            better = count(figures["fixtures_old_worse"], "fixture")
            return (
                f"Improvement on this sample ({size}): the new arm is better in {better} "
                f"and worse in {figures['fixtures_new_worse']:,} "
                f"(one-sided {p_statement(figures['p_old_worse'])}){_reservations(figures)}."
            )
        case "no_measurable_regression":
            return (
                f"This shows no measurable regression at this sample size ({size}){_reservations(figures)}."
            )
        case _:
            assert_never(verdict)


def _reservations(figures: ComparisonFigures) -> str:
    """Write the clause that qualifies a passing verdict. It is empty if nothing does."""
    reservations = []
    biased = figures["judges"]["position_bias"]
    if biased:
        # A judge that always prefers one side makes every pair equivalent, and so would pass anything.
        reservations.append(f"{count(biased, 'answer')} changed with the order and showed nothing")
    if figures["floor"]["masked"]:
        reservations.append("cases broke in fixtures that already failed")
    answered = figures["answered"]
    if answered and answered["broke"]:
        reservations.append(
            f"the new arm broke {count(answered['broke'], 'pair')} that reviewers agreed with"
        )
    if not reservations:
        return ""
    return ", though " + ", and ".join(reservations)


def _lean(group: PairFigures) -> str:
    worse = count(group["fixtures_new_worse"], "fixture")
    return f"the new arm is worse in {worse} and better in {group['fixtures_old_worse']:,}"


def _regression_reasons(figures: ComparisonFigures) -> list[str]:
    reasons = []
    broken = figures["floor"]["broke"]
    if broken:
        names = join_names(broken, _MAX_NAMES_IN_A_CLAUSE)
        reasons.append(f"the new arm broke the checks of {count(len(broken), 'fixture')} ({names})")
    if figures["p_new_worse"] < ALPHA:
        reasons.append(f"{_lean(figures)} (one-sided {p_statement(figures['p_new_worse'])})")
    for name, domain in figures["domains"].items():
        p = domain["p_new_worse_holm"]
        if p < ALPHA:
            reasons.append(f"in {name}, {_lean(domain)} (Holm-corrected one-sided {p_statement(p)})")
    return reasons


def _doubt_reason(doubt: Doubt, figures: ComparisonFigures) -> str:
    match doubt:
        case "unfinished":
            parts = []
            if figures["unjudged"]:
                parts.append(f"{count(figures['unjudged'], 'pair')} unjudged")
            if figures["deferred"]:
                parts.append(f"{count(figures['deferred'], 'pair')} deferred")
            return " and ".join(parts)
        case "too_few_fixtures":
            fixtures = count(figures["fixtures"], "fixture")
            if figures["answered"]:
                fixtures += " that reviewers have not decided"
            return f"only {fixtures}, where {MIN_FIXTURES} are needed"
        case "leans_worse":
            p = p_statement(figures["p_new_worse"])
            return f"{_lean(figures)}, which is too uneven to pass (one-sided {p})"
        case "margin_not_met":
            assert figures["margin"] is not None
            _, highest = figures["net_interval"]
            return (
                f"the margin of {percent(figures['margin']['margin'])} is not met, "
                f"since the net share of worse pairs could be as high as {percent(highest)}"
            )
        case _:
            assert_never(doubt)


def describe_floor(figures: ComparisonFigures) -> str:
    """Say how many fixtures the new arm broke and fixed."""
    floor = figures["floor"]
    if not floor["checked"]:
        return "No floor: no fixture has checks in both runs, so nothing here guards an invariant."
    text = (
        f"The new arm broke {floor['new_broke']:,} and fixed {floor['new_fixed']:,} "
        f"of {count(floor['checked'], 'fixture')} with checks."
    )
    if floor["always_failed"]:
        text += f" Both arms always failed {floor['always_failed']:,}."
    return text


def describe_masked_cases(figures: ComparisonFigures) -> str:
    """Name the cases that broke in fixtures which the old arm already failed. There must be some."""
    cases = []
    for fixture_cases in figures["floor"]["masked"].values():
        cases += fixture_cases
    names = join_names(cases, _MAX_NAMES_IN_A_CLAUSE)
    return (
        f"The new arm broke {count(len(cases), 'case')} ({names}) in fixtures that the old arm "
        "already failed, which the floor does not count. Gate on cases with: demur check --baseline"
    )


def describe_answered(answered: AnsweredFigures) -> str:
    """Say what became of the pairs that reviewers' answers decide, and why they are in no test."""
    return (
        f"Reviewers' answers decide {count(answered['pairs'], 'pair')}. Of what they disagreed with, "
        f"the new arm fixed {answered['fixed']:,} and still gets {answered['still_wrong']:,} wrong. "
        f"Of what they agreed with, it kept {answered['kept']:,} and broke {answered['broke']:,}. "
        "These pairs were chosen for being doubtful, so they are in no other count or test."
    )


def describe_size(figures: ComparisonFigures) -> str:
    """Say how many pairs and fixtures were compared."""
    return (
        f"{count(figures['pairs'], 'pair')} from {count(figures['fixtures'], 'fixture')}; "
        f"{figures['identical']:,} identical, and so equivalent. Worse means materially worse."
    )


def describe_sign_test(figures: ComparisonFigures) -> str:
    """Give the result of the sign test, and the net share of worse pairs with its interval."""
    low, high = figures["net_interval"]
    return (
        f"Each fixture gives one sign, its net direction: {_lean(figures)} "
        f"(two-sided {p_statement(figures['p_value'])}). The net share of worse pairs is "
        f"{percent(figures['net_worse'], signed=True)}, with a 95% interval of "
        f"{interval(low, high, signed=True)}."
    )


def describe_noise(figures: ComparisonFigures) -> str:
    """Set the control's material differences beside the change's, or say that there was no control."""
    control = figures["control"]
    if control is None:
        return "There was no control, so the model's own noise was not measured."
    return (
        f"Pairs that differ materially: {_material_share(control)} between two runs of the old arm, "
        f"and {_material_share(figures)} between old and new. In the control's row, new means the second run."
    )


def _material_share(group: PairFigures) -> str:
    material = group["new_worse"] + group["old_worse"]
    judged = group["pairs"] - group["unjudged"] - group["deferred"]
    text = f"{material:,} of {judged:,}"
    if judged:
        text += f" ({percent(material / judged)})"
    return text


def describe_margin(figures: ComparisonFigures) -> str:
    """Say whether the margin is met, or that there was none."""
    margin = figures["margin"]
    if margin is None:
        return "There was no margin, so nothing was shown to lie within a stated bound."
    _, highest = figures["net_interval"]
    subject = f"The margin of {percent(margin['margin'])}"
    upper_end = f"the upper end of the interval, {percent(highest, signed=True)},"
    if margin["met"]:
        return f"{subject} is met: {upper_end} is below it."
    return f"{subject} is not met: {upper_end} is not below it."


def limits(figures: ComparisonFigures) -> list[str]:
    """List what the comparison could have missed, and what it did not test."""
    sentences = [_describe_power(figures)]
    if figures["answered"]:
        left_out = count(figures["answered"]["pairs"], "pair")
        sentences.append(
            f"The test speaks only for the traffic outside the {left_out} that reviewers decided."
        )
    if figures["pairs"] and figures["identical"] == figures["pairs"]:
        sentences.append(
            "Every output is identical. Check that the change was in effect, and that the calls worked."
        )
    if figures["control"] is None:
        sentences.append(describe_noise(figures))
    if figures["margin"] is None:
        sentences.append(describe_margin(figures))
    if figures["control"] is not None:
        sentences += _control_limits(figures["control"])
    if figures["floor"]["masked"]:
        sentences.append(describe_masked_cases(figures))
    if figures["floor"]["checked_in_one_arm"]:
        left_out = count(figures["floor"]["checked_in_one_arm"], "fixture")
        sentences.append(f"The floor leaves out {left_out} with checks in only one of the runs.")
    sentences += _judge_limits(figures["judges"])
    if figures["ignored"]:
        fields = join_names(figures["ignored"], _MAX_IGNORED_FIELDS)
        sentences.append(f"These output fields were left out of the comparison: {fields}.")
    sentences.append("The test compares the arms on these fixtures. It cannot show that any one bug is gone.")
    return sentences


def _describe_power(figures: ComparisonFigures) -> str:
    """Say how large a lean against the new arm could have gone unnoticed."""
    differing = count(figures["fixtures_new_worse"] + figures["fixtures_old_worse"], "fixture")
    text = f"With {differing} differing, the sign test could have missed "
    if figures["detectable_lean"] is None:
        text += "any lean."
    else:
        against = round(100 * figures["detectable_lean"])
        text += (
            f"a lean of up to {against} to {100 - against} against the new arm: "
            f"it finds one that large {POWER:.0%} of the time."
        )
    _, highest = figures["net_interval"]
    if highest > 0:
        text += f" The new arm could be worse in a net {percent(highest)} of pairs."
    return text


def _control_limits(control: GroupFigures) -> list[str]:
    sentences = []
    open_pairs = control["unjudged"] + control["deferred"]
    if open_pairs:
        left_out = count(open_pairs, "control pair")
        sentences.append(f"The noise is measured without {left_out}, unjudged or deferred.")
    if control["p_value"] < ALPHA:
        sentences.append(
            f"The two old runs lean against each other ({p_statement(control['p_value'])}). "
            "Something other than the prompt may have changed between runs."
        )
    return sentences


def _judge_limits(judges: JudgeCounts) -> list[str]:
    sentences = []
    if judges["program"]:
        program = "A program"
        if judges["programs"]:
            program += f" ({join_names(judges['programs'])})"
        sentences.append(
            f"{program} made {count(judges['program'], 'judgement')}. Position bias: "
            f"{judges['position_bias']:,} changed with the order and count as equivalent."
        )
    if judges["unstated"]:
        unstated = count(judges["unstated"], "judgement")
        sentences.append(f"For {unstated}, the file does not say whether a person judged.")
    return sentences

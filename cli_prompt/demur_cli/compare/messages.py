"""Saying what a comparison has earned, and no more."""

from demur.domain.jsontext import JsonObject
from demur_cli.compare import figures
from demur_cli.formatting import count, few, interval, p_is, percent


def claim(result: JsonObject) -> str:
    sample = f"{count(result['fixtures'], 'fixture')}, {count(result['pairs'], 'pair')}"
    verdict, judges = result["verdict"], result["judges"]
    if verdict == figures.REGRESSION:
        return f"Regression: {'; '.join(_regressions(result))}."
    if verdict == figures.INCONCLUSIVE:
        return f"Inconclusive: {'; '.join(_doubt(doubt, result) for doubt in result['doubts'])}."
    # A judge that always prefers one position makes every pair equivalent, and so passes anything.
    biased = judges["position_bias"]
    but = f", though {count(biased, 'answer')} changed with the order and showed nothing" if biased else ""
    if result["floor"]["masked"]:
        but += f", {'and' if but else 'though'} cases broke in fixtures that already failed"
    if verdict == figures.IMPROVEMENT:
        return (
            f"Improvement on this sample ({sample}): the new arm is better in "
            f"{count(result['fixtures_old_worse'], 'fixture')} and worse in {result['fixtures_new_worse']:,} "
            f"(one-sided {p_is(result['p_old_worse'])}){but}."
        )
    return f"This shows no measurable regression at this sample size ({sample}){but}."


def _lean(group: JsonObject) -> str:
    worse, better = group["fixtures_new_worse"], group["fixtures_old_worse"]
    return f"the new arm is worse in {count(worse, 'fixture')} and better in {better:,}"


def _regressions(result: JsonObject) -> list[str]:
    reasons = []
    if broken := result["floor"]["broke"]:
        reasons.append(f"the new arm broke the checks of {count(len(broken), 'fixture')} ({few(broken, 3)})")
    if result["p_new_worse"] < figures.ALPHA:
        reasons.append(f"{_lean(result)} (one-sided {p_is(result['p_new_worse'])})")
    return reasons + [
        f"in {name}, {_lean(domain)} (Holm-corrected one-sided {p_is(domain['p_new_worse_holm'])})"
        for name, domain in result["domains"].items()
        if domain["p_new_worse_holm"] < figures.ALPHA
    ]


def _doubt(doubt: str, result: JsonObject) -> str:
    if doubt == "unfinished":
        left = [f"{count(result[kind], 'pair')} {kind}" for kind in ("unjudged", "deferred") if result[kind]]
        return " and ".join(left)
    if doubt == "too_few_fixtures":
        return f"only {count(result['fixtures'], 'fixture')}, where {figures.FEWEST_FIXTURES} are needed"
    if doubt == "leans_worse":
        return f"{_lean(result)}, which is too uneven to pass (one-sided {p_is(result['p_new_worse'])})"
    return (
        f"the margin of {percent(result['margin']['margin'])} is not met, since the net share of worse pairs "
        f"could be as high as {percent(result['net_interval'][1])}"
    )


def floor(result: JsonObject) -> str:
    found = result["floor"]
    if not found["checked"]:
        return "No floor: no fixture has checks in both runs, so nothing here guards an invariant."
    return (
        f"The new arm broke {found['new_broke']:,} and fixed {found['new_fixed']:,} "
        f"of {count(found['checked'], 'fixture')} with checks."
    ) + (f" Both arms always failed {found['always_failed']:,}." if found["always_failed"] else "")


def masked(result: JsonObject) -> str | None:
    cases = [case for found in result["floor"]["masked"].values() for case in found]
    if not cases:
        return None
    return (
        f"The new arm broke {count(len(cases), 'case')} ({few(cases, 3)}) in fixtures that the old arm "
        "already failed, which the floor does not count. Gate on cases with: demur check --baseline"
    )


def size(result: JsonObject) -> str:
    return (
        f"{count(result['pairs'], 'pair')} from {count(result['fixtures'], 'fixture')}; "
        f"{result['identical']:,} identical, and so equivalent. Worse means materially worse."
    )


def sign_test(result: JsonObject) -> str:
    return (
        f"Each fixture gives one sign, its net direction: {_lean(result)} "
        f"(two-sided {p_is(result['p_value'])}). The net share of worse pairs is "
        f"{percent(result['net_worse'], signed=True)}, with a 95% interval of "
        f"{interval(*result['net_interval'], signed=True)}."
    )


def noise(result: JsonObject) -> str:
    control = result["control"]
    if control is None:
        return "There was no control, so the model's own noise was not measured."

    def differing(group: JsonObject) -> str:
        material = group["new_worse"] + group["old_worse"]
        judged = group["pairs"] - group["unjudged"] - group["deferred"]
        return f"{material:,} of {judged:,}" + (f" ({percent(material / judged)})" if judged else "")

    return (
        f"Pairs that differ materially: {differing(control)} between two runs of the old arm, "
        f"and {differing(result)} between old and new. In the control's row, new means the second run."
    )


def margin(result: JsonObject) -> str:
    if result["margin"] is None:
        return "There was no margin, so nothing was shown to lie within a stated bound."
    state, side = ("met", "below") if result["margin"]["met"] else ("not met", "not below")
    return (
        f"The margin of {percent(result['margin']['margin'])} is {state}: the upper end of the interval, "
        f"{percent(result['net_interval'][1], signed=True)}, is {side} it."
    )


def limits(result: JsonObject) -> list[str]:
    """What the comparison could have missed, and what it did not test."""
    found = [_missable(result)]
    if result["identical"] == result["pairs"]:
        found.append(
            "Every output is identical. Check that the change was in effect, and that the calls worked."
        )
    found += [] if result["control"] else [noise(result)]
    found += [] if result["margin"] else [margin(result)]
    if (control := result["control"]) and (left := control["unjudged"] + control["deferred"]):
        found.append(f"The noise is measured without {count(left, 'control pair')}, unjudged or deferred.")
    if control and control["p_value"] < figures.ALPHA:
        found.append(
            f"The two old runs lean against each other ({p_is(control['p_value'])}). "
            "Something other than the prompt may have changed between runs."
        )
    found += filter(None, [masked(result)])
    if lost := result["floor"]["checked_in_one_arm"]:
        found.append(f"The floor leaves out {count(lost, 'fixture')} with checks in only one of the runs.")
    judges = result["judges"]
    if judges["program"]:
        names = f" ({few(judges['programs'])})" if judges["programs"] else ""
        found.append(
            f"A program{names} made {count(judges['program'], 'judgement')}. Position bias: "
            f"{judges['position_bias']:,} changed with the order and count as equivalent."
        )
    if unstated := judges["unstated"]:
        found.append(f"For {count(unstated, 'judgement')}, the file does not say whether a person judged.")
    if result["ignored"]:
        found.append(f"These output fields were left out of the comparison: {few(result['ignored'], 20)}.")
    return [*found, "The test compares the arms on these fixtures. It cannot show that any one bug is gone."]


def _missable(result: JsonObject) -> str:
    differing = result["fixtures_new_worse"] + result["fixtures_old_worse"]
    lean, high = result["detectable_lean"], result["net_interval"][1]
    if lean is None:
        text = f"With {count(differing, 'fixture')} differing, the sign test could have missed any lean."
    else:
        text = (
            f"With {differing:,} fixtures differing, the sign test could have missed a lean of up to "
            f"{round(100 * lean)} to {100 - round(100 * lean)} against the new arm: "
            f"it finds one that large {figures.POWER:.0%} of the time."
        )
    return text + (f" The new arm could be worse in a net {percent(high)} of pairs." if high > 0 else "")

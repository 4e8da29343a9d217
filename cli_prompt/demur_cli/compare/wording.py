"""Puts a comparison's result into a document. Each sentence says what the figures support, and no more."""

from collections.abc import Iterator, Mapping
from typing import assert_never

from demur_cli import html_page
from demur_cli.compare.differences import MarkedLine, outline, side_by_side
from demur_cli.compare.judgements import OTHER_SIDE
from demur_cli.compare.result import (
    ALPHA,
    MIN_FIXTURES,
    POWER,
    AnsweredFigures,
    ComparisonFigures,
    ComparisonResult,
    ComparisonVerdict,
    Doubt,
    Margin,
    MaterialDifference,
    PairFigures,
    PairOutcome,
)
from demur_cli.document import (
    Block,
    Bullets,
    Code,
    Colour,
    Document,
    Entry,
    Heading,
    Html,
    Paragraph,
    Table,
    section,
)
from demur_cli.formatting import count, interval, join_names, p_statement, p_value, percent
from demur_cli.html_page import ChartRow, bar, chart, tag, tick

_MAX_ROWS = 10  # of a list that --json and the page have whole
_MAX_NAMES_IN_A_CLAUSE = 3
_MAX_IGNORED_FIELDS = 20
_MAX_INPUT_CHARS = 20_000
_AXIS_HEADROOM = 1.15  # keeps the longest interval short of the end of its axis

_VERDICT_COLOURS: dict[ComparisonVerdict, Colour] = {
    "regression": "bad",
    "inconclusive": "amber",
    "improvement": "good",
}
_COLUMNS: tuple[PairOutcome, ...] = ("new_worse", "old_worse", "minor", "equivalent", "deferred", "unjudged")
# In the order of a bar, from the new arm's best to its worst.
_OUTCOME_COLOURS: dict[PairOutcome, Colour] = {
    "old_worse": "good",
    "minor": "slate",
    "equivalent": "grey",
    "deferred": "amber",
    "unjudged": "violet",
    "new_worse": "bad",
}


def for_terminal(result: ComparisonResult) -> Document:
    """Describe a comparison with its verdict last, where it stays in view."""
    return [*_findings(result), Heading(f"Verdict: {result['verdict']}"), result["claim"]]


def for_page(result: ComparisonResult) -> Document:
    """Describe a comparison with its verdict first."""
    verdict, runs = result["verdict"], result["runs"]
    return [
        Paragraph(f"Blind comparison of {runs['old']} (old) and {runs['new']} (new)", tone="quiet"),
        Heading(_in_words(verdict).capitalize(), level=1, colour=_VERDICT_COLOURS.get(verdict, "")),
        Paragraph(result["claim"], tone="lead"),
        *_findings(result),
    ]


def _findings(result: ComparisonResult) -> Iterator[Block]:
    control, margin, answered = result["control"], result["margin"], result["answered"]
    groups: dict[str, PairFigures] = {"change": result}
    if control:
        groups["control"] = control
    domains = {f"in {name}": domain for name, domain in result["domains"].items()}

    yield from section("Floor", _describe_floor(result), _floor_table(result))
    if answered:
        yield from section("Already answered", _describe_answered(answered), _answered_table(answered))
    yield from section(
        "Pairs",
        _outcomes_chart(groups),
        _outcomes_table(groups),
        f"{count(result['pairs'], 'pair')} from {count(result['fixtures'], 'fixture')}; "
        f"{result['identical']:,} identical, and so equivalent. Worse means materially worse.",
        _describe_noise(result, control) if control else None,
    )
    yield from section("What changed", _changes_table(result))
    yield from section(
        "Test by fixture",
        _describe_sign_test(result),
        _lean_chart({**groups, **domains}),
        _net_share_chart(groups, margin),
        _describe_margin(result, margin) if margin else None,
    )
    yield from section("By domain", _outcomes_table(result["domains"]), _domain_tests_table(result))
    yield from section("Limits", Bullets(result["limits"]))
    yield from section("Material differences", *map(_difference_entry, result["differences"]))


def _in_words(name: str) -> str:
    return name.replace("_", " ")


def _floor_table(figures: ComparisonFigures) -> Table:
    """Tabulate every fixture that broke, and then those that were fixed."""
    floor = figures["floor"]
    rows = [["broke", name, floor["titles"][name]] for name in floor["broke"]]
    rows += [["fixed", name, floor["titles"][name]] for name in floor["fixed"]]
    return Table(["", "fixture", "input"], rows, text_columns=3, limit=floor["new_broke"] + _MAX_ROWS)


def _answered_table(answered: AnsweredFigures) -> Table:
    rows = [
        [_in_words(pair["outcome"]), pair["fixture"], ", ".join(pair["changes"]), pair["title"]]
        for pair in answered["fixtures"]
    ]
    return Table(["", "decision", "change", "input"], rows, text_columns=4, limit=_MAX_ROWS)


def _outcomes_table(groups: Mapping[str, PairFigures]) -> Table:
    rows: list[list[str | int]] = []
    for name, group in groups.items():
        rows.append([name, *(group[outcome] for outcome in _COLUMNS)])
    return Table(["pairs", *map(_in_words, _COLUMNS)], rows)


def _changes_table(result: ComparisonResult) -> Table:
    rows = [
        (each["change"], each["pairs"], each["new_worse"], each["old_worse"]) for each in result["changes"]
    ]
    return Table(["from old to new", "pairs", "new worse", "old worse"], rows, limit=_MAX_ROWS)


def _domain_tests_table(figures: ComparisonFigures) -> Table:
    rows = []
    for name, domain in figures["domains"].items():
        signs = (domain["fixtures"], domain["fixtures_new_worse"], domain["fixtures_old_worse"])
        verdict = "regression" if domain["regressed"] else ""
        rows.append(
            (name, *signs, domain["floor"]["new_broke"], p_value(domain["p_new_worse_holm"]), verdict)
        )
    return Table(["fixtures", "all", "new worse", "old worse", "broke", "Holm p", "verdict"], rows)


def _outcomes_chart(groups: Mapping[str, PairFigures]) -> Html | None:
    rows = []
    used = {}
    for name, group in groups.items():
        marks = []
        start = 0.0
        for outcome, colour in _OUTCOME_COLOURS.items():
            if group[outcome]:
                end = start + group[outcome] / group["pairs"]
                marks.append(bar(start, end, colour, f"{_in_words(outcome)}: {group[outcome]:,}"))
                used[_in_words(outcome)] = colour
                start = end
        rows.append(ChartRow(name, marks, count(group["pairs"], "pair")))
    return chart(rows, html_page.legend(used))


def _lean_chart(groups: Mapping[str, PairFigures]) -> Html | None:
    """Draw two bars from the middle, for the fixtures where the new arm is better and worse."""
    signs = {
        name: (group["fixtures_old_worse"], group["fixtures_new_worse"]) for name, group in groups.items()
    }
    width = 0.5 / max(1, *map(max, signs.values()))
    rows = []
    for name, (better, worse) in signs.items():
        marks = [bar(0.5 - better * width, 0.5, "good"), bar(0.5, 0.5 + worse * width, "bad"), tick(0.5)]
        rows.append(ChartRow(name, marks, f"{better:,} better, {worse:,} worse"))
    caption = "Fixtures by their net direction. Noise falls evenly on the two sides."
    return chart(rows, caption, axis=["← new arm better", "", "new arm worse →"])


def _net_share_chart(groups: Mapping[str, PairFigures], margin: Margin | None) -> Html | None:
    """Draw each net share of worse pairs with its interval, on an axis with 0 in the middle."""
    bound = margin["margin"] if margin else 0
    furthest = max(bound, *(abs(end) for group in groups.values() for end in group["net_interval"]))
    width = 0.5 / min(1.0, _AXIS_HEADROOM * furthest)
    rows = []
    for name, group in groups.items():
        low, high = (0.5 + end * width for end in group["net_interval"])
        point = None if _open_pairs(group) else 0.5 + group["net_worse"] * width
        marks = [tick(0.5), *html_page.estimate(low, high, point)]
        if margin and name == "change":
            marks.append(tick(0.5 + bound * width, "bound"))
        rows.append(ChartRow(name, marks, _net_interval(group)))
    caption = "The net share of worse pairs, with its 95% interval, which allows for any pairs that are open."
    if margin:
        caption += " The dashed line is the margin."
    return chart(rows, caption, axis=["← better", "0", "worse →"])


def _difference_entry(difference: MaterialDifference) -> Entry:
    where = f"{difference['fixture']}, sample {difference['sample']}"
    if difference["domain"]:
        where += f", in {difference['domain']}"
    facts = [("input", difference["title"])]
    if difference["changes"]:
        facts.append(("change", join_names(difference["changes"], _MAX_NAMES_IN_A_CLAUSE)))
    if difference["note"]:
        # The note calls the outputs A and B, as the judge saw them.
        facts.append(("note", f"{difference['note']} ({difference['old_side'].upper()} was old)"))
    title = f"{difference['worse'].capitalize()} worse: fixture {where}"
    colour: Colour = "bad" if difference["worse"] == "new" else "good"
    return Entry(title, facts, details=_both_outputs(difference), colour=colour)


def _both_outputs(difference: MaterialDifference) -> Iterator[Block]:
    """Show the two outputs side by side with their differences marked, and then the input."""
    old_side = difference["old_side"]
    cells = [
        tag("h3", "Old ", tag("small", f"(judged as {old_side.upper()})")),
        tag("h3", "New ", tag("small", f"(judged as {OTHER_SIDE[old_side].upper()})")),
    ]
    for block in side_by_side(difference["old"], difference["new"]):
        if block.folded:
            cells.append(tag("p", f"⋯ {block.folded:,} identical lines", class_="quiet"))
        else:
            cells += [_marked(block.a), _marked(block.b)]
    yield tag("div", *cells, class_="sides")
    yield Heading("Input", level=3)
    input = outline(difference["input"])
    yield Code(input[:_MAX_INPUT_CHARS])
    if len(input) > _MAX_INPUT_CHARS:
        yield Paragraph("The rest is in pairs.jsonl.", tone="quiet")


def _marked(lines: list[MarkedLine]) -> Html:
    pieces: list[str | Html] = []
    for line in lines:
        pieces.append("\n")  # A browser drops the line break that follows the tag.
        pieces += [tag("mark", span.text) if span.differs else span.text for span in line]
    return tag("pre", *pieces)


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


def _open_pairs(group: PairFigures) -> int:
    return group["unjudged"] + group["deferred"]


def _regression_reasons(figures: ComparisonFigures) -> Iterator[str]:
    broken = figures["floor"]["broke"]
    if broken:
        names = join_names(broken, _MAX_NAMES_IN_A_CLAUSE)
        yield f"the new arm broke the checks of {count(len(broken), 'fixture')} ({names})"
    if figures["p_new_worse"] < ALPHA:
        yield f"{_lean(figures)} (one-sided {p_statement(figures['p_new_worse'])})"
    for name, domain in figures["domains"].items():
        p = domain["p_new_worse_holm"]
        if p < ALPHA:
            yield f"in {name}, {_lean(domain)} (Holm-corrected one-sided {p_statement(p)})"
    if _open_pairs(figures) and not broken:
        yield f"that is so far, with {count(_open_pairs(figures), 'pair')} still open"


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
            yet = " yet" if _open_pairs(figures) else ""
            return (
                f"the margin of {percent(figures['margin']['margin'])} is not met{yet}, "
                f"since the net share of worse pairs could be as high as {percent(highest)}"
            )
        case _:
            assert_never(doubt)


def _describe_floor(figures: ComparisonFigures) -> str:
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


def _describe_masked_cases(figures: ComparisonFigures) -> str:
    """Name the cases that broke in fixtures which the old arm already failed. There must be some."""
    cases = []
    for fixture_cases in figures["floor"]["masked"].values():
        cases += fixture_cases
    names = join_names(cases, _MAX_NAMES_IN_A_CLAUSE)
    return (
        f"The new arm broke {count(len(cases), 'case')} ({names}) in fixtures that the old arm "
        "already failed, which the floor does not count. Gate on cases with: demur check --baseline"
    )


def _describe_answered(answered: AnsweredFigures) -> str:
    """Say what became of the pairs that reviewers' answers decide, and why they are in no test."""
    return (
        f"Reviewers' answers decide {count(answered['pairs'], 'pair')}. Of what they disagreed with, "
        f"the new arm fixed {answered['fixed']:,} and still gets {answered['still_wrong']:,} wrong. "
        f"Of what they agreed with, it kept {answered['kept']:,} and broke {answered['broke']:,}. "
        "These pairs were chosen for being doubtful, so they are in no other count or test."
    )


def _describe_sign_test(figures: ComparisonFigures) -> str:
    """Give the result of the sign test, and the net share of worse pairs with its interval."""
    text = (
        f"Each fixture gives one sign, its net direction: {_lean(figures)} "
        f"(two-sided {p_statement(figures['p_value'])}). "
    )
    if _open_pairs(figures):
        return text + (
            f"That leaves out {count(_open_pairs(figures), 'open pair')}. Whatever is said of those, the "
            f"95% interval of the net share of worse pairs will lie within {_net_interval(figures)}."
        )
    net_share = percent(figures["net_worse"], signed=True)
    return (
        text
        + f"The net share of worse pairs is {net_share}, with a 95% interval of {_net_interval(figures)}."
    )


def _net_interval(group: PairFigures) -> str:
    low, high = group["net_interval"]
    return interval(low, high, signed=True)


def _describe_noise(figures: ComparisonFigures, control: PairFigures) -> str:
    return (
        f"Pairs that differ materially: {_material_share(control)} between two runs of the old arm, "
        f"and {_material_share(figures)} between old and new. In the control's row, new means the second run."
    )


def _material_share(group: PairFigures) -> str:
    material = group["new_worse"] + group["old_worse"]
    judged = group["pairs"] - _open_pairs(group)
    text = f"{material:,} of {judged:,}"
    if judged:
        text += f" ({percent(material / judged)})"
    return text


def _describe_margin(figures: ComparisonFigures, margin: Margin) -> str:
    _, highest = figures["net_interval"]
    subject = f"The margin of {percent(margin['margin'])}"
    upper_end = f"the upper end of the interval, {percent(highest, signed=True)},"
    if margin["met"]:
        return f"{subject} is met: {upper_end} is below it."
    if _open_pairs(figures):
        return f"{subject} is not met yet: judge the open pairs, which could take the interval past it."
    return f"{subject} is not met: {upper_end} is not below it."


def limits(figures: ComparisonFigures) -> Iterator[str]:
    """Say what the comparison could have missed, and what it did not test."""
    control, floor, judges = figures["control"], figures["floor"], figures["judges"]
    yield _describe_power(figures)
    if figures["answered"]:
        left_out = count(figures["answered"]["pairs"], "pair")
        yield f"The test speaks only for the traffic outside the {left_out} that reviewers decided."
    if figures["pairs"] and figures["identical"] == figures["pairs"]:
        yield "Every output is identical. Check that the change was in effect, and that the calls worked."
    if control is None:
        yield "There was no control, so the model's own noise was not measured."
    if figures["margin"] is None:
        yield "There was no margin, so nothing was shown to lie within a stated bound."
    if control and _open_pairs(control):
        left_out = count(_open_pairs(control), "control pair")
        yield f"The noise is measured without {left_out}, unjudged or deferred."
    if control and control["p_value"] < ALPHA:
        yield (
            f"The two old runs lean against each other ({p_statement(control['p_value'])}). "
            "Something other than the prompt may have changed between runs."
        )
    if floor["masked"]:
        yield _describe_masked_cases(figures)
    if floor["checked_in_one_arm"]:
        left_out = count(floor["checked_in_one_arm"], "fixture")
        yield f"The floor leaves out {left_out} with checks in only one of the runs."
    if judges["program"]:
        program = f"A program ({join_names(judges['programs'])})" if judges["programs"] else "A program"
        yield (
            f"{program} made {count(judges['program'], 'judgement')}. Position bias: "
            f"{judges['position_bias']:,} changed with the order and count as equivalent."
        )
    if judges["unstated"]:
        yield f"For {count(judges['unstated'], 'judgement')}, the file does not say whether a person judged."
    if figures["ignored"]:
        fields = join_names(figures["ignored"], _MAX_IGNORED_FIELDS)
        yield f"These output fields were left out of the comparison: {fields}."
    yield "The test compares the arms on these fixtures. It cannot show that any one bug is gone."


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

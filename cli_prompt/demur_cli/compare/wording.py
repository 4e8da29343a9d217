"""Puts a comparison's result into words. Each sentence says what the figures support, and no more."""

from collections.abc import Iterator, Mapping
from typing import get_args

from demur.domain.jsontext import JsonObject
from demur_cli.compare.differences import Span, outline, side_by_side
from demur_cli.compare.figures import ALPHA, MIN_FIXTURES, POWER, Group, MaterialDifference, Outcome, Result
from demur_cli.document import Block, Bullets, Code, Colour, Entry, Heading, Html, Paragraph, Table, section
from demur_cli.formatting import as_dict, count, interval, join_names, p_statement, percent
from demur_cli.html_page import stacked_bars, tag

_MAX_ROWS = 10  # of a list that --json and the page have whole
_MAX_NAMES = 3
_MAX_INPUT_CHARS = 20_000

_VERDICT_COLOURS: dict[str, Colour] = {"regression": "bad", "inconclusive": "amber", "improvement": "good"}
# In the order of a bar, from the new version's best to its worst.
_OUTCOME_COLOURS: dict[str, Colour] = {
    "old worse": "good",
    "minor": "slate",
    "equivalent": "grey",
    "deferred": "amber",
    "unjudged": "violet",
    "new worse": "bad",
}


def for_json(result: Result) -> JsonObject:
    """Give every figure, after what the figures allow one to say."""
    return {"claim": _claim(result), "limits": list(_limits(result)), **as_dict(result)}


def for_terminal(result: Result) -> Iterator[Block]:
    """Describe a comparison with its verdict last, where it stays in view."""
    yield from _findings(result)
    yield Heading(f"Verdict: {result.verdict}")
    yield _claim(result)


def for_page(result: Result) -> Iterator[Block]:
    """Describe a comparison with its verdict first."""
    colour = _VERDICT_COLOURS.get(result.verdict, "")
    old, new = result.runs["old"], result.runs["new"]
    yield Paragraph(f"Blind comparison of {old} (old) and {new} (new)", tone="quiet")
    yield Heading(_in_words(result.verdict).capitalize(), level=1, colour=colour)
    yield Paragraph(_claim(result), tone="lead")
    yield from _findings(result)


def _in_words(name: str) -> str:
    return name.replace("_", " ")


def _findings(result: Result) -> Iterator[Block]:
    changes = [(each.change, each.pairs, each.new_worse, each.old_worse) for each in result.changes]
    changes_table = Table(["from old to new", "pairs", "new worse", "old worse"], changes, limit=_MAX_ROWS)
    yield from section("Floor", *_floor(result))
    yield from section("Already answered", *_answered(result))
    yield from section("Pairs", *_pairs(result))
    yield from section("What changed", changes_table)
    yield from section("Test by fixture", *_sign_test(result))
    yield from section("By domain", *_outcomes(result.domains), _domain_tests(result))
    yield from section("Limits", Bullets(list(_limits(result))))
    yield from section("Material differences", *map(_difference_entry, result.differences))


def _floor(result: Result) -> Iterator[Block]:
    """Say what the checks found, with every fixture that broke, and the first that were fixed."""
    floor = result.floor
    if not floor.checked:
        yield "No floor: no fixture has checks in both runs, so nothing here guards an invariant."
        return
    yield (
        f"The new version broke {floor.new_broke:,} and fixed {floor.new_fixed:,} of "
        f"{count(floor.checked, 'fixture')} with checks. Both versions always failed {floor.always_failed:,}."
    )
    rows = [["broke", name, floor.titles[name]] for name in floor.broke]
    rows += [["fixed", name, floor.titles[name]] for name in floor.fixed]
    yield Table(["", "fixture", "input"], rows, text_columns=3, limit=floor.new_broke + _MAX_ROWS)


def _answered(result: Result) -> Iterator[Block]:
    """Say what became of the pairs that reviewers' answers decide, and why they are in no test."""
    answered = result.answered
    if answered is None:
        return
    yield (
        f"Reviewers' answers decide {count(answered.pairs, 'pair')}. Of what they disagreed with, "
        f"the new version fixed {answered.fixed:,} and still gets {answered.still_wrong:,} wrong. "
        f"Of what they agreed with, it kept {answered.kept:,} and broke {answered.broke:,}. "
        "These pairs were chosen for being doubtful, so they are in no other count or test."
    )
    rows = [
        [_in_words(pair["outcome"]), pair["fixture"], ", ".join(pair["changes"]), pair["title"]]
        for pair in answered.fixtures
    ]
    yield Table(["", "decision", "change", "input"], rows, text_columns=4, limit=_MAX_ROWS)


def _pairs(result: Result) -> Iterator[Block | None]:
    control = result.control
    yield from _outcomes({"change": result, "control": control} if control else {"change": result})
    yield (
        f"{count(result.pairs, 'pair')} from {count(result.fixtures, 'fixture')}; "
        f"{result.identical:,} identical, and so equivalent. Worse means materially worse."
    )
    if control:
        noise, change = (
            f"{group.new_worse + group.old_worse:,} of {group.pairs - group.open_pairs:,}"
            for group in (control, result)
        )
        yield (
            f"Apart from any open pairs, {noise} differ materially between two runs of the old version, "
            f"and {change} between old and new. In the control's row, new means the second run."
        )


def _outcomes(groups: Mapping[str, Group]) -> tuple[Html | None, Table]:
    """Draw and tabulate how many pairs of each group had each outcome."""
    columns = {_in_words(outcome): outcome for outcome in get_args(Outcome)}
    counts = {}
    for name, group in groups.items():
        counts[name] = {column: getattr(group, outcome) for column, outcome in columns.items()}
    rows = [(name, *numbers.values()) for name, numbers in counts.items()]
    return stacked_bars(counts, _OUTCOME_COLOURS), Table(["pairs", *columns], rows)


def _sign_test(result: Result) -> Iterator[str]:
    """Give the result of the sign test, the net share of worse pairs, and whether that meets the margin."""
    yield f"Each fixture gives one sign: {_lean(result)} (two-sided {p_statement(result.p_value)})."
    ends = interval(*result.net_interval, signed=True)
    if result.open_pairs:
        yield (
            f"That leaves out {count(result.open_pairs, 'open pair')}. Whatever is said of those, the "
            f"95% interval of the net share of worse pairs will lie within {ends}."
        )
    else:
        net_share = percent(result.net_worse, signed=True)
        yield f"The net share of worse pairs is {net_share}, with a 95% interval of {ends}."
    if result.margin:
        yield f"{_margin(result).capitalize()}."


def _lean(group: Group) -> str:
    worse = count(group.fixtures_new_worse, "fixture")
    return f"the new version is worse in {worse} and better in {group.fixtures_old_worse:,}"


def _margin(result: Result) -> str:
    """Write the clause that says whether the margin is met. There must be one."""
    assert result.margin is not None
    state = "not met yet" if result.open_pairs else "not met"
    return (
        f"the margin of {percent(result.margin.margin)} is {'met' if result.margin.met else state}, "
        f"since the top of the net share's interval is {percent(result.net_interval.high, signed=True)}"
    )


def _domain_tests(result: Result) -> Table:
    rows = []
    for name, domain in result.domains.items():
        signs = (domain.fixtures, domain.fixtures_new_worse, domain.fixtures_old_worse)
        verdict = "regression" if domain.regressed else ""
        rows.append((name, *signs, domain.floor.new_broke, p_statement(domain.p_new_worse_holm), verdict))
    return Table(["fixtures", "all", "new worse", "old worse", "broke", "Holm", "verdict"], rows)


def _difference_entry(difference: MaterialDifference) -> Entry:
    title = f"{difference.worse.capitalize()} worse: fixture {difference.fixture}, sample {difference.sample}"
    if difference.domain:
        title += f", in {difference.domain}"
    facts = [("input", difference.title)]
    if difference.changes:
        facts.append(("change", join_names(difference.changes, _MAX_NAMES)))
    if difference.note and difference.old_side:  # The note calls the outputs A and B, as the judge saw them.
        facts.append(("note", f"{difference.note} ({difference.old_side.upper()} was old)"))
    colour: Colour = "bad" if difference.worse == "new" else "good"
    return Entry(title, facts, details=_both_outputs(difference), colour=colour)


def _both_outputs(difference: MaterialDifference) -> Iterator[Block]:
    """Show the two outputs side by side with their differences marked, and then the input."""
    cells = [tag("h3", "Old"), tag("h3", "New")]
    for row in side_by_side(difference.old, difference.new):
        if row.folded:
            cells.append(tag("p", f"⋯ {row.folded:,} identical lines", class_="quiet"))
        else:
            cells += [_marked(row.a), _marked(row.b)]
    yield tag("div", *cells, class_="sides")
    yield Heading("Input", level=3)
    input = outline(difference.input)
    yield Code(input[:_MAX_INPUT_CHARS])
    if len(input) > _MAX_INPUT_CHARS:
        yield Paragraph("The rest is in pairs.jsonl.", tone="quiet")


def _marked(spans: list[Span]) -> Html:
    pieces = [tag("mark", span.text) if span.differs else span.text for span in spans]
    return tag("pre", "\n", *pieces)  # A browser drops the line break that follows the tag.


def _claim(result: Result) -> str:
    """State the verdict in one sentence, with its reasons or its reservations."""
    if result.verdict == "regression":
        return f"Regression: {'; '.join(_regression_reasons(result))}."
    if result.verdict == "inconclusive":
        return f"Inconclusive: {'; '.join(_doubts(result))}."
    size = f"{count(result.fixtures, 'fixture')}, {count(result.pairs, 'pair')}"
    claim = f"This shows no measurable regression at this sample size ({size})"
    if result.verdict == "improvement":
        p = p_statement(result.p_old_worse)
        claim = f"Improvement on this sample ({size}): {_lean(result)} (one-sided {p})"
    reservations = ", and ".join(_reservations(result))
    return f"{claim}, though {reservations}." if reservations else f"{claim}."


def _regression_reasons(result: Result) -> Iterator[str]:
    broken = result.floor.broke
    if broken:
        names = join_names(broken, _MAX_NAMES)
        yield f"the new version broke the checks of {count(len(broken), 'fixture')} ({names})"
    if result.p_new_worse < ALPHA:
        yield f"{_lean(result)} (one-sided {p_statement(result.p_new_worse)})"
    for name, domain in result.domains.items():
        if domain.p_new_worse_holm < ALPHA:
            p = p_statement(domain.p_new_worse_holm)
            yield f"in {name}, {_lean(domain)} (Holm-corrected one-sided {p})"
    if result.open_pairs and not broken:
        yield f"that is so far, with {count(result.open_pairs, 'pair')} still open"


def _doubts(result: Result) -> Iterator[str]:
    if "unfinished" in result.doubts:
        yield f"{count(result.open_pairs, 'pair')} still open"
    if "too_few_fixtures" in result.doubts:
        which = " that reviewers have not decided" if result.answered else ""
        yield f"only {count(result.fixtures, 'fixture')}{which}, where {MIN_FIXTURES} are needed"
    if "leans_worse" in result.doubts:
        yield f"{_lean(result)}, which is too uneven to pass (one-sided {p_statement(result.p_new_worse)})"
    if "margin_not_met" in result.doubts:
        yield _margin(result)


def _reservations(result: Result) -> Iterator[str]:
    """Write the clauses that qualify a passing verdict."""
    if result.judges.position_bias:
        # A judge that always prefers one side makes every pair equivalent, and so would pass anything.
        yield f"{count(result.judges.position_bias, 'answer')} changed with the order and showed nothing"
    if result.floor.masked:
        yield "cases broke in fixtures that already failed"
    if result.answered and result.answered.broke:
        yield f"the new version broke {count(result.answered.broke, 'pair')} that reviewers agreed with"


def _limits(result: Result) -> Iterator[str]:
    """Say what the comparison could have missed, and what it did not test."""
    control, floor, judges = result.control, result.floor, result.judges
    yield _power(result)
    if result.answered:
        left_out = count(result.answered.pairs, "pair")
        yield f"The test speaks only for the traffic outside the {left_out} that reviewers decided."
    if result.pairs and result.identical == result.pairs:
        yield "Every output is identical. Check that the change was in effect, and that the calls worked."
    if control is None:
        yield "There was no control, so the model's own noise was not measured."
    elif control.p_value < ALPHA:
        p = p_statement(control.p_value)
        yield f"The two old runs lean against each other ({p}), so more than the prompt may have changed."
    if result.margin is None:
        yield "There was no margin, so nothing was shown to lie within a stated bound."
    if floor.masked:
        cases = [case for cases in floor.masked.values() for case in cases]
        yield (
            f"The new version broke {count(len(cases), 'case')} ({join_names(cases)}) in fixtures that the "
            "old version already failed, which the floor does not count. "
            "Gate on cases with: demur check --baseline"
        )
    if floor.checked_in_one_arm:
        left_out = count(floor.checked_in_one_arm, "fixture")
        yield f"The floor leaves out {left_out} with checks in only one of the runs."
    if judges.program:
        names = join_names(judges.programs) or "unnamed"
        yield (
            f"A program ({names}) made {count(judges.program, 'judgement')}. "
            f"Position bias: {judges.position_bias:,} changed with the order and count as equivalent."
        )
    if result.ignored:
        yield f"These output fields were left out of the comparison: {', '.join(result.ignored)}."
    yield "The test compares the versions on these fixtures. It cannot show that any one bug is gone."


def _power(result: Result) -> str:
    """Say how large a lean against the new version could have gone unnoticed."""
    differing = count(result.fixtures_new_worse + result.fixtures_old_worse, "fixture")
    lean = "any lean"
    if result.detectable_lean is not None:
        against = round(100 * result.detectable_lean)
        lean = f"a lean of up to {against} to {100 - against}, which it finds {POWER:.0%} of the time"
    text = f"With {differing} differing, the sign test could have missed {lean}."
    if result.net_interval.high > 0:
        text += f" The new version could be worse in a net {percent(result.net_interval.high)} of pairs."
    return text

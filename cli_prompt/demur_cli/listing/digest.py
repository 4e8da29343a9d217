"""The rule and the disagreements as Markdown, to think with or to give to a model. It proposes no rule."""

from collections.abc import Iterator

from demur.domain.case import Case
from demur.domain.fields import value_text
from demur.replay.results import recorded_reason
from demur_cli.checking.case_text import expected_of, recorded_of, shorten
from demur_cli.formatting import count
from demur_cli.listing.finding import by_direction
from demur_cli.markdown import code_block, code_span


def digest_blocks(source: str, rule: str | None, cases: list[Case]) -> Iterator[str]:
    """Yield the document's headings, paragraphs and lists. Pins are only counted."""
    disagreements = [case for case in cases if not case.is_pin]
    yield f"# Disagreements in {code_span(source)}"
    yield (
        f"{count(len(disagreements), 'disagreement')}, and {count(len(cases) - len(disagreements), 'pin')} "
        "of what the model got right. They are no sample of its traffic. "
        "Text in code marks is quoted from inputs, people and the model."
    )
    yield "## The rule"
    if rule is None:
        yield "A case file does not hold the rule. Name the feature instead of the file to include it."
    else:
        yield code_block(rule)
    for direction, group in by_direction(disagreements).items():
        yield f"## {code_span(direction)} ({len(group):,})"
        for case in group:
            yield f"### {code_span(shorten(case.title))}"
            yield "\n".join(_case_lines(case))


def _case_lines(case: Case) -> Iterator[str]:
    facts = {
        "Case": case.id,
        "Domain": case.domain,
        "The model said": recorded_of(case),
        "Its reason": recorded_reason(case),
        "It should be": expected_of(case),
        "Note": case.note,
    }
    for label, text in facts.items():
        if text:
            yield f"- {label}: {code_span(text)}"
    if case.fault == "rule":
        yield "- The model followed the rule, and the reviewer wants the rule changed."
    if case.item is None:
        return
    for name, value in case.items[case.item].items():
        text = value_text(value)
        if name != "id" and text.strip() and text != case.title:
            yield f"- Input {code_span(name)}: {code_span(shorten(text))}"

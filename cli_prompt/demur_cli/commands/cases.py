"""`demur cases`: list the cases in force, or show one."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from demur.domain.case import Case
from demur.domain.evidence import texts_in
from demur.domain.feature import NAME_PATTERN
from demur.domain.fields import value_text
from demur.domain.inputs import without_files
from demur.domain.jsontext import JsonObject
from demur.files.case_file import cases_in_force, choose_cases, is_case_file, read_cases
from demur_cli import document
from demur_cli.document import Block, Code, Entry, Heading, Paragraph, print_document
from demur_cli.exporting.sampling import by_direction
from demur_cli.exporting.summary import NO_CASE
from demur_cli.formatting import count, shorten
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_json, print_out


@click.command("cases")
@click.argument("source", metavar="FEATURE|FILE")
@click.argument("id", required=False)
@click.option("--find", metavar="TEXT", help="Only cases with these words in their item, note or reason.")
@click.option("--domain", "domains", multiple=True, metavar="NAME", help="Only this domain. Repeatable.")
@click.option("--markdown", is_flag=True, help="Print the rule and the disagreements as Markdown.")
@json_option
@store_options
def command(
    source: str, id: str | None, find: str | None, domains: tuple[str, ...], markdown: bool, as_json: bool
) -> None:
    """List the cases in a feature's store or in a case file, except those that were withdrawn.

    With an ID, or the start of one, show that case whole.

    \b
      demur cases threads --find refund
      demur cases cases.jsonl c_4707
      demur cases threads --markdown > disagreements.md
    """
    if markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    if not re.fullmatch(NAME_PATTERN, source) or source.endswith(".jsonl") or is_case_file(Path(source)):
        in_force, rule = read_cases(source), None
    else:
        feature = connect().feature(source)
        in_force, rule = cases_in_force(feature.cases()), feature.describe()["rule"]
    cases = choose_cases(in_force, domains, [] if id is None else [id])
    if find:
        cases = [case for case in cases if _has_words(case, find)]

    if as_json:
        print_json({"cases": [{**case.line, "id": case.id} for case in cases]})
    elif markdown:
        print_out(document.markdown(_digest(source, rule, cases), limit=None))
    elif not cases:
        print_out("No case has all of those words." if in_force else NO_CASE)
    elif id is not None:
        whole = json.dumps(without_files(cases[0].line), indent=2, ensure_ascii=False)
        print_document([*_listing(cases, _all_facts), Code(whole)])
    else:
        print_document([*_listing(cases, _main_facts), Paragraph(_totals(cases), tone="strong")])


def _has_words(case: Case, words: str) -> bool:
    """Search a case for all the words. Its input's other items are left out, as many cases may share them."""
    values = [case.id, case.shape, _main_facts(case), case.recorded_reason, case.items.get(case.item or "")]
    if len(case.items) == 1:
        values.append(case.input.get("context"))
    if len(case.items) == 1 or case.item is None:
        values.append(case.parse(case.recorded).prose)
    text = " ".join(texts_in(values)).casefold()
    return all(word in text for word in words.casefold().split())


def _listing(cases: list[Case], facts_of: Callable[[Case], JsonObject]) -> Iterator[Block]:
    """List cases by direction, each with those of its facts that say something."""
    for direction, group in by_direction(cases).items():
        yield Heading(f"{direction} ({len(group):,})")
        for case in group:
            facts = [(label, value) for label, value in facts_of(case).items() if value not in (None, "", [])]
            title = f"{case.id} [{case.domain}]" if case.domain else case.id
            yield Entry(title, [(label, value_text(value)) for label, value in facts])


def _digest(source: str, rule: str | None, cases: list[Case]) -> Iterator[Block]:
    """Give the rule and the disagreements, to think with or to give to a model. Pins are only counted."""
    yield Heading(f"Disagreements in {source}", level=1)
    yield (
        f"{_totals(cases)} Only the disagreements are listed, and they are no sample of the model's traffic. "
        "Text in code marks is quoted from inputs, people and the model."
    )
    yield Heading("The rule")
    yield Code(rule) if rule else "A case file does not hold the rule. Name the feature to include it."
    yield from _listing([case for case in cases if not case.is_pin], _all_facts)


def _main_facts(case: Case) -> JsonObject:
    said = shorten(case.recorded_text or "")
    return {"title": shorten(case.title), "said": said, "should be": case.expected_text, "note": case.note}


def _all_facts(case: Case) -> JsonObject:
    facts = {**_main_facts(case), "reason": case.recorded_reason}
    if case.fault == "rule":
        facts["fault"] = "The model followed the rule, and the reviewer wants the rule changed."
    for name, value in without_files(case.items.get(case.item or "", {})).items():
        if name != "id" and value != case.title:
            facts[f"input {name}"] = shorten(value_text(value))
    return facts


def _totals(cases: list[Case]) -> str:
    pins = sum(case.is_pin for case in cases)
    disagreements = count(len(cases) - pins, "disagreement")
    return f"{count(len(cases), 'case')}: {disagreements} and {count(pins, 'pin')}."

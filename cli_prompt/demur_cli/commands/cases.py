"""`demur cases`: list the cases in force, or show one."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import click

from demur.domain.case import Case
from demur.domain.evidence import texts_in
from demur.domain.feature import NAME_PATTERN
from demur.domain.fields import PROSE, value_text
from demur.domain.inputs import without_files
from demur.domain.jsontext import Json
from demur.files.case_file import choose_cases, is_case_file, ledger_of, read_cases
from demur_cli import document
from demur_cli.document import Block, Code, Entry, Heading, Paragraph, print_document
from demur_cli.formatting import count, shorten
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_json, print_out

_WHOLE_PARTS = ("checks", "input", "recorded")  # of a line, which are shown as JSON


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
    """List the cases in force in a feature's store, or in a case file.

    With an ID, or the start of one, show that case whole.

    \b
      demur cases threads --find refund
      demur cases cases.jsonl c_4707
      demur cases threads --markdown > disagreements.md
    """
    if markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    in_force, rule = read_held_cases(source)
    ids = [] if id is None else [id]
    cases = choose_cases(in_force, domains, ids)
    if find is not None:
        cases = matching(cases, find)

    if as_json:
        print_json({"cases": [{**case.line, "id": case.id} for case in cases]})
    elif markdown:
        print_out(document.markdown(describe_digest(source, rule, cases), limit=None))
    elif not in_force:
        print_out("No case is in force. Only an explicit disagreement about the rule, or a pin, makes one.")
    elif not cases:
        print_out("No case has all of those words.")
    elif ids:
        print_document(describe_whole(cases[0]))
    else:
        print_document(describe_list(cases))


def read_held_cases(source: str) -> tuple[list[Case], str | None]:
    """Read the cases of the file or the feature with this name, and the rule, which only a store knows."""
    if _names_a_file(source):
        return read_cases(source), None
    feature = connect().feature(source)
    return ledger_of(feature.cases()).cases, feature.describe()["rule"]


def matching(cases: list[Case], text: str) -> list[Case]:
    """Keep the cases that have every word of `text` somewhere in them, whatever its case."""
    words = text.casefold().split()
    found = []
    for case in cases:
        searched = _searched_text(case).casefold()
        if all(word in searched for word in words):
            found.append(case)
    return found


def by_direction(cases: list[Case]) -> dict[str, list[Case]]:
    """Group cases by their direction of error, largest group first, and pins last."""
    groups = defaultdict(list)
    for case in cases:
        groups[case.direction].append(case)
    return dict(sorted(groups.items(), key=lambda entry: (entry[1][0].is_pin, -len(entry[1]))))


def _names_a_file(source: str) -> bool:
    path = Path(source)
    return not re.fullmatch(NAME_PATTERN, source) or path.suffix == ".jsonl" or is_case_file(path)


def _searched_text(case: Case) -> str:
    """Join what a search looks in. The input's other items are left out, since many cases may share them."""
    texts = [case.id, case.note, case.shape, case.expected_text, case.recorded_text, case.recorded_reason]
    if case.item is not None:
        texts += texts_in(case.items[case.item])
    if len(case.items) == 1:
        texts += texts_in(case.input.get("context"))
    if case.item is None or PROSE in case.spec.values:
        texts.append(case.parse(case.recorded).prose)
    return " ".join(filter(None, texts))


def describe_list(cases: list[Case]) -> Iterator[Block]:
    """List the cases by direction, and count them."""
    for direction, group in by_direction(cases).items():
        yield Heading(f"{direction} ({len(group):,})")
        for case in group:
            title = f"{case.id} [{case.domain}]" if case.domain else case.id
            yield Entry(title, [(label, shorten(text)) for label, text in _filled(_main_facts(case))])
    yield Paragraph(f"{count(len(cases), 'case')}: {_count_by_origin(cases)}.", tone="strong")


def describe_whole(case: Case) -> Iterator[Block]:
    """Show all that a case holds. Nothing is cut, but a file is only named."""
    facts = {
        "feature": case.feature,
        "domain": case.domain,
        **_main_facts(case),
        "reason": case.recorded_reason,
    }
    for name, value in case.line.items():
        if name not in (*_WHOLE_PARTS, "format", "id"):
            facts.setdefault(name, value)
    yield Entry(case.id, _filled(facts))
    for name in _WHOLE_PARTS:
        if name in case.line:
            yield Heading(name)
            yield Code(json.dumps(without_files(case.line[name]), indent=2, ensure_ascii=False))


def describe_digest(source: str, rule: str | None, cases: list[Case]) -> Iterator[Block]:
    """Give the rule and the disagreements, to think with or to give to a model. Pins are only counted."""
    yield Heading(f"Disagreements in {source}", level=1)
    yield (
        f"The cases are {_count_by_origin(cases)}. Only the disagreements are listed, and "
        "they are no sample of the model's traffic. "
        "Text in code marks is quoted from inputs, people and the model."
    )
    yield Heading("The rule")
    if rule is None:
        yield "A case file does not hold the rule. Name the feature instead of the file to include it."
    else:
        yield Code(rule)
    for direction, group in by_direction([case for case in cases if not case.is_pin]).items():
        yield Heading(f"{direction} ({len(group):,})")
        for case in group:
            facts = {"domain": case.domain, **_main_facts(case), "reason": case.recorded_reason}
            if case.fault == "rule":
                facts["fault"] = "The model followed the rule, and the reviewer wants the rule changed."
            for name, value in without_files(case.items.get(str(case.item), {})).items():
                if name != "id" and value != case.title:
                    facts[f"input {name}"] = shorten(value_text(value))
            yield Entry(case.id, _filled(facts))


def _main_facts(case: Case) -> dict[str, Json]:
    return {
        "title": case.title,
        "said": case.recorded_text,
        "should be": case.expected_text,
        "note": case.note,
    }


def _filled(facts: dict[str, Json]) -> list[tuple[str, str]]:
    return [(label, value_text(value)) for label, value in facts.items() if value not in (None, "", [])]


def _count_by_origin(cases: list[Case]) -> str:
    pins = sum(case.is_pin for case in cases)
    return f"{count(len(cases) - pins, 'disagreement')} and {count(pins, 'pin')}"

"""`demur cases`: list the cases in force, or show one."""

import click

from demur.files.case_file import choose_cases
from demur_cli import document, listing
from demur_cli.options import json_option, store_options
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
    """List the cases in force in a feature's store, or in a case file.

    With an ID, or the start of one, show that case whole.

    \b
      demur cases threads --find refund
      demur cases cases.jsonl c_4707
      demur cases threads --markdown > disagreements.md
    """
    if markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    held = listing.read_held_cases(source)
    ids = [] if id is None else [id]
    cases = choose_cases(held.cases, domains, ids)
    if find is not None:
        cases = listing.matching(cases, find)

    if as_json:
        print_json({"cases": [{**case.line, "id": case.id} for case in cases]})
    elif markdown:
        print_out(document.markdown(listing.describe_digest(source, held.rule, cases), limit=None))
    elif not held.cases:
        print_out("No case is in force. Only an explicit disagreement about the rule, or a pin, makes one.")
    elif not cases:
        print_out("No case has all of those words.")
    elif ids:
        document.print_document(listing.describe_whole(cases[0]))
    else:
        document.print_document(listing.describe_list(cases))

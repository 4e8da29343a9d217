"""`demur erase`: removes one person's data."""

import click

from demur_cli.formatting import count
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_err, print_json, print_out


@click.command("erase")
@click.option("--subject", required=True, metavar="S", help="A decision's subject, or a viewer.")
@click.option(
    "--compact/--no-compact",
    default=True,
    help="Rewrite a SQLite file, so that no trace is left. Writers wait meanwhile. [default: compact]",
)
@json_option
@store_options
def command(subject: str, compact: bool, as_json: bool) -> None:
    """Remove a person's decisions, their answers as a viewer and the cases made from them, in every feature.

    Their outstanding tickets stop working. This cannot be undone.
    """
    removed = connect().erase(subject, compact=compact)
    if as_json:
        print_json(removed)
    else:
        decisions = count(removed["decisions"], "decision")
        answers = count(removed["answers"], "answer")
        cases = count(removed["cases"], "case")
        print_out(f"Erased {decisions}, {answers} given as a viewer and {cases}. Their tickets are void.")
        if removed["without_subject"]:
            unsearched = count(removed["without_subject"], "decision")
            print_out(f"Not searched, for lack of a subject: {unsearched}. Some may be this person's.")
    if "features" in removed:
        print_err(f"This key is limited, so it erased only from: {', '.join(removed['features'])}.")
    if not (removed["decisions"] or removed["answers"] or removed["cases"]):
        print_err("Nothing was held under that name. If you expected more, check the name and DEMUR_URL.")
    print_err(
        "Export each case file again to take their text out of it. Git history and backups still hold it."
    )

"""`demur pin`: keeping what the model got right as a case."""

import click

from demur.domain.errors import NotFoundError
from demur.domain.jsontext import quote
from demur_cli.advice import store_flags
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import count, print_err, print_json, print_out
from demur_cli.shapes import SHAPES

_SUGGESTED = "\n".join(f"  {shape:<24}{gloss}" for shape, gloss in SHAPES.items())


@click.command("pin", epilog=f"\b\nSuggested shapes, though any name is allowed:\n{_SUGGESTED}")
@click.argument("name", metavar="FEATURE")
@click.argument("decision")
@click.option("--shape", metavar="NAME", help="What kind of input this is.")
@click.option("--item", metavar="ID", help="Only this item. [default: every item that was agreed with]")
@click.option("--note", metavar="TEXT", help="A note for the case.")
@click.option("--remove", is_flag=True, help="Remove the pin. The next export withdraws its case.")
@json_option
@store_options
def command(
    name: str,
    decision: str,
    shape: str | None,
    item: str | None,
    note: str | None,
    remove: bool,
    as_json: bool,
) -> None:
    """Keep the explicitly agreed items of DECISION as cases.

    Pins are the counterweight without which "always skip" could pass a file of disagreements. A decision
    that is empty, invalid or failed can be pinned too: its case requires only a valid output.
    """
    shape = " ".join((shape or "").split())
    if not (shape or remove):
        raise click.UsageError(f"Give --shape NAME: {', '.join(SHAPES)}, or a name of your own.")
    if remove and note is not None:
        raise click.UsageError("--remove takes no --note. Leave one of them out.")
    feature = connect().feature(name)
    if remove:
        removed = feature.unpin(decision, item=item)
        if not removed:
            what = quote(decision) if item is None else f"item {quote(item)} of {quote(decision)}"
            raise NotFoundError(f"There is no pin on {what}, so nothing was removed. Check the id.")
        print_json({"removed": removed}) if as_json else print_out(f"Removed {count(removed, 'pin')}.")
    else:
        cases = feature.pin(decision, item=item, shape=shape, note=note)
        lines = [f"Pinned {count(len(cases), 'case')} as {shape}:", *(f"  {case}" for case in cases)]
        print_json({"cases": cases}) if as_json else print_out("\n".join(lines))
    print_err(f"Update the case file with: demur export {name} cases.jsonl{store_flags(feature)}")

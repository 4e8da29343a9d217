"""`demur pin`: keeps what the model got right as a case."""

import click

from demur import Feature
from demur.domain.errors import NotFoundError
from demur.domain.jsontext import quote
from demur_cli.advice import store_flags
from demur_cli.formatting import count
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_err, print_json, print_out
from demur_cli.shapes import SHAPES

_SUGGESTED = "\n".join(f"  {shape:<24}{meaning}" for shape, meaning in SHAPES.items())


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
        _unpin(feature, decision, item, as_json)
    else:
        _print_pinned(feature.pin(decision, item=item, shape=shape, note=note), shape, as_json)
    print_err(f"Update the case file with: demur export {name} cases.jsonl{store_flags(feature)}")


def _print_pinned(case_ids: list[str], shape: str, as_json: bool) -> None:
    if as_json:
        print_json({"cases": case_ids})
        return
    print_out(f"Pinned {count(len(case_ids), 'case')} as {shape}:")
    for case_id in case_ids:
        print_out(f"  {case_id}")


def _unpin(feature: Feature, decision: str, item: str | None, as_json: bool) -> None:
    """Remove pins and say how many. Finding none is an error, since the id is probably mistyped."""
    removed = feature.unpin(decision, item=item)
    if not removed:
        target = quote(decision)
        if item is not None:
            target = f"item {quote(item)} of {target}"
        raise NotFoundError(f"There is no pin on {target}, so nothing was removed. Check the id.")
    if as_json:
        print_json({"removed": removed})
    else:
        print_out(f"Removed {count(removed, 'pin')}.")

"""`demur pin`: keeps what the model got right as a case."""

from collections.abc import Sequence

import click

from demur import Feature
from demur.domain.checks import Check
from demur.domain.errors import NotFoundError
from demur.domain.jsontext import JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.files.case_file import cases_in_force
from demur_cli.exporting.sampling import choose_pins
from demur_cli.formatting import count, join_names, shorten, store_flags
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import one_line, print_err, print_result
from demur_cli.shapes import SHAPES

_SUGGESTED = "\n".join(f"  {shape:<24}{meaning}" for shape, meaning in SHAPES.items())


@click.command("pin", epilog=f"\b\nSuggested shapes, though any name is allowed:\n{_SUGGESTED}")
@click.argument("name", metavar="FEATURE")
@click.argument("decision", required=False)
@click.option(
    "--agreed",
    type=click.IntRange(min=1),
    metavar="N",
    help="Instead of DECISION: pin the most varied agreed items, until each verdict has N pins.",
)
@click.option("--domain", metavar="NAME", help="With --agreed: only this domain.")
@click.option("--shape", metavar="NAME", help="A name for this kind of input.")
@click.option("--item", metavar="ID", help="Only this item. [default: every item that was agreed with]")
@click.option("--must", "phrases", multiple=True, metavar="WORDS", help="Words to keep in prose. Repeatable.")
@click.option("--note", metavar="TEXT", help="A note for the case.")
@click.option("--remove", is_flag=True, help="Remove the pin. The next export withdraws its case.")
@json_option
@store_options
def command(
    name: str,
    decision: str | None,
    agreed: int | None,
    domain: str | None,
    shape: str | None,
    item: str | None,
    phrases: tuple[str, ...],
    note: str | None,
    remove: bool,
    as_json: bool,
) -> None:
    """Keep explicitly agreed items as cases: the most varied ones, or those of DECISION.

    Pins are the counterweight without which "always skip" could pass a file of disagreements. A decision
    that is empty, invalid or failed can be pinned too: its case requires only a valid output.

    \b
      demur pin threads --agreed 5
      demur pin threads 2026-12-24 --shape "buried urgent"
    """
    if (decision is None) == (agreed is None):
        raise click.UsageError("Give a DECISION or --agreed N, as in: demur pin threads --agreed 5")
    if (agreed and (remove or phrases or item is not None)) or (domain is not None and not agreed):
        raise click.UsageError("--item, --must and --remove need a DECISION, and --domain needs --agreed N.")

    shape = " ".join((shape or "").split()) or None
    feature = connect().feature(name)
    if decision is None:
        result, lines = _pin_agreed(feature, agreed or 0, domain, shape, note)
    elif remove:
        removed = feature.unpin(decision, item=item)
        if not removed:  # the id is probably mistyped
            raise NotFoundError(f"There is no such pin on {quote(decision)}, so nothing was removed.")
        result, lines = {"removed": removed}, [f"Removed {count(removed, 'pin')}."]
    else:
        ids = feature.pin(decision, item=item, shape=shape, note=note, checks=_must_checks(feature, phrases))
        result, lines = {"cases": ids}, [f"Pinned {count(len(ids), 'case')}:", *(f"  {id}" for id in ids)]
    print_result(result, "\n".join(lines), as_json)
    print_err(f"Update the case file with: demur export {name} cases.jsonl{store_flags(feature)}")


def _pin_agreed(
    feature: Feature, limit: int, domain: str | None, shape: str | None, note: str | None
) -> tuple[JsonObject, list[str]]:
    """Pin agreed items until each verdict has `limit` pins. Return the result as JSON and as text."""
    spec = OutputSpec.from_json(feature.describe())
    cases = [case for case in cases_in_force(feature.cases()) if domain in (None, case.domain)]
    chosen, pins = choose_pins(spec, cases, feature.judged(domain), limit)
    ids = [id for each in chosen for id in feature.pin(each.decision, item=each.item, shape=shape, note=note)]
    lines = [f"Pinned {count(len(ids), 'new case')}."]
    lines += [f"  {shorten(each.title, 60)} (decision {one_line(each.decision)})" for each in chosen]
    if pins:
        lines.append("In all:")
    lines += [f"  {one_line(group)}: {count(total, 'pin')}" for group, total in pins.items()]

    if min(pins.values(), default=0) < limit:
        review = f"demur review {feature.name}{store_flags(feature)}"
        print_err(f"Only agreed items can be pinned. For more, agree with some in: {review}")
    free_texts = sorted({name for each in chosen for name in each.free_texts})
    if free_texts:
        print_err(
            f"These pins require the text of {one_line(join_names(free_texts))} word for word. If a field is "
            'prose, declare it so, with text=[NAME] in watch or {"type": "text"}, and pin newer decisions.'
        )
    if ids and any(field.form == "text" for field in spec.values):
        print_err("A pin does not keep the wording of prose. To keep some, give a DECISION and --must WORDS.")
    return {"cases": ids, "pins": pins, "word_for_word": free_texts}, lines


def _must_checks(feature: Feature, phrases: Sequence[str]) -> list[Check] | None:
    """Ask for each phrase in the prose, which may be the feature's one text field."""
    if not phrases:
        return None
    texts = [field for field in OutputSpec.from_json(feature.describe()).fields if field.form == "text"]
    if len(texts) > 1:
        raise click.UsageError("--must cannot tell which text field is meant. Pin it in `demur review`.")
    checks: list[Check] = [{"op": "must", "any": [phrase]} for phrase in phrases]
    if texts:
        return [{**check, "name": texts[0].name} for check in checks]
    return checks

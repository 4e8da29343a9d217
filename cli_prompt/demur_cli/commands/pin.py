"""`demur pin`: keeps what the model got right as a case."""

from collections.abc import Sequence

import click

from demur import Feature
from demur.domain.checks import Check
from demur.domain.errors import NotFoundError
from demur.domain.jsontext import quote
from demur.domain.kinds import OutputSpec
from demur.files.case_file import ledger_of
from demur_cli.advice import store_flags
from demur_cli.exporting.sampling import PinChooser
from demur_cli.formatting import count, join_names
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import one_line, print_err, print_json, print_out
from demur_cli.shapes import SHAPES
from demur_cli.terminal.text import fit

_TITLE_CELLS = 60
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
@click.option(
    "--must", "phrases", multiple=True, metavar="WORDS", help="Words that a text must keep. Repeatable."
)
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
    if agreed and (remove or phrases or item is not None):
        raise click.UsageError("--item, --must and --remove need a DECISION. Leave them out, or --agreed.")
    if domain is not None and not agreed:
        raise click.UsageError("--domain needs --agreed N.")
    if remove and (phrases or note is not None):
        raise click.UsageError("--remove takes no --note or --must. Leave one of them out.")

    shape = " ".join((shape or "").split()) or None
    feature = connect().feature(name)
    if decision is None:
        assert agreed is not None
        if not _pin_agreed(feature, agreed, domain, shape, note, as_json):
            return
    elif remove:
        _unpin(feature, decision, item, as_json)
    else:
        checks = _must_checks(feature, phrases)
        case_ids = feature.pin(decision, item=item, shape=shape, note=note, checks=checks)
        _print_pinned(case_ids, as_json)
    print_err(f"Update the case file with: demur export {name} cases.jsonl{store_flags(feature)}")


def _pin_agreed(
    feature: Feature, limit: int, domain: str | None, shape: str | None, note: str | None, as_json: bool
) -> list[str]:
    """Pin agreed items until each verdict has `limit` pins, say so, and return the new cases' ids."""
    spec = OutputSpec.from_json(feature.describe())
    cases = ledger_of(feature.cases()).cases
    if domain is not None:
        cases = [case for case in cases if case.domain == domain]
    chooser = PinChooser(spec, cases, feature.judged(domain))
    chosen_items = chooser.choose(limit)
    case_ids = []
    for chosen in chosen_items:
        case_ids += feature.pin(chosen.decision, item=chosen.item, shape=shape, note=note)

    pins = chooser.pins_by_group()
    free_texts = sorted({name for chosen in chosen_items for name in chosen.free_texts})
    if as_json:
        print_json({"cases": case_ids, "pins": pins, "word_for_word": free_texts})
    else:
        print_out(f"Pinned {count(len(case_ids), 'new case')}.")
        for chosen in chosen_items:
            print_out(f"  {fit(one_line(chosen.title), _TITLE_CELLS)} (decision {one_line(chosen.decision)})")
        if pins:
            print_out("In all:")
        for group, number in pins.items():
            print_out(f"  {one_line(group)}: {count(number, 'pin')}")
    if min(pins.values(), default=0) < limit:
        review = f"demur review {feature.name}{store_flags(feature)}"
        print_err(f"Only agreed items can be pinned. For more, agree with some in: {review}")
    if free_texts:
        print_err(
            f"These pins require the text of {one_line(join_names(free_texts))} word for word. If a field is "
            'prose, declare it so, with text=[NAME] in watch or {"type": "text"}, and pin newer decisions.'
        )
    if case_ids and any(field.form == "text" for field in spec.values):
        print_err(
            "A pin does not keep the wording of prose. To keep some of its words: "
            f"demur pin {feature.name} DECISION --must WORDS"
        )
    return case_ids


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


def _print_pinned(case_ids: list[str], as_json: bool) -> None:
    if as_json:
        print_json({"cases": case_ids})
        return
    print_out("\n  ".join([f"Pinned {count(len(case_ids), 'case')}:", *case_ids]))


def _unpin(feature: Feature, decision: str, item: str | None, as_json: bool) -> None:
    """Remove pins and say how many. Finding none is an error, since the id is probably mistyped."""
    removed = feature.unpin(decision, item=item)
    if not removed:
        raise NotFoundError(
            f"There is no such pin on {quote(decision)}, so nothing was removed. Check the ids."
        )
    if as_json:
        print_json({"removed": removed})
    else:
        print_out(f"Removed {count(removed, 'pin')}.")

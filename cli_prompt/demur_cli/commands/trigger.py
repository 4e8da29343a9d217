"""`demur trigger`: tries a candidate rule before anyone edits a prompt."""

import click

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.domain.kinds import OutputSpec
from demur_cli import exit_codes
from demur_cli.checking.trial import read_traffic
from demur_cli.checking.trigger import (
    DEFAULT_MIN_PRECISION,
    DEFAULT_MIN_RECALL,
    Conclusion,
    Trigger,
    describe,
    try_trigger,
)
from demur_cli.document import print_document
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_json

_RULE_FAILS = 1  # the exit code


def _validate_share(_: click.Context, __: click.Parameter, value: float) -> float:
    if not 0 < value <= 1:  # click's FloatRange lets NaN through, and then every rule would pass
        raise click.BadParameter("give a share above 0 and at most 1, such as 0.8.")
    return value


@click.command("trigger", context_settings={"show_default": True})
@click.argument("name", metavar="FEATURE")
@click.option("--when", required=True, metavar="TEXT", help="A whole phrase that an item says.")
@click.option(
    "--then", required=True, metavar="VERDICT", help="The verdict that it should have, or FIELD=VALUE."
)
@click.option("--domain", metavar="D", help="Count only this domain's answers.")
@click.option(
    "--min-precision", default=DEFAULT_MIN_PRECISION, callback=_validate_share, help="The precision to pass."
)
@click.option(
    "--min-recall", default=DEFAULT_MIN_RECALL, callback=_validate_share, help="The recall to pass."
)
@json_option
@store_options
def command(
    name: str,
    when: str,
    then: str,
    domain: str | None,
    min_precision: float,
    min_recall: float,
    as_json: bool,
) -> int:
    """Try "when an item says TEXT, it should be VERDICT" on the answers held. Exits 1 if it fails."""
    if not when.strip():
        raise InputError("The phrase is empty. Give --when the words that an item would say.")
    feature = connect().feature(name)
    conclusion = Conclusion.parse(then, name, OutputSpec.from_json(feature.describe()))
    trigger = Trigger(name, domain, when, then, conclusion, min_precision, min_recall)
    result = try_trigger(trigger, read_traffic(feature, since="all", domain=domain, others=0))
    if not result["items"]:
        where = "" if domain is None else f" in the domain {quote(domain)}"
        raise InputError(f"{name} holds no answer{where} to try it on. To give some: demur review {name}")
    if as_json:
        print_json(result)
    else:
        print_document(describe(result))
    return exit_codes.OK if result["verdict"] == "pass" else _RULE_FAILS

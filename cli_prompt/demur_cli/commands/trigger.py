"""`demur trigger`: tries a candidate rule before anyone edits a prompt."""

from typing import Any

import click

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.domain.kinds import OutputSpec
from demur_cli.checking.trigger import Trigger, describe, try_trigger
from demur_cli.document import print_report
from demur_cli.options import connect, json_option, store_options


def _validate_share(_: click.Context, __: click.Parameter, value: float) -> float:
    if not 0 < value <= 1:  # click's FloatRange lets NaN through, and then every rule would pass
        raise click.BadParameter("give a share above 0 and at most 1, such as 0.8.")
    return value


@click.command("trigger", context_settings={"show_default": True})
@click.argument("name", metavar="FEATURE")
@click.option("--when", required=True, metavar="TEXT", help="A whole phrase that an item says.")
@click.option("--then", required=True, metavar="VERDICT", help="What it should then be, or FIELD=VALUE.")
@click.option("--domain", metavar="D", help="Count only this domain's answers.")
@click.option("--min-precision", default=0.8, callback=_validate_share, help="The precision to pass.")
@click.option("--min-recall", default=0.3, callback=_validate_share, help="The recall to pass.")
@json_option
@store_options
def command(name: str, domain: str | None, as_json: bool, **rule: Any) -> int:
    """Try "when an item says TEXT, it should be VERDICT" on the answers held. Exits 1 if it fails."""
    trigger = Trigger(**rule)
    if not trigger.when.strip():
        raise InputError("The phrase is empty. Give --when the words that an item would say.")
    feature = connect().feature(name)
    first = list(feature.traffic(since="all", domain=domain, limit=1))
    limit = 1 + sum(stored["more_answered"] for stored in first)  # the answered inputs come first
    traffic = feature.traffic(since="all", domain=domain, limit=limit)
    result = try_trigger(trigger, OutputSpec.from_json(feature.describe()), traffic)
    if not result["items"]:
        where = "" if domain is None else f" in the domain {quote(domain)}"
        raise InputError(f"{name} holds no answer{where} to try it on. To give some: demur review {name}")
    print_report(result, describe(trigger, result), as_json)
    return 0 if result["verdict"] == "pass" else 1

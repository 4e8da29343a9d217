"""`demur prune`: deletes what has expired."""

import click

from demur_cli.formatting import count
from demur_cli.options import connect, feature_names, json_option, store_options
from demur_cli.output import print_err, print_json, print_out


@click.command("prune")
@click.argument("name", metavar="[FEATURE]", required=False)
@json_option
@store_options
def command(name: str | None, as_json: bool) -> None:
    """Delete decisions that are past their feature's keep days, unless a disagreement or a pin holds them.

    Their daily counts stay. The review and the server also prune by themselves.
    """
    client = connect()
    deleted = {each: client.feature(each).prune() for each in feature_names(client, name)}

    if as_json:
        print_json({"deleted": sum(deleted.values()), "features": deleted})
        return
    for feature_name, number in deleted.items():
        print_out(f"{feature_name}: deleted {count(number, 'decision')}.")
    if not deleted:
        print_err("No feature is declared, so there is nothing to prune.")

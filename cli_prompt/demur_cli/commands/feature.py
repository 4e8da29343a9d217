"""`demur feature`: declares a feature, or shows what is declared."""

from contextlib import suppress
from pathlib import Path

import click

from demur.domain import limits
from demur.domain.feature import DEFAULT_REPORT_DAYS
from demur_cli import declaring
from demur_cli.declaring import Changes
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_json


@click.command("feature")
@click.argument("name", required=False)
@click.option("--verdicts", metavar="A,B,C", help="The model gives each item one of these.")
@click.option("--ordered/--unordered", default=None, help="Whether the verdicts are a scale, lowest first.")
@click.option("--hidden", metavar="C", help="The verdicts whose items the product does not show.")
@click.option("--selection", is_flag=True, help="The model picks items and orders them.")
@click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="NAME[:many|:ordered][:TYPE][=A,B]",
    help="The model fills in this field, such as team=billing,tech, tags:many=bug,idea, total:number, "
    "stars:ordered=1,2,3 (a scale) or reply:text (prose). Give one for each field.",
)
@click.option("--text", is_flag=True, help="The model writes a reply.")
@click.option("--rule", metavar="TEXT", help="What reviewers judge by. It may be the prompt itself.")
@click.option(
    "--rule-file", type=click.Path(dir_okay=False, path_type=Path), help="Read the rule from a file."
)
@click.option("--public-rule", metavar="TEXT", help="What the widget tells viewers of the rule.")
@click.option(
    "--keep-days", metavar="N|forever", help="How long a decision that no case holds is kept. [default: 30]"
)
@click.option(
    "--report-days",
    metavar="N|forever",
    help=f"How long a report that nobody confirms is kept. [default: {DEFAULT_REPORT_DAYS}]",
)
@click.option(
    "--rename", metavar="OLD=NEW", help="Rename a verdict. Code that has the old name keeps working."
)
@click.option("--merge", is_flag=True, help="Let NEW be a verdict already, and merge OLD into it for good.")
@json_option
@store_options
def command(
    name: str | None,
    verdicts: str | None,
    ordered: bool | None,
    hidden: str | None,
    selection: bool,
    fields: tuple[str, ...],
    text: bool,
    rule: str | None,
    rule_file: Path | None,
    public_rule: str | None,
    keep_days: str | None,
    report_days: str | None,
    rename: str | None,
    merge: bool,
    as_json: bool,
) -> None:
    """Declare the feature NAME, or change the parts that are given. A change makes a new version.

    With no option it shows the feature, and with no NAME it lists them all.
    """
    if rule is not None and rule_file:
        raise click.UsageError("Give --rule or --rule-file, not both.")
    if merge and rename is None:
        raise click.UsageError("--merge needs --rename OLD=NEW.")

    changes = _kind_changes(verdicts, selection, fields, text)
    if ordered is not None:
        changes["ordered"] = ordered
    if hidden is not None:
        changes["hidden"] = declaring.split_at_commas(hidden)
    if rule_file:
        changes["rule"] = declaring.read_rule(rule_file)
    elif rule is not None:
        changes["rule"] = rule
    if public_rule is not None:
        changes["public_rule"] = public_rule or None
    if keep_days is not None:
        changes["keep_days"] = _parse_days("--keep-days", keep_days)
    if report_days is not None:
        changes["report_days"] = _parse_days("--report-days", report_days)

    if name is None:
        if changes or rename is not None:
            raise click.UsageError("Give the feature's NAME.")
        declaring.list_features(connect(), as_json)
        return

    if changes and rename is not None:
        raise click.UsageError("Give --rename alone, and make the other changes before or after it.")
    client = connect(create=declaring.can_declare_new(changes))
    if rename is not None:
        declaring.rename_verdict(client.feature(name), rename, merge)
    if changes:
        feature = declaring.declare(client, name, changes)
    else:
        feature = client.feature(name).describe()
    if as_json:
        print_json(feature)
    else:
        declaring.print_feature(feature, with_rule=not changes and rename is None)


def _kind_changes(verdicts: str | None, selection: bool, fields: tuple[str, ...], text: bool) -> Changes:
    """Read the flags that say what kind of feature it is, of which only one may be given."""
    by_flag: dict[str, Changes] = {}
    if selection:
        by_flag["--selection"] = {"kind": "selection"}
    if verdicts is not None:
        by_flag["--verdicts"] = {"kind": "verdict", "verdicts": declaring.split_at_commas(verdicts)}
    if fields:
        by_flag["--field"] = {"kind": "fields", "fields": declaring.parse_fields(fields)}
    if text:
        by_flag["--text"] = {"kind": "text"}
    if len(by_flag) > 1:
        first, second, *_ = by_flag
        raise click.UsageError(f"Give {first} or {second}, not both.")
    return next(iter(by_flag.values()), Changes())


def _parse_days(flag: str, text: str) -> int | None:
    """Read a number of days. None means forever."""
    if text == "forever":
        return None
    with suppress(ValueError):  # Python refuses to read thousands of digits.
        if text.isdecimal() and int(text) <= limits.KEEP_DAYS:
            return int(text)
    raise click.BadParameter(f"Use a whole number from 0 to {limits.KEEP_DAYS}, or forever.", param_hint=flag)

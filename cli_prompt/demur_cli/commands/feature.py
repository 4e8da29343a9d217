"""`demur feature`: declaring a feature, or showing what is declared."""

from pathlib import Path

import click

from demur import Client, NotFoundError
from demur.domain import limits
from demur.domain.errors import InputError, NoStoreError
from demur.domain.jsontext import JsonObject
from demur_cli.importing.encoding import open_text
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import count, one_line, print_err, print_json, print_out

_NEEDED = {"kind", "rule"}  # to declare a new feature


def _keep_days(_: click.Context, __: click.Parameter, text: str | None) -> JsonObject:
    if text is None or text == "forever":
        return {"keep_days": None} if text else {}
    if not (text.isdecimal() and len(text) < 9 and int(text) <= limits.KEEP_DAYS):
        raise click.BadParameter(f"Use a whole number from 0 to {limits.KEEP_DAYS}, or forever.")
    return {"keep_days": int(text)}


@click.command("feature")
@click.argument("name", required=False)
@click.option("--selection", is_flag=True, help="The model picks items and orders them.")
@click.option("--verdicts", metavar="A,B,C", help="The model gives each item one of these.")
@click.option("--hidden", metavar="C", help="The verdicts whose items the product does not show.")
@click.option("--rule", metavar="TEXT", help="What reviewers judge by. It may be the prompt itself.")
@click.option(
    "--rule-file", type=click.Path(dir_okay=False, path_type=Path), help="Read the rule from a file."
)
@click.option("--public-rule", metavar="TEXT", help="What the widget tells viewers of the rule.")
@click.option(
    "--keep-days",
    "retention",
    metavar="N|forever",
    callback=_keep_days,
    help="How long a decision that no case holds is kept. [default: 30]",
)
@json_option
@store_options
def command(
    name: str | None,
    selection: bool,
    verdicts: str | None,
    hidden: str | None,
    rule: str | None,
    rule_file: Path | None,
    public_rule: str | None,
    retention: JsonObject,
    as_json: bool,
) -> None:
    """Declare the feature NAME, or change the parts that are given. A change makes a new version.

    With no option it shows the feature, and with no NAME it lists them all.
    """
    if selection and verdicts is not None:
        raise click.UsageError("Give --selection or --verdicts, not both.")
    if rule is not None and rule_file:
        raise click.UsageError("Give --rule or --rule-file, not both.")
    changes = dict(retention)
    if selection or verdicts is not None:
        changes |= {"kind": "selection" if selection else "verdict", "verdicts": _split(verdicts)}
    if hidden is not None:
        changes["hidden"] = _split(hidden)
    if rule is not None or rule_file:
        changes["rule"] = _read(rule_file) if rule_file else rule
    if public_rule is not None:
        changes["public_rule"] = public_rule or None

    if name is None:
        if changes:
            raise click.UsageError("Give the feature's NAME.")
        _list(connect(), as_json)
        return
    client = connect(create=changes.keys() >= _NEEDED)
    feature = _declare(client, name, changes) if changes else client.feature(name).describe()
    print_json(feature) if as_json else print_out(_describe(feature, whole=not changes))


def _split(text: str | None) -> list[str]:
    return [word for part in (text or "").split(",") if (word := part.strip())]


def _read(path: Path) -> str:
    with open_text(path, None, []) as file:
        text = file.read(limits.RULE_CHARS + 1)
    if len(text) > limits.RULE_CHARS:
        raise InputError(f"{path} has more than {limits.RULE_CHARS:,} characters. Give the rule alone.")
    # An editor's line endings must not make a new version.
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _declare(client: Client, name: str, changes: JsonObject) -> JsonObject:
    try:
        fields = client.feature(name).describe()
    except NotFoundError:
        if not changes.keys() >= _NEEDED:
            raise click.UsageError(
                f"{name} is new, so it needs --verdicts A,B or --selection, and --rule or --rule-file."
            ) from None
        fields = {}
    before = fields.pop("version", None)
    if "verdicts" in changes:
        fields["hidden"] = [verdict for verdict in fields.get("hidden", ()) if verdict in changes["verdicts"]]
    feature = client.feature(**{**fields, **changes, "name": name}).describe()
    if before is None:
        print_err(f"Declared {name}.")
    else:
        print_err(
            f"{name} is unchanged." if feature["version"] == before else f"Declared a new version of {name}."
        )
    return feature


def _verdicts(feature: JsonObject) -> str:
    if feature["kind"] == "selection":
        return "a selection: include, omit (hidden)"
    return one_line(", ".join(f"{v} (hidden)" if v in feature["hidden"] else v for v in feature["verdicts"]))


def _describe(feature: JsonObject, *, whole: bool) -> str:
    kept = "forever" if feature["keep_days"] is None else count(feature["keep_days"], "day")
    rows = {"Verdicts": _verdicts(feature), "Kept": kept, "Public rule": feature["public_rule"]}
    rows["Rule"] = feature["rule"] if whole else None
    lines = [f"  {label:<13}" + text.replace("\n", "\n" + " " * 15) for label, text in rows.items() if text]
    return "\n".join([f"{feature['name']}, version {feature['version']}", *lines])


def _list(client: Client, as_json: bool) -> None:
    features, why_none = [], "No feature is declared. See: demur feature --help"
    try:
        features = client.features()
    except NoStoreError as error:
        why_none = str(error)
    if as_json:
        print_json({"features": features})
        return
    width = max((len(feature["name"]) for feature in features), default=0)
    for feature in features:
        print_out(f"{feature['name']:<{width}}  version {feature['version']}  {_verdicts(feature)}")
    if not features:
        print_err(why_none)

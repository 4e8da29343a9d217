"""`demur feature`: declares a feature, or shows what is declared."""

from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict, assert_never

import click

from demur import Client
from demur.domain import limits
from demur.domain.errors import InputError, NoStoreError, NotFoundError
from demur.domain.kinds import Kind
from demur.domain.payloads import FeatureInfo
from demur.files.text import open_text
from demur_cli.formatting import count
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import one_line, print_err, print_json, print_out

_LABEL_WIDTH = 15


class _Changes(TypedDict, total=False):
    """The parts of a feature's definition that the flags give."""

    kind: Kind
    verdicts: list[str]
    hidden: list[str]
    rule: str
    public_rule: str | None
    keep_days: int | None


def _parse_keep_days(_: click.Context, __: click.Parameter, text: str | None) -> _Changes:
    """Read --keep-days as a change, because None has to stand for "forever" and not for "left out"."""
    if text is None:
        return {}
    if text == "forever":
        return {"keep_days": None}
    with suppress(ValueError):  # Python refuses to read thousands of digits.
        if text.isdecimal() and int(text) <= limits.KEEP_DAYS:
            return {"keep_days": int(text)}
    raise click.BadParameter(f"Use a whole number from 0 to {limits.KEEP_DAYS}, or forever.")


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
    callback=_parse_keep_days,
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
    retention: _Changes,
    as_json: bool,
) -> None:
    """Declare the feature NAME, or change the parts that are given. A change makes a new version.

    With no option it shows the feature, and with no NAME it lists them all.
    """
    if selection and verdicts is not None:
        raise click.UsageError("Give --selection or --verdicts, not both.")
    if rule is not None and rule_file:
        raise click.UsageError("Give --rule or --rule-file, not both.")

    changes = retention.copy()
    if selection:
        changes["kind"] = "selection"
        changes["verdicts"] = []
    elif verdicts is not None:
        changes["kind"] = "verdict"
        changes["verdicts"] = _split_at_commas(verdicts)
    if hidden is not None:
        changes["hidden"] = _split_at_commas(hidden)
    if rule_file:
        changes["rule"] = _read_rule(rule_file)
    elif rule is not None:
        changes["rule"] = rule
    if public_rule is not None:
        changes["public_rule"] = public_rule or None

    if name is None:
        if changes:
            raise click.UsageError("Give the feature's NAME.")
        _list_features(connect(), as_json)
        return

    client = connect(create=_can_declare_new(changes))
    if changes:
        feature = _declare(client, name, changes)
    else:
        feature = client.feature(name).describe()
    if as_json:
        print_json(feature)
    else:
        _print_feature(feature, with_rule=not changes)


def _split_at_commas(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _read_rule(path: Path) -> str:
    with open_text(path) as file:
        text = file.read(limits.RULE_CHARS + 1)
    if len(text) > limits.RULE_CHARS:
        raise InputError(f"{path} has more than {limits.RULE_CHARS:,} characters. Give the rule alone.")
    # An editor's line endings must not make a new version.
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _can_declare_new(changes: _Changes) -> bool:
    return "kind" in changes and "rule" in changes


def _declare(client: Client, name: str, changes: _Changes) -> FeatureInfo:
    """Declare a new feature or change one that exists, and say which was done."""
    try:
        before = client.feature(name).describe()
    except NotFoundError:
        return _declare_new(client, name, changes)

    definition: dict[str, Any] = dict(before)
    del definition["name"], definition["version"]
    if "verdicts" in changes:
        # A verdict that is gone can no longer be hidden.
        definition["hidden"] = [verdict for verdict in before["hidden"] if verdict in changes["verdicts"]]
    definition.update(changes)
    feature = client.feature(name, **definition).describe()
    if feature["version"] == before["version"]:
        print_err(f"{name} is unchanged.")
    else:
        print_err(f"Declared a new version of {name}.")
    return feature


def _declare_new(client: Client, name: str, changes: _Changes) -> FeatureInfo:
    if not _can_declare_new(changes):
        raise click.UsageError(
            f"{name} is new, so it needs --verdicts A,B or --selection, and --rule or --rule-file."
        )
    feature = client.feature(name, **changes).describe()
    print_err(f"Declared {name}.")
    return feature


def _describe_verdicts(feature: FeatureInfo) -> str:
    kind = feature["kind"]
    match kind:
        case "selection":
            return "a selection: include, omit (hidden)"
        case "verdict":
            labels = []
            for verdict in feature["verdicts"]:
                labels.append(f"{verdict} (hidden)" if verdict in feature["hidden"] else verdict)
            return one_line(", ".join(labels))
        case _:
            assert_never(kind)


def _print_feature(feature: FeatureInfo, *, with_rule: bool) -> None:
    print_out(f"{feature['name']}, version {feature['version']}")
    _print_labelled("Verdicts", _describe_verdicts(feature))
    if feature["keep_days"] is None:
        _print_labelled("Kept", "forever")
    else:
        _print_labelled("Kept", count(feature["keep_days"], "day"))
    if feature["public_rule"]:
        _print_labelled("Public rule", feature["public_rule"])
    if with_rule:
        _print_labelled("Rule", feature["rule"])


def _print_labelled(label: str, text: str) -> None:
    indented = text.replace("\n", "\n" + " " * _LABEL_WIDTH)
    print_out(f"  {label}".ljust(_LABEL_WIDTH) + indented)


def _list_features(client: Client, as_json: bool) -> None:
    """Print a line for each feature. A store that does not exist has none, which is no error."""
    empty_message = "No feature is declared. See: demur feature --help"
    try:
        features = client.features()
    except NoStoreError as error:
        features = []
        empty_message = str(error)

    if as_json:
        print_json({"features": features})
    elif not features:
        print_err(empty_message)
    else:
        name_width = max(len(feature["name"]) for feature in features)
        for feature in features:
            name = feature["name"].ljust(name_width)
            print_out(f"{name}  version {feature['version']}  {_describe_verdicts(feature)}")

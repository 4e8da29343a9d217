"""`demur feature`: declares a feature, or shows what is declared."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypedDict

import click

from demur import Client, Feature
from demur.domain import limits
from demur.domain.errors import InputError, NoStoreError, NotFoundError
from demur.domain.feature import DEFAULT_REPORT_DAYS
from demur.domain.fields import VALUE_TYPES, FieldJson, FieldSpec, value_text
from demur.domain.jsontext import quote
from demur.domain.kinds import Kind, OutputSpec
from demur.domain.payloads import FeatureInfo
from demur.domain.values import parse_typed
from demur.files.text import open_text
from demur_cli.advice import store_flags
from demur_cli.document import Code, Entry, Heading, print_document
from demur_cli.formatting import count
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import one_line, print_err, print_json, print_out

_PARTS_OF_A_KIND = ("verdicts", "ordered", "fields")


class Changes(TypedDict, total=False):
    """The parts of a feature's definition that the flags give."""

    kind: Kind
    verdicts: list[str]
    ordered: bool
    fields: dict[str, FieldJson]
    hidden: list[str]
    rule: str
    public_rule: str | None
    keep_days: int | None
    report_days: int | None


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
        changes["hidden"] = split_at_commas(hidden)
    if rule_file:
        changes["rule"] = read_rule(rule_file)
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
        list_features(connect(), as_json)
        return

    if changes and rename is not None:
        raise click.UsageError("Give --rename alone, and make the other changes before or after it.")
    client = connect(create=can_declare_new(changes))
    if rename is not None:
        rename_verdict(client.feature(name), rename, merge)
    if changes:
        feature = declare(client, name, changes)
    else:
        feature = client.feature(name).describe()
    if as_json:
        print_json(feature)
    else:
        print_feature(feature, with_rule=not changes and rename is None)


def _kind_changes(verdicts: str | None, selection: bool, fields: tuple[str, ...], text: bool) -> Changes:
    """Read the flags that say what kind of feature it is, of which only one may be given."""
    by_flag: dict[str, Changes] = {}
    if selection:
        by_flag["--selection"] = {"kind": "selection"}
    if verdicts is not None:
        by_flag["--verdicts"] = {"kind": "verdict", "verdicts": split_at_commas(verdicts)}
    if fields:
        by_flag["--field"] = {"kind": "fields", "fields": parse_fields(fields)}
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


def split_at_commas(text: str) -> list[str]:
    """Split a flag's list, dropping the spaces around each part."""
    return [part.strip() for part in text.split(",") if part.strip()]


def parse_fields(texts: Sequence[str]) -> dict[str, FieldJson]:
    """Read the values of --field, each of the form NAME[:many|:ordered][:TYPE][=A,B]."""
    fields: dict[str, FieldJson] = {}
    for text in texts:
        head, has_choices, choices = text.partition("=")
        name, *words = [part.strip() for part in head.split(":")]
        if name in fields:
            raise InputError(f"--field names {quote(name)} twice. Give each field once.")
        field: FieldJson = {}
        for word in words:
            if word == "many":
                field["many"] = True
            elif word == "ordered":
                field["ordered"] = True
            elif word in VALUE_TYPES:
                field["type"] = word
            else:
                known = ", ".join(VALUE_TYPES)
                raise InputError(
                    f"--field {text} has {quote(word)}. After a colon, use many, ordered or one of: {known}."
                )
        if has_choices:
            typed = FieldSpec(name, type=field.get("type", "string"))
            field["choices"] = [parse_typed(typed, choice, None) for choice in split_at_commas(choices)]
        fields[name] = field
    return fields


def read_rule(path: Path) -> str:
    """Read the rule from a file."""
    with open_text(path) as file:
        text = file.read(limits.RULE_CHARS + 1)
    if len(text) > limits.RULE_CHARS:
        raise InputError(f"{path} has more than {limits.RULE_CHARS:,} characters. Give the rule alone.")
    # An editor's line endings must not make a new version.
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def can_declare_new(changes: Changes) -> bool:
    """Return whether the flags say all that a new feature needs."""
    return "kind" in changes and "rule" in changes


def declare(client: Client, name: str, changes: Changes) -> FeatureInfo:
    """Declare a new feature or change one that exists, and say which was done."""
    try:
        before = client.feature(name).describe()
    except NotFoundError:
        return _declare_new(client, name, changes)

    definition: dict[str, Any] = dict(before)
    del definition["name"], definition["version"]
    if changes.get("kind", before["kind"]) != before["kind"]:
        for part in _PARTS_OF_A_KIND:
            definition.pop(part, None)
    definition.update(changes)
    if "hidden" not in changes:
        # A verdict that is gone can no longer be hidden.
        verdicts = definition.get("verdicts", ())
        definition["hidden"] = [verdict for verdict in before["hidden"] if verdict in verdicts]
    feature = client.feature(name, **definition).describe()
    old_names = [verdict for verdict in changes.get("verdicts", ()) if verdict not in feature["verdicts"]]
    if old_names:
        print_err(
            f"Warning: {quote(old_names[0])} was renamed or merged, so it is read as its new name. "
            "To give a name back, use --rename. To part merged verdicts, give one of them a new name."
        )
    if feature["version"] == before["version"]:
        print_err(f"{name} is unchanged.")
    else:
        print_err(f"Declared a new version of {name}.")
    return feature


def _declare_new(client: Client, name: str, changes: Changes) -> FeatureInfo:
    if not can_declare_new(changes):
        raise InputError(
            f"{name} is new, so it needs --rule or --rule-file, "
            "and one of --verdicts A,B, --selection, --field NAME and --text."
        )
    feature = client.feature(name, **changes).describe()
    print_err(f"Declared {name}.")
    return feature


def rename_verdict(feature: Feature, text: str, merge: bool) -> None:
    """Rename or merge a verdict, given the value of --rename."""
    before = feature.describe()
    old, new = _split(text, before["verdicts"])
    result = feature.rename_verdict(old, new, merge=merge)
    if result["version"] == before["version"] and not result["renamed"] + result["merged"]:
        print_err(f"{quote(old)} is already renamed to {quote(new)}, so {feature.name} is unchanged.")
        return

    if old in before["verdicts"] and new in before["verdicts"]:
        print_err(f"Merged {quote(old)} into {quote(new)}, in every answer and count.")
    else:
        print_err(f"Renamed {quote(old)} to {quote(new)}, in every answer and count.")
    if result["renamed"]:
        print_err(f"  {count(result['renamed'], 'case')} replaced, to expect the new name.")
    if result["merged"]:
        print_err(f"  {count(result['merged'], 'case')} withdrawn, since the merge ends the disagreement.")
        print_err(f"  Where the model now says {quote(new)}, an answer that asked for it is an agreement.")
    print_err(f"Next, use {quote(new)} in your prompt and your code, and bring each case file up to date:")
    print_err(f"  demur export {feature.name} cases.jsonl{store_flags(feature)}\n")


def _split(text: str, verdicts: list[str]) -> tuple[str, str]:
    """Split OLD=NEW. A verdict may have an equals sign of its own, as ">=5" has."""
    for verdict in sorted(verdicts, key=len, reverse=True):
        if text.startswith(f"{verdict}="):
            old, new = verdict, text.removeprefix(f"{verdict}=")
            break
    else:
        old, _, new = text.partition("=")
    if not old.strip() or not new.strip():
        raise InputError(f"--rename needs OLD=NEW, such as comment=reply, not {quote(text)}.")
    return old.strip(), new.strip()


def print_feature(feature: FeatureInfo, *, with_rule: bool) -> None:
    """Print what a feature declares."""
    spec = OutputSpec.from_json(feature)
    facts = [("Field", _describe_field(field)) for field in spec.fields]
    facts += [("Tool", f"{tool}({', '.join(parameters)})") for tool, parameters in spec.tools]
    facts.append(("Kept", _describe_days(feature["keep_days"])))
    facts.append(("Reports", f"kept {_describe_days(feature['report_days'])}, if nobody confirms them"))
    if feature["public_rule"]:
        facts.append(("Public rule", feature["public_rule"]))
    print_document([Heading(f"{feature['name']}, version {feature['version']}")])
    print_document([Entry(_describe_output(feature), facts)])
    if with_rule:
        print_document([Heading("Rule"), Code(feature["rule"])])


def list_features(client: Client, as_json: bool) -> None:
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
            print_out(f"{name}  version {feature['version']}  {_describe_output(feature)}")


def _describe_output(feature: FeatureInfo) -> str:
    if "fields" in feature:
        return one_line("fields: " + ", ".join(feature["fields"]))
    labels = []
    for verdict in feature["verdicts"]:
        labels.append(f"{verdict} (hidden)" if verdict in feature["hidden"] else verdict)
    if feature.get("ordered"):
        return one_line("a scale: " + " < ".join(labels))
    if feature["kind"] == "selection":
        return "a selection: " + ", ".join(labels)
    return one_line(", ".join(labels)) or "text"


def _describe_field(field: FieldSpec) -> str:
    if field.choices is not None and field.ordered:
        holds = f"a scale, {' < '.join(map(value_text, field.choices))}"
    elif field.choices is not None:
        how_many = "any of" if field.many else "one of"
        holds = f"{how_many} {', '.join(map(value_text, field.choices))}"
    elif field.many:
        holds = f"a set of {field.type or 'value'}s"
    else:
        holds = field.type or "any value"
    return f"{field.name}: {holds}"


def _describe_days(days: int | None) -> str:
    if days is None:
        return "forever"
    return count(days, "day")

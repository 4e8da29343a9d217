"""`demur feature`: declares a feature, or shows what is declared."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from demur import Client, Feature
from demur.domain import limits
from demur.domain.errors import InputError, NoStoreError, NotFoundError
from demur.domain.fields import VALUE_TYPES, FieldSpec, value_text
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.payloads import FeatureInfo
from demur.domain.values import parse_typed
from demur.files.text import open_text
from demur_cli.document import Code, Entry, Heading, print_document
from demur_cli.formatting import count, store_flags
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import one_line, print_err, print_json, print_out

_KIND_BY_FLAG = {"verdicts": "verdict", "selection": "selection", "fields": "fields", "text": "text"}


@click.command("feature")
@click.argument("name", required=False)
@click.option("--verdicts", metavar="A,B,C", help="The model gives each item one of these.")
@click.option("--ordered/--unordered", default=None, help="Whether the verdicts are a scale, lowest first.")
@click.option("--hidden", metavar="C", help="The verdicts whose items the product does not show.")
@click.option("--selection", is_flag=True, default=None, help="The model picks items and orders them.")
@click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="NAME[:many|:ordered][:TYPE][=A,B]",
    help="The model fills in this field, such as team=billing,tech, tags:many=bug,idea, total:number, "
    "stars:ordered=1,2,3 (a scale) or reply:text (prose). Give one for each field.",
)
@click.option("--text", is_flag=True, default=None, help="The model writes a reply.")
@click.option("--rule", metavar="TEXT", help="What reviewers judge by. It may be the prompt itself.")
@click.option("--rule-file", type=click.Path(dir_okay=False), help="Read the rule from a file.")
@click.option("--public-rule", metavar="TEXT", help="What the widget tells viewers of the rule.")
@click.option("--keep-days", metavar="N|forever", help="How long a decision that no case holds is kept.")
@click.option("--report-days", metavar="N|forever", help="How long a report that nobody confirms is kept.")
@click.option("--rename", metavar="OLD=NEW", help="Rename a verdict. Code with the old name keeps working.")
@click.option("--merge", is_flag=True, help="Let NEW be a verdict already, and merge OLD into it for good.")
@json_option
@store_options
def command(name: str | None, rename: str | None, merge: bool, as_json: bool, **flags: Json) -> None:
    """Declare the feature NAME, or change the parts that are given. A change makes a new version.

    With no option it shows the feature, and with no NAME it lists them all.
    """
    changes = _read_changes({flag: value for flag, value in flags.items() if value not in (None, ())})
    if (merge and rename is None) or (changes and rename is not None):
        raise click.UsageError("Give --rename OLD=NEW alone or with --merge, and make other changes apart.")
    if name is None:
        if changes or rename is not None:
            raise click.UsageError("Give the feature's NAME.")
        _list_features(as_json)
        return

    client = connect(create="kind" in changes and "rule" in changes)
    if rename is not None:
        _rename_verdict(client.feature(name), rename, merge)
    feature = _declare(client, name, changes) if changes else client.feature(name).describe()
    if as_json:
        print_json(feature)
        return
    print_document([Heading(f"{name}, version {feature['version']}"), _describe(feature)])
    if not changes and rename is None:
        print_document([Heading("Rule"), Code(feature["rule"])])


def _read_changes(flags: JsonObject) -> JsonObject:
    """Turn the flags that were given into the parts of a declaration."""
    kinds = [kind for flag, kind in _KIND_BY_FLAG.items() if flag in flags]
    if len(kinds) > 1:
        raise click.UsageError(f"A feature is of the kind {kinds[0]} or {kinds[1]}, not both.")
    if "rule" in flags and "rule_file" in flags:
        raise click.UsageError("Give --rule or --rule-file, not both.")
    changes: JsonObject = {"kind": kinds[0]} if kinds else {}
    for flag, value in flags.items():
        match flag:
            case "ordered" | "rule":
                changes[flag] = value
            case "public_rule":
                changes[flag] = value or None
            case "verdicts" | "hidden":
                changes[flag] = _split_at_commas(value)
            case "fields":
                changes[flag] = _parse_fields(value)
            case "keep_days" | "report_days":
                changes[flag] = _parse_days(flag, value)
            case "rule_file":
                with open_text(Path(value)) as file:
                    text = file.read(2 * limits.RULE_CHARS + 1)  # enough for the store to refuse
                # An editor's line endings must not make a new version.
                changes["rule"] = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    return changes


def _parse_days(flag: str, text: str) -> int | None:
    """Read a number of days. None means forever."""
    if text == "forever":
        return None
    with suppress(ValueError):
        return int(text)
    raise InputError(f"--{flag.replace('_', '-')} needs a whole number, or forever.")


def _split_at_commas(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _parse_fields(texts: Sequence[str]) -> JsonObject:
    """Read the values of --field, each of the form NAME[:many|:ordered][:TYPE][=A,B]."""
    fields: JsonObject = {}
    for text in texts:
        head, has_choices, choices = text.partition("=")
        name, *words = [part.strip() for part in head.split(":")]
        if name in fields:
            raise InputError(f"--field names {quote(name)} twice. Give each field once.")
        field = fields[name] = JsonObject()
        for word in words:
            if word in ("many", "ordered"):
                field[word] = True
            elif word in VALUE_TYPES:
                field["type"] = word
            else:
                raise InputError(f"--field has {quote(word)}. Use many, ordered, {', '.join(VALUE_TYPES)}.")
        if has_choices:
            typed = FieldSpec(name, type=field.get("type", "string"))
            field["choices"] = [parse_typed(typed, choice, None) for choice in _split_at_commas(choices)]
    return fields


def _declare(client: Client, name: str, changes: JsonObject) -> FeatureInfo:
    """Declare a new feature or change one that exists, and say which was done."""
    before: JsonObject = {}
    with suppress(NotFoundError):
        before = dict(client.feature(name).describe())
    left_behind = ["name", "version", "renamed"]
    if changes.get("kind") not in (None, before.get("kind")):
        left_behind += ["verdicts", "ordered", "fields"]
    definition = {part: value for part, value in before.items() if part not in left_behind} | changes
    if "kind" not in definition or "rule" not in definition:
        kinds = "--verdicts A,B, --selection, --field NAME and --text"
        raise InputError(f"{name} is new, so it needs --rule or --rule-file, and one of {kinds}.")
    if "hidden" not in changes:  # a verdict that is gone can no longer be hidden
        verdicts = definition.get("verdicts", ())
        definition["hidden"] = [verdict for verdict in before.get("hidden", ()) if verdict in verdicts]

    feature = client.feature(name, **definition).describe()
    for verdict in set(changes.get("verdicts", ())).difference(feature["verdicts"]):
        print_err(
            f"Warning: {quote(verdict)} was renamed or merged, so it is read as its new name. "
            "To give a name back, use --rename. To part merged verdicts, give one of them a new name."
        )
    print_err(f"{name} is unchanged." if feature["version"] == before.get("version") else f"Declared {name}.")
    return feature


def _rename_verdict(feature: Feature, text: str, merge: bool) -> None:
    """Rename or merge a verdict, given the value of --rename."""
    before = feature.describe()
    # A verdict may have an equals sign of its own, as ">=5" has.
    known = [verdict for verdict in before["verdicts"] if text.startswith(f"{verdict}=")]
    old = max(known, key=len, default=text.partition("=")[0])
    old, new = old.strip(), text[len(old) + 1 :].strip()
    if not old or not new:
        raise InputError(f"--rename needs OLD=NEW, such as comment=reply, not {quote(text)}.")
    result = feature.rename_verdict(old, new, merge=merge)
    if result["version"] == before["version"] and not result["renamed"] + result["merged"]:
        print_err(f"{quote(old)} is already renamed to {quote(new)}, so {feature.name} is unchanged.")
        return
    print_err(f"{quote(old)} is now {quote(new)}, in every answer and count.")
    print_err(f"  {count(result['renamed'], 'case')} replaced, to expect the new name.")
    if result["merged"]:
        print_err(f"  {count(result['merged'], 'case')} withdrawn, since the merge ends the disagreement.")
    print_err(f"Next, use {quote(new)} in your prompt and your code, and bring each case file up to date:")
    print_err(f"  demur export {feature.name} cases.jsonl{store_flags(feature)}\n")


def _list_features(as_json: bool) -> None:
    """Print a line for each feature. A store that does not exist has none, which is no error."""
    try:
        features, if_empty = connect().features(), "No feature is declared. See: demur feature --help"
    except NoStoreError as error:
        features, if_empty = [], str(error)
    if as_json:
        print_json({"features": features})
    elif not features:
        print_err(if_empty)
    else:
        width = max(len(feature["name"]) for feature in features)
        for feature in features:
            print_out(f"{feature['name']:{width}}  version {feature['version']}  {_describe(feature).title}")


def _describe(feature: FeatureInfo) -> Entry:
    """Say what a feature declares, apart from its rule. Fields are written as a declaration has them."""
    fields, tools = feature.get("fields", {}), feature.get("tools", {})
    labels = [f"{each} (hidden)" if each in feature["hidden"] else each for each in feature["verdicts"]]
    title = ", ".join(labels or fields) or "text"
    if feature.get("ordered"):
        title = "a scale: " + " < ".join(labels)
    elif feature["kind"] in ("selection", "fields"):
        title = f"{feature['kind']}: {title}"
    facts = [("Field", f"{name}: {value_text(declared)}") for name, declared in fields.items()]
    facts += [("Tool", f"{tool}({', '.join(parameters)})") for tool, parameters in tools.items()]
    for label, days in (("Decisions", feature["keep_days"]), ("Reports", feature["report_days"])):
        facts.append((label, "kept forever" if days is None else f"kept {count(days, 'day')}"))
    if feature["public_rule"]:
        facts.append(("Public rule", feature["public_rule"]))
    return Entry(one_line(title), facts)

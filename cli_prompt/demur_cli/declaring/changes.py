"""Declares a feature, or changes the parts of it that the flags give."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypedDict

from demur import Client
from demur.domain import limits
from demur.domain.errors import InputError, NotFoundError
from demur.domain.fields import VALUE_TYPES, Choice, FieldJson, FieldSpec
from demur.domain.jsontext import quote
from demur.domain.kinds import Kind
from demur.domain.payloads import FeatureInfo
from demur.files.text import open_text
from demur_cli.output import print_err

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


def split_at_commas(text: str) -> list[str]:
    """Split a flag's list, dropping the spaces around each part."""
    return [part.strip() for part in text.split(",") if part.strip()]


def parse_fields(texts: Sequence[str]) -> dict[str, FieldJson]:
    """Read the values of --field, each of the form NAME[:many][:TYPE][=A,B]."""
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
            elif word in VALUE_TYPES:
                field["type"] = word
            else:
                known = ", ".join(VALUE_TYPES)
                raise InputError(
                    f"--field {text} has {quote(word)}. After a colon, use many or one of: {known}."
                )
        if has_choices:
            field["choices"] = _parse_choices(FieldSpec(name, type=field.get("type", "string")), choices)
        fields[name] = field
    return fields


def _parse_choices(field: FieldSpec, text: str) -> list[Choice]:
    return [field.parse_typed(choice, None) for choice in split_at_commas(text)]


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
    if feature["verdicts"] != changes.get("verdicts", feature["verdicts"]):
        raise InputError(
            f"{name} is unchanged, because this repeats its declaration from before a rename or a merge, as "
            "old code would. To give a name back, use --rename. To part merged verdicts, "
            "change the --rule too."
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

"""Prints one feature's definition, or a line for each feature."""

from typing import assert_never

from demur import Client
from demur.domain.errors import NoStoreError
from demur.domain.fields import FieldSpec, value_text
from demur.domain.kinds import OutputSpec
from demur.domain.payloads import FeatureInfo
from demur_cli.formatting import count
from demur_cli.output import one_line, print_err, print_json, print_out

_LABEL_WIDTH = 15


def print_feature(feature: FeatureInfo, *, with_rule: bool) -> None:
    """Print what a feature declares."""
    print_out(f"{feature['name']}, version {feature['version']}")
    fields = OutputSpec.from_json(feature).fields
    if fields:
        _print_labelled("Fields", "\n".join(map(_describe_field, fields)))
    else:
        _print_labelled("Verdicts" if feature["verdicts"] else "Output", _describe_output(feature))
    _print_labelled("Kept", _describe_days(feature["keep_days"]))
    _print_labelled("Reports", f"kept {_describe_days(feature['report_days'])}, if nobody confirms them")
    if feature["public_rule"]:
        _print_labelled("Public rule", feature["public_rule"])
    if with_rule:
        _print_labelled("Rule", feature["rule"])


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
    kind = feature["kind"]
    match kind:
        case "selection":
            return "a selection: include, omit (hidden)"
        case "verdict":
            labels = []
            for verdict in feature["verdicts"]:
                labels.append(f"{verdict} (hidden)" if verdict in feature["hidden"] else verdict)
            if feature.get("ordered"):
                return one_line("a scale: " + " < ".join(labels))
            return one_line(", ".join(labels))
        case "fields":
            return one_line("fields: " + ", ".join(feature["fields"]))
        case "text":
            return "text"
        case _:
            assert_never(kind)


def _describe_field(field: FieldSpec) -> str:
    if field.choices is not None:
        how_many = "any of" if field.many else "one of"
        holds = f"{how_many} {', '.join(map(value_text, field.choices))}"
    elif field.many:
        holds = f"a list of {field.type or 'value'}s"
    else:
        holds = field.type or "any value"
    return one_line(f"{field.name}: {holds}")


def _describe_days(days: int | None) -> str:
    if days is None:
        return "forever"
    return count(days, "day")


def _print_labelled(label: str, text: str) -> None:
    indented = text.replace("\n", "\n" + " " * _LABEL_WIDTH)
    print_out(f"  {label}".ljust(_LABEL_WIDTH) + indented)

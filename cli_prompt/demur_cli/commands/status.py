"""`demur status`: says what is waiting in each feature."""

import click

from demur import Feature
from demur.domain.payloads import FeatureStatus
from demur_cli.advice import store_flags
from demur_cli.formatting import count
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import one_line, print_err, print_json, print_out

_DIRECTIONS_LISTED = 5


@click.command("status")
@click.argument("name", metavar="[FEATURE]", required=False)
@json_option
@store_options
def command(name: str | None, as_json: bool) -> None:
    """Say what is waiting in FEATURE, or in each feature. It needs no terminal and changes nothing."""
    client = connect()
    if name is None:
        features = [client.feature(declared["name"]) for declared in client.features()]
    else:
        features = [client.feature(name)]

    if as_json:
        print_json({"features": [feature.status() for feature in features]})
        return
    for feature in features:
        _print_status(feature, feature.status())
    if not features:
        print_err("No feature is declared. See: demur feature --help")


def _print_status(feature: Feature, status: FeatureStatus) -> None:
    """Print what a feature holds and each thing that waits, and then the commands that deal with those."""
    activity = f"{count(status['decisions'], 'decision')} in the last 7 days"
    if status["last_decision"]:
        day, _, _ = status["last_decision"].partition("T")
        activity += f", the last on {day}"
    print_out(f"{feature.name}: {count(status['cases'], 'case')}. {activity}.")

    _print_count(status["reports"], "item", "with an unconfirmed report")
    directions = status["directions"]
    for group in directions[:_DIRECTIONS_LISTED]:
        print_out(f"    {one_line(group['direction'])}: {group['count']:,}")
    if len(directions) > _DIRECTIONS_LISTED:
        print_out(f"    and {count(len(directions) - _DIRECTIONS_LISTED, 'more direction')}")
    _print_count(status["acted_otherwise"], "item", "that someone treated otherwise")
    _print_count(status["marked"], "item", "flagged, or changed by demur try")
    _print_count(status["contested"], "item", "contested")
    _print_count(status["failed"], "call", "failed or gave an invalid output")
    _print_count(status["prose_only"], "call", "gave only prose")

    if status["reports"] or status["acted_otherwise"] or status["marked"] or status["failed"]:
        print_out(f"  Next: demur review {feature.name}{store_flags(feature)}")
    if status["contested"]:
        print_out(f"  Next: demur review {feature.name} --contested{store_flags(feature)}")


def _print_count(number: int, noun: str, what: str) -> None:
    if number:
        print_out(f"  {count(number, noun)} {what}")

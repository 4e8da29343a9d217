"""`demur status`: says what is waiting in each feature, and what Demur could not record."""

from collections import Counter
from collections.abc import Callable

import click

from demur import Client, Feature
from demur.client.spool import DECISIONS, SpoolError
from demur.domain.errors import DemurError
from demur.domain.payloads import FeatureStatus
from demur_cli.formatting import count, store_flags
from demur_cli.options import connect, feature_names, json_option, store_options
from demur_cli.output import one_line, print_err, print_json, print_out

_MOST_LISTED = 5  # of directions, and of reasons for losses
_LOSSES = {"lost": "lost", "unrecorded": "not recorded", "unreplayable": "that cannot be replayed"}


@click.command("status")
@click.argument("name", metavar="[FEATURE]", required=False)
@click.option("--send", is_flag=True, help="First send the decisions that wait in this machine's spool.")
@json_option
@store_options
def command(name: str | None, send: bool, as_json: bool) -> None:
    """Say what is waiting in FEATURE, or in each feature. It needs no terminal."""
    client = connect()
    try:
        features = [client.feature(each) for each in feature_names(client, name)]
        if send:
            sent = sum(feature.flush() for feature in features)
            print_err(f"Sent {count(sent, 'decision')} from the spool.")
        statuses = [feature.status() for feature in features]
    except DemurError:
        # The spool matters most while Demur is down, and on a product's machine, whose key cannot read.
        _print_spool(client, name, print_err)
        raise

    if as_json:
        decisions, other_writes = _count_spooled(client, name)
        spool = {"path": str(client.spool.path), "decisions": decisions, "other_writes": other_writes}
        print_json({"features": statuses, "spool": spool})
        return
    for feature, status in zip(features, statuses, strict=True):
        _print_status(feature, status)
    if not features:
        print_err("No feature is declared. See: demur feature --help")
    _print_spool(client, name, print_out)


def _print_spool(client: Client, name: str | None, print_line: Callable[[str], None]) -> None:
    decisions, other_writes = _count_spooled(client, name)
    if decisions or other_writes:
        print_line(f"Not sent yet, and waiting in the spool {client.spool.path}:")
    for feature, number in decisions.items():
        print_line(f"  {count(number, 'decision')} of {feature}")
    for feature, number in other_writes.items():
        print_line(f"  {count(number, 'other write')} to {feature}, such as a reviewer's answers")
    if decisions:
        print_line(f"  Next: demur status --send{store_flags(client.feature(min(decisions)))}")


def _count_spooled(client: Client, name: str | None) -> tuple[Counter[str], Counter[str]]:
    """Count the decisions and the other writes in this machine's spool, by feature."""
    decisions: Counter[str] = Counter()
    other_writes: Counter[str] = Counter()
    try:
        for feature, route, number in client.spool.count():
            if name in (None, feature):
                counter = decisions if route == DECISIONS else other_writes
                counter[feature] += number
    except SpoolError as error:
        print_err(f"Warning: {error}")
    return decisions, other_writes


def _print_status(feature: Feature, status: FeatureStatus) -> None:
    """Print what a feature holds and each thing that waits, and then the commands that deal with those."""
    activity = f"{count(status['decisions'], 'decision')} in the last 7 days"
    if status["last_decision"]:
        day, _, _ = status["last_decision"].partition("T")
        activity += f", the last on {day}"
    print_out(f"{feature.name}: {count(status['cases'], 'case')}. {activity}.")

    _print_count(status["reports"], "item", "with an unconfirmed report")
    directions = status["directions"]
    for group in directions[:_MOST_LISTED]:
        print_out(f"    {one_line(group['direction'])}: {group['count']:,}")
    if len(directions) > _MOST_LISTED:
        print_out(f"    and {count(len(directions) - _MOST_LISTED, 'more group')}")
    _print_count(status["acted_otherwise"], "item", "on which someone acted against the model")
    _print_count(status["marked"], "item", "that someone doubted, or that demur try changed")
    _print_count(status["contested"], "item", "on which reviewers differ")
    _print_count(status["rule_changed"], "item", "judged under an earlier rule")
    _print_count(status["failed"], "call", "failed or gave an invalid output")
    _print_count(status["prose_only"], "call", "gave only prose")
    losses = status["losses"]
    for loss in losses[:_MOST_LISTED]:
        _print_count(loss["count"], "call", f"{_LOSSES[loss['kind']]}: {one_line(loss['reason'])}")
    others = sum(loss["count"] for loss in losses[_MOST_LISTED:])
    _print_count(others, "more call", "that Demur failed with. See them with --json.")

    review = f"  Next: demur review {feature.name}"
    if status["reports"] or status["acted_otherwise"] or status["marked"] or status["failed"]:
        print_out(f"{review}{store_flags(feature)}")
    if status["contested"]:
        print_out(f"{review} --contested{store_flags(feature)}")
    if status["rule_changed"]:
        print_out(f"{review} --rule-changed{store_flags(feature)}")


def _print_count(number: int, noun: str, what: str) -> None:
    if number:
        print_out(f"  {count(number, noun)} {what}")

"""`demur review`: the morning review."""

from dataclasses import asdict

import click

from demur import Client, Feature
from demur.domain import limits
from demur.domain.errors import InputError, NotFoundError
from demur.domain.jsontext import quote
from demur_cli import exit_codes
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_json
from demur_cli.review_ui.query import ReviewQuery
from demur_cli.review_ui.run import run_review
from demur_cli.review_ui.summary import print_next_steps, print_summary
from demur_cli.terminal.check import require_terminal


@click.command("review")
@click.argument("name", metavar="[FEATURE]", required=False)
@click.option(
    "--limit",
    type=click.IntRange(1, limits.QUEUE_ITEMS),
    metavar="N",
    help="Items to ask about. [default: 20]",
)
@click.option("--since", metavar="SPAN", help="How far back to look: 90m, 12h, 7d, 2w or all. [default: 7d]")
@click.option("--deferred", is_flag=True, help="Return to the items that you deferred.")
@click.option("--contested", is_flag=True, help="Go through the items on which reviewers differ.")
@click.option(
    "--overlap", is_flag=True, help="Include items that others have answered, without their answers."
)
@click.option(
    "--case", metavar="ID", help="Reopen the item behind a case, to change or take back the answer."
)
@json_option
@store_options
def command(
    name: str | None,
    limit: int | None,
    since: str | None,
    deferred: bool,
    contested: bool,
    overlap: bool,
    case: str | None,
    as_json: bool,
) -> int:
    """Do the morning review of FEATURE, or of each feature in turn.

    On an item, a agrees, x disagrees and Enter defers. D defers the rest, u undoes and ? shows all the keys.
    Each answer is saved as it is given.
    """
    query = ReviewQuery(
        limit=limit, since=since, deferred=deferred, contested=contested, overlap=overlap, case=case
    )
    require_terminal(
        "The review", "Run it in one, or bring labels from a file with demur import --judgement."
    )
    client = connect()
    summaries = []
    for feature_name in _features_to_review(client, name, case):
        feature = client.feature(feature_name)
        result = run_review(feature, query)
        summaries.append(result.summary)
        if not as_json:
            print_summary(result.summary, query.empty_message)
            print_next_steps(result.summary, feature)
        if result.left_early or result.summary.unsaved:
            break

    if as_json and name is None:
        print_json({"reviews": [asdict(summary) for summary in summaries]})
    elif as_json:
        print_json(asdict(summaries[0]))
    if summaries[-1].unsaved:
        return exit_codes.UNAVAILABLE
    return exit_codes.OK


def _features_to_review(client: Client, name: str | None, case: str | None) -> list[str]:
    """List the feature that was named, or else the one that has the case, or else all of them."""
    if name is not None:
        return [name]
    names = [feature["name"] for feature in client.features()]
    if not names:
        raise InputError(
            "This store has no feature yet. Declare one with demur feature, check --url, or try demur demo."
        )
    if case is None or len(names) == 1:
        return names
    for candidate in names:
        if _has_item_for_case(client.feature(candidate), case):
            return [candidate]
    raise NotFoundError(f"No feature has an item for the case {quote(case)}. Name the feature to see why.")


def _has_item_for_case(feature: Feature, case: str) -> bool:
    try:
        return bool(feature.queue(case=case)["items"])
    except NotFoundError:
        return False

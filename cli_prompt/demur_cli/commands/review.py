"""`demur review`: the morning review."""

from dataclasses import asdict
from typing import Unpack

import click

from demur.domain import limits
from demur.domain.errors import InputError, NotFoundError
from demur_cli.options import connect, feature_names, json_option, store_options
from demur_cli.output import UNAVAILABLE, print_json
from demur_cli.review_ui.lists import ReviewQuery, word_list
from demur_cli.review_ui.run import print_next_steps, print_summary, run_review
from demur_cli.terminal.screen import require_terminal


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
@click.option("--rule-changed", is_flag=True, help="Go through cases judged under an older rule.")
@click.option("--mine", is_flag=True, help="List your answers, the newest first.")
@click.option("--overlap", is_flag=True, help="Also ask what others answered, without showing how.")
@click.option("--case", metavar="ID", help="Reopen the item behind a case, to change its answer.")
@click.option("--find", metavar="TEXT", help="List the held items that have these words, answered or not.")
@click.option("--decision", metavar="ID", help="List what one decision showed, in its order.")
@click.option("--domain", metavar="D", help="Keep to one domain.")
@click.option("--direction", metavar="LABEL", help='Keep to one group of reports, such as "login -> sso".')
@json_option
@store_options
def command(name: str | None, as_json: bool, **query: Unpack[ReviewQuery]) -> int:
    """Do the morning review of FEATURE, or of each feature in turn.

    On an item, a agrees, x disagrees and Enter defers. D defers the rest, u undoes and ? shows all the keys.
    Each answer is saved as it is given.
    """
    if query["direction"]:
        query["direction"] = query["direction"].replace(" -> ", " → ")  # Few keyboards have the arrow.
    require_terminal(
        "The review", "Run it in one, or bring labels from a file with demur import --judgement."
    )
    client = connect()
    names = feature_names(client, name)
    if not names:
        raise InputError(
            "This store has no feature yet. Declare one with demur feature, check --url, or try demur demo."
        )

    summaries = []
    for feature_name in names:
        feature = client.feature(feature_name)
        try:
            result = run_review(feature, query)
        except NotFoundError:
            if name:
                raise
            continue  # The case or the decision may be another feature's.
        summaries.append(result.summary)
        if not as_json:
            print_summary(result.summary, query)
            print_next_steps(result.summary, feature)
        if result.left_early or result.summary.unsaved:
            break

    if not summaries:
        title, _ = word_list(query)
        raise NotFoundError(f"No feature has the {title}. Name the feature to see why.")
    if as_json and name is None:
        print_json({"reviews": [asdict(summary) for summary in summaries]})
    elif as_json:
        print_json(asdict(summaries[0]))
    return UNAVAILABLE if summaries[-1].unsaved else 0

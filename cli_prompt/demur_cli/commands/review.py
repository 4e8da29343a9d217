"""`demur review`: the morning review."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import click

from demur import Client
from demur.domain import limits
from demur.domain.errors import InputError, NotFoundError
from demur.domain.jsontext import quote
from demur_cli.advice import store_flags
from demur_cli.dispatch import STORE_FAILED
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_json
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
def command(name: str | None, as_json: bool, **flags: Any) -> int:
    """Do the morning review of FEATURE, or of each feature in turn.

    On an item, a agrees, x disagrees and Enter defers. D defers the rest, u undoes and ? shows all the keys.
    Each answer is saved as it is given.
    """
    from demur_cli.review_ui.query import Wanted
    from demur_cli.review_ui.run import sit
    from demur_cli.review_ui.summary import say_summary, tell_next_steps

    wanted = Wanted(**flags)
    require_terminal(
        "The review", "Run it in one, or bring labels from a file with demur import --judgement."
    )
    client = connect()
    summaries = []
    for feature in map(client.feature, [name] if name is not None else _names(client, wanted.case)):
        summary, left = sit(feature, wanted)
        summaries.append(summary)
        if not as_json:
            say_summary(summary, wanted.nothing)
            tell_next_steps(summary, store_flags(feature))
        if left or summary.unsaved:
            break
    if as_json:
        print_json(asdict(summaries[0]) if name is not None else {"reviews": list(map(asdict, summaries))})
    return STORE_FAILED if summaries[-1].unsaved else 0


def _names(client: Client, case: str | None) -> list[str]:
    names = [feature["name"] for feature in client.features()]
    if not names:
        raise InputError(
            "This store has no feature yet. Declare one with demur feature, check --url, or try demur demo."
        )
    if case is None or len(names) == 1:
        return names
    for name in names:
        with suppress(NotFoundError):
            if client.feature(name).queue(case=case)["items"]:
                return [name]
    raise NotFoundError(f"No feature has an item for the case {quote(case)}. Name the feature to see why.")

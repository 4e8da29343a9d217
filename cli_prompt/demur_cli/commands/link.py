"""`demur link`: an address at which one person reviews one feature in a browser."""

from urllib.parse import urlsplit

import click

from demur.domain import clock
from demur.domain.errors import InputError
from demur.store import keys
from demur.store.migrate import open_database
from demur_cli.options import chosen_url, json_option, setting, store_options
from demur_cli.output import print_result


def _parse_lifetime(_: click.Context, __: click.Parameter, text: str) -> int:
    try:
        lifetime = clock.parse_span(text)
    except InputError:
        lifetime = None
    if not lifetime:
        raise click.BadParameter("Write it like 90m, 12h, 7d or 2w.")
    return lifetime


def _parse_base(_: click.Context, __: click.Parameter, text: str) -> str:
    """Return the server's address without a final slash."""
    refusal = click.BadParameter("Write it like https://demur.example or https://app.example/demur.")
    try:
        address = urlsplit(text)
    except ValueError:
        raise refusal from None
    if address.scheme not in ("http", "https") or not address.hostname or set(text) & set("?# \n"):
        raise refusal
    return text.rstrip("/")


@click.command("link", context_settings={"show_default": True})
@click.argument("feature")
@click.option(
    "--expires", "lifetime", default="7d", metavar="SPAN", callback=_parse_lifetime, help="How long it works."
)
@click.option(
    "--base",
    default="http://127.0.0.1:8000",
    metavar="URL",
    callback=_parse_base,
    help="The server's address, as the reviewer's browser reaches it.",
)
@json_option
@store_options
def command(feature: str, lifetime: int, base: str, as_json: bool) -> None:
    """Print an address at which --reviewer reviews FEATURE in a browser.

    Whoever has it can read that feature's decisions and answer as that reviewer. `demur key list` shows it as
    FEATURE/REVIEWER, and `demur key revoke` ends it. This needs the database's own URL, not a server's.
    """
    reviewer = setting("reviewer")
    if reviewer is None:
        raise click.UsageError("Say whom the link is for, with --reviewer NAME.")
    with open_database(chosen_url(), create=False) as database:
        link = keys.create_link(database, feature, reviewer, lifetime)
    address = f"{base}/review#{link.secret}"  # a browser sends no fragment, so it reaches no log
    result = {"name": link.name, "url": address, "expires": clock.to_text(link.expires)}
    print_result(result, address, as_json)

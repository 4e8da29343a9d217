"""`demur serve`: starting the server."""

import logging
import re
from typing import Any

import click

from demur.api.context import Settings
from demur.api.server import Server
from demur.domain import clock, limits
from demur_cli.options import chosen_url, store_options

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[a-z0-9._:\[\]-]+")
_ANY_ORIGIN = "*"


def _parse_origins(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    """Return the allowed origins, or none at all if any is allowed. A value may list several, with commas."""
    origins = []
    for value in values:
        for text in value.split(","):
            origins.append(_parse_origin(text))
    if _ANY_ORIGIN in origins:
        return ()
    return tuple(origins)


def _parse_origin(text: str) -> str:
    """Spell an origin as a browser does: in lower case, with no default port and no final slash."""
    origin = text.strip().lower().removesuffix("/")
    if origin != _ANY_ORIGIN and not _ORIGIN.fullmatch(origin):
        raise click.BadParameter(f"{origin!r} is not an origin. Write it like https://app.example.")
    if origin.startswith("http:"):
        return origin.removesuffix(":80")
    if origin.startswith("https:"):
        return origin.removesuffix(":443")
    return origin


def _parse_prefix(_: click.Context, __: click.Parameter, text: str) -> str:
    """Return the prefix with a slash before it and none after, or "" for the root."""
    if not re.fullmatch(r"[\w.~/-]*", text, re.ASCII):
        raise click.BadParameter("Write it like /demur.")
    return f"/{text.strip('/')}".rstrip("/")


def _parse_interval(_: click.Context, __: click.Parameter, text: str) -> int:
    """Return a span in seconds, or 0 for never."""
    if text == "never":
        return 0
    if not re.fullmatch(r"[1-9][0-9]{0,3}[smhd]", text):
        raise click.BadParameter("Write it like 30s, 10m, 1h or 1d, or say never.")
    if text.endswith("s"):  # other spans in Demur are never this short
        return int(text.removesuffix("s"))
    microseconds = clock.parse_span(text) or 0
    return microseconds // clock.SECOND


@click.command("serve", context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", default=8000, type=click.IntRange(0, 65_535), help="With 0, any free one.")
@click.option("--workers", default=2, type=click.IntRange(1, 256), help="How many processes.")
@click.option(
    "--allow-origin",
    "origins",
    metavar="ORIGIN",
    multiple=True,
    callback=_parse_origins,
    help="Only pages here may use the widget. Repeat it for more. [default: any]",
)
@click.option(
    "--prefix",
    default="",
    metavar="PATH",
    callback=_parse_prefix,
    help="The path that a proxy serves it under.",
)
@click.option("--proxies", default=0, type=click.IntRange(0, 9), help="How many proxies set X-Forwarded-For.")
@click.option(
    "--prune-every", default="1h", metavar="SPAN|never", callback=_parse_interval, help="How often to prune."
)
@click.option(
    "--widget-rate",
    default=limits.ADDRESS_RATE,
    type=click.IntRange(1),
    help="Widget requests a minute from one address, in each worker.",
)
@click.option("--quiet", is_flag=True, help="Do not log each request.")
@store_options
def command(origins: tuple[str, ...], widget_rate: int, **options: Any) -> None:
    """Serve the API, the widget and the browser review. See also `demur key create` and `demur link`."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    settings = Settings(origins=origins, address_rate=widget_rate)
    Server(database_url=chosen_url(), settings=settings, **options).run()

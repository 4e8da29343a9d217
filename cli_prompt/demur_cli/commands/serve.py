"""`demur serve`: starting the server."""

import logging
import re

import click

from demur.api.server import Server
from demur.api.settings import Settings
from demur.client import store_url
from demur.domain import clock, limits
from demur_cli.options import setting, store_options


def _origins(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    """As a browser spells them: in lower case, with no default port and no slash."""
    origins = [part.strip().lower().removesuffix("/") for text in given for part in text.split(",")]
    for origin in origins:
        if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[a-z0-9._:\[\]-]+", origin):
            raise click.BadParameter(f"{origin!r} is not an origin. Write it like https://app.example.")
    return (
        ()
        if "*" in origins
        else tuple(re.sub(r"^(http:.*):80$|^(https:.*):443$", r"\1\2", o) for o in origins)
    )


def _prefix(_: click.Context, __: click.Parameter, text: str) -> str:
    if not re.fullmatch(r"[\w.~/-]*", text, re.ASCII):
        raise click.BadParameter("Write it like /demur.")
    return f"/{text.strip('/')}".rstrip("/")


def _seconds(_: click.Context, __: click.Parameter, text: str) -> int:
    if text == "never":
        return 0
    if not re.fullmatch(r"[1-9][0-9]{0,3}[smhd]", text):
        raise click.BadParameter("Write it like 30s, 10m, 1h or 1d, or say never.")
    return int(text[:-1]) if text.endswith("s") else (clock.parse_span(text) or 0) // clock.SECOND


@click.command("serve", context_settings={"show_default": True})
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", default=8000, type=click.IntRange(0, 65_535), help="With 0, any free one.")
@click.option("--workers", default=2, type=click.IntRange(1, 256), help="How many processes.")
@click.option(
    "--allow-origin",
    "origins",
    metavar="ORIGIN",
    multiple=True,
    callback=_origins,
    help="Only pages here may use the widget. Repeat it for more. [default: any]",
)
@click.option(
    "--prefix", default="", metavar="PATH", callback=_prefix, help="The path that a proxy serves it under."
)
@click.option("--proxies", default=0, type=click.IntRange(0, 9), help="How many proxies set X-Forwarded-For.")
@click.option(
    "--prune-every", default="1h", metavar="SPAN|never", callback=_seconds, help="How often to prune."
)
@click.option(
    "--widget-rate",
    default=limits.ADDRESS_RATE,
    type=click.IntRange(1),
    help="Widget requests a minute from one address, in each worker.",
)
@click.option("--quiet", is_flag=True, help="Do not log each request.")
@store_options
def command(
    host: str,
    port: int,
    workers: int,
    origins: tuple[str, ...],
    prefix: str,
    proxies: int,
    prune_every: int,
    widget_rate: int,
    quiet: bool,
) -> None:
    """Serve the API and the widget. Callers need a key: see `demur key create`."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    settings = Settings(origins, address_rate=widget_rate)
    url = store_url(setting("url"))
    Server(url, host, port, workers, settings, prefix, proxies, prune_every, log_requests=not quiet).run()

"""`demur report`: what the answers say about a feature."""

from pathlib import Path

import click

from demur_cli.html import write_page
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_err, print_json
from demur_cli.report.figures import summarise
from demur_cli.report.page import page
from demur_cli.report.terminal import print_report


@click.command("report")
@click.argument("name", metavar="FEATURE")
@click.option(
    "--html", type=click.Path(path_type=Path), metavar="FILE", help="Also write one page, with charts."
)
@click.option("--full", is_flag=True, help="Print every table, in place of the summary.")
@json_option
@store_options
def command(name: str, html: Path | None, full: bool, as_json: bool) -> None:
    """Say whether a feature is getting better, and where it goes wrong."""
    feature = connect().feature(name)
    report = summarise(feature.describe(), feature.counts())
    if html:
        write_page(html, page(report))
    if as_json:
        print_json(report)
    else:
        print_report(report, full=full)
    if html:
        print_err(f"Wrote {html}.")

"""`demur report`: what the answers say about a feature."""

from pathlib import Path

import click

from demur_cli.document import print_document
from demur_cli.formatting import as_dict, store_flags
from demur_cli.html_page import write_page
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_json
from demur_cli.report.result import Report
from demur_cli.report.wording import describe_report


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
    report = Report(feature.describe(), feature.counts(), feature.status())
    flags = store_flags(feature)
    if html:
        write_page(html, describe_report(report, flags, full=True))
    if as_json:
        print_json(as_dict(report))
    else:
        print_document(describe_report(report, flags, full=full))

"""`demur trigger`: trying a candidate rule before anyone edits a prompt."""

import shlex

import click

from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject, quote
from demur_cli.formatting import NO_DOMAIN, Table, few, figures, fraction
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import count, print_json
from demur_cli.trigger.evaluate import PASS, Thresholds, try_trigger

_DEFAULT = Thresholds()


def _share(_: click.Context, __: click.Parameter, value: float) -> float:
    if not 0 < value <= 1:  # click's own range lets NaN through, which no figure is under
        raise click.BadParameter("give a share above 0 and at most 1, such as 0.8.")
    return value


@click.command("trigger", context_settings={"show_default": True})
@click.argument("name", metavar="FEATURE")
@click.option("--when", required=True, metavar="TEXT", help="A whole phrase that an item says.")
@click.option("--then", required=True, metavar="VERDICT", help="The verdict that such an item should have.")
@click.option("--domain", metavar="D", help="Count only this domain's answers.")
@click.option("--min-precision", default=_DEFAULT.precision, callback=_share, help="The precision to pass.")
@click.option("--min-recall", default=_DEFAULT.recall, callback=_share, help="The recall to pass.")
@json_option
@store_options
def command(
    name: str,
    when: str,
    then: str,
    domain: str | None,
    min_precision: float,
    min_recall: float,
    as_json: bool,
) -> int:
    """Try "when an item says TEXT, it should be VERDICT" on the answers held. Exits 1 if it fails."""
    feature = connect().feature(name)
    verdicts = feature.describe()["verdicts"]
    if then not in verdicts:
        raise InputError(f"{quote(then)} is not a verdict of {name}. Use one of: {few(verdicts, 20)}.")
    result = try_trigger(feature.judged(domain), when, then, Thresholds(min_precision, min_recall))
    if not result["items"]:
        others = sorted({row["domain"] for row in feature.counts()["items"] if row["domain"]} - {domain})
        where = "" if domain is None else f" in the domain {quote(domain)}"
        advice = f" Other domains: {few(others, 20)}." if where and others else ""
        raise InputError(
            f"{name} holds no explicit answer{where} to try it on.{advice} "
            f"To give answers: demur review {name}"
        )
    (print_json if as_json else _print)({"feature": name, "domain": domain, **result})
    return int(result["verdict"] != PASS)


def _print(result: JsonObject) -> None:
    from demur_cli import report_printer

    then, least = result["then"], result["thresholds"]
    where = "" if result["domain"] is None else f" in {result['domain']}"
    report_printer.title(f"When an item{where} says {quote(result['when'], 200)}, it should be {then}")
    report_printer.paragraph(
        f"It matches {result['matched']:,} of {count(result['items'], 'answered item')}. It would fix "
        f"{count(result['fixes'], 'disagreement')} and break {count(result['breaks'], 'right verdict')}."
    )
    rows = [
        ["precision", f"matches that should be {then}", _precision(result), f"{least['precision']:g}"],
        ["recall", f"disagreements for {then} that it fixes", _recall(result), f"{least['recall']:g}"],
        ["base rate", f"items that should be {then}", fraction(result["wanted"], result["items"]), ""],
    ]
    report_printer.heading("Figures")
    report_printer.table(Table(["", "the share of", "found", "needed"], rows, labels=2))
    domains = result["domains"] if len(result["domains"]) > 1 else {}
    if domains:
        report_printer.heading("By domain")
        rows = [
            [name, d["verdict"], _precision(d), _recall(d), *figures(d, "breaks")]
            for name, d in domains.items()
        ]
        report_printer.table(Table(["domain", "", "precision", "recall", "breaks"], rows, labels=2))
    if result["false_positives"]:
        report_printer.heading(f"False positives ({len(result['false_positives']):,})")
    for wrong in result["false_positives"]:
        report_printer.bullet(
            f"{wrong['title']} [{wrong['decision']}, {wrong['item']}] should be {wrong['expected']}"
        )
        report_printer.paragraph(f"“{wrong['words']}” in {wrong['field']}: {wrong['excerpt']}", "      ")
    report_printer.heading(f"Verdict: {result['verdict']}")
    for reason in result["reasons"] or ["It meets both thresholds. Test the edited prompt with: demur check"]:
        report_printer.paragraph(reason)
    passing = [name for name, domain in domains.items() if domain["verdict"] == PASS and name != NO_DOMAIN]
    if passing and result["verdict"] != PASS:
        report_printer.paragraph(
            f"It passes in {few(passing)}. To try it only there, add --domain {shlex.quote(passing[0])}"
        )


def _precision(group: JsonObject) -> str:
    return fraction(group["right"], group["matched"])


def _recall(group: JsonObject) -> str:
    return fraction(group["fixes"], group["disagreements"])

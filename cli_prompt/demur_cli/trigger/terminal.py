"""Prints the result of trying a rule."""

from demur.domain.jsontext import quote
from demur_cli import report_printer
from demur_cli.advice import shell_quote
from demur_cli.formatting import NO_DOMAIN, TextTable, count, fraction, join_names
from demur_cli.trigger.results import FalsePositive, TriggerFigures, TriggerResult

_PHRASE_CHARS = 200  # of the phrase, in the title


def print_result(result: TriggerResult) -> None:
    """Print the figures, the false positives and the verdict."""
    subject = "an item"
    if result["domain"] is not None:
        subject += f" in {result['domain']}"
    phrase = quote(result["when"], _PHRASE_CHARS)
    report_printer.title(f"When {subject} says {phrase}, it should be {result['then']}")
    report_printer.paragraph(
        f"It matches {result['matched']:,} of {count(result['items'], 'answered item')}. It would fix "
        f"{count(result['fixes'], 'disagreement')} and break {count(result['breaks'], 'right verdict')}."
    )
    _print_figures(result)
    if len(result["domains"]) > 1:
        _print_domains(result["domains"])
    if result["false_positives"]:
        _print_false_positives(result["false_positives"])
    _print_verdict(result)


def _print_figures(result: TriggerResult) -> None:
    then, needed = result["then"], result["thresholds"]
    rows = [
        ["precision", f"matches that should be {then}", _precision(result), f"{needed['precision']:g}"],
        ["recall", f"disagreements for {then} that it fixes", _recall(result), f"{needed['recall']:g}"],
        ["base rate", f"items that should be {then}", fraction(result["wanted"], result["items"]), ""],
    ]
    report_printer.heading("Figures")
    report_printer.table(TextTable(["", "the share of", "found", "needed"], rows, text_columns=2))


def _print_domains(domains: dict[str, TriggerFigures]) -> None:
    rows = []
    for name, figures in domains.items():
        rows.append(
            [name, figures["verdict"], _precision(figures), _recall(figures), f"{figures['breaks']:,}"]
        )
    report_printer.heading("By domain")
    report_printer.table(TextTable(["domain", "", "precision", "recall", "breaks"], rows, text_columns=2))


def _print_false_positives(false_positives: list[FalsePositive]) -> None:
    report_printer.heading(f"False positives ({len(false_positives):,})")
    for wrong in false_positives:
        report_printer.bullet(
            f"{wrong['title']} [{wrong['decision']}, {wrong['item']}] should be {wrong['expected']}"
        )
        report_printer.paragraph(f"“{wrong['words']}” in {wrong['field']}: {wrong['excerpt']}", "      ")


def _print_verdict(result: TriggerResult) -> None:
    report_printer.heading(f"Verdict: {result['verdict']}")
    if result["verdict"] == "pass":
        report_printer.paragraph("It meets both thresholds. Test the edited prompt with: demur check")
        return
    for reason in result["reasons"]:
        report_printer.paragraph(reason)
    passing = []
    for name, figures in result["domains"].items():
        if figures["verdict"] == "pass" and name != NO_DOMAIN:
            passing.append(name)
    if passing:
        flag = f"--domain {shell_quote(passing[0])}"
        report_printer.paragraph(f"It passes in {join_names(passing)}. To try it only there, add {flag}")


def _precision(figures: TriggerFigures) -> str:
    return fraction(figures["right"], figures["matched"])


def _recall(figures: TriggerFigures) -> str:
    return fraction(figures["fixes"], figures["disagreements"])

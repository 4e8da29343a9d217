"""`demur compare`: the symmetry test."""

import shlex
import sys
from contextlib import closing
from pathlib import Path

import click

from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject
from demur_cli.compare import judgements
from demur_cli.compare.judgements import DEFERRED, Judgement, Pair
from demur_cli.formatting import Table
from demur_cli.options import json_option, timeout_option
from demur_cli.output import count, print_err, print_json, print_out

_PATH = click.Path(path_type=Path)
_FAILURES_IN_A_ROW = 5
_FIXED_LISTED = 10  # more would push what broke, and the counts, off the screen


@click.group("compare")
def command() -> None:
    """Compare two runs blind, by the direction of their differences."""


@command.command()
@click.argument("old", type=_PATH)
@click.argument("new", type=_PATH)
@click.option("--out", "folder", type=_PATH, required=True, metavar="DIR", help="The comparison's folder.")
@click.option("--control", type=_PATH, metavar="OLD2", help="A second run of the old arm, to measure noise.")
@click.option(
    "--margin", type=float, metavar="SHARE", help="The net share of worse pairs to rule out, as 0.1."
)
@click.option("--ignore", multiple=True, metavar="FIELD", help="Leave out an output field, such as a time.")
@json_option
def start(
    old: Path,
    new: Path,
    folder: Path,
    control: Path | None,
    margin: float | None,
    ignore: tuple[str, ...],
    as_json: bool,
) -> None:
    """Pair two run files, with their sides and order shuffled."""
    from demur_cli.compare import pairing

    started = pairing.start(folder, old, new, control=control, margin=margin, ignore=ignore)
    fixtures, to_judge = started.manifest.fixtures, len(started.pairs)
    trials = [trial for fixture in fixtures for trial in fixture.change]
    identical = sum(trial.pair is None for trial in trials)
    for warning in started.warnings:
        print_err(f"Warning: {warning}")
    if as_json:
        sizes = {"fixtures": len(fixtures), "pairs": len(trials), "identical": identical}
        print_json({**sizes, "to_judge": to_judge, "warnings": started.warnings})
        return
    print_out(f"{count(len(fixtures), 'fixture')}, {count(len(trials), 'pair')}: {identical:,} identical.")
    extra = f", of which the control adds {to_judge - len(trials) + identical:,}" if control else ""
    print_out(f"{count(to_judge, 'pair')} to judge{extra}.")
    _suggest("judge" if to_judge else "report", folder)


@command.command()
@click.argument("folder", type=_PATH, metavar="DIR")
@click.option("--with", "spec", metavar="MODULE:FUNCTION", help="Ask function(input, a, b), not a person.")
@click.option(
    "--concurrency", type=click.IntRange(1, 256), default=1, metavar="N", help="Pairs to ask it at once."
)
@timeout_option
@json_option
def judge(folder: Path, spec: str | None, concurrency: int, timeout: float, as_json: bool) -> None:
    """Judge the pairs that are unjudged or deferred. Leave at any time, and go on later."""
    pairs = judgements.read_pairs(folder)
    standing = judgements.read_judgements(folder, pairs)
    errors: list[InputError] = []
    if spec is not None:
        errors = _ask_program(folder, judgements.still_open(pairs, standing), spec, concurrency, timeout)
    elif judgements.still_open(pairs, standing):
        _ask_person(folder, pairs, standing)

    given = judgements.read_judgements(folder, pairs).values()
    deferred = sum(judgement.better == DEFERRED for judgement in given)
    judged, unjudged = len(given) - deferred, len(pairs) - len(given)
    biased = sum(judgement.position_bias for judgement in given)
    if as_json:
        print_json({"judged": judged, "deferred": deferred, "unjudged": unjudged, "position_bias": biased})
    else:
        print_out(
            f"{judged:,} of {count(len(pairs), 'pair')} judged, {deferred:,} deferred, {unjudged:,} to go."
        )
        if biased:
            print_out(
                f"Position bias: {count(biased, 'answer')} changed with the order, so counted as equivalent."
            )
    if errors:
        raise InputError(
            f"The function failed on {count(len(errors), 'pair')}. The first time, {errors[0]}\n"
            "Run the command again to ask only about the pairs that are still open."
        )
    _suggest("judge" if deferred or unjudged else "report", folder)


def _ask_person(folder: Path, pairs: list[Pair], standing: dict[str, Judgement]) -> None:
    from demur_cli.terminal.check import require_terminal

    require_terminal("Judging", "Run it in one, or name a judge function with --with MODULE:FUNCTION.")
    from demur_cli.compare.judge_ui.screen import JudgeScreen
    from demur_cli.compare.judge_ui.session import Sitting
    from demur_cli.terminal.screen import run

    run(JudgeScreen(Sitting(folder, pairs, standing)))


def _ask_program(
    folder: Path, pairs: list[Pair], spec: str, concurrency: int, timeout: float
) -> list[InputError]:
    from demur_cli.compare.program import ProgramJudge

    errors = []
    in_a_row = 0
    with (
        closing(ProgramJudge(spec, timeout=timeout, concurrency=concurrency)) as program,
        click.progressbar(
            program.judge_all(pairs), len(pairs), "Judging", not sys.stderr.isatty(), file=sys.stderr
        ) as shown,
    ):
        for pair, result in shown:
            if isinstance(result, InputError):
                errors.append(result)
                in_a_row += 1
                if in_a_row == _FAILURES_IN_A_ROW:
                    break  # a missing key or a spent quota would fail every other call too
            else:
                judgements.append(folder, pair.pair, result)
                in_a_row = 0
    return errors


@command.command()
@click.argument("folder", type=_PATH, metavar="DIR")
@click.option("--html", type=_PATH, metavar="FILE", help="Also write the report as one page.")
@json_option
def report(folder: Path, html: Path | None, as_json: bool) -> int:
    """Unblind, and say what the comparison shows. Exits 1 if it is a regression or inconclusive."""
    from demur_cli.compare.figures import INCONCLUSIVE, REGRESSION
    from demur_cli.compare.page import page
    from demur_cli.compare.result import read_result
    from demur_cli.html import write_page

    result = read_result(folder)
    if html:
        write_page(html, page(result))
    (print_json if as_json else _print)(result)
    if html:
        print_err(f"Wrote {html}.")
    return int(result["verdict"] in (REGRESSION, INCONCLUSIVE))


def _print(result: JsonObject) -> None:
    from demur_cli import report_printer
    from demur_cli.compare import messages, tables

    report_printer.title("Floor")
    report_printer.paragraph(messages.floor(result))
    floor = tables.floor(result)
    listed = result["floor"]["new_broke"] + _FIXED_LISTED
    report_printer.table(Table(floor.header, floor.rows[:listed], labels=floor.labels))
    if more := len(floor.rows[listed:]):
        report_printer.paragraph(f"And {more:,} more fixed, which --json and --html list.")
    report_printer.heading("Pairs")
    report_printer.table(tables.pairs(tables.arms(result)))
    report_printer.paragraph(messages.size(result))
    if result["control"]:
        report_printer.paragraph(messages.noise(result))
    if result["differences"]:
        report_printer.heading("Material differences")
    for difference in result["differences"]:
        where = f"{difference['fixture']}, sample {difference['sample']}"
        where += f", in {difference['domain']}" if difference["domain"] else ""
        lead = f"  {difference['worse']} worse  "
        report_printer.paragraph(f"{where}: {difference['title']}", lead)
        if difference["note"]:
            report_printer.paragraph(
                f"Note ({difference['old_side'].upper()} was old): {difference['note']}", " " * len(lead)
            )
    report_printer.heading("Test by fixture")
    report_printer.paragraph(messages.sign_test(result))
    if result["margin"]:
        report_printer.paragraph(messages.margin(result))
    if result["domains"]:
        report_printer.heading("By domain")
        report_printer.table(tables.pairs(result["domains"]))
        print_out()
        report_printer.table(tables.domain_tests(result))
    report_printer.heading("Limits")
    for limit in result["limits"]:
        report_printer.bullet(limit)
    report_printer.heading(f"Verdict: {result['verdict']}")
    report_printer.paragraph(result["claim"])


def _suggest(step: str, folder: Path) -> None:
    print_err(f"Next: demur compare {step} {shlex.quote(str(folder))}")

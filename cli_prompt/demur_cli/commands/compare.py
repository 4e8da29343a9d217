"""`demur compare`: the symmetry test."""

import shlex
import sys
from contextlib import closing
from pathlib import Path

import click

from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject
from demur.evaluation.comparison import judgements
from demur.evaluation.comparison.judgements import DEFERRED, Judgement, Pair
from demur.evaluation.phrases import Table
from demur_cli.options import json_option, timeout_option
from demur_cli.output import count, say, say_json, tell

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
    from demur.evaluation.comparison import pairing

    started = pairing.start(folder, old, new, control=control, margin=margin, ignore=ignore)
    fixtures, to_judge = started.manifest.fixtures, len(started.pairs)
    trials = [trial for fixture in fixtures for trial in fixture.change]
    identical = sum(trial.pair is None for trial in trials)
    for warning in started.warnings:
        tell(f"Warning: {warning}")
    if as_json:
        sizes = {"fixtures": len(fixtures), "pairs": len(trials), "identical": identical}
        say_json({**sizes, "to_judge": to_judge, "warnings": started.warnings})
        return
    say(f"{count(len(fixtures), 'fixture')}, {count(len(trials), 'pair')}: {identical:,} identical.")
    extra = f", of which the control adds {to_judge - len(trials) + identical:,}" if control else ""
    say(f"{count(to_judge, 'pair')} to judge{extra}.")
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
        say_json({"judged": judged, "deferred": deferred, "unjudged": unjudged, "position_bias": biased})
    else:
        say(f"{judged:,} of {count(len(pairs), 'pair')} judged, {deferred:,} deferred, {unjudged:,} to go.")
        if biased:
            say(f"Position bias: {count(biased, 'answer')} changed with the order, so counted as equivalent.")
    if errors:
        raise InputError(
            f"The function failed on {count(len(errors), 'pair')}. The first time, {errors[0]}\n"
            "Run the command again to ask only about the pairs that are still open."
        )
    _suggest("judge" if deferred or unjudged else "report", folder)


def _ask_person(folder: Path, pairs: list[Pair], standing: dict[str, Judgement]) -> None:
    from demur_cli.terminal.check import require_terminal

    require_terminal("Judging", "Run it in one, or name a judge function with --with MODULE:FUNCTION.")
    from demur_cli.judging.screen import JudgeScreen
    from demur_cli.judging.sitting import Sitting
    from demur_cli.terminal.screen import run

    run(JudgeScreen(Sitting(folder, pairs, standing)))


def _ask_program(
    folder: Path, pairs: list[Pair], spec: str, concurrency: int, timeout: float
) -> list[InputError]:
    from demur.evaluation.comparison.program import ProgramJudge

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
    from demur.evaluation.comparison.figures import INCONCLUSIVE, REGRESSION
    from demur.evaluation.comparison.page import page
    from demur.evaluation.comparison.result import read_result
    from demur.evaluation.pages import write_page

    result = read_result(folder)
    if html:
        write_page(html, page(result))
    (say_json if as_json else _print)(result)
    if html:
        tell(f"Wrote {html}.")
    return int(result["verdict"] in (REGRESSION, INCONCLUSIVE))


def _print(result: JsonObject) -> None:
    from demur.evaluation.comparison import tables, wording
    from demur_cli import sheet

    sheet.title("Floor")
    sheet.paragraph(wording.floor(result))
    floor = tables.floor(result)
    listed = result["floor"]["new_broke"] + _FIXED_LISTED
    sheet.table(Table(floor.header, floor.rows[:listed], labels=floor.labels))
    if more := len(floor.rows[listed:]):
        sheet.paragraph(f"And {more:,} more fixed, which --json and --html list.")
    sheet.heading("Pairs")
    sheet.table(tables.pairs(tables.arms(result)))
    sheet.paragraph(wording.size(result))
    if result["control"]:
        sheet.paragraph(wording.noise(result))
    if result["differences"]:
        sheet.heading("Material differences")
    for difference in result["differences"]:
        where = f"{difference['fixture']}, sample {difference['sample']}"
        where += f", in {difference['domain']}" if difference["domain"] else ""
        lead = f"  {difference['worse']} worse  "
        sheet.paragraph(f"{where}: {difference['title']}", lead)
        if difference["note"]:
            sheet.paragraph(
                f"Note ({difference['old_side'].upper()} was old): {difference['note']}", " " * len(lead)
            )
    sheet.heading("Test by fixture")
    sheet.paragraph(wording.sign_test(result))
    if result["margin"]:
        sheet.paragraph(wording.margin(result))
    if result["domains"]:
        sheet.heading("By domain")
        sheet.table(tables.pairs(result["domains"]))
        say()
        sheet.table(tables.domain_tests(result))
    sheet.heading("Limits")
    for limit in result["limits"]:
        sheet.bullet(limit)
    sheet.heading(f"Verdict: {result['verdict']}")
    sheet.paragraph(result["claim"])


def _suggest(step: str, folder: Path) -> None:
    tell(f"Next: demur compare {step} {shlex.quote(str(folder))}")

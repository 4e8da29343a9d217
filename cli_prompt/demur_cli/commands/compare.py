"""`demur compare`: start, judge and report a blind comparison of two runs.

Each step imports its own modules, so that judging never loads the code that reads the manifest.
"""

from pathlib import Path

import click

from demur.domain.errors import InputError
from demur_cli.compare import judgements
from demur_cli.formatting import count
from demur_cli.options import json_option, timeout_option
from demur_cli.output import print_err, print_json, print_out, print_result

_PATH = click.Path(path_type=Path)


@click.group("compare")
def command() -> None:
    """Compare two runs blind, by the direction of their differences."""


@command.command()
@click.argument("old", type=_PATH)
@click.argument("new", type=_PATH)
@click.option("--out", "folder", type=_PATH, required=True, metavar="DIR", help="The comparison's folder.")
@click.option("--control", type=_PATH, metavar="OLD2", help="A second run of the old version, for noise.")
@click.option(
    "--margin", type=float, metavar="SHARE", help="The net share of worse pairs to rule out, as 0.1."
)
@click.option("--ignore", multiple=True, metavar="FIELD", help="Leave out an output field, such as a time.")
@click.option(
    "--scale", metavar="LOW,…,HIGH", help="The order of the verdicts, if they are a scale of words."
)
@json_option
def start(
    old: Path,
    new: Path,
    folder: Path,
    control: Path | None,
    margin: float | None,
    ignore: tuple[str, ...],
    scale: str | None,
    as_json: bool,
) -> None:
    """Pair two run files, with their sides and order shuffled."""
    from demur_cli.compare import pairing

    verdicts = [verdict.strip() for verdict in scale.split(",")] if scale else []
    started = pairing.start(folder, old, new, control=control, margin=margin, ignore=ignore, scale=verdicts)
    for warning in started["warnings"]:
        print_err(f"Warning: {warning}")
    if as_json:
        print_json(started)
        return

    size = f"{count(started['fixtures'], 'fixture')}, {count(started['pairs'], 'pair')}"
    print_out(f"{size}: {started['identical']:,} identical.")
    including = ", with the control's" if control else ""
    print_out(f"{count(started['to_judge'], 'pair')} to judge{including}.")
    print_err(judgements.next_step(folder, started["to_judge"]))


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
    earlier = judgements.read_judgements(folder, pairs)
    open_pairs = judgements.open_pairs(pairs, earlier)
    errors = []
    if spec is not None:
        from demur_cli.compare.program import judge_with_function

        errors = judge_with_function(folder, open_pairs, spec, concurrency=concurrency, timeout=timeout)
    elif open_pairs:
        from demur_cli.compare.judge_screen import JudgeScreen
        from demur_cli.terminal.screen import require_terminal, run

        require_terminal("Judging", "Run it in one, or name a judge function with --with MODULE:FUNCTION.")
        run(JudgeScreen(folder, pairs, earlier))

    progress = judgements.Progress(pairs, judgements.read_judgements(folder, pairs))
    judged = f"{progress.judged:,} of {count(len(pairs), 'pair')} judged"
    text = f"{judged}, {progress.deferred:,} deferred, {progress.unjudged:,} to go."
    print_result(vars(progress), text, as_json)
    if errors:
        raise InputError(
            f"The function failed on {count(len(errors), 'pair')}. The first time, {errors[0]}\n"
            "Run the command again to ask only about the pairs that are still open."
        )
    print_err(judgements.next_step(folder, len(pairs) - progress.judged))


@command.command()
@click.argument("folder", type=_PATH, metavar="DIR")
@click.option("--html", type=_PATH, metavar="FILE", help="Also write the report as one page.")
@json_option
def report(folder: Path, html: Path | None, as_json: bool) -> int:
    """Unblind, and say what the comparison shows. Exits 1 if it is a regression or inconclusive."""
    from demur_cli.compare import wording
    from demur_cli.compare.figures import read_result
    from demur_cli.document import print_document
    from demur_cli.html_page import write_page

    result = read_result(folder)
    if html:
        write_page(html, wording.for_page(result))

    if as_json:
        print_json(wording.for_json(result))
    else:
        print_document(wording.for_terminal(result))
    return 1 if result.verdict in ("regression", "inconclusive") else 0

"""`demur try`: replay stored decisions through a changed function."""

import signal
from pathlib import Path
from typing import Any

import click

from demur_cli import exit_codes
from demur_cli.compare.pairing import refuse_used_folder
from demur_cli.compare.traffic import describe_start, start_on_traffic
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_err, print_json
from demur_cli.runners.options import RunnerSettings, runner_options
from demur_cli.trying import run, summary
from demur_cli.trying.result import summarize

_CHANGE_FAILED = 1  # the exit code


@click.command("try")
@click.argument("name", metavar="FEATURE")
@runner_options
@click.option(
    "--since",
    metavar="SPAN",
    help="Only decisions made in this span, such as 30d or all. [default: 7d of arrivals, and all answered]",
)
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=200,
    metavar="N",
    help="The most inputs to replay, answered ones first. [default: 200]",
)
@click.option("--domain", metavar="NAME", help="Only this domain.")
@click.option(
    "--allow-breaks", type=click.IntRange(0), default=0, metavar="N", help="Pass with up to N broken items."
)
@click.option("--ask", is_flag=True, help="Put the unanswered items that changed first in the next review.")
@click.option(
    "--compare",
    "folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Start a blind comparison of the stored outputs and the new ones.",
)
@json_option
@store_options
def command(
    name: str,
    since: str | None,
    limit: int,
    domain: str | None,
    allow_breaks: int,
    ask: bool,
    folder: Path | None,
    as_json: bool,
    **runner_flags: Any,
) -> int:
    """Replay FEATURE's stored decisions through a changed function: what does it fix, break and change?

    Each distinct input is sent once. It exits 1 if an item that reviewers agreed with broke, or if a call
    failed. Without --ask, nothing is written to the store.

    \b
      demur try papers --run app:triage
      demur try papers --run app:triage --since 30d --limit 500 --ask
      demur try papers --run app:triage --compare comparison
    """
    settings = RunnerSettings(**runner_flags)
    if not (settings.function or settings.program or settings.endpoint):
        raise click.UsageError("Give one of --run MODULE:FUNCTION, --command COMMAND and --endpoint URL.")
    if folder:
        refuse_used_folder(folder)
    feature = connect().feature(name)
    traffic = run.read_traffic(feature, since=since, domain=domain, limit=limit)
    plan = run.plan_calls(traffic, settings.samples)
    print_err(summary.describe_plan(plan))

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a cancelled CI job ends as with Ctrl-C
    tried_inputs = run.replay_traffic(traffic, settings)
    items = []
    for tried in tried_inputs:
        items += tried.items()
    result = summarize(name, plan, items, allow_breaks)

    # The calls have been paid for, so the result is printed even if a write fails.
    try:
        if folder:
            replayed = map(run.for_comparison, tried_inputs)
            new_name = settings.function or "the change"  # a command or a URL may hold a secret
            result["comparison"] = start_on_traffic(folder, replayed, new_name=new_name)
        if ask:
            result["asked"] = run.ask_about_changes(feature, items)
    finally:
        if as_json:
            print_json(result)
        else:
            summary.print_result(result, has_prose=any("prose" in stored["output"] for stored in traffic))

    print_err()
    if folder:
        print_err(describe_start(folder, result["comparison"]))
    asking = summary.describe_asking(result, feature)
    if asking:
        print_err(asking)
    print_err(summary.conclusion(result, allow_breaks))
    if result["ok"]:
        return exit_codes.OK
    return _CHANGE_FAILED

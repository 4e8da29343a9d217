"""`demur check`: replay the cases, and gate on the result."""

import signal
from pathlib import Path
from typing import Any

import click

from demur.files.case_set import features_of, of_feature, read_case_set
from demur.files.run_file import write_run
from demur.replay.baseline import updated_baseline, write_baseline
from demur.replay.gate import Gate, current_rules
from demur_cli import exit_codes
from demur_cli.checking.choosing import choose_cases
from demur_cli.checking.figures import summarize
from demur_cli.checking.guards import unguarded_in_replay
from demur_cli.checking.junit import write_junit
from demur_cli.checking.preparing import load_baseline, prepare_outputs
from demur_cli.checking.pull_request import write_markdown
from demur_cli.checking.run import replay_cases
from demur_cli.checking.summary import conclusion, print_results
from demur_cli.formatting import join_names
from demur_cli.options import json_option
from demur_cli.output import print_err, print_json
from demur_cli.runners.options import RunnerSettings, runner_options

_GATE_FAILED = 1  # the exit code
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("check")
@click.argument("file", type=_FILE)
@runner_options
@click.option("--baseline", type=_FILE, help="Fail only on regressions from this file, and on errors.")
@click.option("--accept", is_flag=True, help="Write this run to the baseline, and exit 0.")
@click.option("--fail-new", is_flag=True, help="Also fail on failing cases that the baseline does not know.")
@click.option("--save", type=_FILE, help="Write a run file, for `demur compare` and `demur audit`.")
@click.option("--junit", type=_FILE, help="Write JUnit XML.")
@click.option("--markdown", type=_FILE, help="Write a Markdown summary, for a pull request.")
@click.option("--show-known", is_flag=True, help="List the known failures, instead of counting them.")
@click.option("--feature", metavar="NAME", help="Only this feature, in a file that holds several.")
@click.option("--domain", "domains", multiple=True, metavar="NAME", help="Only this domain. Repeatable.")
@click.option("--case", "ids", multiple=True, metavar="ID", help="Only this id, or its start. Repeatable.")
@click.option(
    "--rule-version", type=click.IntRange(1), metavar="N", help="Today's rule, if newer than any in the file."
)
@json_option
def command(
    file: Path,
    baseline: Path | None,
    accept: bool,
    fail_new: bool,
    save: Path | None,
    junit: Path | None,
    markdown: Path | None,
    show_known: bool,
    feature: str | None,
    domains: tuple[str, ...],
    ids: tuple[str, ...],
    rule_version: int | None,
    as_json: bool,
    **runner_flags: Any,
) -> int:
    """Replay the cases in FILE through your feature, and exit 1 if any fails.

    Each distinct frozen input is sent once. A crash, a timeout or a failed call is an error, which fails
    the gate whatever the baseline says. No database is needed, and nothing is recorded.

    \b
      demur check cases.jsonl --run app:judge
      demur check cases.jsonl --run app:judge --baseline baseline.json --accept
      demur check cases.jsonl --command 'node judge.js' --junit junit.xml
    """
    if accept and baseline is None:
        raise click.UsageError("--accept needs --baseline FILE.")
    if fail_new and baseline is None:
        raise click.UsageError("--fail-new needs --baseline FILE.")

    in_force = read_case_set(file)
    cases = choose_cases(of_feature(in_force, feature), domains, ids)
    features = features_of(cases)
    if len(features) > 1:
        names = join_names(features)
        print_err(f"Note: the cases of {names} all go to one function. Choose with --feature NAME.")
    accepted_before = load_baseline(baseline, in_force, accept=accept)
    gate = Gate(accepted_before, current_rules(in_force, rule_version), fail_new)
    prepare_outputs({"--baseline": baseline, "--save": save, "--junit": junit, "--markdown": markdown})

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a cancelled CI job ends as with Ctrl-C
    replay = replay_cases(cases, RunnerSettings(**runner_flags))

    if save:
        write_run(save, replay.generations)
    if junit:
        write_junit(junit, gate, replay)
    if baseline and accept:
        ids_in_force = [case.id for case in in_force]
        write_baseline(baseline, updated_baseline(gate.baseline or {}, replay.results, ids_in_force))

    unguarded = []
    if not ids:  # a few chosen cases say nothing about what the file guards
        unguarded = unguarded_in_replay(replay.results, gate.baseline)
    summary = summarize(gate, replay.results, unguarded, accepted=accept)
    if markdown:
        write_markdown(markdown, gate, replay.results, summary, unguarded)
    if as_json:
        print_json(summary)
    else:
        print_results(gate, replay.results, summary, show_known=show_known or bool(ids))
    for each in unguarded:
        print_err(each.advice(domains))
    print_err(conclusion(summary, baseline))
    if accept or summary["ok"]:
        return exit_codes.OK
    return _GATE_FAILED

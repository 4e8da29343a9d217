"""`demur check`: replay the cases, and gate on the result."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from demur.domain.errors import InputError
from demur.files.atomic import replacing
from demur.files.case_file import choose_cases, features_of, of_feature, read_case_set, refuse_case_file
from demur.files.run_file import Generation, write_run
from demur.replay.baseline import Baseline, read_baseline, resolve_conflict, updated_baseline, write_baseline
from demur.replay.engine import Replay
from demur.replay.gate import Gate, under_another_rule
from demur.replay.results import PASSED
from demur_cli.checking.check_summary import CheckReport, write_junit
from demur_cli.checking.guards import unguarded_in_replay
from demur_cli.document import markdown, print_report
from demur_cli.formatting import join_names
from demur_cli.options import FILE, json_option
from demur_cli.output import print_err
from demur_cli.runners.options import runner_options, running


@click.command("check")
@click.argument("file", type=FILE)
@runner_options
@click.option("--baseline", type=FILE, help="Fail only on regressions from this file, and on errors.")
@click.option("--accept", is_flag=True, help="Call each input 3 to 5 times, write the baseline, and exit 0.")
@click.option("--merge", is_flag=True, help="First resolve a git conflict in the baseline, losing no guard.")
@click.option("--fail-new", is_flag=True, help="Also fail on failing cases that the baseline does not know.")
@click.option("--save", type=FILE, help="Write a run file, for `demur compare` and `demur audit`.")
@click.option("--junit", type=FILE, help="Write JUnit XML.")
@click.option("--markdown", "summary_file", type=FILE, help="Write a Markdown summary, for a pull request.")
@click.option("--show-known", is_flag=True, help="List the known failures, instead of counting them.")
@click.option("--feature", metavar="NAME", help="Only this feature, in a file that holds several.")
@click.option("--domain", "domains", multiple=True, metavar="NAME", help="Only this domain. Repeatable.")
@click.option("--case", "ids", multiple=True, metavar="ID", help="Only this id, or its start. Repeatable.")
@click.option("--rule-version", type=click.IntRange(1), metavar="N", help="Today's rule, if no case has it.")
@json_option
def command(
    file: Path,
    baseline: Path | None,
    accept: bool,
    merge: bool,
    fail_new: bool,
    save: Path | None,
    junit: Path | None,
    summary_file: Path | None,
    show_known: bool,
    feature: str | None,
    domains: tuple[str, ...],
    ids: tuple[str, ...],
    rule_version: int | None,
    as_json: bool,
    samples: int,
    **runner_flags: Any,
) -> int:
    """Replay the cases in FILE through your feature, and exit 1 if any fails.

    Each distinct input is sent once, and again to confirm a regression or to retry a failed call. An error
    that outlasts the retries fails the gate whatever the baseline says. Demur needs no database and records
    nothing, but a replay runs your code, and so makes whatever writes that code makes.

    \b
      demur check cases.jsonl --run app:judge
      demur check cases.jsonl --run app:judge --baseline baseline.json --accept
      demur check cases.jsonl --command 'node judge.js' --junit junit.xml
    """
    for flag, is_given in {"--accept": accept, "--merge": merge, "--fail-new": fail_new}.items():
        if is_given and baseline is None:
            raise click.UsageError(f"{flag} needs --baseline FILE.")

    in_force = read_case_set(file)
    cases = choose_cases(of_feature(in_force, feature), domains, ids)
    features = features_of(cases)
    if len(features) > 1:
        print_err(f"Note: the cases of {join_names(features)} go to one function. Choose with --feature.")
    _prepare_outputs({"--baseline": baseline, "--save": save, "--junit": junit, "--markdown": summary_file})
    if baseline and merge:
        resolve_conflict(baseline)
    accepted: Baseline | None = None
    if baseline and accept and (not baseline.exists() or baseline.stat().st_size == 0):
        accepted = {}
    elif baseline:
        accepted = read_baseline(baseline, in_force)
    gate = Gate(accepted, fail_new, samples)

    with running(**runner_flags) as runner:
        other_rule = under_another_rule(in_force, runner.rule_digests(), rule_version or 0)
        replay = Replay(cases, gate, runner.call_round)
        if accept:
            replay.measure()
        else:
            replay.check(replay.fixtures)

    unguarded = []
    if not ids:  # a few chosen cases say nothing about what the file guards
        unguarded = unguarded_in_replay(replay.results(), gate)
    report = CheckReport(replay, other_rule, unguarded, accepted=accept)
    if save:
        write_run(save, _generations(replay))
    if junit:
        write_junit(junit, gate, report.results, report.drop)
    # After an outage there is nothing to accept, and an empty baseline would let any failure pass as new.
    if baseline and accept and report.summary["errors"] < len(cases):
        write_baseline(baseline, updated_baseline(accepted or {}, report.results, in_force))
    if summary_file:
        with replacing(summary_file) as written:
            written.write(markdown(report.for_pull_request()).encode())

    print_report(report.summary, report.for_terminal(show_known=show_known or bool(ids)), as_json)
    for advice in report.advice():
        print_err(advice)
    print_err(report.conclusion(baseline))
    return 0 if accept or report.summary["ok"] else 1


def _prepare_outputs(paths_by_flag: Mapping[str, Path | None]) -> None:
    """Make the folders of the files to write. Refuse a case file, a device, or a file that two flags name."""
    flags_by_file: dict[Path, str] = {}
    for flag, path in paths_by_flag.items():
        if path is None:
            continue
        if path.exists() and not path.is_file():
            raise InputError(f"{flag} names {path}, which is not a regular file. Name a file to write.")
        first_flag = flags_by_file.setdefault(path.resolve(), flag)
        if first_flag != flag:
            raise InputError(f"{first_flag} and {flag} both name {path}. Give each its own file.")
        refuse_case_file(path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {path.parent} for {flag}: {error.strerror}.") from None


def _generations(replay: Replay) -> Iterator[Generation]:
    """Build a run file's lines. Calls that were made because of a failure would bias it, and stay out."""
    for fixture in replay.fixtures:
        for sample, output in enumerate(fixture.outputs[: replay.gate.samples]):
            cases = {result.case.id: result.outcomes[sample] == PASSED for result in fixture.results}
            domain = fixture.cases[0].domain
            yield Generation(fixture.id, sample, fixture.input, output, domain, all(cases.values()), cases)

"""`demur check`: replay the cases, and gate on the result."""

import re
import signal
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject, quote
from demur.files.case_set import features_of, of_feature, read_case_set, refuse_case_file
from demur.files.run_file import write_run
from demur.replay.baseline import Baseline, accepted, read_baseline, write_baseline
from demur.replay.gate import Gate, current_rules
from demur.replay_mode import replaying
from demur_cli.checking.junit import write_junit
from demur_cli.checking.progress import Progress
from demur_cli.checking.run import replay
from demur_cli.checking.summary import print_results
from demur_cli.formatting import few
from demur_cli.options import json_option, timeout_option
from demur_cli.output import count, print_err, print_json
from demur_cli.runners.command import CommandRunner
from demur_cli.runners.common import Runner
from demur_cli.runners.function import FunctionRunner

_FILE = click.Path(dir_okay=False, path_type=Path)
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+):[ \t]*([\t -~]*)", re.ASCII)


@click.command("check")
@click.argument("file", type=_FILE)
@click.option("--run", "function", metavar="MODULE:FUNCTION", help="The function to call, sync or async.")
@click.option("--command", "program", metavar="COMMAND", help="Or a shell command: JSON in, JSON out.")
@click.option("--endpoint", metavar="URL", help="Or a URL to POST each input to.")
@click.option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="A header for --endpoint.")
@click.option(
    "--samples",
    type=click.IntRange(1, 1000),
    default=1,
    metavar="N",
    help="Calls for each input; the majority decides.",
)
@click.option(
    "--concurrency",
    "-j",
    type=click.IntRange(1, 256),
    default=4,
    metavar="N",
    help="Calls at once. [default: 4]",
)
@timeout_option
@click.option("--baseline", type=_FILE, help="Fail only on regressions from this file, and on errors.")
@click.option("--accept", is_flag=True, help="Write this run to the baseline, and exit 0.")
@click.option("--fail-new", is_flag=True, help="Also fail on failing cases that the baseline does not know.")
@click.option("--save", type=_FILE, help="Write a run file, for `demur compare` and `demur audit`.")
@click.option("--junit", type=_FILE, help="Write JUnit XML.")
@click.option("--feature", metavar="NAME", help="Only this feature, in a file that holds several.")
@click.option("--domain", "domains", multiple=True, metavar="NAME", help="Only this domain. Repeatable.")
@click.option("--case", "ids", multiple=True, metavar="ID", help="Only this case. Repeatable.")
@click.option(
    "--rule-version", type=click.IntRange(1), metavar="N", help="Today's rule, if newer than any in the file."
)
@json_option
def command(
    file: Path,
    samples: int,
    baseline: Path | None,
    accept: bool,
    fail_new: bool,
    save: Path | None,
    junit: Path | None,
    feature: str | None,
    domains: tuple[str, ...],
    ids: tuple[str, ...],
    rule_version: int | None,
    as_json: bool,
    **calling: Any,
) -> int:
    """Replay the cases in FILE through your feature, and exit 1 if any fails.

    Each distinct frozen input is sent once. A crash, a timeout or a failed call is an error, which fails
    the gate whatever the baseline says. No database is needed, and nothing is recorded.

    \b
      demur check cases.jsonl --run app:judge
      demur check cases.jsonl --run app:judge --baseline baseline.json --accept
      demur check cases.jsonl --command 'node judge.js' --junit junit.xml
    """
    if (accept or fail_new) and baseline is None:
        raise click.UsageError(f"--{'accept' if accept else 'fail-new'} needs --baseline FILE.")
    in_force = read_case_set(file)
    cases = _chosen(of_feature(in_force, feature), domains, ids)
    if len(features := features_of(cases)) > 1:
        print_err(f"Note: the cases of {few(features)} all go to one function. Choose with --feature NAME.")
    before = _baseline(baseline, accept) if baseline else None
    gate = Gate(before, current_rules(in_force, rule_version), fail_new)
    _prepare({"--baseline": baseline, "--save": save, "--junit": junit})

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a cancelled CI job must end the calls too
    with replaying(), closing(_runner(**calling)) as runner, Progress() as progress:
        run = replay(cases, runner, samples=samples, concurrency=calling["concurrency"], progress=progress)

    if save:
        write_run(save, run.generations)
    if junit:
        write_junit(junit, gate, run.results)
    if baseline and accept:
        write_baseline(baseline, accepted(before or {}, run.results, (case.id for case in in_force)))
    summary = gate.summary(run.results)
    if as_json:
        print_json({**summary, "accepted": accept})
    else:
        print_results(gate, run.results, summary)
    print_err(_outcome(summary, baseline, accept))
    return 0 if accept or summary["ok"] else 1


def _chosen(cases: list[Case], domains: Sequence[str], ids: Sequence[str]) -> list[Case]:
    known = sorted({case.domain or "" for case in cases})
    if unknown := [domain for domain in domains if domain not in known]:
        raise InputError(
            f"No case has the domain {quote(unknown[0])}. Use {few(list(map(quote, known)), 20)}."
        )
    cases = [case for case in cases if not domains or (case.domain or "") in domains]
    if unknown := sorted(set(ids) - {case.id for case in cases}):
        where = " in that domain" if domains else ""
        raise InputError(f"No case in force{where} has the id {quote(unknown[0])}. Give the whole id.")
    return [case for case in cases if not ids or case.id in ids]


def _baseline(path: Path, accept: bool) -> Baseline:
    return {} if accept and not (path.exists() and path.stat().st_size) else read_baseline(path)


def _prepare(outputs: dict[str, Path | None]) -> None:
    """Find what is wrong with the files to write before the calls are paid for."""
    taken: dict[Path, str] = {}
    for flag, path in outputs.items():
        if path is None:
            continue
        if (other := taken.setdefault(path.resolve(), flag)) != flag:
            raise InputError(f"{other} and {flag} both name {path}. Give each its own file.")
        refuse_case_file(path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {path.parent} for {flag}: {error.strerror}.") from None


def _runner(
    function: str | None,
    program: str | None,
    endpoint: str | None,
    headers: Sequence[str],
    timeout: float,
    concurrency: int,
) -> Runner:
    if [function, program, endpoint].count(None) != 2:
        raise click.UsageError("Give one of --run MODULE:FUNCTION, --command COMMAND and --endpoint URL.")
    if endpoint is not None:
        from demur_cli.runners.url import UrlRunner  # urllib3 is slow to import

        return UrlRunner(endpoint, dict(map(_header, headers)), timeout=timeout, concurrency=concurrency)
    if headers:
        raise click.UsageError("--header needs --endpoint URL.")
    if function is None:
        return CommandRunner(str(program), timeout=timeout)
    if function.startswith(("http://", "https://")):
        raise click.UsageError("--run names a Python function. Give a URL with --endpoint.")
    return FunctionRunner(function, timeout=timeout, concurrency=concurrency)


def _header(text: str) -> tuple[str, str]:
    if not (match := _HEADER.fullmatch(text)):  # the text may hold a secret, so it is not repeated
        raise click.UsageError("Write each --header as 'Name: value', on one line and in ASCII.")
    return match[1], match[2]


def _outcome(summary: JsonObject, baseline: Path | None, accept: bool) -> str:
    if accept:
        errors = count(summary["errors"], "error")
        return f"Wrote {baseline}." + (
            f" It leaves out {errors}: an error always fails." * bool(summary["errors"])
        )
    if not summary["ok"]:
        advice = " To fail only on regressions, add --baseline FILE --accept once, then --baseline FILE."
        return "The gate failed." + advice * (baseline is None and not summary["errors"])
    if summary.get("new") == summary["cases"]:
        return f"The gate passed, but {baseline} knows none of these cases. Run with --accept."
    if summary.get("new") or summary.get("fixed"):
        return "The gate passed. Run with --accept, so that the baseline guards the new and fixed cases."
    return "The gate passed."

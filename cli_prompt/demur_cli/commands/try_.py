"""`demur try`: replay stored decisions through a changed function."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from demur import Feature, InputError
from demur.replay.gate import advice_on_rule
from demur_cli import exit_codes
from demur_cli.advice import store_flags
from demur_cli.checking import try_summary
from demur_cli.checking.guards import find_unsound_inputs
from demur_cli.checking.trial import TriedItem, read_traffic, try_change
from demur_cli.compare.pairing import refuse_used_folder
from demur_cli.compare.traffic import ReplayedInput, describe_start, start_on_traffic
from demur_cli.document import print_document
from demur_cli.formatting import count, shorten
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_err, print_json
from demur_cli.runners.options import RunnerSettings, in_rounds, runner_options, running

_CHANGE_FAILED = 1  # the exit code
_DEFAULT_UNANSWERED = 200
_MAX_NOTE_CHARS = 1_000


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
    metavar="N",
    help="The most inputs to replay, answered ones first. [default: all that are, and 200 more]",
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
    limit: int | None,
    domain: str | None,
    allow_breaks: int,
    ask: bool,
    folder: Path | None,
    as_json: bool,
    **runner_flags: Any,
) -> int:
    """Replay FEATURE's stored decisions through a changed function: what does it fix, break and change?

    A replay runs your code, writes included: if the function sends a mail or updates a row, it does so again.
    Skip such steps when `demur.replaying()` is true. A function marked with `@demur.tool` never runs.

    Each distinct input is sent once, and again to confirm a break or to retry a failed call. It exits 1 if
    an item that reviewers agreed with broke, or on an error. Without --ask, Demur's store is not changed.

    \b
      demur try papers --run app:triage
      demur try papers --run app:triage --since 30d --limit 500 --ask
      demur try papers --run app:triage --compare comparison
    """
    settings = RunnerSettings(**runner_flags)
    if folder:
        refuse_used_folder(folder)
    feature = connect().feature(name)
    if limit is None:
        traffic = read_traffic(feature, since=since, domain=domain, others=_DEFAULT_UNANSWERED)
    else:
        traffic = list(feature.traffic(since=since, domain=domain, limit=limit))
    if not traffic:  # that must not look like a pass
        raise InputError(f"{name} has no such decisions. Record some, check --domain, or give --since all.")
    plan = try_summary.plan_of(traffic)
    print_err(try_summary.describe_plan(plan))

    with running(settings) as runner:
        rule_digest = runner.rule_digests().get(name)
        call_round = in_rounds(runner, settings.concurrency)
        replay, items = try_change(traffic, call_round, samples=settings.samples, allowed_breaks=allow_breaks)
    result = try_summary.summarize(name, plan, replay, items, allow_breaks)

    # The calls have been paid for, so the result is printed even if a write fails.
    try:
        if folder:
            new_name = settings.function or "the change"  # a command or a URL may hold a secret
            result["comparison"] = start_on_traffic(folder, _for_comparison(items), new_name=new_name)
        if ask:
            result["asked"] = _ask_about_changes(feature, items)
    finally:
        if as_json:
            print_json(result)
        else:
            print_document(try_summary.describe(result))

    print_err()
    if folder:
        print_err(describe_start(folder, result["comparison"]))
    for finding in find_unsound_inputs(replay.fixtures):
        print_err(finding["message"])
    failures = [item.stored["rule_digest"] for item in items if item.outcome in ("broke", "still_wrong")]
    if rule_digest and failures.count(rule_digest) < len(failures):
        print_err(advice_on_rule(len(failures) - failures.count(rule_digest), name) + store_flags(feature))
    if ask:
        print_err(f"The next review starts with the {count(result['asked'], 'changed item')}.")
    elif result["changed"]:
        print_err(
            f"To put the {count(result['changed'], 'changed item')} first in the next review, add --ask."
        )
    is_narrowed = domain is not None or since not in (None, "all")
    print_err(try_summary.conclusion(result, allow_breaks, is_narrowed=is_narrowed))
    if result["ok"]:
        return exit_codes.OK
    return _CHANGE_FAILED


def _ask_about_changes(feature: Feature, items: Sequence[TriedItem]) -> int:
    """Put the changed items first in the next review, and return how many that is.

    The store refuses the mark of an item that has been pruned or erased since it was read.
    """
    marks = []
    for item in items:
        if item.outcome == "changed":
            note = "; ".join(difference.new_text for difference in item.differences)
            if item.new.parsed.reason(item.id):
                note += f": {item.new.parsed.reason(item.id)}"
            mark = {"decision": item.stored["decision"], "item": item.id, "because": "versions_differ"}
            marks.append({**mark, "note": shorten(note, _MAX_NOTE_CHARS)})
    return sum("error" not in result for result in feature.mark_many(marks))


def _for_comparison(items: Sequence[TriedItem]) -> Iterator[ReplayedInput]:
    """Describe each tried input as the blind comparison takes it."""
    for tried in {item.stored["decision"]: item for item in items}.values():
        stored = tried.stored
        answers = {}
        for item, settled in stored["settled"].items():
            answers[item] = [] if settled["agreed"] else settled["checks"]
        yield ReplayedInput(
            name=stored["decision"],
            spec=tried.result.case.spec,
            input=stored["input"],
            domain=stored["domain"],
            stored=stored["output"],
            new=tried.new.output,
            answers=answers,
        )

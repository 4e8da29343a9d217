"""`demur try`: replay stored decisions through a changed function."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from demur import Feature, InputError
from demur.domain.payloads import TrafficInput
from demur.replay.gate import advice_on_rule
from demur_cli.checking.guards import find_unsound_inputs
from demur_cli.checking.trial import TriedItem, conclusion, describe, summarize, try_change
from demur_cli.compare.pairing import refuse_used_folder
from demur_cli.compare.traffic import ReplayedInput, describe_start, start_on_traffic
from demur_cli.document import print_report
from demur_cli.formatting import count, shorten, store_flags
from demur_cli.options import connect, json_option, store_options
from demur_cli.output import print_err
from demur_cli.runners.options import runner_options, running

_DEFAULT_UNANSWERED = 200
_MAX_NOTE_CHARS = 1_000
_FAILURES = ("broke", "in_doubt", "still_wrong")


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
@click.option("--allow-breaks", type=click.IntRange(0), default=0, metavar="N", help="Pass with N breaks.")
@click.option("--ask", is_flag=True, help="Put the unanswered items that changed first in the next review.")
@click.option("--compare", "folder", type=Path, metavar="DIR", help="Start a blind comparison there.")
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
    samples: int,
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
    if folder:
        refuse_used_folder(folder)
    feature = connect().feature(name)
    traffic = _choose_traffic(feature, since, domain, limit)
    with running(**runner_flags) as runner:
        rule_digest = runner.rule_digests().get(name)
        replay, items = try_change(traffic, runner.call_round, samples=samples, allowed_breaks=allow_breaks)
    result = summarize(name, traffic, replay, items, allow_breaks)

    # The calls have been paid for, so the result is printed even if a write fails.
    try:
        if folder:
            new_name = runner_flags["function"] or "the change"  # a command or a URL may hold a secret
            result["comparison"] = start_on_traffic(folder, _for_comparison(items), new_name=new_name)
        if ask:
            result["asked"] = _ask_about_changes(feature, items)
    finally:
        print_report(result, describe(result, replay.describe_calls()), as_json)

    print_err()
    if folder:
        print_err(describe_start(folder, result["comparison"]))
    for finding in find_unsound_inputs(replay.fixtures):
        print_err(finding["message"])
    failures = [item.stored["rule_digest"] for item in items if item.outcome in _FAILURES]
    if rule_digest and failures.count(rule_digest) < len(failures):
        print_err(advice_on_rule(len(failures) - failures.count(rule_digest), name) + store_flags(feature))
    if ask:
        print_err(f"The next review starts with the {count(result['asked'], 'changed item')}.")
    elif result["changed"]:
        print_err("To put the changed items first in the next review, add --ask.")
    is_narrowed = domain is not None or since not in (None, "all")
    print_err(conclusion(result, allow_breaks, is_narrowed=is_narrowed))
    return 0 if result["ok"] else 1


def _choose_traffic(
    feature: Feature, since: str | None, domain: str | None, limit: int | None
) -> list[TrafficInput]:
    """Read the inputs to replay, and say how many the limit leaves out."""
    first = list(feature.traffic(since=since, domain=domain, limit=1))
    if not first:  # that must not look like a pass
        raise InputError("There are no such decisions. Record some, check --domain, or give --since all.")
    answered = bool(first[0]["settled"]) + first[0]["more_answered"]
    traffic = list(feature.traffic(since=since, domain=domain, limit=limit or answered + _DEFAULT_UNANSWERED))
    more, more_answered = traffic[-1]["more"], traffic[-1]["more_answered"]
    print_err(f"Replaying {count(len(traffic), 'input')}, {answered - more_answered:,} of them answered.")
    if more:
        print_err(f"That leaves out {more:,} more, {more_answered:,} of them answered. See --limit.")
    return traffic


def _ask_about_changes(feature: Feature, items: Sequence[TriedItem]) -> int:
    """Put the changed items first in the next review, and return how many that is.

    The store refuses the mark of an item that has been pruned or erased since it was read.
    """
    marks = []
    for item in items:
        if item.outcome == "changed":
            note = "; ".join(difference.new_text for difference in item.differences)
            if reason := item.new.parsed.reason(item.id):
                note += f": {reason}"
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

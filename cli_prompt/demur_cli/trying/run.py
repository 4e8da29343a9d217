"""The steps of a try: choosing the inputs, replaying them, and passing on what differs."""

from collections.abc import Sequence

from demur import Feature, InputError
from demur.domain.payloads import TrafficInput
from demur_cli.compare.traffic import ReplayedInput
from demur_cli.output import one_line
from demur_cli.runners.calling import call_feature
from demur_cli.runners.options import RunnerSettings
from demur_cli.trying.outcomes import TriedInput, TriedItem
from demur_cli.trying.result import Plan

_MAX_NOTE_CHARS = 1_000


def read_traffic(
    feature: Feature, *, since: str | None, domain: str | None, limit: int
) -> list[TrafficInput]:
    """Read the inputs to replay. Raise InputError if there are none, as that must not look like a pass."""
    traffic = list(feature.traffic(since=since, domain=domain, limit=limit))
    if traffic:
        return traffic
    if domain is not None:
        advice = "Check --domain, or look further back with --since all."
    elif since != "all":
        advice = "Record some calls, or look further back with --since all."
    else:
        advice = "Record or import some first."
    raise InputError(f"{feature.name} has no valid decisions to try the change on. {advice}")


def plan_calls(traffic: Sequence[TrafficInput], samples: int) -> Plan:
    """Count what will be replayed, and what the limit has left out."""
    return {
        "inputs": len(traffic),
        "answered": sum(bool(stored["settled"]) for stored in traffic),
        "calls": len(traffic) * samples,
        "left_out": traffic[-1]["more"],
        "left_out_answered": traffic[-1]["more_answered"],
    }


def replay_traffic(traffic: Sequence[TrafficInput], settings: RunnerSettings) -> list[TriedInput]:
    """Call the changed function on each input."""
    calls = call_feature(settings, [stored["input"] for stored in traffic])
    return [TriedInput(stored, call.outputs) for stored, call in zip(traffic, calls, strict=True)]


def ask_about_changes(feature: Feature, items: Sequence[TriedItem]) -> int:
    """Put the changed items first in the next review, and return how many that is.

    The store refuses the mark of an item that has been pruned or erased since it was read.
    """
    marks = []
    for item in items:
        if item.outcome == "changed":
            note = "; ".join(difference.new for difference in item.differences)
            if item.new_reason:
                note += f": {item.new_reason}"
            note = one_line(note)[:_MAX_NOTE_CHARS]
            marks.append(
                {"decision": item.decision, "item": item.item, "because": "versions_differ", "note": note}
            )
    return sum("error" not in result for result in feature.mark_many(marks))


def for_comparison(tried: TriedInput) -> ReplayedInput:
    """Describe a tried input as the blind comparison takes it."""
    stored = tried.stored
    answers = {}
    for item, settled in stored["settled"].items():
        answers[item] = [] if settled["agreed"] else settled["checks"]
    return ReplayedInput(
        name=stored["decision"],
        spec=tried.spec,
        input=stored["input"],
        domain=stored["domain"],
        stored=stored["output"],
        new=tried.usual_output(),
        answers=answers,
    )

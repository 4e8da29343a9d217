"""Starting a comparison from stored outputs and new ones on the same inputs, for `demur try --compare`.

Judges see only what was decided. Reasons and confidences are left out, since they differ in nearly every
pair, and their style would tell the arms apart.

A pair that reviewers' answers already decide is set apart. Nobody is asked about it again, and it is in no
test, because the queue chose it for being doubtful.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from demur.domain.checks import Check, condition_of, outcome_of, pin_checks
from demur.domain.inputs import items_by_id
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput, parse_output
from demur.domain.values import Difference, build_output, differences
from demur.files.run_file import Generation
from demur_cli.compare import pairing
from demur_cli.compare.differences import directions, headline
from demur_cli.compare.judgements import next_step
from demur_cli.compare.manifest import AnsweredOutcome, AnsweredPair, Arm
from demur_cli.formatting import count


@dataclass(frozen=True)
class ReplayedInput:
    """One stored decision, and what the changed function gave for its input."""

    name: str  # the decision's id
    spec: OutputSpec
    input: JsonObject
    domain: str | None
    stored: Json
    new: Json
    # For each item that reviewers have settled, the checks of their disagreement, or none if they agreed.
    answers: Mapping[str, Sequence[Check]]

    def parse(self, output: Json) -> ParsedOutput:
        """Parse an output for this input."""
        return parse_output(self.spec, items_by_id(self.input), output, allow_new_fields=True)


class StartedOnTraffic(pairing.StartedComparison):
    """The size of a new comparison on stored traffic."""

    answered: int  # the pairs that are set apart, which no other figure counts


def start_on_traffic(folder: Path, replayed: Iterable[ReplayedInput], *, new_name: str) -> StartedOnTraffic:
    """Write a comparison to `folder`, with the stored outputs as the old arm."""
    blinder = pairing.Blinder()
    for entry in replayed:
        old, new = entry.parse(entry.stored), entry.parse(entry.new)
        changes = differences(entry.spec, old, new) if new.status == "ok" else []
        outcome = _answered_outcome(entry, old, new, changes)
        if outcome:
            pair = AnsweredPair(
                fixture=entry.name,
                title=headline(entry.input),
                domain=entry.domain,
                outcome=outcome,
                changes=directions(changes),
            )
            blinder.answered.append(pair)
            continue
        blinder.spec = entry.spec
        arms: dict[Arm, pairing.Samples] = {}
        for arm, output in _as_decided(entry, old, new, changes).items():
            arms[arm] = {0: Generation(entry.name, 0, entry.input, output, entry.domain)}
        blinder.add_fixture(entry.name, arms)
    started = blinder.write(folder, {"old": "the stored outputs", "new": new_name})
    return {**started, "answered": len(blinder.answered)}


def describe_start(folder: Path, started: StartedOnTraffic) -> str:
    """Say how much there is to judge, and name the next command."""
    return (
        f"The blind comparison has {count(started['to_judge'], 'pair')} to judge, {started['identical']:,} "
        f"identical, and {started['answered']:,} set apart because reviewers' answers decide them. "
        f"{next_step(folder, started['to_judge'])}"
    )


def _as_decided(
    entry: ReplayedInput, old: ParsedOutput, new: ParsedOutput, changes: list[Difference]
) -> dict[Arm, Json]:
    """Write both outputs with only what they decide. Values that mean the same are written the same."""
    old_values = old.values(entry.spec)
    old_output = build_output(entry.spec, old_values, prose=old.prose, calls=old.calls)
    if new.stopped_at:  # That is no failure of the model, and only its calls so far are known.
        return {"old": {"calls": old.calls}, "new": {"calls": new.calls}}
    if new.status != "ok":
        return {"old": old_output, "new": entry.new}
    if not changes:
        return {"old": old_output, "new": old_output}
    new_values = new.values(entry.spec)
    changed = {(change.item, change.field.name) for change in changes}
    for item, values in new_values.items():
        values |= {
            name: value for name, value in old_values.get(item, {}).items() if (item, name) not in changed
        }
    return {"old": old_output, "new": build_output(entry.spec, new_values, prose=new.prose, calls=new.calls)}


def _answered_outcome(
    entry: ReplayedInput, old: ParsedOutput, new: ParsedOutput, changes: list[Difference]
) -> AnsweredOutcome | None:
    """Say what the new output does to the settled items. Where they differ, breaking one counts first.

    Return None unless reviewers' answers cover every change or, where nothing changed, every item. The pairs
    that are alike must be set apart too, or they would flatter the new arm.
    """
    # To agree is to ask for what a pin would.
    required = {item: checks or pin_checks(item, old, entry.spec) for item, checks in entry.answers.items()}
    if not required or (not changes and len(required) < len(entry.input["items"])):
        return None
    conditions = [condition_of(check, entry.spec) for checks in required.values() for check in checks]
    for change in changes:
        if not any(each.field == change.field and each.item in (None, change.item) for each in conditions):
            return None
    outcomes = {item: outcome_of(checks, new, entry.spec) for item, checks in required.items()}
    if new.stopped_at and "error" in outcomes.values():  # It stopped before the answers could be checked.
        return None
    holding = {item for item, outcome in outcomes.items() if outcome == "passed"}
    wrong_before = {item for item, checks in entry.answers.items() if checks}
    if required.keys() - wrong_before - holding:
        return "broke"
    if wrong_before & holding:
        return "fixed"
    return "still_wrong" if wrong_before else "kept"

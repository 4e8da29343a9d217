"""Starting a comparison from stored outputs and new ones on the same inputs, for `demur try --compare`.

Judges see only what was decided. Reasons and confidences are left out, since they differ in nearly every
pair, and their style would tell the arms apart.

A pair that reviewers' answers already decide is set apart. Nobody is asked about it again, and it is in no
test, because the queue chose it for being doubtful.
"""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import assert_never

from demur.domain.answer_checks import pin_checks
from demur.domain.check_ops import Check
from demur.domain.checks import allowed_verdicts, is_met
from demur.domain.fields import value_text
from demur.domain.inputs import items_by_id
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import ParsedOutput, parse_output
from demur.files.run_file import Generation
from demur_cli.advice import shell_quote
from demur_cli.compare import pairing
from demur_cli.compare.arms import Samples
from demur_cli.compare.blinding import Blinder
from demur_cli.compare.changes import ORDER, PROSE, Change, find_changes
from demur_cli.compare.manifest import AnsweredOutcome, AnsweredPair, Arm, Manifest
from demur_cli.compare.outlines import headline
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
    pairing.refuse_used_folder(folder)
    blinder = Blinder(secrets.token_hex(32), ignored_fields=())
    fixtures = []
    answered = []
    for entry in replayed:
        blinder.scale = entry.spec.verdicts if entry.spec.ordered else ()
        old, new = _as_decided(entry, entry.stored), _as_decided(entry, entry.new)
        changes = find_changes(entry.input, old, new, blinder.scale)
        if _is_decided(entry, changes):
            answered.append(_answered_pair(entry, changes))
            continue
        arms: dict[Arm, Samples] = {"old": _as_samples(entry, old), "new": _as_samples(entry, new)}
        fixtures.append(blinder.add_fixture(entry.name, arms))

    names: dict[Arm, str] = {"old": "the stored outputs", "new": new_name}
    manifest = Manifest(blinder.seed, names, margin=None, ignored=[], fixtures=fixtures, answered=answered)
    started = pairing.write_comparison(folder, manifest, blinder.pairs)
    return {**started, "answered": len(answered)}


def describe_start(folder: Path, started: StartedOnTraffic) -> str:
    """Say how much there is to judge, and name the next command."""
    step = "judge" if started["to_judge"] else "report"
    return (
        f"The blind comparison has {count(started['to_judge'], 'pair')} to judge, {started['identical']:,} "
        f"identical, and {started['answered']:,} set apart because reviewers' answers decide them. "
        f"Next: demur compare {step} {shell_quote(folder)}"
    )


def _as_samples(entry: ReplayedInput, output: Json) -> Samples:
    return {0: Generation(entry.name, 0, entry.input, output, entry.domain)}


def _as_decided(entry: ReplayedInput, output: Json) -> Json:
    """Rewrite a valid output in one plain form that has only its decision and its prose."""
    parsed = entry.parse(output)
    if parsed.status != "ok":
        return output
    decided: JsonObject = {}
    match entry.spec.kind:
        case "verdict":
            decided["verdicts"] = {item: parsed.verdict(item) for item in parsed.by_item}
        case "selection":
            decided["selection"] = parsed.selection
        case "fields":
            decided["fields"] = _plain_fields(entry.spec, parsed, entry.parse(entry.stored))
        case "text":
            pass
        case _:
            assert_never(entry.spec.kind)
    if parsed.prose is not None:
        decided["prose"] = parsed.prose
    return decided


def _plain_fields(spec: OutputSpec, parsed: ParsedOutput, stored: ParsedOutput) -> JsonObject:
    """Write each declared field so that equal values, such as "14.5" and "14.50", are also identical."""
    fields_by_item: JsonObject = {}
    for item in parsed.by_item:
        fields_by_item[item] = {}
        for field in spec.fields:
            value = parsed.fields(item).get(field.name)
            stored_value = stored.fields(item).get(field.name)
            if field.equal(value, stored_value):
                value = stored_value
            if field.many:
                value = sorted(value or [], key=value_text)
            fields_by_item[item][field.name] = value
    return fields_by_item


def _required_checks(entry: ReplayedInput) -> dict[str, Sequence[Check]]:
    """Return what reviewers ask of each settled item. To agree is to ask for what a pin would."""
    stored = entry.parse(entry.stored)
    return {item: checks or pin_checks(item, stored, entry.spec) for item, checks in entry.answers.items()}


def _is_decided(entry: ReplayedInput, changes: list[Change]) -> bool:
    """Return whether reviewers' answers cover every change or, where nothing changed, every item."""
    if not entry.answers:
        return False
    if not changes:
        # These are set apart too. Counting only the answered pairs that are alike would flatter the new arm.
        return len(entry.answers) == len(entry.input["items"])
    checks: list[Check] = []
    for item_checks in _required_checks(entry).values():
        checks += item_checks
    return all(_is_covered(change, checks, entry.spec) for change in changes)


def _is_covered(change: Change, checks: list[Check], spec: OutputSpec) -> bool:
    """Return whether any of the checks is about the thing that changed."""
    if change.item is None:
        ops = {ORDER: ("before",), PROSE: ("must", "must_not")}[change.direction]
        return any(check["op"] in ops for check in checks)
    for check in checks:
        if str(check.get("item")) != str(change.item["id"]):
            continue
        if change.field is None and allowed_verdicts(check, spec) is not None:
            return True
        if change.field is not None and check.get("name") == change.field:
            return True
    return False


def _answered_pair(entry: ReplayedInput, changes: list[Change]) -> AnsweredPair:
    directions = sorted({change.direction for change in changes})
    return AnsweredPair(entry.name, headline(entry.input), entry.domain, _outcome(entry), directions)


def _outcome(entry: ReplayedInput) -> AnsweredOutcome:
    """Say what the new output does to the settled items. Where they differ, breaking one counts first."""
    new = entry.parse(entry.new)
    outcomes: set[AnsweredOutcome] = set()
    for item, checks in _required_checks(entry).items():
        holds = new.status == "ok" and all(is_met(check, new, entry.spec) for check in checks)
        was_wrong = bool(entry.answers[item])
        if was_wrong and holds:
            outcomes.add("fixed")
        elif was_wrong:
            outcomes.add("still_wrong")
        elif not holds:
            return "broke"
    if "fixed" in outcomes:
        return "fixed"
    if "still_wrong" in outcomes:
        return "still_wrong"
    return "kept"

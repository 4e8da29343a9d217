"""Turning the runs into pairs from which a judge cannot tell which output came from which arm."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass, field

from demur.domain import jsontext
from demur.domain.jsontext import Json, JsonObject, quote
from demur.files.run_file import Generation
from demur_cli.compare import floor
from demur_cli.compare.arms import ArmRun, Samples, comparable, domains_of, with_sorted_keys
from demur_cli.compare.judgements import Pair, Side
from demur_cli.compare.manifest import Arm, ComparedFixture, ComparedSample
from demur_cli.compare.outlines import headline

_ID_BYTES = 8
_MIN_OUTPUTS_TO_TELL = 6  # With fewer outputs in an arm, a field may have one value by chance.


@dataclass
class Blinder:
    """Collects the pairs to judge, fixture by fixture."""

    seed: str
    ignored_fields: Sequence[str]
    scale: tuple[str, ...] = ()  # for the pairs that are added from now on
    pairs: list[Pair] = field(default_factory=list)

    def add_fixture(self, name: str, arms: dict[Arm, Samples]) -> ComparedFixture:
        """Add the pairs of one fixture, and return its entry for the manifest."""
        change = []
        control = []
        for sample, old in arms["old"].items():
            new = arms["new"][sample]
            change.append(self._compare(old, new, "new"))
            if "control" in arms:
                second_old = arms["control"][sample]
                control.append(self._compare(old, second_old, "control"))
                self._add_decoy(old, new, second_old)
        return ComparedFixture(
            name=name,
            title=headline(old.input),
            domain=min(domains_of(*arms.values()), default=None),
            change=change,
            control=control,
            masked=floor.masked_cases(arms["old"], arms["new"], change),
        )

    def _compare(self, old: Generation, other: Generation, arm: Arm) -> ComparedSample:
        """Add a pair of the old output and another arm's, unless they are identical."""
        old_passed, other_passed = floor.passed_in_each_arm(old, other)
        old_output, other_output = self._as_shown(old.output), self._as_shown(other.output)
        if jsontext.encode(old_output) == jsontext.encode(other_output):
            return ComparedSample(None, None, old_passed, other_passed, old.sample)
        pair_id, old_side = self._add_pair(old, arm, old_output, other_output)
        return ComparedSample(pair_id, old_side, old_passed, other_passed, old.sample)

    def _add_decoy(self, old: Generation, new: Generation, control: Generation) -> None:
        """Add a pair of the control's output and the new one, if all three outputs differ.

        The old output is then in two pairs, and a judge who met it twice would know its arm. This third
        pair, which is never counted, makes every output come up twice.
        """
        old_output = self._as_shown(old.output)
        new_output = self._as_shown(new.output)
        control_output = self._as_shown(control.output)
        distinct = {comparable(old_output), comparable(new_output), comparable(control_output)}
        if len(distinct) == 3:
            self._add_pair(old, "decoy", control_output, new_output)

    def _add_pair(self, old: Generation, role: str, first: Json, second: Json) -> tuple[str, Side]:
        """Add two outputs in a random order. Return the pair's id, and the side that `first` is on."""
        # The id and the order come from separate bytes of a keyed hash, so the id says nothing of the order.
        position = jsontext.encode([old.fixture, old.sample, role])
        digest = hmac.digest(self.seed.encode(), position, "sha256")
        pair_id = "p_" + digest[:_ID_BYTES].hex()
        if digest[-1] % 2:
            self.pairs.append(Pair(pair_id, old.input, a=second, b=first, scale=self.scale))
            return pair_id, "b"
        self.pairs.append(Pair(pair_id, old.input, a=first, b=second, scale=self.scale))
        return pair_id, "a"

    def _as_shown(self, output: Json) -> Json:
        """Return an output as a judge sees it: without the ignored fields, and with its keys sorted."""
        if isinstance(output, dict) and not output.keys().isdisjoint(self.ignored_fields):
            output = {name: value for name, value in output.items() if name not in self.ignored_fields}
        return with_sorted_keys(output)


def field_warnings(runs: Sequence[ArmRun], ignored_fields: Sequence[str]) -> list[str]:
    """Warn of ignored fields that no output has, and of fields that would tell a judge the arm."""
    outputs_by_arm = [_object_outputs(run) for run in runs]
    field_names: dict[str, None] = {}  # a set that keeps its order
    for outputs in outputs_by_arm:
        for output in outputs:
            field_names.update(dict.fromkeys(output))

    warnings = []
    for name in ignored_fields:
        if name not in field_names:
            warnings.append(f"No output has the field {quote(name)}, so --ignore did nothing.")
    if min(map(len, outputs_by_arm)) < _MIN_OUTPUTS_TO_TELL:
        return warnings
    for name in field_names:
        if name not in ignored_fields and _tells_arms_apart(name, outputs_by_arm):
            warnings.append(
                f"The output field {quote(name)} tells the arms apart. If it is no part of the answer, "
                f"start again with --ignore {quote(name)}."
            )
    return warnings


def _object_outputs(run: ArmRun) -> list[JsonObject]:
    """List the outputs of a run that are JSON objects, and so have fields."""
    outputs = []
    for samples in run.fixtures.values():
        for generation in samples.values():
            if isinstance(generation.output, dict):
                outputs.append(generation.output)
    return outputs


def _tells_arms_apart(name: str, outputs_by_arm: list[list[JsonObject]]) -> bool:
    """Return whether one arm always has a field and another never, or each arm has its own constant."""
    arms_with_it_always = 0
    arms_with_it_never = 0
    for outputs in outputs_by_arm:
        having = sum(name in output for output in outputs)
        if having == len(outputs):
            arms_with_it_always += 1
        elif having == 0:
            arms_with_it_never += 1
    if arms_with_it_always < len(outputs_by_arm):
        return arms_with_it_always > 0 and arms_with_it_never > 0

    constants = set()
    for outputs in outputs_by_arm:
        values = {comparable(output[name]) for output in outputs}
        if len(values) > 1:
            return False
        constants |= values
    return len(constants) > 1

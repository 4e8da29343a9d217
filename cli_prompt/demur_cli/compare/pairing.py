"""Starting a comparison: from the runs to a manifest, and to pairs that do not tell a judge their arms."""

import hmac
import json
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypedDict

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import OutputSpec
from demur.files.atomic import replacing
from demur.files.jsonl import SharedValues
from demur.files.run_file import Generation, read_run
from demur_cli.compare.differences import headline
from demur_cli.compare.judgements import JUDGEMENTS_FILE, PAIRS_FILE, Pair, Side
from demur_cli.compare.manifest import (
    MANIFEST_FILE,
    Arm,
    ComparedFixture,
    ComparedSample,
    Manifest,
    has_broken,
    read_manifest,
    write_manifest,
)
from demur_cli.formatting import join_names

Samples = dict[int | str, Generation]  # one fixture's generations in one run, by sample

_MAX_NAMES = 20
_ID_BYTES = 8
_MIN_OUTPUTS_TO_TELL = 6  # With fewer outputs in an arm, a field may have one value by chance.


class StartedComparison(TypedDict):
    """The size of a new comparison. `demur compare start --json` prints these fields."""

    fixtures: int
    pairs: int  # of the old arm and the new one
    identical: int  # how many of those need no judge
    to_judge: int  # the rest, and any that the control adds
    warnings: list[str]


def start(
    folder: Path,
    old: Path,
    new: Path,
    *,
    control: Path | None = None,
    margin: float | None = None,
    ignore: Sequence[str] = (),
    scale: Sequence[str] = (),
) -> StartedComparison:
    """Pair the runs by fixture and sample, and write the manifest and the pairs to `folder`."""
    if margin is not None and not 0 < margin < 1:
        raise InputError(f"The margin is {margin:g}. Give a share between 0 and 1, such as 0.1 for 10%.")
    refuse_used_folder(folder)
    paths: dict[Arm, Path] = {"old": old, "new": new}
    if control:
        paths["control"] = control
    runs = read_arms(paths)

    blinder = Blinder(secrets.token_hex(32), ignore, tuple(scale))
    fixtures = []
    for name in runs["old"].fixtures:
        fixtures.append(blinder.add_fixture(name, {arm: run.fixtures[name] for arm, run in runs.items()}))
    file_names = {arm: str(path) for arm, path in paths.items()}
    manifest = Manifest(blinder.seed, file_names, margin, list(ignore), fixtures)
    started = write_comparison(folder, manifest, blinder.pairs)

    warnings = _field_warnings(list(runs.values()), ignore)
    if control and control.samefile(old):
        warnings.append("The control is the old run itself, so it measures no noise. Run the old arm again.")
    return {**started, "warnings": warnings}


def write_comparison(folder: Path, manifest: Manifest, pairs: list[Pair]) -> StartedComparison:
    """Write the manifest and the pairs to `folder`, and return the comparison's size."""
    folder.mkdir(parents=True, exist_ok=True)
    write_manifest(folder, manifest)
    with replacing(folder / PAIRS_FILE) as file:
        for pair in sorted(pairs, key=lambda pair: pair.pair):  # The ids are random, so this shuffles.
            file.write(jsontext.line(pair.to_json()))
    samples = [sample for fixture in manifest.fixtures for sample in fixture.change]
    return {
        "fixtures": len(manifest.fixtures),
        "pairs": len(samples),
        "identical": sum(sample.pair is None for sample in samples),
        "to_judge": len(pairs),
        "warnings": [],
    }


def refuse_used_folder(folder: Path) -> None:
    """Raise InputError if starting here would overwrite anything but a comparison that nobody has judged."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    judgements = folder / JUDGEMENTS_FILE
    if judgements.exists() and judgements.read_bytes().strip():
        raise InputError(
            f"{folder} already holds judgements, which are never overwritten. Use another folder."
        )
    if (folder / MANIFEST_FILE).exists():
        read_manifest(folder)  # This raises if the file is another program's.
    elif (folder / PAIRS_FILE).exists():
        raise InputError(
            f"{folder} holds {PAIRS_FILE} but no manifest, so it may be in use. Use another folder."
        )


class ArmRun(NamedTuple):
    """The run file of one arm."""

    path: Path
    fixtures: dict[str, Samples]  # by name


def read_arms(paths: dict[Arm, Path]) -> dict[Arm, ArmRun]:
    """Read each arm's run file. Raise InputError, naming the fixtures, if the runs cannot be paired."""
    runs = {}
    inputs = SharedValues()  # The arms have the same inputs, which can be large.
    for arm, path in paths.items():
        fixtures: dict[str, Samples] = {}
        for generation in read_run(path, inputs=inputs):
            fixtures.setdefault(generation.fixture, {})[generation.sample] = generation
        runs[arm] = ArmRun(path, fixtures)

    mismatches = []
    for arm, run in runs.items():
        if arm != "old":
            mismatches += _describe_mismatches(runs["old"], run)
    if mismatches:
        heading = "The runs cannot be paired. Run every arm on the same fixtures."
        raise InputError("\n".join([heading, *mismatches]))
    return runs


def _comparable(value: Json) -> str:
    """Encode a value for comparison, ignoring the order of keys. Python's `==` would take true for 1."""
    return json.dumps(value, sort_keys=True)


def _domains_of(*arms: Samples) -> set[str]:
    """Collect the domains that one fixture's generations name, in any of the arms."""
    return {generation.domain for samples in arms for generation in samples.values() if generation.domain}


def _describe_mismatches(old: ArmRun, other: ArmRun) -> list[str]:
    """Return a line for each way in which two runs fail to pair, with the fixtures that it affects."""
    only_in_old = []
    only_in_other = [quote(name) for name in other.fixtures if name not in old.fixtures]
    samples_differ = []
    input_differs = []
    domains_differ = []
    for name, old_samples in old.fixtures.items():
        if name not in other.fixtures:
            only_in_old.append(quote(name))
            continue
        other_samples = other.fixtures[name]
        if old_samples.keys() != other_samples.keys():
            samples_differ.append(
                f"{quote(name)} ({quote(list(old_samples))} and {quote(list(other_samples))})"
            )
        elif not _have_same_inputs(old_samples, other_samples):
            input_differs.append(quote(name))
        if len(_domains_of(old_samples, other_samples)) > 1:
            domains_differ.append(quote(name))

    both = f"{old.path} and {other.path}"
    problems = [
        (f"Missing from {other.path}", only_in_old),
        (f"Missing from {old.path}", only_in_other),
        (f"The samples differ between {both}", samples_differ),
        (f"The input differs between {both}", input_differs),
        (f"More than one domain in {both}", domains_differ),
    ]
    return [f"  {problem}: {join_names(names, _MAX_NAMES)}" for problem, names in problems if names]


def _have_same_inputs(old: Samples, other: Samples) -> bool:
    for sample, generation in old.items():
        other_input = other[sample].input
        if generation.input is not other_input and _comparable(generation.input) != _comparable(other_input):
            return False
    return True


@dataclass
class Blinder:
    """Collects the pairs to judge, fixture by fixture."""

    seed: str
    ignored_fields: Sequence[str]
    scale: tuple[str, ...] = ()
    spec: OutputSpec | None = None  # for the pairs that are added from now on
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
            domain=min(_domains_of(*arms.values()), default=None),
            change=change,
            control=control,
            masked=_masked_cases(arms["old"], arms["new"], change),
        )

    def _compare(self, old: Generation, other: Generation, arm: Arm) -> ComparedSample:
        """Add a pair of the old output and another arm's, unless they are identical."""
        old_passed, other_passed = _passed_in_each_arm(old, other)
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
        distinct = {_comparable(old_output), _comparable(new_output), _comparable(control_output)}
        if len(distinct) == 3:
            self._add_pair(old, "decoy", control_output, new_output)

    def _add_pair(self, old: Generation, role: str, first: Json, second: Json) -> tuple[str, Side]:
        """Add two outputs in a random order. Return the pair's id, and the side that `first` is on."""
        # The id and the order come from separate bytes of a keyed hash, so the id says nothing of the order.
        position = jsontext.encode([old.fixture, old.sample, role])
        digest = hmac.digest(self.seed.encode(), position, "sha256")
        pair_id = "p_" + digest[:_ID_BYTES].hex()
        if digest[-1] % 2:
            self.pairs.append(Pair(pair_id, old.input, second, first, self.scale, self.spec))
            return pair_id, "b"
        self.pairs.append(Pair(pair_id, old.input, first, second, self.scale, self.spec))
        return pair_id, "a"

    def _as_shown(self, output: Json) -> Json:
        """Return an output as a judge sees it: without the ignored fields, and with its keys sorted.

        Two prompts often put the keys in different orders, and that would tell a judge which is which.
        """
        if isinstance(output, dict):
            output = {name: value for name, value in output.items() if name not in self.ignored_fields}
        return json.loads(_comparable(output))


def _field_warnings(runs: Sequence[ArmRun], ignored_fields: Sequence[str]) -> list[str]:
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
    presence = [{name in output for output in outputs} for outputs in outputs_by_arm]
    if any(False in arm for arm in presence):
        return {True} in presence and {False} in presence
    values = [{_comparable(output[name]) for output in outputs} for outputs in outputs_by_arm]
    return all(len(arm) == 1 for arm in values) and any(arm != values[0] for arm in values)


def _passed_in_each_arm(old: Generation, other: Generation) -> tuple[bool | None, bool | None]:
    """Return whether each of two generations passed, counting only the cases that both ran.

    A case that was added between two runs is one that the model is known to fail.
    """
    if old.cases is None or other.cases is None or old.cases.keys() == other.cases.keys():
        return old.passed, other.passed
    common = old.cases.keys() & other.cases.keys()
    if not common:
        return None, None
    return all(old.cases[case] for case in common), all(other.cases[case] for case in common)


def _masked_cases(old: Samples, new: Samples, compared: list[ComparedSample]) -> list[str]:
    """List the cases that broke in a fixture that the floor cannot count, since the old arm failed it too."""
    if all(sample.old_passed for sample in compared):
        return []
    first_generation = next(iter(old.values()))
    masked = []
    for case in first_generation.cases or {}:
        if has_broken(_case_results(old, case), _case_results(new, case)):
            masked.append(case)
    return masked


def _case_results(samples: Samples, case: str) -> list[bool | None]:
    """List whether each sample passed one case, with None where it did not run the case."""
    return [(generation.cases or {}).get(case) for generation in samples.values()]

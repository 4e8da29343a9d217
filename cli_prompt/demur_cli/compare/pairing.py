"""Starting a comparison: from the runs to a manifest, and to pairs that do not tell a judge their arms."""

import hmac
import json
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypedDict

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.domain.kinds import OutputSpec
from demur.files.atomic import replacing
from demur.files.jsonl import SharedValues
from demur.files.run_file import Generation, read_run
from demur_cli.compare.differences import headline
from demur_cli.compare.judgements import JUDGEMENTS_FILE, PAIRS_FILE, Pair, Side
from demur_cli.compare.manifest import (
    MANIFEST_FILE,
    AnsweredPair,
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
Run = dict[str, Samples]  # by fixture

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
    paths: dict[Arm, Path] = {"old": old, "new": new}
    if control:
        paths["control"] = control
    runs = read_arms(paths)
    blinder = Blinder(ignore, scale)
    for name in runs["old"]:
        blinder.add_fixture(name, {arm: run[name] for arm, run in runs.items()})
    started = blinder.write(folder, {arm: str(path) for arm, path in paths.items()}, margin)

    for name in _revealing_fields(runs):
        if name not in ignore:
            started["warnings"].append(
                f"The output field {quote(name)} tells old from new. If it is no part of the answer, "
                f"start again with --ignore {quote(name)}."
            )
    if control and control.samefile(old):
        started["warnings"].append("The control is the old run itself, so it measures no noise.")
    return started


def refuse_used_folder(folder: Path) -> None:
    """Raise InputError if starting here would overwrite anything but a comparison that nobody has judged."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Name a folder.")
    judgements = folder / JUDGEMENTS_FILE
    if judgements.exists() and judgements.read_bytes().strip():
        raise InputError(f"{folder} holds judgements, which are never overwritten. Use another folder.")
    if (folder / MANIFEST_FILE).exists():
        read_manifest(folder)  # This raises if the file is another program's.
    elif (folder / PAIRS_FILE).exists():
        raise InputError(f"{folder} holds {PAIRS_FILE}, which judges may be reading. Use another folder.")


def read_arms(paths: dict[Arm, Path]) -> dict[Arm, Run]:
    """Read each arm's run file. Raise InputError, naming the fixtures, if the runs cannot be paired."""
    runs: dict[Arm, Run] = {arm: {} for arm in paths}
    inputs = SharedValues()  # The arms have the same inputs, which can be large.
    for arm, path in paths.items():
        for generation in read_run(path, inputs=inputs):
            runs[arm].setdefault(generation.fixture, {})[generation.sample] = generation

    names_by_problem = defaultdict(list)
    for arm in list(paths)[1:]:
        for name in runs["old"] | runs[arm]:
            problem = _mismatch(runs["old"].get(name), runs[arm].get(name))
            if problem:
                names_by_problem[f"{paths[arm]} {problem}"].append(quote(name))
    if names_by_problem:
        lines = [f"{problem}: {join_names(names, _MAX_NAMES)}" for problem, names in names_by_problem.items()]
        heading = f"The runs cannot be paired. Run each version on the same fixtures as {paths['old']}."
        raise InputError("\n  ".join([heading, *lines]))
    return runs


def _mismatch(old: Samples | None, other: Samples | None) -> str | None:
    """Say what keeps another run's samples of a fixture from pairing with the old run's, if anything does."""
    if other is None:
        return "lacks"
    if old is None:
        return "adds"
    if old.keys() != other.keys():
        return "has other samples of"
    for sample in old:
        old_input, other_input = old[sample].input, other[sample].input
        if old_input is not other_input and _comparable(old_input) != _comparable(other_input):
            return "has another input for"
    if len(_domains_of(old, other)) > 1:
        return "has another domain for"
    return None


def _comparable(value: Json) -> str:
    """Encode a value for comparison, ignoring the order of keys. Python's `==` would take true for 1."""
    return json.dumps(value, sort_keys=True)


def _domains_of(*arms: Samples) -> set[str]:
    """Collect the domains that one fixture's generations name, in any of the arms."""
    return {generation.domain for samples in arms for generation in samples.values() if generation.domain}


def _revealing_fields(runs: dict[Arm, Run]) -> Iterator[str]:
    """Find the output fields that only some arms have, or for which each arm has a constant of its own."""
    arms = []
    for run in runs.values():
        outputs = [generation.output for samples in run.values() for generation in samples.values()]
        arms.append([output for output in outputs if isinstance(output, dict)])
    if min(map(len, arms)) < _MIN_OUTPUTS_TO_TELL:
        return
    for name in sorted({name for outputs in arms for output in outputs for name in output}):
        presence = [{name in output for output in outputs} for outputs in arms]
        values = [{_comparable(output.get(name)) for output in outputs} for outputs in arms]
        has_own_constant = all(len(arm) == 1 for arm in values) and len(set().union(*values)) > 1
        if has_own_constant or ({True} in presence and {False} in presence):
            yield name


class Blinder:
    """Collects a comparison fixture by fixture: the pairs to judge, and what the manifest keeps of them."""

    def __init__(self, ignored_fields: Sequence[str] = (), scale: Sequence[str] = ()) -> None:
        self.spec: OutputSpec | None = None  # for the pairs that are added from now on
        self.answered: list[AnsweredPair] = []
        self._seed = secrets.token_hex(32)
        self._ignored = list(ignored_fields)
        self._scale = tuple(scale)
        self._fixtures: list[ComparedFixture] = []
        self._pairs: list[Pair] = []

    def add_fixture(self, name: str, arms: dict[Arm, Samples]) -> None:
        """Add the pairs of one fixture."""
        change = []
        control = []
        for sample, old in arms["old"].items():
            change.append(self._compare(old, arms["new"][sample], "new"))
            if "control" not in arms:
                continue
            control.append(self._compare(old, arms["control"][sample], "control"))
            if change[-1]["pair"] and control[-1]["pair"]:
                # A judge who met the old output in both pairs would know its arm. This third pair, which is
                # never counted, makes every output come up twice.
                self._compare(arms["control"][sample], arms["new"][sample], "decoy")
        has_failed = not all(compared["old_passed"] for compared in change)
        fixture = ComparedFixture(
            name=name,
            title=headline(old.input),
            domain=min(_domains_of(*arms.values()), default=None),
            change=change,
            control=control,
            masked=list(_broken_cases(arms["old"], arms["new"])) if has_failed else [],
        )
        self._fixtures.append(fixture)

    def write(self, folder: Path, runs: dict[Arm, str], margin: float | None = None) -> StartedComparison:
        """Write the manifest and the pairs to `folder`, and return the comparison's size."""
        refuse_used_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        manifest = Manifest(
            seed=self._seed,
            runs=runs,
            margin=margin,
            ignored=self._ignored,
            fixtures=self._fixtures,
            answered=self.answered,
        )
        write_manifest(folder, manifest)
        with replacing(folder / PAIRS_FILE) as file:
            for pair in sorted(self._pairs, key=lambda pair: pair.pair):  # Random ids make this a shuffle.
                file.write(jsontext.line(pair.to_json()))
        samples = [sample for fixture in self._fixtures for sample in fixture["change"]]
        return {
            "fixtures": len(self._fixtures),
            "pairs": len(samples),
            "identical": sum(sample["pair"] is None for sample in samples),
            "to_judge": len(self._pairs),
            "warnings": [],
        }

    def _compare(self, old: Generation, other: Generation, role: str) -> ComparedSample:
        """Add a pair of two outputs in a random order, unless they are identical."""
        pair_id: str | None = None
        old_side: Side | None = None
        a, b = self._as_shown(old.output), self._as_shown(other.output)
        if _comparable(a) != _comparable(b):
            # The id and the order come from separate bytes of a keyed hash, so the id tells no side.
            position = jsontext.encode([old.fixture, old.sample, role])
            digest = hmac.digest(self._seed.encode(), position, "sha256")
            pair_id = "p_" + digest[:_ID_BYTES].hex()
            old_side = "b" if digest[-1] % 2 else "a"
            if old_side == "b":
                a, b = b, a
            self._pairs.append(Pair(pair_id, old.input, a, b, self._scale, self.spec))
        old_passed, other_passed = _passed_in_each_arm(old, other)
        return ComparedSample(
            pair=pair_id,
            old_side=old_side,
            old_passed=old_passed,
            other_passed=other_passed,
            sample=old.sample,
        )

    def _as_shown(self, output: Json) -> Json:
        """Return an output as a judge sees it: without the ignored fields, and with its keys sorted.

        Two prompts often put the keys in different orders, and that would tell a judge which is which.
        """
        if isinstance(output, dict):
            output = {name: value for name, value in output.items() if name not in self._ignored}
        return json.loads(_comparable(output))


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


def _broken_cases(old: Samples, new: Samples) -> Iterator[str]:
    """Find the single cases of a fixture that the new arm broke."""
    for case in next(iter(old.values())).cases or {}:
        before, after = ([(each.cases or {}).get(case) for each in arm.values()] for arm in (old, new))
        if has_broken(before, after):
            yield case

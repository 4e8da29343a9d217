"""Pairing runs by fixture and sample, so that a judge cannot tell which output came from which."""

import hmac
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.files.atomic import replacing
from demur.files.run_file import Generation, read_run
from demur_cli.compare.differences import headline
from demur_cli.compare.figures import broke
from demur_cli.compare.judgements import JUDGEMENTS, PAIRS, Pair
from demur_cli.compare.manifest import (
    CONTROL,
    MANIFEST,
    NEW,
    OLD,
    Fixture,
    Manifest,
    Trial,
    read_manifest,
    write_manifest,
)
from demur_cli.formatting import few

Samples = dict[int | str, Generation]
Arm = dict[str, Samples]

_MOST_NAMES = 20
_ENOUGH_TO_TELL = 6  # generations, before a field that never varies looks like a label


@dataclass(frozen=True)
class Started:
    manifest: Manifest
    pairs: list[Pair]
    warnings: list[str]


def start(
    folder: Path,
    old: Path,
    new: Path,
    *,
    control: Path | None = None,
    margin: float | None = None,
    ignore: Sequence[str] = (),
) -> Started:
    if margin is not None and not 0 < margin < 1:
        raise InputError(f"The margin is {margin:g}. Give a share between 0 and 1, such as 0.1 for 10%.")
    _check_unused(folder)
    paths = {OLD: old, NEW: new} | ({CONTROL: control} if control else {})
    arms = {arm: _by_fixture(read_run(path)) for arm, path in paths.items()}
    if faults := [fault for arm in list(arms)[1:] for fault in _mismatches(arms, paths, arm)]:
        raise InputError(
            "\n".join(["The runs cannot be paired. Run every arm on the same fixtures.", *faults])
        )

    blinder = _Blinder(secrets.token_hex(32), ignore)
    fixtures = [blinder.fixture(name, {arm: arms[arm][name] for arm in arms}) for name in arms[OLD]]
    runs = {arm: str(path) for arm, path in paths.items()}
    manifest = Manifest(blinder.seed, runs, margin, list(ignore), fixtures)
    pairs = sorted(blinder.pairs, key=lambda pair: pair.pair)  # the ids are random, so this shuffles

    folder.mkdir(parents=True, exist_ok=True)
    write_manifest(folder, manifest)
    with replacing(folder / PAIRS) as file:
        file.writelines(jsontext.line(vars(pair)) for pair in pairs)
    return Started(manifest, pairs, _warnings(arms, paths, ignore))


def _check_unused(folder: Path) -> None:
    """A comparison that nobody has judged may be started again. Nothing else is overwritten."""
    judgements = folder / JUDGEMENTS
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder with --out.")
    if judgements.exists() and judgements.read_bytes().strip():
        raise InputError(
            f"{folder} already holds judgements, which are never overwritten. Use another --out."
        )
    if (folder / MANIFEST).exists():
        read_manifest(folder)
    elif (folder / PAIRS).exists():
        raise InputError(f"{folder} holds {PAIRS} but no manifest, so it may be in use. Use another --out.")


def _by_fixture(generations: Iterable[Generation]) -> Arm:
    arm: Arm = {}
    for generation in generations:
        arm.setdefault(generation.fixture, {})[generation.sample] = generation
    return arm


def _ordered(value: Json) -> Json:
    """With its keys sorted: two prompts often order them differently, and that would name the arm."""
    if isinstance(value, dict):
        pairs = sorted(((key, _ordered(child)) for key, child in value.items()), key=lambda pair: pair[0])
        return (
            jsontext.ObjectWithRepeatedKey(pairs)
            if isinstance(value, jsontext.ObjectWithRepeatedKey)
            else dict(pairs)
        )
    return [_ordered(child) for child in value] if isinstance(value, list) else value


def _text(value: Json) -> bytes:
    """For comparing values. Python's own equality takes true for 1."""
    return jsontext.encode(_ordered(value))


def _domains(*arms: Samples) -> set[str]:
    return {g.domain for samples in arms for g in samples.values() if g.domain}


def _mismatches(arms: dict[str, Arm], paths: dict[str, Path], arm: str) -> list[str]:
    old, other = arms[OLD], arms[arm]
    both = f"{paths[OLD]} and {paths[arm]}"
    shared = [name for name in old if name in other]
    uneven = dict.fromkeys(name for name in shared if old[name].keys() != other[name].keys())
    found = {
        f"Missing from {paths[arm]}": [quote(name) for name in old if name not in other],
        f"Missing from {paths[OLD]}": [quote(name) for name in other if name not in old],
        f"The samples differ between {both}": [
            f"{quote(name)} ({quote(list(old[name]))} and {quote(list(other[name]))})" for name in uneven
        ],
        f"The input differs between {both}": [
            quote(name)
            for name in shared
            if name not in uneven
            and any(_text(g.input) != _text(other[name][sample].input) for sample, g in old[name].items())
        ],
        f"More than one domain in {both}": [
            quote(name) for name in shared if len(_domains(old[name], other[name])) > 1
        ],
    }
    return [f"  {what}: {few(names, _MOST_NAMES)}" for what, names in found.items() if names]


@dataclass
class _Blinder:
    seed: str
    ignore: Sequence[str]
    pairs: list[Pair] = field(default_factory=list)

    def fixture(self, name: str, arms: dict[str, Samples]) -> Fixture:
        trials: dict[str, list[Trial]] = {NEW: [], CONTROL: []}
        for sample, old in arms[OLD].items():
            outputs = {arm: self._shown(samples[sample].output) for arm, samples in arms.items()}
            for arm in list(arms)[1:]:
                pair, old_side = self._ask([name, sample, arm], old.input, outputs[OLD], outputs[arm])
                trials[arm].append(Trial(pair, old_side, *_passed(old, arms[arm][sample]), sample))
            if len({_text(output) for output in outputs.values()}) == 3:
                # The old output is in two pairs now, and a judge who met it twice would know its arm.
                # A third pair, which is never counted, makes every output come up twice.
                self._ask([name, sample, "decoy"], old.input, outputs[CONTROL], outputs[NEW])
        domain = min(_domains(*arms.values()), default=None)
        masked = _masked(arms[OLD], arms[NEW], trials[NEW])
        return Fixture(name, headline(old.input), domain, trials[NEW], trials[CONTROL], masked)

    def _shown(self, output: Json) -> Json:
        if isinstance(output, dict) and not output.keys().isdisjoint(self.ignore):
            output = {key: value for key, value in output.items() if key not in self.ignore}
        return _ordered(output)

    def _ask(self, place: Json, input: Json, first: Json, second: Json) -> tuple[str | None, str | None]:
        """Add a pair unless its outputs are identical. Gives its id, and the side that `first` is on."""
        if jsontext.encode(first) == jsontext.encode(second):
            return None, None
        # A keyed hash, so that the ids which judges see say nothing of the bit that chooses the sides.
        draw = hmac.digest(self.seed.encode(), jsontext.encode(place), "sha256")
        id, swap = "p_" + draw[:8].hex(), draw[-1] % 2
        self.pairs.append(Pair(id, input, second, first) if swap else Pair(id, input, first, second))
        return id, "b" if swap else "a"


def _passed(old: Generation, other: Generation) -> tuple[bool | None, bool | None]:
    """A case added between two runs fails by construction, so only the cases that both ran can count."""
    if old.cases is None or other.cases is None or old.cases.keys() == other.cases.keys():
        return old.passed, other.passed
    shared = old.cases.keys() & other.cases.keys()
    if not shared:
        return None, None
    return all(old.cases[case] for case in shared), all(other.cases[case] for case in shared)


def _masked(old: Samples, new: Samples, trials: list[Trial]) -> list[str]:
    def results(samples: Samples, case: str) -> list[bool | None]:
        return [(generation.cases or {}).get(case) for generation in samples.values()]

    if all(trial.old_passed for trial in trials):
        return []
    cases = next(iter(old.values())).cases or {}
    return [case for case in cases if broke(results(old, case), results(new, case))]


def _warnings(arms: dict[str, Arm], paths: dict[str, Path], ignore: Sequence[str]) -> list[str]:
    outputs = {arm: [g.output for samples in arms[arm].values() for g in samples.values()] for arm in arms}
    objects = {arm: [output for output in outputs[arm] if isinstance(output, dict)] for arm in arms}
    keys = dict.fromkeys(key for arm in arms for output in objects[arm] for key in output)
    warnings = [
        f"No output has the field {quote(key)}, so --ignore did nothing." for key in ignore if key not in keys
    ]
    if all(len(found) >= _ENOUGH_TO_TELL for found in objects.values()):
        warnings += [
            f"The output field {quote(key)} tells the arms apart. If it is no part of the answer, "
            f"start again with --ignore {quote(key)}."
            for key in keys
            if key not in ignore and _gives_away(key, list(objects.values()))
        ]
    if CONTROL in paths and paths[CONTROL].samefile(paths[OLD]):
        warnings.append("The control is the old run itself, so it measures no noise. Run the old arm again.")
    return warnings


def _gives_away(key: str, arms: list[list[jsontext.JsonObject]]) -> bool:
    """Whether one arm always has this field and another never, or each arm has its own fixed value."""
    has = [{key in output for output in outputs} for outputs in arms]
    if {True} in has and {False} in has:
        return True
    if any(False in found for found in has):
        return False
    values = [frozenset(_text(output[key]) for output in outputs) for outputs in arms]
    return all(len(found) == 1 for found in values) and len(set(values)) > 1

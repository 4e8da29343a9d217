"""Reading the runs that are to be compared, and making sure that they can be paired."""

from dataclasses import dataclass
from pathlib import Path

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.files.run_file import Generation, read_run
from demur.files.sharing import SharedValues
from demur_cli.compare.manifest import Arm
from demur_cli.formatting import join_names

Samples = dict[int | str, Generation]  # one fixture's generations in one run, by sample

_MAX_NAMES = 20


@dataclass(frozen=True)
class ArmRun:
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


def with_sorted_keys(value: Json) -> Json:
    """Copy a JSON value with its keys sorted.

    Two prompts often put the keys in different orders, and that would tell a judge which is which.
    """
    if isinstance(value, list):
        return [with_sorted_keys(child) for child in value]
    if not isinstance(value, dict):
        return value
    entries = [(key, with_sorted_keys(child)) for key, child in value.items()]
    entries.sort(key=lambda entry: entry[0])
    if isinstance(value, jsontext.ObjectWithRepeatedKey):
        return jsontext.ObjectWithRepeatedKey(entries)
    return dict(entries)


def comparable(value: Json) -> bytes:
    """Encode a JSON value for comparison, ignoring the order of keys. Python's `==` would take true for 1."""
    return jsontext.encode(with_sorted_keys(value))


def domains_of(*arms: Samples) -> set[str]:
    """Collect the domains that one fixture's generations name, in any of the arms."""
    domains = set()
    for samples in arms:
        for generation in samples.values():
            if generation.domain:
                domains.add(generation.domain)
    return domains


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
        if len(domains_of(old_samples, other_samples)) > 1:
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
        if generation.input is not other_input and comparable(generation.input) != comparable(other_input):
            return False
    return True

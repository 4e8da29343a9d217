"""The floor: whether the new arm still passes the checks that the old arm passed.

It needs no judge, and no amount of noise excuses a fixture that broke.
"""

from collections.abc import Mapping, Sequence

from demur.files.run_file import Generation
from demur_cli.compare.arms import Samples
from demur_cli.compare.manifest import ComparedSample
from demur_cli.compare.result import Floor


def passed_in_each_arm(old: Generation, other: Generation) -> tuple[bool | None, bool | None]:
    """Return whether each of two generations passed, counting only the cases that both ran.

    A case that was added between two runs is one that the model is known to fail.
    """
    if old.cases is None or other.cases is None or old.cases.keys() == other.cases.keys():
        return old.passed, other.passed
    common = old.cases.keys() & other.cases.keys()
    if not common:
        return None, None
    return all(old.cases[case] for case in common), all(other.cases[case] for case in common)


def masked_cases(old: Samples, new: Samples, compared: list[ComparedSample]) -> list[str]:
    """List the cases that broke in a fixture that the floor cannot count, since the old arm failed it too."""
    if all(sample.old_passed for sample in compared):
        return []
    first_generation = next(iter(old.values()))
    masked = []
    for case in first_generation.cases or {}:
        if _broke(_case_results(old, case), _case_results(new, case)):
            masked.append(case)
    return masked


def count_floor(fixtures: Mapping[str, list[ComparedSample]]) -> Floor:
    """Find the fixtures that the other arm broke or fixed. `fixtures` has the samples of each, by name."""
    broken = []
    fixed = []
    checked = checked_in_one_arm = always_failed = 0
    for name, samples in fixtures.items():
        old = [sample.old_passed for sample in samples]
        other = [sample.other_passed for sample in samples]
        if _has_checks(old) and _has_checks(other):
            checked += 1
        elif _has_checks(old) or _has_checks(other):
            checked_in_one_arm += 1
        if set(old + other) == {False}:
            always_failed += 1
        if _broke(old, other):
            broken.append(name)
        elif _broke(other, old):
            fixed.append(name)
    return {
        "new_broke": len(broken),
        "new_fixed": len(fixed),
        "checked": checked,
        "checked_in_one_arm": checked_in_one_arm,
        "always_failed": always_failed,
        "broke": broken,
        "fixed": fixed,
    }


def _broke(before: Sequence[bool | None], after: Sequence[bool | None]) -> bool:
    """Return whether every sample passed before, and most samples failed after."""
    return all(before) and 2 * after.count(False) > len(after)


def _has_checks(results: Sequence[bool | None]) -> bool:
    return True in results or False in results


def _case_results(samples: Samples, case: str) -> list[bool | None]:
    """List whether each sample passed one case, with None where it did not run the case."""
    results = []
    for generation in samples.values():
        cases = generation.cases or {}
        results.append(cases.get(case))
    return results

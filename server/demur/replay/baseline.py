"""The baseline: the outcome of each case in the last run that someone accepted."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Final, Literal

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.files.atomic import replacing
from demur.files.text import open_unicode
from demur.replay.results import ERROR, FAILED, INVALID, PASSED, CaseOutcome, CaseResult

FORMAT: Final = 1

Baseline = Mapping[str, CaseOutcome]  # by case id

BaselineChange = Literal["regression", "known", "new", "fixed"]
REGRESSION: Final = "regression"  # worse than in the baseline
KNOWN: Final = "known"  # failing, but no worse than in the baseline
NEW: Final = "new"  # not in the baseline
FIXED: Final = "fixed"  # passing, which it did not in the baseline

# Going from a wrong answer to an invalid one is a regression too. Otherwise a function that returned
# nothing but rubbish would pass a file of known failures.
_BEST_TO_WORST: Final[tuple[CaseOutcome, ...]] = (PASSED, FAILED, INVALID)


def read_baseline(path: Path) -> Baseline:
    """Read and validate a baseline file."""
    content = _read_json(path)
    if not isinstance(content, dict) or not isinstance(content.get("baseline"), dict):
        raise InputError(f"{path} is not a baseline. Name a file that --accept wrote, or a new one.")

    version = content.get("format")
    if version != FORMAT:
        fix = f'Write "format": {FORMAT}.'
        if type(version) is int:
            fix = "Upgrade Demur."
        raise InputError(f"{path} has the format {quote(version)}, and this Demur reads {FORMAT}. {fix}")

    outcomes = content["baseline"]
    if isinstance(outcomes, jsontext.ObjectWithRepeatedKey):  # as after a merge that kept both sides
        [(repeated, _)] = Counter(id for id, _ in outcomes.items()).most_common(1)
        raise InputError(f"{path} names {quote(repeated)} twice. Keep one of its lines.")
    for id, outcome in outcomes.items():
        if outcome not in _BEST_TO_WORST:
            raise InputError(
                f"{path} gives {quote(id)} as {quote(outcome)}. Use {', '.join(_BEST_TO_WORST)}."
            )
    return dict(outcomes)


def following_renames(baseline: Baseline, cases: Iterable[Case]) -> Baseline:
    """Give each case that replaces others, after a verdict was renamed, the outcome that they had.

    Where a merge has made one case of several, it gets their best outcome, so that no guard is lost.
    """
    followed = dict(baseline)
    for case in cases:
        ids = [case.id, *case.line.get("replaces", ())]
        outcomes = [baseline[id] for id in ids if id in baseline]
        if outcomes:
            followed[case.id] = min(outcomes, key=_BEST_TO_WORST.index)
    return followed


def write_baseline(path: Path, baseline: Baseline) -> None:
    """Write a baseline file. It is sorted and has no date, so that a diff shows just what was accepted."""
    content = {"format": FORMAT, "baseline": dict(sorted(baseline.items()))}
    with replacing(path) as file:
        file.write(json.dumps(content, indent=2).encode() + b"\n")


def updated_baseline(old: Baseline, results: Iterable[CaseResult], ids_in_force: Iterable[str]) -> Baseline:
    """Build the baseline that accepts these results.

    A case that was not replayed, or met an error, keeps its old outcome. A withdrawn case is dropped.
    """
    baseline = {id: old[id] for id in ids_in_force if id in old}
    for result in results:
        if result.outcome != ERROR:
            baseline[result.case.id] = result.outcome
    return baseline


def change_from(baseline: Baseline, result: CaseResult) -> BaselineChange | None:
    """Compare a result with the baseline. Return None if it still passes, or if an error hides the answer."""
    before = baseline.get(result.case.id)
    now = result.outcome
    if before is None:
        return NEW
    if now == ERROR or now == before == PASSED:
        return None
    if now == PASSED:
        return FIXED
    if _BEST_TO_WORST.index(now) > _BEST_TO_WORST.index(before):
        return REGRESSION
    return KNOWN


def _read_json(path: Path) -> Json:
    try:
        with open_unicode(path) as text:
            return jsontext.loads(text.read().removeprefix("\ufeff"))
    except FileNotFoundError:
        message = f"There is no baseline at {path}. Write it with --baseline {path} --accept."
    except OSError as error:
        message = f"Cannot read {path}: {error.strerror}."
    except InputError as error:
        message = f"{path} is not a baseline. {error} Name another file, or mend this one."
    raise InputError(message)

"""The baseline: how each case stood when someone last accepted a run."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.files.atomic import replacing
from demur.files.byte_order import marked_encoding
from demur.replay.results import ERROR, FAILED, INVALID, PASSED, Result

FORMAT = 1
REGRESSION, KNOWN, NEW, FIXED = "regression", "known", "new", "fixed"

Baseline = Mapping[str, str]  # case id -> outcome

# Best first. A wrong answer that turns into no usable answer is a regression too, or a function that
# returned nothing but rubbish would pass a file of known failures.
_OUTCOMES = (PASSED, FAILED, INVALID)


def read_baseline(path: Path) -> Baseline:
    try:
        content = jsontext.loads(_decoded(path.read_bytes()))
    except FileNotFoundError:
        raise InputError(
            f"There is no baseline at {path}. Write it with --baseline {path} --accept."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except InputError as error:
        raise InputError(f"{path} is not a baseline. {error} Name another file, or mend this one.") from None
    if not isinstance(content, dict) or not isinstance(content.get("baseline"), dict):
        raise InputError(f"{path} is not a baseline. Name a file that --accept wrote, or a new one.")
    if content.get("format") != FORMAT:
        found = content.get("format")
        fix = "Upgrade Demur." if type(found) is int else f'Write "format": {FORMAT}.'
        raise InputError(f"{path} has the format {quote(found)}, and this Demur reads {FORMAT}. {fix}")
    if isinstance(content["baseline"], jsontext.ObjectWithRepeatedKey):  # a merge that kept both sides
        ids = Counter(id for id, _ in content["baseline"].items())
        raise InputError(f"{path} names {quote(ids.most_common(1)[0][0])} twice. Keep one of its lines.")
    for id, outcome in content["baseline"].items():
        if outcome not in _OUTCOMES:
            raise InputError(f"{path} gives {quote(id)} as {quote(outcome)}. Use {', '.join(_OUTCOMES)}.")
    return dict(content["baseline"])


def _decoded(data: bytes) -> str:
    """UTF-8, or UTF-16 as Windows shells write it."""
    return data.decode(marked_encoding(data) or "utf-8", "replace")


def write_baseline(path: Path, baseline: Baseline) -> None:
    """Sorted, a case to a line and with no date, so that a diff shows exactly what was accepted."""
    content = {"format": FORMAT, "baseline": dict(sorted(baseline.items()))}
    with replacing(path) as file:
        file.write(json.dumps(content, indent=2).encode() + b"\n")


def accepted(before: Baseline, results: Iterable[Result], in_force: Iterable[str]) -> Baseline:
    """A case that was not replayed, or met an error, keeps its entry. A withdrawn one loses it."""
    kept = {id: before[id] for id in in_force if id in before}
    return kept | {result.case.id: result.outcome for result in results if result.outcome != ERROR}


def change(result: Result, baseline: Baseline) -> str | None:
    """None for a case that still passes, or that the baseline holds and an error kept from being judged."""
    before, now = baseline.get(result.case.id), result.outcome
    if before is None:
        return NEW
    if now == ERROR:
        return None
    if now == PASSED:
        return None if before == PASSED else FIXED
    return REGRESSION if _OUTCOMES.index(now) > _OUTCOMES.index(before) else KNOWN

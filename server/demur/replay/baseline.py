"""The baseline: how each case did in the last run that someone accepted."""

import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Final, NamedTuple, cast

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.files.atomic import replacing
from demur.files.jsonl import read_lines
from demur.replay.results import ERROR, FAILED, INVALID, PASSED, CaseOutcome, CaseResult

FORMAT: Final = 2  # format 1 has outcomes without counts, which this one allows too

_WORST_TO_BEST: Final = (INVALID, FAILED, PASSED)
_ENTRY = re.compile(r"(passed|failed|invalid)(?: (\d{1,6})/(\d{1,6}))?")
_ENTRY_LINE = re.compile(r'^\s*("(?:[^"\\\n]|\\["\\/bfnrt]|\\u\w{4})*"): "([\w /]*)",?\s*$', re.MULTILINE)
_CONFLICT_MARK = re.compile(r"^(<{7}|>{7})", re.MULTILINE)
_COMMON_ANCESTOR = re.compile(r"^\|{7}.*?^={7}", re.MULTILINE | re.DOTALL)  # in git's diff3 style


class Accepted(NamedTuple):
    """A case's accepted outcome, and how many of its calls passed. `calls` is 0 if nobody counted."""

    outcome: CaseOutcome
    passes: int = 0
    calls: int = 0

    def __str__(self) -> str:
        if not self.calls:
            return self.outcome
        return f"{self.outcome} {self.passes}/{self.calls}"

    def or_assumed(self) -> "Accepted":
        """Fill in missing counts. A case that was seen to pass once is taken to pass 14 calls in 15."""
        if self.calls:
            return self
        return Accepted(self.outcome, 14 if self.outcome == PASSED else 0, 15)

    @property
    def pass_rate(self) -> float:
        """The share of its calls that the case passed, or is taken to."""
        _, passes, calls = self.or_assumed()
        return passes / calls


Baseline = Mapping[str, Accepted]  # by case id


def read_baseline(path: Path, cases: Iterable[Case] = ()) -> Baseline:
    """Read and validate a baseline. A case that replaces others, after a rename, takes their best entry."""
    text = _read_text(path)
    if _CONFLICT_MARK.search(text):
        raise InputError(
            f"{path} has the marks of a git conflict. Keeping one side would drop the guards of the other. "
            "To keep both, run `demur check` once with --merge."
        )
    try:
        content = json.loads(text, object_pairs_hook=tuple)  # as pairs, because a merge can repeat an id
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a baseline: {error}. Name another file, or mend this one.") from None
    parts = dict(content) if isinstance(content, tuple) else {}
    if not isinstance(parts.get("baseline"), tuple):
        raise InputError(f"{path} is not a baseline. Name a file that --accept wrote, or a new one.")
    if parts.get("format") not in (1, FORMAT):
        raise InputError(f"{path} has the format {quote(parts.get('format'))}. Upgrade Demur to read it.")
    entries = dict(parts["baseline"])
    replaced = [(case.id, old) for case in cases for old in case.line.get("replaces", ())]
    inherited = [(id, entries[old]) for id, old in replaced if old in entries]
    return _from_entries(path, [*parts["baseline"], *inherited])


def resolve_conflict(path: Path) -> None:
    """Rewrite a baseline that git could not merge, so that it has the guards of both sides."""
    text = _read_text(path)
    if _CONFLICT_MARK.search(text) and '"baseline": {' in text:
        lines = _ENTRY_LINE.findall(_COMMON_ANCESTOR.sub("", text))
        write_baseline(path, _from_entries(path, [(json.loads(id), entry) for id, entry in lines]))


def write_baseline(path: Path, baseline: Baseline) -> None:
    """Write a baseline file. It is sorted and has no date, so that a diff shows just what was accepted."""
    content = {"format": FORMAT, "baseline": {id: str(baseline[id]) for id in sorted(baseline)}}
    with replacing(path) as file:
        file.write(json.dumps(content, indent=2).encode() + b"\n")


def updated_baseline(old: Baseline, results: Iterable[CaseResult], in_force: Iterable[Case]) -> Baseline:
    """Build the baseline that accepts these results.

    A case that was not replayed, or met an error, keeps its old entry. A withdrawn case is dropped.
    """
    baseline = {case.id: old[case.id] for case in in_force if case.id in old}
    for result in results:
        if result.outcome != ERROR:
            baseline[result.case.id] = Accepted(result.outcome, result.count(PASSED), len(result.samples))
    return baseline


def _from_entries(path: Path, entries: Iterable[tuple[str, Json]]) -> Baseline:
    """Parse each case's entry. Of two for one case the better stays, so that no guard is lost."""
    baseline: dict[str, Accepted] = {}
    for id, entry in entries:
        match = _ENTRY.fullmatch(str(entry))
        if not match or int(match[2] or 0) > int(match[3] or 0):
            raise InputError(
                f"{path} gives {quote(id)} as {quote(entry)}. Use passed, failed or invalid, "
                'with or without counts, as in "passed 4/5".'
            )
        accepted = Accepted(cast(CaseOutcome, match[1]), int(match[2] or 0), int(match[3] or 0))
        rivals = [accepted, baseline.get(id, accepted)]
        baseline[id] = max(rivals, key=lambda each: (_WORST_TO_BEST.index(each.outcome), each.pass_rate))
    return baseline


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"There is no baseline at {path}. Write it with --baseline {path} --accept.")
    return "".join(read_lines(path)).removeprefix("\ufeff")

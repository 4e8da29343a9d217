"""The manifest: the key to a comparison, which says which output came from which arm. No judge reads it.

These types are the file's own form, so their fields can never be renamed.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final, Literal, NotRequired, TypedDict, cast

from demur.domain.errors import InputError
from demur.files.atomic import replacing
from demur_cli.compare.judgements import Side

MANIFEST_FILE: Final = "manifest.json"
FORMAT: Final = 1

# One of the runs that are compared. The control is a second run of the old prompt.
Arm = Literal["old", "new", "control"]

# What the new arm does to what reviewers disagreed with (the first two), or agreed with.
AnsweredOutcome = Literal["fixed", "still_wrong", "kept", "broke"]


class ComparedSample(TypedDict):
    """One sample of one fixture, in the old arm and in one other arm."""

    pair: str | None  # the id of its pair, or None if the outputs are identical and so nobody is asked
    old_side: Side | None
    old_passed: bool | None  # whether the output met its checks, or None if it has none
    other_passed: bool | None
    sample: int | str


class ComparedFixture(TypedDict):
    """One input of the runs, with all its samples."""

    name: str
    title: str  # a line of its input, since `demur check` names a fixture by a hash
    domain: str | None
    change: list[ComparedSample]  # the old arm against the new one
    control: list[ComparedSample]  # the old arm against the control
    masked: list[str]  # the ids of cases that broke, where the old arm already failed the fixture as a whole


class AnsweredPair(TypedDict):
    """A pair of stored traffic that reviewers' answers decide, and that no judge is asked about."""

    fixture: str
    title: str
    domain: str | None
    outcome: AnsweredOutcome
    changes: list[str]  # the direction of each


class Manifest(TypedDict):
    """All that is fixed when a comparison starts."""

    seed: str  # the secret from which the pairs' ids and sides were drawn
    runs: dict[Arm, str]  # the name of each arm's file
    margin: float | None
    ignored: list[str]  # the output fields that were left out
    fixtures: list[ComparedFixture]
    answered: NotRequired[list[AnsweredPair]]


def has_broken(before: Sequence[bool | None], after: Sequence[bool | None]) -> bool:
    """Return whether every sample met its checks before, and most samples failed them after."""
    return all(before) and 2 * after.count(False) > len(after)


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Write a comparison's manifest, with a digest that shows any later edit."""
    stored = {"format": FORMAT, **manifest}
    stored["sha256"] = _digest(stored)
    with replacing(folder / MANIFEST_FILE) as file:
        file.write(json.dumps(stored).encode() + b"\n")


def read_manifest(folder: Path) -> Manifest:
    """Read a comparison's manifest. Raise InputError if it is missing, edited, or not Demur's."""
    path = folder / MANIFEST_FILE
    if not path.is_file():
        raise InputError(
            f"There is no {path}. Put it back if it was kept from the judges, "
            f"or begin with: demur compare start OLD NEW --out {folder}"
        )
    with suppress(ValueError, KeyError, TypeError):
        stored = json.loads(path.read_bytes())
        if stored["format"] <= FORMAT and stored.pop("sha256") == _digest(stored):
            return cast(Manifest, stored)
    raise InputError(
        f"{path} has been edited, or comes from another program or a newer Demur. "
        "The runs and the margin are fixed at the start, so restore it, or use another folder."
    )


def _digest(stored: Mapping[str, object]) -> str:
    """Hash the fields, to catch a slip or a second thought about the margin. This is no signature."""
    return hashlib.sha256(json.dumps(stored, sort_keys=True).encode()).hexdigest()

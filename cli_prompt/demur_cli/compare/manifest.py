"""The key to a comparison: which output came from which arm. Judges never read it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject, quote
from demur.files.atomic import replacing

MANIFEST = "manifest.json"
FORMAT = 1
OLD, NEW, CONTROL = "old", "new", "control"


@dataclass(frozen=True)
class Trial:
    """One sample of one fixture, in the old arm and in another."""

    pair: str | None  # None where the outputs are identical, and nobody is asked
    old_side: str | None
    old_passed: bool | None
    other_passed: bool | None
    sample: int | str


@dataclass(frozen=True)
class Fixture:
    name: str
    title: str  # a line of its input, since `demur check` names a fixture by a hash
    domain: str | None
    change: list[Trial]  # old against new
    control: list[Trial]  # old against the second old run
    masked: list[str]  # cases that broke, where the fixture as a whole already failed in the old arm


@dataclass(frozen=True)
class Manifest:
    seed: str
    runs: dict[str, str]  # from arm to file name
    margin: float | None
    ignored: list[str]
    fixtures: list[Fixture]


def write_manifest(folder: Path, manifest: Manifest) -> None:
    data = {"format": FORMAT, **vars(manifest)}
    with replacing(folder / MANIFEST) as file:
        file.write(json.dumps({**data, "sha256": _digest(data)}, default=vars).encode() + b"\n")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"There is no {path}. Put it back if it was kept from the judges, "
            f"or begin with: demur compare start OLD NEW --out {folder}"
        )
    try:
        raw = path.read_bytes()
        data = jsontext.loads(raw.decode(json.detect_encoding(raw)))
        if data["format"] > FORMAT:
            fault = f"has the format {quote(data['format'])}, and this Demur reads {FORMAT}. Upgrade Demur."
        elif data.pop("sha256") != _digest(data):
            fault = (
                "has been edited. The arms and the margin are fixed at the start, "
                "so restore it, or start again in another folder."
            )
        else:
            fixtures = [_fixture(fixture) for fixture in data["fixtures"]]
            return Manifest(data["seed"], data["runs"], data["margin"], data["ignored"], fixtures)
    except (ValueError, KeyError, TypeError):
        fault = "is not a manifest that Demur wrote. Restore it, or use another folder."
    raise InputError(f"{path} {fault}")


def _digest(data: JsonObject) -> str:
    """Guards against a slip or a second thought about the margin. It is no signature."""
    return hashlib.sha256(json.dumps(data, sort_keys=True, default=vars).encode()).hexdigest()


def _fixture(data: JsonObject) -> Fixture:
    trials: JsonObject = {arm: [Trial(**trial) for trial in data[arm]] for arm in ("change", "control")}
    return Fixture(**data | trials)

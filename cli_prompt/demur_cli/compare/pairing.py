"""Starting a comparison: from the run files to a folder with a manifest and the pairs to judge."""

import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.files.atomic import replacing
from demur_cli.compare.arms import read_arms
from demur_cli.compare.blinding import Blinder, field_warnings
from demur_cli.compare.judgements import JUDGEMENTS_FILE, PAIRS_FILE, Pair
from demur_cli.compare.manifest import MANIFEST_FILE, Arm, Manifest, read_manifest, write_manifest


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

    warnings = field_warnings(list(runs.values()), ignore)
    if control and control.samefile(old):
        warnings.append("The control is the old run itself, so it measures no noise. Run the old arm again.")
    return {**started, "warnings": warnings}


def write_comparison(folder: Path, manifest: Manifest, pairs: list[Pair]) -> StartedComparison:
    """Write the manifest and the pairs to `folder`, and return the comparison's size."""
    folder.mkdir(parents=True, exist_ok=True)
    write_manifest(folder, manifest)
    _write_shuffled(folder, pairs)
    samples = []
    for fixture in manifest.fixtures:
        samples += fixture.change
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


def _write_shuffled(folder: Path, pairs: list[Pair]) -> None:
    """Write the pairs in the order of their ids, which are random."""
    with replacing(folder / PAIRS_FILE) as file:
        for pair in sorted(pairs, key=lambda pair: pair.pair):
            file.write(jsontext.line(pair.to_json()))

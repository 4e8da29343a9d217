"""Reading a comparison's folder into its report."""

from pathlib import Path

from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject
from demur_cli.compare import figures, messages
from demur_cli.compare.judgements import OTHER_SIDE, PAIRS, read_judgements, read_pairs
from demur_cli.compare.manifest import MANIFEST, read_manifest


def read_result(folder: Path) -> JsonObject:
    manifest = read_manifest(folder)
    pairs = read_pairs(folder)
    by_id = {pair.pair: vars(pair) for pair in pairs}
    trials = (trial for fixture in manifest.fixtures for trial in (*fixture.change, *fixture.control))
    if any(trial.pair is not None and trial.pair not in by_id for trial in trials):
        raise InputError(
            f"{folder / MANIFEST} names pairs that {PAIRS} lacks. Put back the two files that were written "
            "together, or start again in another folder."
        )
    result = figures.unblind(manifest, read_judgements(folder, pairs))
    for difference in result["differences"]:
        pair, side = by_id[difference["pair"]], difference["old_side"]
        difference |= {"input": pair["input"], "old": pair[side], "new": pair[OTHER_SIDE[side]]}
    said = {"claim": messages.claim(result), "limits": messages.limits(result)}
    return {"verdict": result["verdict"], **said, **result}

"""Reading a comparison's folder into its result. Only here do the judgements meet the manifest."""

from collections import Counter, defaultdict
from pathlib import Path

from demur.domain.errors import InputError
from demur_cli.compare import messages
from demur_cli.compare.changes import find_changes
from demur_cli.compare.figures import compute_figures, pair_outcome
from demur_cli.compare.judgements import OTHER_SIDE, PAIRS_FILE, Judgements, Pair, read_judgements, read_pairs
from demur_cli.compare.manifest import MANIFEST_FILE, Arm, Manifest, read_manifest
from demur_cli.compare.result import ChangeCount, ComparisonResult, MaterialDifference, PairOutcome

_WORSE_ARM: dict[PairOutcome, Arm] = {"new_worse": "new", "old_worse": "old"}


def read_result(folder: Path) -> ComparisonResult:
    """Read the three files of a comparison, and work out what they show."""
    manifest = read_manifest(folder)
    pairs = read_pairs(folder)
    pairs_by_id = {pair.pair: pair for pair in pairs}
    if not _pair_ids(manifest) <= pairs_by_id.keys():
        raise InputError(
            f"{folder / MANIFEST_FILE} names pairs that {PAIRS_FILE} lacks. Put back the two files that were "
            "written together, or start again in another folder."
        )
    judgements = read_judgements(folder, pairs)
    figures = compute_figures(manifest, judgements)
    return {
        "claim": messages.claim(figures),
        "limits": messages.limits(figures),
        **figures,
        "changes": _count_changes(manifest, pairs_by_id, judgements),
        "differences": _material_differences(manifest, pairs_by_id, judgements),
    }


def _pair_ids(manifest: Manifest) -> set[str]:
    pair_ids = set()
    for fixture in manifest.fixtures:
        for sample in fixture.change + fixture.control:
            if sample.pair is not None:
                pair_ids.add(sample.pair)
    return pair_ids


def _count_changes(
    manifest: Manifest, pairs_by_id: dict[str, Pair], judgements: Judgements
) -> list[ChangeCount]:
    """Count the pairs that have each sort of change, with the commonest first."""
    outcomes_by_direction: dict[str, Counter[PairOutcome]] = defaultdict(Counter)
    for fixture in manifest.fixtures:
        for sample in fixture.change:
            if sample.pair is None or sample.old_side is None:
                continue
            pair = pairs_by_id[sample.pair]
            old, new = pair.output(sample.old_side), pair.output(OTHER_SIDE[sample.old_side])
            changes = find_changes(pair.input, old, new, pair.scale)
            for direction in {change.direction for change in changes}:
                outcomes_by_direction[direction][pair_outcome(sample, judgements)] += 1

    counts: list[ChangeCount] = []
    for direction, outcomes in outcomes_by_direction.items():
        counts.append(
            {
                "change": direction,
                "pairs": outcomes.total(),
                "new_worse": outcomes["new_worse"],
                "old_worse": outcomes["old_worse"],
            }
        )
    return sorted(counts, key=lambda count: (-count["pairs"], count["change"]))


def _material_differences(
    manifest: Manifest, pairs_by_id: dict[str, Pair], judgements: Judgements
) -> list[MaterialDifference]:
    """List the pairs in which the new arm is materially worse, and then those in which the old one is."""
    differences: list[MaterialDifference] = []
    for fixture in manifest.fixtures:
        for sample in fixture.change:
            outcome = pair_outcome(sample, judgements)
            if outcome not in _WORSE_ARM:
                continue
            assert sample.pair is not None and sample.old_side is not None
            pair = pairs_by_id[sample.pair]
            judgement = judgements[sample.pair]
            differences.append(
                {
                    "fixture": fixture.name,
                    "title": fixture.title,
                    "sample": sample.sample,
                    "domain": fixture.domain,
                    "worse": _WORSE_ARM[outcome],
                    "note": judgement.note,
                    "by": judgement.by,
                    "pair": pair.pair,
                    "old_side": sample.old_side,
                    "input": pair.input,
                    "old": pair.output(sample.old_side),
                    "new": pair.output(OTHER_SIDE[sample.old_side]),
                    "scale": list(pair.scale),
                }
            )
    differences.sort(key=lambda difference: difference["worse"] == "old")
    return differences

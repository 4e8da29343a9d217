"""How often a comparison cries wolf, and how often it finds a real lean. A seeded simulation.

A quarter of the fixtures are touchy. Each of those takes one direction, against the new arm with the chance
`lean`, and each of its three samples then differs that way with the chance 0.7. So samples cluster, as real
ones do. Any other sample differs with the chance 0.02, either way alike. A lean of 0.5 is two equal arms.
"""

import random
import sys
from collections import Counter

from demur_cli import statistics
from demur_cli.compare import figures
from demur_cli.compare.judgements import Judgement
from demur_cli.compare.manifest import Fixture, Manifest, Trial

SAMPLES, TOUCHY, FOLLOWS, STRAY = 3, 0.25, 0.7, 0.02
LEANS = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)

# The old arm is always on side a, so a pair's name can be its judgement.
STANDING = {side: Judgement(side, material=True) for side in "ab"}
TRIALS = {side: Trial(side, "a", None, None, 0) for side in ("a", "b", None)}


def fixture(rng, number, domain, lean):
    touchy, direction = rng.random() < TOUCHY, "a" if rng.random() < lean else "b"
    sides = [
        direction if touchy and rng.random() < FOLLOWS else rng.choice("ab") if rng.random() < STRAY else None
        for _ in range(SAMPLES)
    ]
    return Fixture(str(number), "", domain, [TRIALS[side] for side in sides], [], [])


def simulate(size, leans, runs):
    """The share of runs with each outcome. `leans` has one for each domain; one alone means no domains."""
    rng = random.Random(f"{size} {leans}")
    places = [number % len(leans) for number in range(size)]
    truth = sum(TOUCHY * FOLLOWS * (2 * leans[place] - 1) for place in places) / size
    seen = Counter()
    for _ in range(runs):
        fixtures = [
            fixture(rng, number, f"d{place}" if leans[1:] else None, leans[place])
            for number, place in enumerate(places)
        ]
        result = figures.unblind(Manifest("", {}, None, [], fixtures), STANDING)
        seen[result["verdict"]] += 1
        seen["by pair"] += (
            statistics.one_sided_sign_test(result["new_worse"], result["old_worse"]) < figures.ALPHA
        )
        seen["covered"] += result["net_interval"][0] <= truth <= result["net_interval"][1]
    return {name: seen[name] / runs for name in ("regression", "inconclusive", "by pair", "covered")}


def main(runs=4000):
    print(f"{runs:,} runs a row. 'by pair' is a test that wrongly takes every sample for a trial;")
    print("'covered' is how often the 95% interval holds the true net share.\n")
    print("fixtures  domains  lean            regression  inconclusive  by pair  covered")
    for size in (42, 200):
        rows = [("0.5", (0.5,) * domains) for domains in (1, 3, 8)]
        rows += [(str(lean), (lean,)) for lean in LEANS[1:]]
        rows.append(("0.9, 0.3, 0.3", (0.9, 0.3, 0.3)))
        for label, leans in rows:
            shares = simulate(size, leans, runs).values()
            cells = (f"{share:>{width}.1%}" for share, width in zip(shares, (10, 12, 7, 7), strict=True))
            print(f"{size:>8}  {len(leans) if leans[1:] else 'none':>7}  {label:<14}", *cells, sep="  ")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""Simulates how often a comparison raises a false alarm, and how often it finds a real lean.

A quarter of the fixtures are sensitive to the change. Each of those takes one direction, which is against the
new arm with the chance `lean`, and each of its three samples then differs that way with the chance 0.7. So
the samples of a fixture tend to agree, as real ones do. Any other sample differs with the chance 0.02, either
way alike. A lean of 0.5 is two equal arms. The simulation is seeded.
"""

import argparse
import random
from collections import Counter

from demur_cli import statistics
from demur_cli.compare.figures import ALPHA, Result
from demur_cli.compare.judgements import Judgement
from demur_cli.compare.manifest import ComparedFixture, ComparedSample, Manifest

SAMPLES = 3
SENSITIVE_SHARE = 0.25
FOLLOWS_DIRECTION = 0.7
DIFFERS_BY_CHANCE = 0.02

SIZES = (42, 200)  # fixtures
# Each row has a lean for each domain. A row with one lean has no domains.
ROWS = [(0.5,), (0.5,) * 3, (0.5,) * 8, (0.6,), (0.7,), (0.8,), (0.9,), (1.0,), (0.9, 0.3, 0.3)]
COLUMNS = ("regression", "inconclusive", "by pair", "covered")

# The old arm is always on side a, so two pairs and their judgements serve every sample.
NEW_WORSE = ComparedSample(pair="a", old_side="a", old_passed=None, other_passed=None, sample=0)
OLD_WORSE = ComparedSample(pair="b", old_side="a", old_passed=None, other_passed=None, sample=0)
IDENTICAL = ComparedSample(pair=None, old_side=None, old_passed=None, other_passed=None, sample=0)
JUDGEMENTS = {"a": Judgement("a", material=True), "b": Judgement("b", material=True)}


def draw_samples(rng, lean):
    """Draw the samples of one fixture."""
    is_sensitive = rng.random() < SENSITIVE_SHARE
    direction = NEW_WORSE if rng.random() < lean else OLD_WORSE
    samples = []
    for _ in range(SAMPLES):
        if is_sensitive and rng.random() < FOLLOWS_DIRECTION:
            samples.append(direction)
        elif rng.random() < DIFFERS_BY_CHANCE:
            samples.append(rng.choice([NEW_WORSE, OLD_WORSE]))
        else:
            samples.append(IDENTICAL)
    return samples


def draw_manifest(rng, size, leans):
    """Draw one comparison, whose fixtures take the domains in turn."""
    fixtures = []
    for number in range(size):
        index = number % len(leans)
        domain = None
        if len(leans) > 1:
            domain = f"d{index}"
        samples = draw_samples(rng, leans[index])
        fixtures.append(
            ComparedFixture(name=str(number), title="", domain=domain, change=samples, control=[], masked=[])
        )
    return Manifest(seed="", runs={}, margin=None, ignored=[], fixtures=fixtures)


def simulate(size, leans, runs):
    """Count the runs with each verdict, and those that the other two columns describe."""
    rng = random.Random(f"{size} {leans}")
    mean_lean = sum(leans[number % len(leans)] for number in range(size)) / size
    true_net_share = SENSITIVE_SHARE * FOLLOWS_DIRECTION * (2 * mean_lean - 1)
    counts = Counter()
    for _ in range(runs):
        figures = Result(draw_manifest(rng, size, leans), JUDGEMENTS)
        counts[figures.verdict] += 1
        if statistics.one_sided_sign_test(figures.new_worse, figures.old_worse) < ALPHA:
            counts["by pair"] += 1
        low, high = figures.net_interval
        if low <= true_net_share <= high:
            counts["covered"] += 1
    return counts


def main():
    """Print a row for each size and each set of leans."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4_000, help="comparisons for each row")
    runs = parser.parse_args().runs
    print(f"{runs:,} runs a row. 'by pair' is a test that wrongly takes every sample for a trial;")
    print("'covered' is how often the 95% interval holds the true net share.\n")
    print(f"fixtures  domains  {'lean':<10}" + "".join(f"{column:>14}" for column in COLUMNS))
    for size in SIZES:
        for leans in ROWS:
            counts = simulate(size, leans, runs)
            distinct_leans = ", ".join(map(str, dict.fromkeys(leans)))
            shares = "".join(f"{counts[column] / runs:>14.1%}" for column in COLUMNS)
            print(f"{size:>8}  {len(leans):>7}  {distinct_leans:<10}{shares}")


if __name__ == "__main__":
    main()

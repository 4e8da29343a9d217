"""Measures how well the queue finds what a model wrongly hides, and the miss rate's interval.

The first part goes through the real client, on the public relevance data (see tests/README.md). It has
GPT-4's verdicts and confidences, one decision for each question, and a scripted reviewer who follows the
experts' `gold` column. The store draws spot checks at random, so the review is repeated. It is run
with the confidences and with them withheld, since the queue then finds misses in another way. The last table
is a seeded simulation.
"""

import argparse
import csv
import random
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

sys.path.insert(0, str(Path(__file__).parents[1]))

from demur import Client
from demur_cli import statistics
from demur_cli.report.result import Report
from support.shared import find_data

DATA_FILE = "relevance/chatreport_test_joined.csv"
QUESTIONS = 100  # A review ends when it has asked about so many hidden items.
TARGET = 15  # misses that a review should find
RANDOM_REVIEWS = 2_000
EARLY_LISTS = 3  # The miss rate is also read after so many lists, when it rests on very little.

SIMULATED_HIDDEN_ITEMS = 5_000
MISS_RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4)
SPOT_CHECK_COUNTS = (10, 30, 100, 300)


def read_rows(path):
    """Read the data by row id. A paragraph that is partly relevant counts as relevant."""
    rows = {}
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["gold"] == "partially":
                row["gold"] = "yes"
            rows[row["source_row"]] = row
    return rows


def as_decisions(rows, with_confidences):
    """Yield one decision for each question, with its paragraphs as the items."""
    items = defaultdict(list)
    verdicts = defaultdict(dict)
    for id, row in rows.items():
        question = row["Questions"]
        items[question].append({"id": id, "text": row["Paragraphs"]})
        verdicts[question][id] = {"verdict": row["gpt4_guess"]}
        if with_confidences:
            verdicts[question][id]["confidence"] = float(row["gpt4_confidence"])
    for question in items:
        input = {"context": question, "items": items[question]}
        yield {"input": input, "output": {"verdicts": verdicts[question]}}


def scripted_answer(entry, gold):
    """Answer one item of the queue as the experts' label says."""
    answer = {"decision": entry["decision"], "item": entry["item"], "why": entry["why"]}
    if entry["verdict"] == gold:
        return answer | {"answer": "agreed"}
    return answer | {"answer": "disagreed", "expected": gold}


def review(rows, with_confidences):
    """Answer the default queue, list after list. Return the items asked about, and each list's miss rate."""
    asked = []
    rates = []
    hidden_asked = 0
    with (
        tempfile.TemporaryDirectory() as folder,
        Client(f"sqlite:///{folder}/demur.db", reviewer="script") as client,
    ):
        feature = client.feature("relevance", verdicts=["yes", "no"], hidden=["no"], rule="Is it relevant?")
        feature.record_many(as_decisions(rows, with_confidences))
        while hidden_asked < QUESTIONS:
            answers = []
            for entry in feature.queue()["items"]:
                answers.append(scripted_answer(entry, rows[entry["item"]]["gold"]))
                asked.append(entry["item"])
                if entry["verdict"] == "no":
                    hidden_asked += 1
                if hidden_asked == QUESTIONS:
                    break
            if not answers:
                break
            feature.answer_many(answers)
            report = Report(feature.describe(), feature.counts(), feature.status())
            rates.append(vars(report.miss_rate))
        return asked, rates


def print_reviews(rows, count, with_confidences):
    """Print the misses that the queue finds, beside two simpler ways of choosing what to ask."""
    hidden = [id for id, row in rows.items() if row["gpt4_guess"] == "no"]
    misses = {id for id in hidden if rows[id]["gold"] == "yes"}
    reviews = [review(rows, with_confidences) for _ in range(count)]
    rng = random.Random(1)
    runs_by_method = {
        "only about shown items": [rows.keys() - hidden],
        f"{QUESTIONS} hidden items at random": [rng.sample(hidden, QUESTIONS) for _ in range(RANDOM_REVIEWS)],
        f"the queue's first {QUESTIONS} hidden items": [asked for asked, _ in reviews],
    }
    confidences = "given" if with_confidences else "withheld"
    print(
        f"GPT-4 wrongly hides {len(misses)} of {len(hidden)} paragraphs. Its confidences are {confidences}.\n"
    )
    print(f"{'asking':<36}  runs  misses found  least  most  runs with {TARGET} or more")
    for method, runs in runs_by_method.items():
        found = [len(misses.intersection(asked)) for asked in runs]
        on_target = sum(number >= TARGET for number in found)
        print(f"{method:<36}{len(runs):>6}{mean(found):>14.1f}{min(found):>7}{max(found):>6}{on_target:>22}")
    print_estimates([rates for _, rates in reviews], true_rate=len(misses) / len(hidden))


def print_estimates(rates_by_review, true_rate):
    """Print how near to the true miss rate the report came, early in each review and at its end."""
    print(f"\nThe true miss rate is {true_rate:.1%}.")
    print(f"{'report':<16}  all answers say  spot checks  mean estimate  interval held the truth")
    for moment, index in ((f"after {EARLY_LISTS} lists", EARLY_LISTS - 1), ("at the end", -1)):
        rates = [rates[index] for rates in rates_by_review]
        from_all_answers = mean(rate["found"] / rate["settled"] for rate in rates)
        spot_checks = mean(rate["answered"] for rate in rates)
        estimate = mean(rate["estimate"] for rate in rates)
        covered = sum(min(rate["interval"]) <= true_rate <= max(rate["interval"]) for rate in rates)
        held = f"{covered} of {len(rates)}"
        print(f"{moment:<16}{from_all_answers:>17.1%}{spot_checks:>13.1f}{estimate:>15.1%}{held:>25}")
    print()


def coverage(rng, miss_rate, spot_checks, draws):
    """Return the share of random draws of spot checks in which the interval holds the true miss rate."""
    misses = miss_rate * SIMULATED_HIDDEN_ITEMS  # The items with the lowest numbers are the misses.
    draws_by_missed = Counter()
    for _ in range(draws):
        drawn = rng.sample(range(SIMULATED_HIDDEN_ITEMS), spot_checks)
        draws_by_missed[sum(number < misses for number in drawn)] += 1
    covered = 0
    for missed, times in draws_by_missed.items():
        low, high = statistics.share_interval(missed, spot_checks)
        if low <= miss_rate <= high:
            covered += times
    return covered / draws


def print_coverage(draws):
    """Print the interval's coverage for each miss rate and each number of spot checks."""
    source = f"{draws:,} draws a cell from {SIMULATED_HIDDEN_ITEMS:,} hidden items"
    print(f"How often the 95% interval holds the truth: {source}.\n")
    print("miss rate" + "".join(f"{count:>5} checks" for count in SPOT_CHECK_COUNTS))
    rng = random.Random(1)
    shares = []
    for miss_rate in MISS_RATES:
        row = [coverage(rng, miss_rate, count, draws) for count in SPOT_CHECK_COUNTS]
        print(f"{miss_rate:>9.0%}" + "".join(f"{share:>12.1%}" for share in row))
        shares += row
    print(f"\nOn average {mean(shares):.1%}; from {min(shares):.1%} to {max(shares):.1%}.")


def main():
    """Print every table, or only the simulation if the data is missing."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=100)
    parser.add_argument("--draws", type=int, default=4_000)
    options = parser.parse_args()
    path = find_data(DATA_FILE)
    if path is None:
        print(f"Skipped the reviews, which need {DATA_FILE}. See tests/README.md.\n")
    else:
        for with_confidences in (True, False):
            print_reviews(read_rows(path), options.reviews, with_confidences)
    print_coverage(options.draws)


if __name__ == "__main__":
    main()

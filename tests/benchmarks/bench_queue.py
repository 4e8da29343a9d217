"""How well the queue finds what a model wrongly hides, and whether the miss rate's interval is honest.

The first table goes through the real client, on ../shared/data/relevance: GPT-4's verdicts and confidences,
one decision for each question, and a scripted reviewer who follows the experts' `gold` column. The store
draws spot checks at random, so the review is repeated. The second table is a seeded simulation.
"""

import csv
import random
import sys
import tempfile
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from statistics import mean

from demur import Client
from demur_cli.report.figures import summarise

DATA = Path(__file__).resolve().parents[3] / "shared/data/relevance/chatreport_test_joined.csv"
QUESTIONS, TARGET = 100, 15


def load():
    with DATA.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return {row["source_row"]: row | {"gold": "no" if row["gold"] == "no" else "yes"} for row in rows}


def decisions(rows):
    groups = defaultdict(dict)
    for id, row in rows.items():
        groups[row["Questions"]][id] = row
    for question, group in groups.items():
        items = [{"id": id, "text": row["Paragraphs"]} for id, row in group.items()]
        verdicts = {
            id: {"verdict": row["gpt4_guess"], "confidence": float(row["gpt4_confidence"])}
            for id, row in group.items()
        }
        yield {"input": {"context": question, "items": items}, "output": {"verdicts": verdicts}}


def review(rows):
    """Answer the default queue, list after list. Gives the items asked about, and the report's miss rate."""
    asked, hidden = [], 0
    with (
        tempfile.TemporaryDirectory() as folder,
        Client(f"sqlite:///{folder}/demur.db", reviewer="script") as client,
    ):
        feature = client.feature("relevance", verdicts=["yes", "no"], hidden=["no"], rule="Is it relevant?")
        feature.record_many(decisions(rows))
        while hidden < QUESTIONS and (queue := feature.queue()["items"]):
            answers = []
            for entry in queue:
                if hidden == QUESTIONS:
                    break
                gold = rows[entry["item"]]["gold"]
                said = (
                    {"answer": "agreed"}
                    if gold == entry["verdict"]
                    else {"answer": "disagreed", "expected": gold}
                )
                answers.append({name: entry[name] for name in ("decision", "item", "why")} | said)
                asked.append(entry["item"])
                hidden += entry["verdict"] == "no"
            feature.answer_many(answers)
        return asked, summarise(feature.describe(), feature.counts())["miss_rate"]


def on_relevance(reviews):
    rows = load()
    hidden = [id for id, row in rows.items() if row["gpt4_guess"] == "no"]
    misses = {id for id in hidden if rows[id]["gold"] == "yes"}
    rng = random.Random(1)
    done = [review(rows) for _ in range(reviews)]
    asking = {
        "only about shown items": [rows.keys() - hidden],
        f"{QUESTIONS} hidden items at random": [rng.sample(hidden, QUESTIONS) for _ in range(2000)],
        f"the queue's first {QUESTIONS} hidden items": [asked for asked, _ in done],
    }
    print(f"GPT-4 wrongly hides {len(misses)} of {len(hidden)} paragraphs.\n")
    print(f"{'asking':<36}  runs  misses found  least  most  runs with {TARGET} or more")
    for name, runs in asking.items():
        found = [len(misses.intersection(run)) for run in runs]
        enough = sum(number >= TARGET for number in found)
        print(f"{name:<36}{len(runs):>6}{mean(found):>14.1f}{min(found):>7}{max(found):>6}{enough:>22}")
    truth, rates = len(misses) / len(hidden), [rate for _, rate in done]
    covered = sum(rate["interval"][0] <= truth <= rate["interval"][1] for rate in rates)
    checks, estimate, found = (mean(rate[key] for rate in rates) for key in ("answered", "estimate", "found"))
    print(f"\nThe true miss rate is {truth:.1%}; all {QUESTIONS} answers would say {found / QUESTIONS:.1%}.")
    print(f"From {checks:.0f} spot checks a review, the report estimated {estimate:.1%} on average.")
    print(f"Its interval held the truth in {covered} of {reviews} reviews.\n")


@cache
def reported(missed, answered):
    row = {
        "day": "2026-01-01",
        "domain": None,
        "version": 1,
        "verdict": "no",
        "hidden": True,
        "spot_check": True,
    }
    items = [
        row | {"outcome": "disagreed", "expected": "yes", "missed": True, "count": missed},
        row | {"outcome": "agreed", "expected": "no", "missed": False, "count": answered - missed},
    ]
    feature = {"name": "simulated", "version": 1, "verdicts": ["yes", "no"]}
    return summarise(feature, {"decisions": [], "answers": [], "items": items})["miss_rate"]["interval"]


def coverage(runs=4000, hidden=5000):
    sizes = (10, 30, 100, 300)
    print(
        f"How often the 95% interval holds the truth: {runs:,} draws a cell from {hidden:,} hidden items.\n"
    )
    print("miss rate" + "".join(f"{f'{size} checks':>12}" for size in sizes))
    rng, cells = random.Random(1), []
    for rate in (0.01, 0.02, 0.05, 0.1, 0.2, 0.4):
        for size in sizes:
            draws = Counter(
                sum(n < rate * hidden for n in rng.sample(range(hidden), size)) for _ in range(runs)
            )
            ends = {missed: reported(missed, size) for missed in draws}
            cells.append(
                sum(draws[missed] for missed, (low, high) in ends.items() if low <= rate <= high) / runs
            )
        print(f"{rate:>9.0%}" + "".join(f"{cell:>12.1%}" for cell in cells[-len(sizes) :]))
    print(f"\nOn average {mean(cells):.1%}; from {min(cells):.1%} to {max(cells):.1%}.")


if __name__ == "__main__":
    if DATA.exists():
        on_relevance(int(sys.argv[1]) if sys.argv[1:] else 100)
    else:
        print("Skipped the review: it needs ../shared/data/relevance.\n")
    coverage()

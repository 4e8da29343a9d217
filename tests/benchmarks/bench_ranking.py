"""Measures how many disagreements the first 100 questions find, beside what random questions would.

It goes through the real client, on the public data (see tests/README.md). A scripted reviewer follows the
people's labels through five mornings of 20. Spot checks are drawn at random, so each review is repeated.
"""

import argparse
import csv
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, mean

sys.path.insert(0, str(Path(__file__).parents[1]))

from demur import Client
from support.shared import find_data

MORNINGS = 5
QUESTIONS = 100
MEAN_TARGET = 2.3
LEAST_TARGET = 1.5


def read(relative):
    """Return the rows of a public data set."""
    path = find_data(relative) or sys.exit(f"This needs {relative}. See tests/README.md.")
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def screening(column):
    """Return a decision for each paper, and the right verdict of each item."""
    decisions, truth = [], {}
    for row in read("screening/screening.csv"):
        id = row["source_row"]
        item = {"id": id, "title": row["title"], "abstract": row["abstract"]}
        verdict = "yes" if row[column] == "INCLUDE" else "no"
        decisions.append(
            {"input": {"items": [item]}, "output": {"verdicts": {id: verdict}}, "domain": row["study"]}
        )
        truth[id] = "yes" if row["human"] == "INCLUDE" else "no"
    return decisions, truth


def relevance(model, *, confidences):
    """Return a decision for each question, and the right verdict of each paragraph."""
    by_question, truth = {}, {}
    for row in read("relevance/chatreport_test_joined.csv"):
        id, question, verdict = row["source_row"], row["Questions"], {"verdict": row[f"{model}_guess"]}
        if verdict["verdict"] not in ("yes", "no"):
            continue
        if confidences:
            verdict["confidence"] = float(row[f"{model}_confidence"])
        empty = {"input": {"context": question, "items": []}, "output": {"verdicts": {}}}
        decision = by_question.setdefault(question, empty)
        decision["input"]["items"].append({"id": id, "text": row["Paragraphs"]})
        decision["output"]["verdicts"][id] = verdict
        truth[id] = "no" if row["gold"] == "no" else "yes"
    return list(by_question.values()), truth


def review(decisions, truth):
    """Answer five mornings, and return how many disagreements they had."""
    found = 0
    with tempfile.TemporaryDirectory() as folder, Client(f"sqlite:///{folder}/demur.db") as client:
        feature = client.feature("data", verdicts=["yes", "no"], hidden=["no"], rule="Is it wanted?")
        feature.record_many(decisions)
        for _ in range(MORNINGS):
            answers = []
            for entry in feature.queue()["items"]:
                answer = {"decision": entry["decision"], "item": entry["item"], "why": entry["why"]}
                if entry["verdict"] == truth[entry["item"]]:
                    answers.append(answer | {"answer": "agreed"})
                else:
                    answers.append(answer | {"answer": "disagreed", "expected": truth[entry["item"]]})
                    found += 1
            feature.answer_many(answers)
    return found


def found_at_random(decisions, truth):
    """Return how many disagreements 100 random questions would find, on average."""
    wrong = 0
    for decision in decisions:
        for id, entry in decision["output"]["verdicts"].items():
            verdict = entry if isinstance(entry, str) else entry["verdict"]
            wrong += verdict != truth[id]
    return QUESTIONS * wrong / len(truth)


def measure(name, data, reviews):
    """Print one set's line, and return how many times random questions it found."""
    found = [review(*data) for _ in range(reviews)]
    random = found_at_random(*data)
    gain = mean(found) / random
    print(
        f"{name:<38}{random:>7.1f}{mean(found):>7.1f}{min(found):>7}{max(found):>6}{gain:>7.2f}", flush=True
    )
    return gain


def main():
    """Print the table, and fail if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reviews", type=int, default=10)
    reviews = parser.parse_args().reviews
    print(f"{'':<38} random  found  least  most  times")
    gains = [
        measure(f"screening, {name}", screening(name), reviews) for name in ("gpt4_zeroshot", "gpt4_cot")
    ]
    for model in ("gpt4", "gpt35"):
        gains.append(measure(f"relevance, {model}", relevance(model, confidences=False), reviews))
    for model in ("gpt4", "gpt35"):
        measure(f"relevance, {model}, with confidences", relevance(model, confidences=True), reviews)
    print(f"Without confidences, the geometric mean is {geometric_mean(gains):.2f} times random.")
    if geometric_mean(gains) < MEAN_TARGET or min(gains) < LEAST_TARGET:
        sys.exit("A target was missed.")


if __name__ == "__main__":
    main()

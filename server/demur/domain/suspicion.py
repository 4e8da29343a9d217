"""Estimating which items the model is most likely to have got wrong.

The estimate starts from how often reviewers have disagreed with the item's verdict in its domain. Three
signals then move it up or down:

- The item reads like the items that got another verdict.
- The model was unsure of it.
- The item reads like those that reviewers disagreed with, and unlike those that they agreed with.

For example, "How do I reset my password?" was routed to `billing`. Its words are common among the items that
went to `login`, so it rises above the other `billing` items. If reviewers then agree with several such items,
both that signal and the items like them count for less.

Each signal is an item's position among its peers, so no unit or calibration is needed. Only reviewers'
explicit answers are learned from. It all takes time in proportion to the number of words.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from demur.domain.queue import Because

Vector = dict[str, float]  # a weight for each word

# Before any answer, one item in four is taken to be wrong, as if four had been answered.
_PRIOR_WRONG, _PRIOR_ANSWERS = 1, 4
_DOMAIN_PRIOR_ANSWERS = 10  # a domain's own answers outweigh its verdict's once it has this many

# What each signal adds to the log-odds, for each standard deviation, before any answer.
_PRIOR_WEIGHTS: dict[Because, float] = {"reads_like_other": 0.5, "unsure": 1.0, "like_disagreements": 0.5}
_PRIOR_PRECISION = 16  # answers move a weight from there with a standard deviation of a quarter
_FITTING_ROUNDS = 4

_NOTABLE = 0.25  # in log-odds: a smaller push is not worth giving as the reason for a question


@dataclass
class ItemEvidence:
    """What is known about one item."""

    label: str  # the model's verdict, or what stands for one in a kind that has none
    domain: str | None
    words: Counter[str]
    confidence: float | None = None
    closeness: float | None = None  # from a score: the higher, the nearer it came to another verdict
    wrong: bool | None = None  # None until a reviewer has explicitly answered


class Suspicion(NamedTuple):
    """How likely an item is to be wrong, as log-odds, and the strongest reason to think so."""

    log_odds: float
    because: Because | None


def estimate(items: Sequence[ItemEvidence]) -> list[Suspicion]:
    """Return the suspicion of each item, in order. The answered ones among them are learned from."""
    vectors = _word_vectors(items)
    rates = _error_rates(items)
    labels = [item.label for item in items]
    signals: dict[Because, list[float]] = {
        "reads_like_other": _positions(_likeness_to_other_labels(labels, vectors), labels),
        "unsure": _unsureness(items),
        "like_disagreements": _positions(_likeness_to_disagreements(items, vectors, rates), labels),
    }
    base = [math.log(rate / (1 - rate)) for rate in rates]
    weights = _fit_weights(items, base, signals)

    suspicions = []
    for index, rate in enumerate(rates):
        pushes = {because: weights[because] * signal[index] for because, signal in signals.items()}
        strongest = max(pushes, key=pushes.__getitem__)
        because: Because | None = None
        if pushes[strongest] >= _NOTABLE:
            because = strongest
        elif rate > _PRIOR_WRONG / _PRIOR_ANSWERS:
            because = "often_wrong"
        suspicions.append(Suspicion(base[index] + sum(pushes.values()), because))
    return suspicions


def _word_vectors(items: Sequence[ItemEvidence]) -> list[Vector]:
    """Return each item's TF-IDF vector, of length 1, so that the dot product of two is their cosine."""
    items_with_word: Counter[str] = Counter()
    for item in items:
        items_with_word.update(item.words.keys())
    rarity = {word: math.log(len(items) / count) for word, count in items_with_word.items()}
    vectors = []
    for item in items:
        vector = {word: (1 + math.log(count)) * rarity[word] for word, count in item.words.items()}
        length = math.hypot(*vector.values()) or 1
        # A word that only one item has counts towards its length, but makes it like no other.
        vectors.append(
            {word: weight / length for word, weight in vector.items() if items_with_word[word] > 1}
        )
    return vectors


def _error_rates(items: Sequence[ItemEvidence]) -> list[float]:
    """Return, for each item, the share of answers that disagreed with its label in its domain, smoothed."""
    answered: Counter[Hashable] = Counter()
    wrong: Counter[Hashable] = Counter()
    for item in items:
        if item.wrong is not None:
            for group in (item.label, (item.label, item.domain)):
                answered[group] += 1
                wrong[group] += item.wrong
    rates = []
    for item in items:
        of_label = (wrong[item.label] + _PRIOR_WRONG) / (answered[item.label] + _PRIOR_ANSWERS)
        group = (item.label, item.domain)
        rates.append(
            (wrong[group] + _DOMAIN_PRIOR_ANSWERS * of_label) / (answered[group] + _DOMAIN_PRIOR_ANSWERS)
        )
    return rates


def _likeness_to_other_labels(labels: list[str], vectors: list[Vector]) -> list[float]:
    """Compare each item's mean cosine to the closest other label's items with that to its own label's."""
    sizes = Counter(labels)
    word_sums: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for label, vector in zip(labels, vectors, strict=True):
        for word, weight in vector.items():
            word_sums[word][label] += weight

    likeness = []
    for label, vector in zip(labels, vectors, strict=True):
        cosine_sums: defaultdict[str, float] = defaultdict(float)
        for word, weight in vector.items():
            for other_label, total in word_sums[word].items():
                cosine_sums[other_label] += weight * total
        without_itself = cosine_sums.pop(label, 0) - _dot(vector, vector)
        own = max(without_itself, 0) / max(sizes[label] - 1, 1)
        other = max((total / sizes[name] for name, total in cosine_sums.items()), default=0)
        likeness.append(other / (own + other) if other else 0)
    return likeness


def _likeness_to_disagreements(
    items: Sequence[ItemEvidence], vectors: list[Vector], rates: list[float]
) -> list[float]:
    """Sum, for each item, how surprising the answers about its label were, weighted by their cosine to it.

    A disagreement counts for an item and an agreement against it. Its own answer is left out, or the signal
    would seem to predict the answers perfectly.
    """
    surprises = []
    word_sums: defaultdict[str, Vector] = defaultdict(lambda: defaultdict(float))
    for item, vector, rate in zip(items, vectors, rates, strict=True):
        surprise = 0.0
        if item.wrong is not None:
            surprise = item.wrong - rate
            for word, weight in vector.items():
                word_sums[item.label][word] += surprise * weight
        surprises.append(surprise)

    likeness = []
    for item, vector, surprise in zip(items, vectors, surprises, strict=True):
        total = _dot(vector, word_sums[item.label])
        if surprise:
            total -= surprise * _dot(vector, vector)
        likeness.append(total)
    return likeness


def _unsureness(items: Sequence[ItemEvidence]) -> list[float]:
    """Position items by their confidence, or else by their score among those with the same label."""
    values = []
    groups: list[Hashable] = []
    for item in items:
        if item.confidence is not None:
            values.append(-item.confidence)
            groups.append("confidence")
        elif item.closeness is not None:
            values.append(item.closeness)
            groups.append(("score", item.label))
        else:
            values.append(0)
            groups.append("neither")
    return _positions(values, groups)


def _positions(values: list[float], groups: Sequence[Hashable]) -> list[float]:
    """Replace each value by its percentile in its group, scaled to a mean of 0 and a deviation of 1.

    Equal values share their percentile, so a group whose values are all equal gets zeros.
    """
    rounded = [round(value, 9) for value in values]  # sums in another order differ in their last digits
    members = defaultdict(list)
    for index, group in enumerate(groups):
        members[group].append(index)
    positions = [0.0] * len(values)
    for indexes in members.values():
        below = 0
        for _, equal in groupby(sorted(indexes, key=rounded.__getitem__), key=rounded.__getitem__):
            tied = list(equal)
            percentile = (below + len(tied) / 2) / len(indexes)
            for index in tied:
                positions[index] = (percentile - 0.5) * math.sqrt(12)
            below += len(tied)
    return positions


def _fit_weights(
    items: Sequence[ItemEvidence], base: list[float], signals: dict[Because, list[float]]
) -> dict[Because, float]:
    """Adjust the signals' weights to the answers, by a logistic regression that starts from the priors.

    No weight falls below 0: answers can silence a signal, but not turn it round.
    """
    weights = dict(_PRIOR_WEIGHTS)
    answered = [index for index, item in enumerate(items) if item.wrong is not None]
    labels = [items[index].label for index in answered]
    # Reviewers were asked about high values, so each signal is measured from its mean among their answers.
    columns = {
        name: _centred([signal[index] for index in answered], labels) for name, signal in signals.items()
    }
    for _ in range(_FITTING_ROUNDS):
        for name, column in columns.items():
            # One step of Newton's method on this weight.
            slope = (_PRIOR_WEIGHTS[name] - weights[name]) * _PRIOR_PRECISION
            curvature = float(_PRIOR_PRECISION)
            for row, index in enumerate(answered):
                log_odds = base[index] + sum(weights[each] * columns[each][row] for each in columns)
                chance = 1 / (1 + math.exp(-log_odds))
                slope += (bool(items[index].wrong) - chance) * column[row]
                curvature += chance * (1 - chance) * column[row] ** 2
            weights[name] = max(weights[name] + slope / curvature, 0)
    return weights


def _centred(values: list[float], labels: list[str]) -> list[float]:
    """Subtract from each value the mean of those with its label."""
    sizes = Counter(labels)
    means: defaultdict[str, float] = defaultdict(float)
    for value, label in zip(values, labels, strict=True):
        means[label] += value / sizes[label]
    return [value - means[label] for value, label in zip(values, labels, strict=True)]


def _dot(vector: Vector, other: Vector) -> float:
    return sum(weight * other.get(word, 0) for word, weight in vector.items())

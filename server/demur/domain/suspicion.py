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
import operator
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, repeat
from typing import NamedTuple

from demur.domain.queue import Because

Vector = dict[int, float]  # a weight for each word, by the word's number, which is quicker to look up

# Before any answer, one item in four is taken to be wrong, as if four had been answered.
_PRIOR_WRONG, _PRIOR_ANSWERS = 1, 4
_DOMAIN_PRIOR_ANSWERS = 10  # a domain's own answers outweigh its verdict's once it has this many

# What each signal adds to the log-odds, for each standard deviation, before any answer.
_PRIOR_WEIGHTS: dict[Because, float] = {"reads_like_other": 0.5, "unsure": 1.0, "like_disagreements": 0.5}
_PRIOR_PRECISION = 16  # answers move a weight from there with a standard deviation of a quarter
_FITTING_ROUNDS = 4

_LEAST_RARITY = 0.1  # that of a word which nine items in ten have
_MAX_OTHER_LABELS = 24  # an item is compared with the commonest labels only, which bounds the time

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
    items_with_word = Counter(chain.from_iterable(item.words for item in items))
    rarity = {word: math.log(len(items) / count) for word, count in items_with_word.items()}
    # A word that only one item has makes it like no other, and one that nearly all have says nothing.
    telling = [word for word, count in items_with_word.items() if count > 1 and rarity[word] > _LEAST_RARITY]
    numbers = {word: number for number, word in enumerate(telling)}
    highest_count = max(max(item.words.values(), default=1) for item in items)
    weight_of_count = {count: 1 + math.log(count) for count in range(1, highest_count + 1)}

    vectors = []
    for item in items:
        weights = [weight_of_count[count] * rarity[word] for word, count in item.words.items()]
        length = math.hypot(*weights)
        weighted = zip(item.words, weights, strict=True)
        vectors.append({numbers[word]: weight / length for word, weight in weighted if word in numbers})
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
    sums: defaultdict[str, Vector] = defaultdict(dict)
    for label, vector in zip(labels, vectors, strict=True):
        _add_to(sums[label], vector, 1)
    common_labels = [label for label, _ in sizes.most_common(_MAX_OTHER_LABELS)]

    likeness = []
    for label, vector in zip(labels, vectors, strict=True):
        other = 0.0
        for other_label in common_labels:
            if other_label != label:
                other = max(other, _dot(vector, sums[other_label]) / sizes[other_label])
        if other == 0:
            likeness.append(0.0)
            continue
        without_itself = _dot(vector, sums[label]) - _squared_length(vector)
        own = max(without_itself, 0) / max(sizes[label] - 1, 1)
        likeness.append(other / (own + other))
    return likeness


def _likeness_to_disagreements(
    items: Sequence[ItemEvidence], vectors: list[Vector], rates: list[float]
) -> list[float]:
    """Sum, for each item, how surprising the answers about its label were, weighted by their cosine to it.

    A disagreement counts for an item and an agreement against it. Its own answer is left out, or the signal
    would seem to predict the answers perfectly.
    """
    surprises = []
    word_sums: defaultdict[str, Vector] = defaultdict(dict)
    for item, vector, rate in zip(items, vectors, rates, strict=True):
        surprise = 0.0
        if item.wrong is not None:
            surprise = item.wrong - rate
            _add_to(word_sums[item.label], vector, surprise)
        surprises.append(surprise)

    likeness = []
    for item, vector, surprise in zip(items, vectors, surprises, strict=True):
        total = _dot(vector, word_sums[item.label])
        if surprise:
            total -= surprise * _squared_length(vector)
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


def _add_to(total: Vector, vector: Vector, factor: float) -> None:
    for word, weight in vector.items():
        total[word] = total.get(word, 0) + factor * weight


def _dot(vector: Vector, other: Vector) -> float:
    """Return the dot product. It is most of the work, and `map` takes a third of the time of a loop."""
    others_weights = map(other.get, vector, repeat(0))
    return float(sum(map(operator.mul, vector.values(), others_weights)))


def _squared_length(vector: Vector) -> float:
    return math.hypot(*vector.values()) ** 2

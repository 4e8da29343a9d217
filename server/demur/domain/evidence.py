"""Turning an item of a decision into what `suspicion` and the queue compare: a label and words."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from demur.domain import jsontext
from demur.domain.claims import content_of
from demur.domain.decision import FrozenDecision
from demur.domain.fields import PROSE
from demur.domain.inputs import is_file, says_nothing
from demur.domain.jsontext import Json
from demur.domain.suspicion import ItemEvidence
from demur.domain.words import UNSPACED_LETTERS

MAX_ITEM_CHARS = 4_000
_CONTEXT_SHARE = 0.15  # of the characters that are read; the context says less, since items share it

_WORD = re.compile(r"\w+")
_ASCII_MARKS_TO_SPACES = {code: " " for code in range(128) if not _WORD.match(chr(code))}
_UNSPACED_RUN = re.compile(f"[{UNSPACED_LETTERS}]+")


def evidence_for(decision: FrozenDecision, item: str, max_chars: int = MAX_ITEM_CHARS) -> ItemEvidence:
    """Describe an item that the model judged, from about the first `max_chars` characters of its text."""
    item_output = decision.parsed.by_item[item]
    closeness = item_output.score
    if closeness is not None and decision.shows(item):
        closeness = -closeness  # a high score brings a hidden item near the line, and a low one a shown item
    words = count_words(item_text(decision, item, max_chars))
    return ItemEvidence(_label(decision, item), decision.domain, words, item_output.confidence, closeness)


def item_text(decision: FrozenDecision, item: str, max_chars: int = MAX_ITEM_CHARS) -> str:
    """Join the start of an item's texts with a little of its context, and the reply if it is one."""
    content = {name: value for name, value in decision.items[item].items() if name != "id"}
    # If the only item is a mere id, the context holds what the function read for it.
    context_share = 1 if len(decision.items) == 1 and says_nothing(content) else _CONTEXT_SHARE
    texts = [start_of(decision.input.get("context"), int(max_chars * context_share))]
    if PROSE in decision.definition.spec.values:
        max_chars //= 2  # the reply gets the other half
        texts.append(start_of(decision.parsed.prose, max_chars))
    texts.append(start_of(content, max_chars))
    return " ".join(texts)


def chars_per_item(lengths: Sequence[int], budget: int) -> int:
    """Return how much of each text fits in a budget, if the short ones leave their share to the long ones.

    For example, with lengths of 10, 100 and 200 and a budget of 150, that is 70.
    """
    for index, length in enumerate(sorted(lengths)):
        share = budget // (len(lengths) - index)
        if length > share:
            return min(share, MAX_ITEM_CHARS)
        budget -= length
    return MAX_ITEM_CHARS


def repeat_key(decision: FrozenDecision, item: str) -> Hashable:
    """Return a key that is equal where the same item of the same input got the same from the model.

    Reasons and confidences are left out, since a model seldom repeats them exactly.
    """
    return (
        decision.input_hash,
        item,
        decision.parsed.verdict(item),
        content_of(decision, item),
        decision.selection_text,
    )


def count_words(text: str) -> Counter[str]:
    """Count a text's words. In a script without spaces, each pair of neighbouring characters is a word."""
    text = text.casefold()
    if text.isascii():  # this finds the same words in half the time
        return Counter(text.translate(_ASCII_MARKS_TO_SPACES).split())
    words: Counter[str] = Counter()
    for run in _UNSPACED_RUN.findall(text):
        words.update(run[start : start + 2] for start in range(max(len(run) - 1, 1)))
    spaced_text = _UNSPACED_RUN.sub(" ", text)
    words.update(_WORD.findall(spaced_text))
    return words


def _label(decision: FrozenDecision, item: str) -> str:
    """Return the verdict, or else the values of the fields with choices, or else the tools called."""
    parsed = decision.parsed
    verdict = parsed.verdict(item)
    if verdict is not None:
        return verdict
    with_choices = [field for field in decision.definition.fields if field.choices]
    # Lists of tags come in too many combinations to compare, so they are used only as a last resort.
    labelling = [field for field in with_choices if not field.many] or with_choices
    values = [parsed.value(item, field) for field in labelling]
    return jsontext.dumps(values or sorted({call["tool"] for call in parsed.calls or ()}))


def start_of(value: Json, max_chars: int) -> str:
    """Join the first `max_chars` characters of the texts and numbers inside a JSON value."""
    parts = []
    for text in texts_in(value):
        parts.append(text[:max_chars])
        max_chars -= len(text) + 1
        if max_chars <= 0:
            break
    return " ".join(parts)


def texts_in(value: Json) -> Iterator[str]:
    """Yield every text and number inside a JSON value, but none of its keys, and no file."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for child in value:
            yield from texts_in(child)
    elif value is not None and not is_file(value):
        yield str(value)

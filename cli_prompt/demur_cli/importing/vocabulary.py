"""Translates the words of a log into a feature's verdicts."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.importing.cells import fold_value
from demur_cli.importing.findings import quote_all

# What a log says when the person did nothing. None of it is an answer about the rule (laws 1 and 2).
_INACTION = re.compile(
    r"ignored?|skipped|dismissed|defer(red)?|postponed|snoozed|pending|later|timed? ?out|expired"
    r"|un ?(read|seen|opened|answered|reviewed|labell?ed|marked|touched|clicked)"
    r"|(no|not|never|did ?n[o'’]t) (action|answer(ed)?|response|reply|time|read|seen?|open(ed)?"
    r"|review(ed)?|label(l?ed)?|mark(ed)?|click(ed)?)"
    r"|(did )?nothing|n/?a|null|none|nan|blank|empty|"
)
_BETWEEN_WORDS = re.compile(r"[\s_.-]+")

# The two answers in the column of --correct, and the other words that say them.
YES, NO = "yes", "no"
_WORDS_FOR = {YES: ("y", "true", "1", "right", "correct"), NO: ("n", "false", "0", "wrong", "incorrect")}


class Vocabulary:
    """The words of one column, each standing for a verdict. A word matches a whole cell, never a part."""

    def __init__(self, verdicts: Sequence[str], maps: Iterable[tuple[str, str]] = ()) -> None:
        self._verdicts = verdicts
        self._by_folded_name = _by_folded_name(verdicts)
        self._mapped: dict[str, str] = {}
        for value, target in maps:
            self._add_map(value, target)
        # A column has few distinct words, and folding each of its cells would be slow.
        self.verdict_for = lru_cache(maxsize=256)(self._verdict_for)

    def _add_map(self, value: str, target: str) -> None:
        verdict = self._declared_verdict(target.strip())
        if verdict is None:
            raise InputError(
                f"{quote(value)} is mapped to {quote(target)}, which is not a verdict of this feature. "
                f"Its verdicts are {quote_all(self._verdicts)}."
            )
        first_verdict = self._mapped.setdefault(fold_value(value), verdict)
        if first_verdict != verdict:
            raise InputError(f"{quote(value)} is mapped to two verdicts. Keep one.")

    def _verdict_for(self, text: str) -> str | None:
        """Return the verdict that a cell's text stands for, or None."""
        return self._mapped.get(fold_value(text)) or self._declared_verdict(text)

    def _declared_verdict(self, text: str) -> str | None:
        if text in self._verdicts:
            return text
        return self._by_folded_name.get(fold_value(text))


def yes_or_no_vocabulary(maps: Iterable[tuple[str, str]]) -> Vocabulary:
    """Build the vocabulary of --correct. Those of `maps` that lead to yes or no win over the usual words."""
    meanings = {}
    for answer, words in _WORDS_FOR.items():
        meanings.update(dict.fromkeys(words, answer))
    for value, target in maps:
        if is_yes_or_no(target):
            meanings[fold_value(value)] = target
    return Vocabulary((YES, NO), meanings.items())


def is_yes_or_no(word: str) -> bool:
    """Return whether a word is one of the two answers of --correct."""
    return fold_value(word) in (YES, NO)


def means_nothing(value: str) -> bool:
    """Return whether a label says only that the person did nothing, as `ignored` and `not_read` do."""
    words = _BETWEEN_WORDS.sub(" ", fold_value(value)).strip()
    return bool(_INACTION.fullmatch(words))


def _by_folded_name(verdicts: Sequence[str]) -> dict[str, str]:
    """Index verdicts by their folded names. Those that differ only in case must be spelled exactly."""
    uses = Counter(map(fold_value, verdicts))
    return {fold_value(verdict): verdict for verdict in verdicts if uses[fold_value(verdict)] == 1}

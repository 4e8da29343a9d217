"""Finds a whole phrase in an item's text.

An item also has structure: field names, ids, numbers and timestamps. A rule that matched those would say
nothing about what the item means, so they are left out of the search.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from demur.domain import jsontext
from demur.domain.errors import InputError, MalformedError
from demur.domain.inputs import is_file, without_files
from demur.domain.jsontext import Json, JsonObject

_EXCERPT_CHARS = 40  # on each side of the phrase
_GAP = "\0"  # replaces a timestamp or a UUID, so that no phrase matches across it

_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐‑–−", "''\"\"----", "\xad\u200b")
# Chinese, Japanese and Thai have no spaces, and Korean joins its particles to the word.
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_ID_KEY = re.compile(r"(?:^|[\W_])(?i:ids?|uuid|guid)$|[a-z](?:Id|ID)s?$")
_TIME_KEY = re.compile(r"^(?i:date|time|datetime|timestamp|ts|created|updated)$|_(?i:at|date|time)$|[a-z]At$")
# An ISO 8601 time, an email's date, or a UUID.
_TIMESTAMP_OR_UUID = re.compile(
    r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?UTC|[+-]\d\d:?\d\d)?)?"
    r"|\b(?:[A-Z][a-z]{2}, )?\d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d(?::\d\d)?(?: [A-Z]{3}\b| [+-]\d{4})?"
    r"|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"
)
_LETTER = re.compile(r"[A-Za-z]|[^\x00-\x7f]")  # text without one is a number that a table holds as text


class PhraseMatch(NamedTuple):
    """Where an item says a phrase."""

    field: str
    words: str  # as the item spells them
    excerpt: str


class Phrase:
    """Whole words in one order, within one field. Case, spacing and the style of quotes do not matter."""

    def __init__(self, text: str) -> None:
        words = _normalise(text).split()
        if not words:
            raise InputError("The phrase is empty. Give --when the words that an item would say.")
        self._pattern = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
        self._is_only_punctuation = not any(map(_has_meaning, text))

    def said_by(self, item: JsonObject) -> PhraseMatch | None:
        """Return the first match of the phrase in the item's text, or None."""
        if self._is_only_punctuation:
            return None
        for field, text in _texts(item, path="", item_id=str(item.get("id"))):
            if not self._pattern.search(text):  # saves looking for timestamps in most texts
                continue
            found = self._find_whole_words(_TIMESTAMP_OR_UUID.sub(_GAP, text))
            if found:
                return PhraseMatch(field, found[0], _excerpt(found))
        return None

    def occurs_in(self, item: JsonObject) -> bool:
        """Return whether the phrase is anywhere in the item's JSON, its structure included."""
        text = _normalise(jsontext.dumps(without_files(item)))
        if self._is_only_punctuation:
            return bool(self._pattern.search(text))
        return bool(self._find_whole_words(text))

    def _find_whole_words(self, text: str) -> re.Match[str] | None:
        found = self._pattern.search(text)
        while found and (_splits_a_word(text, found.start()) or _splits_a_word(text, found.end())):
            found = self._pattern.search(text, found.start() + 1)
        return found


def _normalise(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)


def _has_meaning(character: str) -> bool:
    """Return whether a character is a letter, a digit, or a symbol such as an emoji."""
    return character.isalnum() or unicodedata.category(character) == "So"


def _splits_a_word(text: str, index: int) -> bool:
    """Return whether the characters on both sides of an index belong to one word."""
    if not 0 < index < len(text):
        return False
    return _is_word_character(text[index - 1]) and _is_word_character(text[index])


def _is_word_character(character: str) -> bool:
    if _UNSPACED_SCRIPT.match(character):
        return False
    # A regular expression's \w leaves out marks, such as the vowel signs of Devanagari.
    is_mark = unicodedata.category(character).startswith("M")
    return character.isalnum() or character == "_" or is_mark


def _texts(value: Json, path: str, item_id: str) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of each string inside `value` that is not structure."""
    value = _parse_embedded_json(value)
    if isinstance(value, dict):
        for key, child in value.items():
            if not _ID_KEY.search(key) and not _TIME_KEY.search(key):
                child_path = f"{path}.{key}" if path else key
                yield from _texts(child, child_path, item_id)
    elif isinstance(value, list):
        for child in value:
            yield from _texts(child, path, item_id)
    elif isinstance(value, str) and _LETTER.search(value) and not is_file(value):
        # An id of several words is a title that also serves as the id.
        repeats_the_id = value == item_id and " " not in item_id
        if not repeats_the_id:
            yield path, _normalise(value)


def _parse_embedded_json(value: Json) -> Json:
    """Parse a string that holds JSON, as a table's cell often does, since its keys are structure too."""
    if not isinstance(value, str) or not value.lstrip().startswith(("{", "[")):
        return value
    try:
        parsed = jsontext.loads(value)
    except MalformedError:
        return value
    if jsontext.find_errors(parsed):
        return value
    return parsed


def _excerpt(found: re.Match[str]) -> str:
    """Return the match with some text on each side, on one line."""
    start = max(found.start() - _EXCERPT_CHARS, 0)
    end = found.end() + _EXCERPT_CHARS
    excerpt = " ".join(found.string[start:end].replace(_GAP, "…").split())
    if start > 0:
        excerpt = "…" + excerpt
    if end < len(found.string):
        excerpt += "…"
    return excerpt

"""Finding a whole phrase in what an item says, and telling that from the item's structure."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from demur.domain import jsontext
from demur.domain.errors import InputError, MalformedError
from demur.domain.jsontext import Json, JsonObject

_AROUND = 40  # characters of an excerpt on each side of the phrase
_CUT = "\0"  # stands where a timestamp stood, so that no phrase matches across it

_TYPOGRAPHY = str.maketrans("‘’“”‐‑–−", "''\"\"----", "\xad\u200b")
# Chinese, Japanese and Thai have no spaces, and Korean joins its particles to the word.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
_ID_KEY = re.compile(r"(?:^|[\W_])(?i:ids?|uuid|guid)$|[a-z](?:Id|ID)s?$")
_TIME_KEY = re.compile(r"^(?i:date|time|datetime|timestamp|ts|created|updated)$|_(?i:at|date|time)$|[a-z]At$")
_STAMP = re.compile(
    r"\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?UTC|[+-]\d\d:?\d\d)?)?"
    r"|\b(?:[A-Z][a-z]{2}, )?\d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d(?::\d\d)?(?: [A-Z]{3}\b| [+-]\d{4})?"
    r"|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b"
)
_WORDED = re.compile(r"[A-Za-z]|[^\x00-\x7f]")  # not a number that a table holds as text


class Match(NamedTuple):
    field: str
    words: str  # as the item spells them
    excerpt: str


class Phrase:
    """Whole words in this order, within one field. Case, spacing and the style of quotes do not matter."""

    def __init__(self, text: str) -> None:
        words = _normal(text).split()
        if not words:
            raise InputError("The phrase is empty. Give --when the words that an item would say.")
        self._pattern = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
        # Punctuation alone is the format of a text, not something that it says. An emoji is said.
        self._speaks = any(c.isalnum() or unicodedata.category(c) == "So" for c in text)

    def said_by(self, item: JsonObject) -> Match | None:
        """The first place where the item's text has the phrase."""
        for field, text in _texts(item, "", str(item.get("id"))) if self._speaks else ():
            if found := self._search(_STAMP.sub(_CUT, text)) if self._pattern.search(text) else None:
                return Match(field, found[0], _excerpt(found))
        return None

    def occurs_in(self, item: JsonObject) -> bool:
        """Whether it is anywhere in the item's JSON, field names, ids and timestamps included."""
        text = _normal(jsontext.dumps(item))
        return bool(self._search(text) or (not self._speaks and self._pattern.search(text)))

    def _search(self, text: str) -> re.Match[str] | None:
        place = 0
        while found := self._pattern.search(text, place):
            if not _inside_word(text, found.start()) and not _inside_word(text, found.end()):
                return found
            place = found.start() + 1
        return None


def _normal(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)


def _inside_word(text: str, place: int) -> bool:
    # A regular expression's \b takes a vowel sign, as in Devanagari, for the end of a word.
    return 0 < place < len(text) and all(
        (c.isalnum() or c == "_" or unicodedata.category(c).startswith("M")) and not _UNSPACED.match(c)
        for c in text[place - 1 : place + 1]
    )


def _texts(value: Json, path: str, id: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        # A table's cell often holds JSON, whose keys are field names too.
        with suppress(MalformedError):
            parsed = jsontext.loads(value)
            value = value if jsontext.find_errors(parsed, repeats=True) else parsed
    if isinstance(value, dict):
        for key, child in value.items():
            if not _ID_KEY.search(key) and not _TIME_KEY.search(key):
                yield from _texts(child, f"{path}.{key}" if path else key, id)
    elif isinstance(value, list):
        for child in value:
            yield from _texts(child, path, id)
    elif isinstance(value, str) and _WORDED.search(value) and (value != id or " " in id):
        yield path, _normal(value)


def _excerpt(found: re.Match[str]) -> str:
    text, start, end = found.string, max(found.start() - _AROUND, 0), found.end() + _AROUND
    middle = " ".join(text[start:end].replace(_CUT, "…").split())
    return ("…" if start else "") + middle + ("…" if end < len(text) else "")

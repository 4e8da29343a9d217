"""Finding a column in a row: by its literal name first, then as a path into nested fields."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from demur.domain import jsontext, limits
from demur.domain.errors import InputError, MalformedError
from demur.domain.jsontext import Json, JsonObject, ObjectWithRepeatedKey, quote

ABSENT: Any = object()  # the row has no such field, which is not the same as null

_IGNORED = re.compile(r"[\s_\-\ufeff\u200b]+")
_INDEX = re.compile(r"\[(\d{1,9})\]")


class Row(NamedTuple):
    line: int
    fields: Json
    key: str | None = None  # in an object keyed by id


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    """A column's name without what differs between two savings of one table: case, spaces and joiners."""
    return _IGNORED.sub("", unicodedata.normalize("NFKC", name)).casefold()


@lru_cache(maxsize=1024)
def splits(path: str) -> tuple[tuple[str, str | None], ...]:
    """Each way to cut a path into a key and the rest, the longest key first: keys may hold dots."""
    steps = _INDEX.sub(r".\1", path).split(".")
    cuts = range(len(steps) - 1, 0, -1)
    return ((path, None), *((".".join(steps[:cut]), ".".join(steps[cut:])) for cut in cuts))


def starts_in(path: str, names: set[str]) -> bool:
    """Whether a path could be found in a row that has these folded names."""
    return any(fold_name(key) in names for key, _ in splits(path))


def contains(outer: str, inner: str) -> bool:
    """Whether two paths are the same, or the first leads to an object that holds the second."""
    return starts_in(inner, {fold_name(_INDEX.sub(r".\1", outer)), fold_name(outer)})


def find(value: Json, path: str) -> Json:
    """The value at `path`, or ABSENT."""
    for key, rest in splits(path):
        child = _child(value, key)
        if child is not ABSENT and rest is not None:
            child = find(_unpacked(child), rest)
        if child is not ABSENT:
            return child
    return ABSENT


def _child(value: Json, key: str) -> Json:
    if isinstance(value, list):
        is_place = key.isdecimal() and len(key) < 10 and int(key) < len(value)
        return value[int(key)] if is_place else ABSENT
    if not isinstance(value, dict):
        return ABSENT
    if key in value and not isinstance(value, ObjectWithRepeatedKey):
        return value[key]
    wanted = fold_name(key)
    matches = [pair for pair in value.items() if fold_name(pair[0]) == wanted]
    matches = [pair for pair in matches if pair[0] == key] or matches
    if len(matches) > 1:
        raise InputError(f"two columns are named {quote(key)}, so it is unclear which is meant. Rename one.")
    return matches[0][1] if matches else ABSENT


def _unpacked(value: Json) -> Json:
    """Tracing tools keep JSON in strings, some of them twice over."""
    with suppress(MalformedError):
        while isinstance(value, str) and value.lstrip()[:1] in ("{", "[", '"'):
            value = jsontext.loads(value)
    return value


def paths_in(fields: JsonObject, depth: int = 3) -> Iterator[str]:
    """The columns that a row offers, to show to someone who named one that it lacks."""
    for key, value in fields.items():
        value = _unpacked(value)
        if isinstance(value, dict) and value and depth:
            yield from (f"{key}.{path}" for path in paths_in(value, depth - 1))
        else:
            yield key


def listing(names: list[str]) -> str:
    shown = ", ".join(quote(name) for name in names[:40])
    return shown + (f" and {len(names) - 40:,} more" if len(names) > 40 else "")


class Columns:
    """Reads the same columns from every row. JSON has no header, so a misspelt name shows only at the end."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._unseen = dict.fromkeys(names)
        self._offered: list[str] | None = None

    def cells(self, row: Row) -> JsonObject:
        fields = row.fields
        exact = fields if type(fields) is dict else {}
        cells = {name: exact[name] if name in exact else find(fields, name) for name in self._names}
        if self._unseen:
            self._unseen = {name: None for name in self._unseen if cells[name] is ABSENT}
            self._offered = self._offered or list(paths_in(row.fields))
        return cells

    def lacking(self) -> str | None:
        """A message naming the columns that no row had, if there are any."""
        if not self._unseen or self._offered is None:
            return None
        return f"no row has {' or '.join(map(quote, self._unseen))}. The first has {listing(self._offered)}."


def too_long(what: str) -> str:
    return (
        f"this {what} is longer than {limits.row_chars() // limits.MIB} MiB. "
        f"Split it, or raise {limits.DECISION_SETTING} both here and where Demur runs."
    )

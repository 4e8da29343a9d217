"""JSON that comes back with the same values, types and key order (law 5)."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from demur.domain import limits
from demur.domain.errors import MAX_FIELD_ERRORS, FieldError, MalformedError

# These two are for users' own JSON. Demur's requests and replies have types of their own.
Json = Any
JsonObject = dict[str, Any]

_TOO_DEEP = f"is nested more than {limits.NESTING} levels deep. Flatten it, or pass that part as text."
_MAX_PATH_STEPS = 12  # in the name of a field, in a message
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


class ObjectWithRepeatedKey(dict[str, Any]):
    """An object that names a key twice. It keeps every pair, so that it is written back as it came."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs

    def items(self) -> list[tuple[str, Any]]:  # type: ignore[override]
        """Return every pair, with the repeats."""
        return self.pairs

    def __reduce__(self) -> tuple[Any, ...]:
        return ObjectWithRepeatedKey, (self.pairs,)


def _build_object(pairs: list[tuple[str, Any]]) -> JsonObject:
    plain = dict(pairs)
    if len(plain) < len(pairs):
        return ObjectWithRepeatedKey(pairs)
    return plain


_decode = json.JSONDecoder(object_pairs_hook=_build_object).decode
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


def loads(text: str | bytes) -> Json:
    """Parse JSON. NaN and repeated keys pass, so that `find_errors` can name where they are."""
    try:
        return _decode(text if isinstance(text, str) else text.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise MalformedError(f"Byte {error.start:,} is not UTF-8. Encode the JSON as UTF-8.") from None
    except json.JSONDecodeError as error:
        where = f"column {error.colno}"
        if error.lineno > 1:
            where = f"line {error.lineno}, {where}"
        raise MalformedError(f"Not valid JSON at {where}: {error.msg}.") from None
    except RecursionError:
        raise MalformedError(f"The JSON {_TOO_DEEP}") from None
    except ValueError:
        raise MalformedError("A number has too many digits. Pass it as a string.") from None


def encode(value: Json) -> bytes:
    """Write compact JSON as UTF-8. Half a surrogate pair becomes its escape, which any database can hold."""
    return _encode(value).encode("utf-8", "backslashreplace")


def dumps(value: Json) -> str:
    """Write compact JSON as text, exactly as `encode` does."""
    return encode(value).decode()


def line(value: Json) -> bytes:
    """Write a value as one line of JSON Lines."""
    return line_of_text(_encode(value))


def line_of_text(text: str) -> bytes:
    """Make JSON text a line of JSON Lines. Unicode's line breaks are escaped, as some readers split there."""
    if not text.isascii():
        text = _LINE_BREAKS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return text.encode("utf-8", "backslashreplace") + b"\n"


def quote(value: Json, width: int = 60) -> str:
    """Write a user's value for a message: quoted, escaped, and cut to `width` characters."""
    try:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        text = f"a {type(value).__name__}"
    text = text.encode("utf-8", "backslashreplace").decode()
    if len(text) > width:
        return text[: width - 1] + "…"
    return text


def find_errors(value: Json, path: str = "", *, repeats: bool = False) -> list[FieldError]:
    """List the places in `value` that JSON cannot carry exactly. With `repeats`, a key may repeat."""
    found = []
    for steps, message in _walk(value, 0, repeats):
        tail = "".join(
            f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps[:_MAX_PATH_STEPS]
        )
        found.append(FieldError((path + tail).lstrip("."), message))
        # A value that contains itself would otherwise be walked along every path to the depth limit.
        if message is _TOO_DEEP or len(found) == MAX_FIELD_ERRORS:
            break
    return found


def _walk(value: Json, depth: int, repeats: bool) -> Iterator[tuple[tuple[str | int, ...], str]]:
    """Yield the path of each bad part of a value, as keys and indexes, with a message about it."""
    children: Any
    if isinstance(value, dict):
        if isinstance(value, ObjectWithRepeatedKey) and not repeats:
            yield (), "names a key twice. Give each key once."
        children = value.items()
    elif isinstance(value, list | tuple):
        children = enumerate(value)
    else:
        if isinstance(value, float):
            if not math.isfinite(value):
                yield (), "is NaN or infinite, which JSON cannot hold. Use null or a string."
        elif not (value is None or isinstance(value, str | int)):
            yield (), f"is a {type(value).__name__}, which JSON cannot hold. Convert it first."
        return
    if depth >= limits.NESTING:
        yield (), _TOO_DEEP
        return
    for key, child in children:
        if type(key) is not str and not isinstance(key, str | int):
            yield (), f"has a {type(key).__name__} as a key. Use strings."
        if type(child) is not str:  # most values are strings, and a call for each would be slow
            for steps, message in _walk(child, depth + 1, repeats):
                yield (key, *steps), message


def text_error(text: str) -> str | None:
    """Say why `text` cannot go into a text column of every database, or return None if it can."""
    if "\0" in text:
        return "holds a NUL character. Remove it."
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return "holds half a surrogate pair, as a cut emoji does. Remove it."
    return None

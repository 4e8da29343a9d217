"""JSON that comes back with the same values, types and key order (law 5)."""

import json
import math
import re
from typing import Any

from demur.domain import limits
from demur.domain.errors import MAX_FIELD_ERRORS, FieldError, MalformedError

# These two are for users' own JSON. Demur's requests and replies have types of their own.
Json = Any
JsonObject = dict[str, Any]

_TOO_DEEP = f"is nested more than {limits.NESTING} levels deep. Flatten it, or pass that part as text."
_MAX_PATH_STEPS = 12  # in the name of a field, in a message
_ALWAYS_VALID = {str, int, bool, type(None)}
_KEY_TYPES = (str, int)
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode


def loads(text: str | bytes) -> Json:
    """Parse JSON. Of a repeated key, the last counts. NaN passes, for `find_errors` to point out."""
    try:
        return json.loads(text if isinstance(text, str) else text.decode("utf-8-sig"))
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


def as_object(value: Json) -> JsonObject:
    """Return an object as it is, and any other value as an empty one."""
    return value if isinstance(value, dict) else {}


def find_errors(value: Json, path: str = "") -> list[FieldError]:
    """List the places in `value` that JSON cannot carry exactly."""
    errors = []
    for steps, message in _problems(value, 0)[:MAX_FIELD_ERRORS]:
        parts = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps[:_MAX_PATH_STEPS]]
        errors.append(FieldError((path + "".join(parts)).lstrip("."), message))
    return errors


def _problems(value: Json, depth: int) -> list[tuple[tuple[str | int, ...], str]]:
    """List the path of each bad part of a value, as keys and indexes, with a message about it."""
    children: Any
    if isinstance(value, dict):
        children = value.items()
    elif isinstance(value, list | tuple):
        children = enumerate(value)
    elif isinstance(value, float) and not math.isfinite(value):
        return [((), "is NaN or infinite, which JSON cannot hold. Use null or a string.")]
    elif value is None or isinstance(value, str | int | float):
        return []
    else:
        return [((), f"is a {type(value).__name__}, which JSON cannot hold. Convert it first.")]
    if depth >= limits.NESTING:
        return [((), _TOO_DEEP)]

    found: list[tuple[tuple[str | int, ...], str]] = []
    for key, child in children:
        if not isinstance(key, _KEY_TYPES):
            found.append(((), f"has a {type(key).__name__} as a key. Use strings."))
        if type(child) in _ALWAYS_VALID:  # most values are, and a call for each would be slow
            continue
        for steps, message in _problems(child, depth + 1):
            found.append(((key, *steps), message))
        # A value that contains itself would otherwise be walked along every path to the depth limit.
        if found and (found[-1][1] is _TOO_DEEP or len(found) >= MAX_FIELD_ERRORS):
            break
    return found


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

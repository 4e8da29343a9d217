"""A decision's input: its items, their ids and their titles."""

import math
import re
from collections import deque
from collections.abc import Iterator

from demur.domain import jsontext, limits
from demur.domain.conversation import last_question, turns_of
from demur.domain.errors import MAX_FIELD_ERRORS, FieldError, InputError, TooLargeError
from demur.domain.jsontext import Json, JsonObject, quote

_MAX_TITLE_CHARS = 200  # of a title that is made from another field
_CHARS_READ_FOR_TITLE = 2 * _MAX_TITLE_CHARS  # enough once its spaces are squeezed, and quick on a huge text
# A prompt is the same in every call.
_NEVER_TITLES = ("id", "system", "system_prompt", "instructions", "tool_results")
# The queue leaves out a large file's content, and gives its size instead.
_FILE = re.compile(r"data:(?P<type>[^;,]{0,200})[^,]{0,200}?(?:;bytes=(?P<bytes>[0-9]{1,12}))?;base64,")


def as_id(value: Json) -> str | None:
    """Return a string or an integer as the text by which ids are compared, and None for anything else."""
    if isinstance(value, str):
        return value
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    return None


def id_error(value: Json) -> str | None:
    """Say why a value cannot be an id, or return None if it can."""
    if type(value) is str and 0 < len(value) <= limits.ID_BYTES and value.isascii() and "\0" not in value:
        return None  # as nearly every id is
    text = as_id(value)
    if not text:
        return "must be a string that is not empty, or an integer."
    message = jsontext.text_error(text)
    if message:
        return message
    if len(text.encode()) > limits.ID_BYTES:
        return f"is longer than {limits.ID_BYTES:,} bytes. Use a shorter id, such as a hash of it."
    return None


def validate_input(input: Json) -> list[str]:
    """Return the ids of an input's items, in order, or raise InputError if the input is malformed.

    A bad output is the model's doing and is recorded. A bad input is the caller's, and is refused.
    """
    if not isinstance(input, dict) or not isinstance(input.get("items"), list | tuple):
        raise InputError.at("input.items", 'is required: give the input as {"items": [{"id": …}, …]}.')
    if len(input["items"]) > limits.ITEMS:
        raise TooLargeError.at(
            "input.items", f"has more than {limits.ITEMS:,} items. Record one decision for each model call."
        )
    errors = jsontext.find_errors(input, "input")
    index_by_id: dict[str, int] = {}
    for index, item in enumerate(input["items"]):
        has_id = isinstance(item, dict) and "id" in item
        message = id_error(item["id"]) if has_id else "is missing. An item is an object with an id."
        if not message and (first := index_by_id.setdefault(str(item["id"]), index)) != index:
            message = f"{quote(item['id'])} is also the id of items[{first}]. Give each item its own."
        if message:
            errors.append(FieldError(f"input.items[{index}].id", message))
    if errors:
        raise InputError.naming(errors[:MAX_FIELD_ERRORS])
    return list(index_by_id)


def items_by_id(input: JsonObject) -> dict[str, JsonObject]:
    """Return the items of a valid input by their ids, in order."""
    return {str(item["id"]): item for item in input["items"]}


def public_title(item: JsonObject) -> str:
    """Return what a viewer may be told of an item: its title or else its id, and never another field."""
    return _own_title(item) or str(item["id"])


def title_of(item: JsonObject, input: JsonObject | None = None) -> str:
    """Return a line that names an item to a reviewer: its title, else its first text, else its id.

    A single word, such as a language's code, or a number is used only if nothing says more. Where an id is
    all that the only item of `input` holds, the title adds what the function kept in the context.
    """
    title = _own_title(item)
    if title:
        return title
    first_word = None
    for line in _lines_by_depth(item):
        if not _is_plain_word(line):
            return line
        first_word = first_word or line
    title = first_word or _first_number_or_file(item)
    context = input.get("context") if input and len(input["items"]) == 1 else None
    if isinstance(context, dict) and says_nothing(item):
        for line in _lines_by_depth(context):
            if not _is_plain_word(line):
                return _as_short_line(f"{title} · {line}") if title else line
    return title or str(item["id"])


def says_nothing(item: JsonObject) -> bool:
    """Return whether an item has no text but codes, which are single words with a digit in them."""
    for line in _lines_by_depth(item):
        if line and not (_is_plain_word(line) and any(map(str.isdigit, line))):
            return False
    return True


def is_file(value: Json) -> bool:
    """Return whether a value is a frozen file, which is a data URI."""
    return isinstance(value, str) and value.startswith("data:") and _FILE.match(value) is not None


def without_files(value: Json) -> Json:
    """Return a copy of a value in which each file is only named, such as `(image/png, 12 KB)`."""
    if isinstance(value, dict):
        return {name: without_files(child) for name, child in value.items()}
    if isinstance(value, list):
        return [without_files(child) for child in value]
    match = _FILE.match(value) if isinstance(value, str) else None
    if match is None:
        return value
    size = int(match["bytes"] or (len(value) - match.end()) * 3 // 4)
    return f"({match['type'] or 'a file'}, {math.ceil(size / 1000):,} KB)"


def _first_number_or_file(item: JsonObject) -> str | None:
    for name, value in item.items():
        if is_file(value):
            return f"{name} {without_files(value)}"
        if name != "id" and isinstance(value, int | float):
            return f"{name}: {jsontext.dumps(value)}"
    return None


def _as_short_line(text: str) -> str:
    """Return the start of a text on one line, with an ellipsis if it was cut."""
    start = text[:_CHARS_READ_FOR_TITLE]
    line = " ".join(start.split())
    is_whole = start == text and len(line) <= _MAX_TITLE_CHARS
    if is_whole or not line:
        return line
    return line[: _MAX_TITLE_CHARS - 1].rstrip() + "…"


def _is_plain_word(line: str) -> bool:
    """Return whether a line is at most one word of ASCII, as codes, dates and addresses are.

    Having no space is not enough, since a whole sentence of Chinese or Thai has none.
    """
    return " " not in line and line.removesuffix("…").isascii()


def _lines_by_depth(values_by_name: JsonObject) -> Iterator[str]:
    """Yield the lines that could name an item: its own texts, and then those inside its objects and lists."""
    values = deque[Json]([values_by_name])
    while values:
        value = values.popleft()
        if isinstance(value, str) and not is_file(value):
            yield _as_short_line(value)
        elif isinstance(value, dict):
            values.extend(child for name, child in value.items() if name not in _NEVER_TITLES)
        elif isinstance(value, list):
            values.extend(_questions(value) or value)


def _questions(entries: list[Json]) -> list[str]:
    """Return what the user said last, if a list is a chat. After a mere "yes", add what they said before."""
    question = last_question(entries)
    if not question:
        return []
    if not _is_plain_word(_as_short_line(question)):
        return [question]
    return [turn["text"] for turn in reversed(turns_of(entries) or ()) if turn["role"] == "user"]


def _own_title(item: JsonObject) -> str | None:
    title = as_id(item.get("title"))
    if title and title.strip() and not is_file(title):
        return title
    return None

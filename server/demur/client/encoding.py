"""Writing the bodies and query strings of requests, and splitting many bodies into batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from typing import Any, TypeVar
from urllib.parse import urlencode

from demur.domain import jsontext, limits
from demur.domain.errors import FieldError, InputError
from demur.domain.jsontext import Json, JsonObject
from demur.freezing import as_verdict, to_json
from demur.signatures import listed_values

Entry = TypeVar("Entry")
Verdict = str | int | float | Enum
Verdicts = Iterable[Verdict] | type[Enum] | type[bool]

ABSENT: Any = object()  # the default of an option for which None has a meaning

# The routes that also take a batch, at ROUTE/batch, each with the name of the batch's list.
BATCH_ROUTES = {name: name for name in ("decisions", "actions", "answers", "marks")}
BATCH_ROUTES["answers/set"] = "answers"
BATCH_ENTRIES = 500


def encode(value: Json, path: str = "") -> bytes:
    """Write a value as JSON, converting it if need be, or raise an InputError that names what cannot be."""
    with suppress(TypeError, ValueError, RecursionError):
        return jsontext.encode(value)
    value = to_json(value)
    try:
        return jsontext.encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        errors = jsontext.find_errors(value, path)
        raise InputError.naming(errors or [FieldError(path, f"is not JSON: {error}")]) from None


def encode_fields(**fields: Json) -> bytes:
    """Write a JSON object of the fields that are not None."""
    return encode({name: value for name, value in fields.items() if value is not None})


def add_field(body: bytes, name: str, value: Json) -> bytes:
    """Add a field to an encoded object that has others, without the cost of parsing it again."""
    return b"%s,%s:%s}" % (body.removesuffix(b"}"), encode(name), encode(value))


def query_string(**values: object) -> str:
    """Write a query string, with its question mark, leaving out the values that are None or False."""
    pairs: dict[str, object] = {}
    for name, value in values.items():
        if value is True:
            pairs[name] = "true"
        elif value is not None and value is not False:
            pairs[name] = value
    if not pairs:
        return ""
    return "?" + urlencode(pairs, errors="backslashreplace")


def in_batches(
    entries: Iterable[Entry],
    size_of: Callable[[Entry], int],
    *,
    max_entries: int = BATCH_ENTRIES,
    max_bytes: int = 2 * limits.MIB,
) -> Iterator[list[Entry]]:
    """Split entries into batches, in order. An entry larger than `max_bytes` is a batch by itself.

    A batch is one transaction, and SQLite has one writer, so small batches let live traffic in between them.
    """
    batch: list[Entry] = []
    batch_bytes = 0
    for entry in entries:
        entry_bytes = size_of(entry)
        if batch and (len(batch) == max_entries or batch_bytes + entry_bytes > max_bytes):
            yield batch
            batch = []
            batch_bytes = 0
        batch.append(entry)
        batch_bytes += entry_bytes
    if batch:
        yield batch


def build_declaration(
    *, keep_days: int | None = ABSENT, report_days: int | None = ABSENT, **options: Any
) -> JsonObject:
    """Return a feature's options as the API takes them. Wrong ones are left for it to refuse."""
    declaration = {name: value for name, value in options.items() if value is not None}
    if keep_days is not ABSENT:
        declaration["keep_days"] = keep_days
    if report_days is not ABSENT:
        declaration["report_days"] = report_days
    known: list[Any] = []
    for name in ("verdicts", "hidden"):
        verdicts = _as_list(declaration.get(name), is_scale=bool(declaration.get("ordered")))
        if isinstance(verdicts, list):
            known = declaration[name] = [as_verdict(verdict, known) for verdict in verdicts]
    if isinstance(declaration.get("fields"), Mapping):
        declaration["fields"] = {name: _field(field) for name, field in declaration["fields"].items()}
    return declaration


def _as_list(values: Any, *, is_scale: bool) -> Any:
    """List the values of a type or a collection. On a scale, an enum of integers stands for its numbers."""
    values = listed_values(values) or values
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | Mapping):
        return values
    return [value.value if is_scale and isinstance(value, Enum) else value for value in values]


def _field(declaration: Any) -> Any:
    if isinstance(declaration, Mapping) and "choices" in declaration:
        choices = _as_list(declaration["choices"], is_scale=bool(declaration.get("ordered")))
        return {**declaration, "choices": to_json(choices)}
    return declaration

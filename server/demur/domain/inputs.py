"""A decision's input: its items, their ids and their titles."""

from demur.domain import jsontext, limits
from demur.domain.errors import FieldError, InputError, TooLargeError
from demur.domain.jsontext import Json, JsonObject, quote


def as_id(value: Json) -> str | None:
    """Ids are strings or integers, compared as strings. None for anything else."""
    if isinstance(value, str):
        return value
    return str(value) if isinstance(value, int) and not isinstance(value, bool) else None


def id_error(value: Json) -> str | None:
    text = as_id(value)
    if not text:
        return "must be a string that is not empty, or an integer."
    if fault := jsontext.text_error(text):
        return fault
    if len(text) * 4 > limits.ID_BYTES and len(text.encode()) > limits.ID_BYTES:
        return f"is longer than {limits.ID_BYTES:,} bytes. Use a shorter id, such as a hash of it."
    return None


def validate_input(input: Json) -> list[str]:
    """The ids of a well-formed input's items, in order. A malformed input is the caller's fault."""
    if not isinstance(input, dict) or not isinstance(input.get("items"), list | tuple):
        raise InputError.at("input.items", 'is required: give the input as {"items": [{"id": …}, …]}.')
    if len(input["items"]) > limits.ITEMS:
        raise TooLargeError.at(
            "input.items", f"has more than {limits.ITEMS:,} items. Record one decision for each model call."
        )
    errors = jsontext.find_errors(input, "input")
    places: dict[str, int] = {}
    for place, item in enumerate(input["items"]):
        if not isinstance(item, dict) or "id" not in item:
            errors.append(
                FieldError(f"input.items[{place}].id", "is missing. An item is an object with an id.")
            )
        elif fault := id_error(item["id"]):
            errors.append(FieldError(f"input.items[{place}].id", fault))
        elif (first := places.setdefault(str(item["id"]), place)) != place:
            message = f"{quote(item['id'])} is also the id of items[{first}]. Give each item its own."
            errors.append(FieldError(f"input.items[{place}].id", message))
    if errors:
        raise InputError.naming(errors[:100])
    return list(places)


def items_by_id(input: JsonObject) -> dict[str, JsonObject]:
    """The items of an input that `validate_input` has passed, in order."""
    return {str(item["id"]): item for item in input["items"]}


def public_title(item: JsonObject) -> str:
    """What a viewer may be told of an item: its title and no other field."""
    title = as_id(item.get("title"))
    return title if title and title.strip() else str(item["id"])


def title_of(item: JsonObject) -> str:
    """A line that names an item to a reviewer: its title, else its first text, else its id."""
    texts = [as_id(item.get("title")), *(value for key, value in item.items() if key != "id")]
    for text in texts:
        if isinstance(text, str) and text.strip():
            return text if text is texts[0] else " ".join(text[:400].split())[:200]
    return str(item["id"])

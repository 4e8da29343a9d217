"""What makes a stored input unfit for a case: it holds a credential, an old prompt, or nothing to judge."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import Final

from demur.domain.case import text_digest
from demur.domain.inputs import is_file
from demur.domain.jsontext import Json, JsonObject, as_object

TYPES: Final = "types"  # the key of an input under which `watch` notes what JSON cannot tell

CREDENTIAL_NAMES: Final = (
    "api_key",
    "password",
    "secret",
    "secret_key",
    "secret_access_key",
    "access_token",
    "auth_token",
    "refresh_token",
    "authorization",
    "private_key",
)

_URL_WITH_PASSWORD = re.compile(r"([A-Za-z][\w+.:-]{0,40}://[^\s/:@]*):[^\s/]+(@\S*)")
_ID_NAME = re.compile(r"(?i:(.*_)?(id|uuid|pk)s?)|.*[a-z]I[dD]s?")
_PATH_NAME = re.compile(r"(?i)(.*_)?(file)?(path|file_?name)s?")
_FILE_PATH = re.compile(r"(?i)[^\s:]{1,300}\.(pdf|png|jpe?g|webp|tiff?|wav|mp3|docx|eml|txt|csv)")
_SETTING_NAME = re.compile(r"(?i)(llm_)?model(_name)?|temperature|max_tokens|timeout")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

Steps = tuple[str | int, ...]


@cache
def credential_test(names: tuple[str, ...]) -> Callable[[str], bool]:
    """Return a quick test of whether a name ends in one of these, however spelled: `X-Api-Key` does."""
    endings = tuple(map(_letters, names))
    return lru_cache(4096)(lambda name: _letters(name).endswith(endings))


def holds_something(value: object) -> bool:
    """Return whether a value could be a credential. A flag such as `has_password` could not."""
    return not (value is None or isinstance(value, bool) or (isinstance(value, str) and not value))


def without_password(text: str) -> str:
    """Return a URL without its password, and any other text as it is."""
    match = _URL_WITH_PASSWORD.fullmatch(text)
    if match is None:
        return text
    return match[1] + match[2]


def find_credentials(input: JsonObject) -> list[str]:
    """Return the paths of the credentials in an input. One that `watch` records has none."""
    names = as_object(input.get(TYPES)).get("credentials")
    if not isinstance(names, list):
        names = list(CREDENTIAL_NAMES)
    has_such_name = credential_test(tuple(map(str, names)))
    found: list[str] = []

    # `demur check` does this for every input, so an ordinary text is passed over at once.
    def search(value: Json, path: str, is_named_so: bool) -> None:
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        for step, part in parts:
            is_suspect = is_named_so or (isinstance(step, str) and has_such_name(step))
            if not is_suspect and isinstance(part, str) and "://" not in part:
                continue
            part_path = f"{path}.{step}" if isinstance(step, str) else f"{path}[{step}]"
            if part and isinstance(part, dict | list):
                search(part, part_path, is_suspect)
            elif (is_suspect and holds_something(part)) or without_password(str(part)) != str(part):
                found.append(part_path[1:])

    search({name: part for name, part in input.items() if name != TYPES}, "", False)
    return found


def why_unsound(input: JsonObject) -> str | None:
    """Say why an input cannot hold all that the model saw, or return None if it may.

    A function that is given only an id reads the rest itself. Its case would then pass or fail with
    whatever that id means on the day of the replay.
    """
    if not input["items"]:
        return None
    references = {}  # their names, each once
    has_flag = False
    for steps, value in _leaves(input):
        name = [step for step in steps if isinstance(step, str)][-1]
        is_items_own_id = steps[0] == "items" and steps[2:] == ("id",)
        if value is None or is_items_own_id or _SETTING_NAME.fullmatch(name):
            continue
        if isinstance(value, bool):
            has_flag = True
        elif _ID_NAME.fullmatch(name) or _UUID.fullmatch(str(value)):
            references["ids"] = True
        elif _FILE_PATH.fullmatch(str(value)) or (_PATH_NAME.fullmatch(name) and not is_file(value)):
            references["paths"] = True
        else:
            return None
    if has_flag and not references:
        return None
    fix = 'Pass what the model reads as an argument, or through demur.keep("name", value).'
    if "paths" in references:
        fix += " For a file, pass files=[…] to demur.watch."
    held = "only " + " and ".join(references) if references else "nothing but an item's id"
    return f"The input holds {held}, so neither a reviewer nor a replay gets what the model saw. {fix}"


def with_rule_marked(input: JsonObject, rule_digest: str | None) -> JsonObject:
    """Note in an input that one of its texts is its own rule, so that a replay uses today's in its place.

    `watch` never stores the rule, but an input that was imported or stored by an older release may hold it.
    """
    if rule_digest is None:
        return input
    for _, value in _leaves(input):
        if isinstance(value, str) and value and text_digest(value) == rule_digest:
            return {**input, TYPES: {**as_object(input.get(TYPES)), "rule_digest": rule_digest}}
    return input


def _letters(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _leaves(value: Json, steps: Steps = ()) -> Iterator[tuple[Steps, Json]]:
    """Yield each single value of an input, and each empty list, with the keys and indexes that lead to it."""
    if isinstance(value, dict):
        for key, child in value.items():
            if steps or key != TYPES:
                yield from _leaves(child, (*steps, str(key)))
    elif isinstance(value, list) and value:
        for index, child in enumerate(value):
            yield from _leaves(child, (*steps, index))
    else:
        yield steps, value

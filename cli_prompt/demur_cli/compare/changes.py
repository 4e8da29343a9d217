"""Finding what two outputs decide differently: verdicts, places on a scale, fields, tags, order and prose.

`parse_output` cannot be used here, because a run file names no feature, and an invalid output is judged too.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from demur.domain.fields import equal_json, value_text
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import INCLUDE, OMIT
from demur_cli.compare.outlines import items_of

# The directions of the changes that are about no one item.
ORDER: Final = "order"
PROSE: Final = "prose"

_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_NO_VERDICT = "no verdict"
_NO_VALUE = "no value"


class Change(NamedTuple):
    """One thing that differs between the outputs A and B."""

    direction: str  # from A to B, for grouping: `skip → comment`, `higher`, `tags: add urgent` or `prose`
    item: JsonObject | None = None
    field: str | None = None
    a: str = ""  # what each output says of the item
    b: str = ""


def find_changes(input: Json, a: Json, b: Json, scale: Sequence[str] = ()) -> list[Change]:
    """List the changes from one output to another. There are none unless both are decisions in Demur's form.

    `scale` has the verdicts of a scale, lowest first. Verdicts that are numbers do not need it.
    """
    if not isinstance(a, dict) or not isinstance(b, dict):
        return []

    def both_have(key: str, form: type) -> bool:
        return isinstance(a.get(key), form) and isinstance(b.get(key), form)

    items = items_of(input)
    changes: list[Change] = []
    if both_have("verdicts", dict):
        changes += _verdict_changes(items, a["verdicts"], b["verdicts"], scale)
    if both_have("selection", list):
        changes += _selection_changes(items, a["selection"], b["selection"])
    if both_have("fields", dict):
        for item in items:
            changes += _field_changes(item, _fields_of(item, a), _fields_of(item, b))
    if both_have("prose", str) and a["prose"] != b["prose"]:
        changes.append(Change(PROSE))
    return changes


def _verdict_changes(
    items: list[JsonObject], verdicts_a: JsonObject, verdicts_b: JsonObject, scale: Sequence[str]
) -> Iterator[Change]:
    for item in items:
        a, b = _verdict_of(item, verdicts_a), _verdict_of(item, verdicts_b)
        if a == b:
            continue
        rise = _rise(a, b, scale)
        if rise > 0:
            yield Change("higher", item, a=f"{a} (lower)", b=f"{b} (higher)")
        elif rise < 0:
            yield Change("lower", item, a=f"{a} (higher)", b=f"{b} (lower)")
        else:
            yield Change(f"{a} → {b}", item, a=a, b=b)


def _verdict_of(item: JsonObject, verdicts: JsonObject) -> str:
    verdict = verdicts.get(str(item["id"]), _NO_VERDICT)
    if isinstance(verdict, dict):
        verdict = verdict.get("verdict")
    return value_text(verdict)


def _rise(a: str, b: str, scale: Sequence[str]) -> float:
    """Return how far above `a` the verdict `b` is, or 0 if they are on no scale."""
    if a in scale and b in scale:
        return scale.index(b) - scale.index(a)
    if _NUMBER.fullmatch(a) and _NUMBER.fullmatch(b):
        return float(b) - float(a)
    return 0


def _selection_changes(items: list[JsonObject], a: list[Json], b: list[Json]) -> Iterator[Change]:
    ids_a, ids_b = dict.fromkeys(map(str, a)), dict.fromkeys(map(str, b))
    for item in items:
        item_id = str(item["id"])
        if item_id in ids_a and item_id not in ids_b:
            yield Change(f"{INCLUDE} → {OMIT}", item, a=INCLUDE, b=OMIT)
        elif item_id in ids_b and item_id not in ids_a:
            yield Change(f"{OMIT} → {INCLUDE}", item, a=OMIT, b=INCLUDE)
    order_a = [item_id for item_id in ids_a if item_id in ids_b]
    order_b = [item_id for item_id in ids_b if item_id in ids_a]
    if order_a != order_b:
        yield Change(ORDER)


def _fields_of(item: JsonObject, output: JsonObject) -> JsonObject:
    values = output["fields"].get(str(item["id"]))
    if isinstance(values, dict):
        return values
    return {}


def _field_changes(item: JsonObject, fields_a: JsonObject, fields_b: JsonObject) -> Iterator[Change]:
    for name in sorted(fields_a.keys() | fields_b.keys()):
        a, b = fields_a.get(name), fields_b.get(name)
        if _is_tags(a) and _is_tags(b):
            yield from _tag_changes(item, name, a or [], b or [])
        elif not equal_json(a, b):
            yield Change(f"{name}: another value", item, name, _value_or_none(a), _value_or_none(b))


def _is_tags(value: Json) -> bool:
    """Return whether a value could be a list of tags. Null is an empty one."""
    if not isinstance(value, list):
        return value is None
    return all(isinstance(element, str | int) for element in value)


def _tag_changes(item: JsonObject, name: str, a: list[Json], b: list[Json]) -> Iterator[Change]:
    tags_a, tags_b = set(map(value_text, a)), set(map(value_text, b))
    for tag in sorted(tags_a ^ tags_b):
        if tag in tags_b:
            yield Change(f"{name}: add {tag}", item, name, f"without {tag}", f"with {tag}")
        else:
            yield Change(f"{name}: remove {tag}", item, name, f"with {tag}", f"without {tag}")


def _value_or_none(value: Json) -> str:
    if value is None:
        return _NO_VALUE
    return value_text(value)

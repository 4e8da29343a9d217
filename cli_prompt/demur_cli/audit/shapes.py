"""Which shapes of input the cases cover: those that can be detected, and those that pins name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from demur.domain.case import Case
from demur.domain.checks import checked_item, wanted_verdict
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import OMIT
from demur.replay.results import Fixture
from demur_cli.audit.findings import WARNING, Finding
from demur_cli.shapes import BURIED, CONFLICTING, EMPTY, MISSING, SATURATED, SHAPES

_LONG, _CROWDED, _HUGE = 10, 20, 50  # items
# "The buried urgent item", "buried-urgent" and "buried" are one shape.
_FILLER = {"a", "an", "the", "input", "item", "day", "field", "fields", "urgent", "priorities", "priority"}
_BY_WORD = {name.split()[0]: name for name in SHAPES} | {"conflict": CONFLICTING}


def coverage(fixtures: Sequence[Fixture]) -> dict[str, JsonObject]:
    """For each shape, the cases that were detected to have it and those pinned under its name."""
    found: dict[str, dict[str, list[str]]] = {name: {"detected": [], "pinned": []} for name in SHAPES}
    usual_size = median(len(fixture.input["items"]) for fixture in fixtures)
    usual_fields = _usual_fields(fixtures)
    for fixture in fixtures:
        shared = list(
            _input_shapes(fixture.input["items"], usual_size, usual_fields[fixture.cases[0].domain])
        )
        for case in fixture.cases:
            for name in shared + [BURIED] * _wants_a_late_item(case):
                found[name]["detected"].append(case.id)
            if case.shape is not None:
                found.setdefault(_named(case.shape), {"detected": [], "pinned": []})["pinned"].append(case.id)
    return {name: {"covered": any(ids.values()), **ids} for name, ids in found.items()}


def uncovered(shapes: dict[str, JsonObject], feature: str) -> Iterator[Finding]:
    if missing := [name for name in SHAPES if not shapes[name]["covered"]]:
        yield Finding(
            WARNING,
            "shapes_missing",
            f"No case covers: {', '.join(missing)}.",
            f"When one that your feature can meet comes by, run `demur pin {feature or 'FEATURE'} DECISION "
            f'--shape "{missing[-1]}"`, or press p in `demur review`.',
            details={"shapes": missing},
        )


def _named(shape: str) -> str:
    words = [word for word in re.findall(r"[^\W_]+", shape.casefold()) if word not in _FILLER]
    return _BY_WORD.get(" ".join(words), shape)


def _filled(item: JsonObject) -> set[str]:
    return {key for key, value in item.items() if not _is_blank(value)}


def _is_blank(value: Json) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _usual_fields(fixtures: Sequence[Fixture]) -> dict[str | None, set[str]]:
    """The fields that at least half of the items fill. Each domain may have its own."""
    counts: dict[str | None, Counter[str]] = {}
    for fixture in fixtures:
        own = counts.setdefault(fixture.cases[0].domain, Counter())
        for item in fixture.input["items"]:
            own.update(_filled(item))
    return {domain: {key for key in own if own[key] * 2 >= own["id"]} for domain, own in counts.items()}


def _input_shapes(items: list[JsonObject], usual_size: float, usual_fields: set[str]) -> Iterator[str]:
    if not items:
        yield EMPTY
    if len(items) >= min(_HUGE, max(_CROWDED, 2 * usual_size)):
        yield SATURATED
    if any(usual_fields - _filled(item) for item in items):
        yield MISSING


def _wants_a_late_item(case: Case) -> bool:
    """Whether a check lifts an item out of the last third. Urgency itself cannot be detected."""
    if len(case.items) < _LONG:
        return False
    late = set(list(case.items)[len(case.items) * 2 // 3 :])
    wanted = {wanted_verdict(check) for check in case.checks if checked_item(check) in late}
    return bool(wanted) and (background := _background(case)) is not None and wanted != {background}


def _background(case: Case) -> str | None:
    """The verdict that the crowd gets. A case file does not say which verdicts are hidden."""
    if case.kind == "selection":
        return OMIT
    said = Counter(judged.verdict for judged in case.parse(case.line.get("recorded")).item_verdicts.values())
    return said.most_common(1)[0][0] if said else None

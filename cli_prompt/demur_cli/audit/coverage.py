"""Finding which shapes of input the cases cover. Some can be detected, and any can be named by a pin."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from demur.domain.case import DEFAULT_SHAPE, Case
from demur.domain.checks import checked_item, wanted_verdict
from demur.domain.fields import ORDER
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import OMIT
from demur.replay.results import Fixture
from demur_cli.checking.guards import Finding, finding
from demur_cli.shapes import BURIED_URGENT, EMPTY, MISSING_FIELD, ORDINARY_DAY, SATURATED, SHAPES

_MIN_ITEMS_TO_BURY = 10  # a shorter input has no buried item
_SATURATED_IF_UNUSUAL = 20  # so many items saturate an input that is also twice the usual size
_ALWAYS_SATURATED = 50
_SHAPE_BY_FIRST_WORD = {name.split()[0]: name for name in SHAPES}


def covered_shapes(fixtures: Sequence[Fixture]) -> dict[str, int]:
    """Count the cases of each shape that the feature's inputs can have, and of those that pins name."""
    sizes = [len(fixture.input["items"]) for fixture in fixtures]
    counts = Counter(dict.fromkeys(SHAPES, 0))
    # Items compete for room only in a selection, or in a list that gets verdicts.
    spec = fixtures[0].cases[0].spec
    if ORDER not in spec.shared and (spec.fields or set(sizes) == {1}):
        del counts[SATURATED], counts[BURIED_URGENT]
        if set(sizes) == {1}:
            del counts[EMPTY]

    saturated_size = min(_ALWAYS_SATURATED, max(_SATURATED_IF_UNUSUAL, 2 * median(sizes)))
    for fixture, size, lacks_a_field in zip(fixtures, sizes, _lack_usual_fields(fixtures), strict=True):
        tests = {EMPTY: size == 0, SATURATED: size >= saturated_size, MISSING_FIELD: lacks_a_field}
        detected = {shape for shape, has_it in tests.items() if has_it}
        for case in fixture.cases:
            shapes = set(detected)
            if case.shape not in (None, DEFAULT_SHAPE):
                shapes.add(_standard_name(str(case.shape)))
            elif case.is_pin and not detected:
                shapes.add(ORDINARY_DAY)
            if _wants_a_late_item(case):
                shapes.add(BURIED_URGENT)
            counts.update(shapes)
    return dict(counts)


def find_missing_shapes(counts: dict[str, int], feature: str) -> Iterator[Finding]:
    """Yield a warning if any shape has no case."""
    missing = [shape for shape, number in counts.items() if not number]
    if missing:
        command = f'demur pin {feature or "FEATURE"} DECISION --shape "{missing[-1]}"'
        fix = f"When one that your feature can meet comes by, press p in `demur review`, or run: {command}"
        yield finding("warning", "shapes_missing", f"No case covers: {', '.join(missing)}.", fix)


def _standard_name(shape: str) -> str:
    """Recognise a standard shape by its first word, so that "The buried item" and "buried-urgent" are one."""
    match = re.match(r"(?:(?:an?|the)[ _-])?([a-z]*)", shape.casefold())
    return _SHAPE_BY_FIRST_WORD.get(match[1] if match else "", shape)


def _lack_usual_fields(fixtures: Sequence[Fixture]) -> Iterator[bool]:
    """Say of each input whether an item lacks a field that at least half of its domain's items fill."""
    filled = [list(map(_filled_fields, fixture.input["items"])) for fixture in fixtures]
    counts: dict[str | None, Counter[str]] = defaultdict(Counter)
    for fixture, items in zip(fixtures, filled, strict=True):
        counts[fixture.cases[0].domain].update(name for item in items for name in item)
    for fixture, items in zip(fixtures, filled, strict=True):
        of_domain = counts[fixture.cases[0].domain]
        usual = {name for name in of_domain if of_domain[name] * 2 >= of_domain["id"]}  # all have an id
        yield any(usual - item for item in items)


def _filled_fields(item: JsonObject) -> set[str]:
    return {name for name, value in item.items() if value is not None and value != ""}


def _wants_a_late_item(case: Case) -> bool:
    """Return whether a case wants an item in the last third of a long input to stand out from the others.

    That is as near as the audit can come to a buried urgent item, since urgency cannot be detected.
    """
    if len(case.items) < _MIN_ITEMS_TO_BURY or not case.spec.verdicts:
        return False
    last_third = list(case.items)[len(case.items) * 2 // 3 :]
    wanted = {wanted_verdict(check) for check in case.checks if checked_item(check) in last_third}
    if not wanted or ORDER in case.spec.shared:
        return bool(wanted - {OMIT})
    # A case file does not say which verdicts are hidden, so take the one that most items got.
    [(usual, _)] = Counter(map(case.parse(case.recorded).verdict, case.items)).most_common(1)
    return usual is not None and wanted != {usual}

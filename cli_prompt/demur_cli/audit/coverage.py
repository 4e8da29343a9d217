"""Finding which shapes of input the cases cover.

Some shapes can be detected in an input. Any shape can be named by a pin.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from demur.domain.case import DEFAULT_SHAPE, Case
from demur.domain.checks import checked_item, wanted_verdict
from demur.domain.fields import ORDER
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import OMIT
from demur.replay.results import Fixture
from demur_cli.audit.findings import Finding, ShapeCoverage
from demur_cli.shapes import (
    BURIED_URGENT,
    CONFLICTING_PRIORITIES,
    EMPTY,
    MISSING_FIELD,
    ORDINARY_DAY,
    SATURATED,
    SHAPES,
)

_MIN_ITEMS_TO_BURY = 10  # a shorter input has no buried item
_SATURATED_IF_UNUSUAL = 20  # so many items saturate an input that is also twice the usual size
_ALWAYS_SATURATED = 50

# A pin's shape is recognised by its first word, once these words are dropped. So "The buried urgent item",
# "buried-urgent" and "buried" are one shape.
_ARTICLES = {"a", "an", "the"}
_DROPPED_WORDS = _ARTICLES | {"input", "item", "day", "field", "fields", "urgent", "priorities", "priority"}
_SHAPE_BY_WORD = {name.split()[0]: name for name in SHAPES} | {"conflict": CONFLICTING_PRIORITIES}
_WORD = re.compile(r"[^\W_]+")


def covered_shapes(fixtures: Sequence[Fixture]) -> dict[str, ShapeCoverage]:
    """Return, for each shape, the cases that are detected to have it and those pinned under its name."""
    usual_size = median(len(fixture.input["items"]) for fixture in fixtures)
    usual_fields = _usual_fields_by_domain(fixtures)
    detected: defaultdict[str, list[str]] = defaultdict(list)
    pinned: defaultdict[str, list[str]] = defaultdict(list)
    for fixture in fixtures:
        domain = fixture.cases[0].domain
        input_shapes = _input_shapes(fixture.input["items"], usual_size, usual_fields[domain])
        for case in fixture.cases:
            for shape in input_shapes:
                detected[shape].append(case.id)
            if _wants_a_late_item(case):
                detected[BURIED_URGENT].append(case.id)
            if case.shape == DEFAULT_SHAPE and not input_shapes:
                detected[ORDINARY_DAY].append(case.id)
            if case.shape is not None:
                pinned[_standard_name(case.shape)].append(case.id)

    impossible = _impossible_shapes(fixtures)
    coverage: dict[str, ShapeCoverage] = {}
    for shape in [*SHAPES, *pinned]:
        is_covered = bool(detected[shape] or pinned[shape])
        coverage[shape] = {
            "covered": is_covered,
            "possible": is_covered or shape not in impossible,
            "detected": detected[shape],
            "pinned": pinned[shape],
        }
    return coverage


def _impossible_shapes(fixtures: Sequence[Fixture]) -> tuple[str, ...]:
    """List the shapes that the feature's inputs cannot have, as far as its cases tell."""
    spec = fixtures[0].cases[0].spec
    has_one_item = all(len(fixture.input["items"]) == 1 for fixture in fixtures)
    if has_one_item and ORDER not in spec.shared:
        return (EMPTY, SATURATED, BURIED_URGENT)
    if spec.fields:
        return (SATURATED, BURIED_URGENT)  # Its items do not compete for room.
    return ()


def find_missing_shapes(coverage: dict[str, ShapeCoverage], feature: str) -> Iterator[Finding]:
    """Yield a warning if any standard shape that the inputs can have has no case."""
    missing = [shape for shape in SHAPES if coverage[shape]["possible"] and not coverage[shape]["covered"]]
    if not missing:
        return
    command = f'demur pin {feature or "FEATURE"} DECISION --shape "{missing[-1]}"'
    yield Finding(
        "warning",
        "shapes_missing",
        message=f"No case covers: {', '.join(missing)}.",
        fix=f"When one that your feature can meet comes by, run `{command}`, or press p in `demur review`.",
        details={"shapes": missing},
    )


def _standard_name(shape: str) -> str:
    """Return the standard shape that a pin's shape is a spelling of, or else the pin's own shape."""
    words = [word for word in _WORD.findall(shape.casefold()) if word not in _DROPPED_WORDS]
    return _SHAPE_BY_WORD.get(" ".join(words), shape)


def _usual_fields_by_domain(fixtures: Sequence[Fixture]) -> dict[str | None, set[str]]:
    """Return the fields that at least half of each domain's items fill."""
    counts_by_domain: dict[str | None, Counter[str]] = {}
    for fixture in fixtures:
        counts = counts_by_domain.setdefault(fixture.cases[0].domain, Counter())
        for item in fixture.input["items"]:
            counts.update(_filled_fields(item))

    usual_fields = {}
    for domain, counts in counts_by_domain.items():
        item_count = counts["id"]  # Every item has an id.
        usual_fields[domain] = {name for name in counts if counts[name] * 2 >= item_count}
    return usual_fields


def _filled_fields(item: JsonObject) -> set[str]:
    return {name for name, value in item.items() if not _is_blank(value)}


def _is_blank(value: Json) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _input_shapes(items: list[JsonObject], usual_size: float, usual_fields: set[str]) -> list[str]:
    """List the shapes that an input's items show, whatever its cases check."""
    shapes = []
    if not items:
        shapes.append(EMPTY)
    is_unusually_long = len(items) >= max(_SATURATED_IF_UNUSUAL, 2 * usual_size)
    if is_unusually_long or len(items) >= _ALWAYS_SATURATED:
        shapes.append(SATURATED)
    if any(usual_fields - _filled_fields(item) for item in items):
        shapes.append(MISSING_FIELD)
    return shapes


def _wants_a_late_item(case: Case) -> bool:
    """Return whether a case wants an item in the last third of a long input to stand out from the others.

    That is as near as the audit can come to a buried urgent item, since urgency cannot be detected.
    """
    item_ids = list(case.items)
    if len(item_ids) < _MIN_ITEMS_TO_BURY:
        return False
    last_third = set(item_ids[len(item_ids) * 2 // 3 :])
    late_verdicts = {wanted_verdict(check) for check in case.checks if checked_item(check) in last_third}
    if not late_verdicts:
        return False
    usual_verdict = _usual_verdict(case)
    return usual_verdict is not None and late_verdicts != {usual_verdict}


def _usual_verdict(case: Case) -> str | None:
    """Return the verdict of an item that does not stand out, or None if that cannot be told."""
    if ORDER in case.spec.shared:
        return OMIT
    # A case file does not say which verdicts are hidden, so take the one that most items got.
    recorded = case.parse(case.recorded)
    counts = Counter(map(recorded.verdict, recorded.by_item))
    return max(counts, key=counts.__getitem__, default=None)

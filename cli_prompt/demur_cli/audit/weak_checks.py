"""Cases and checks that catch nothing."""

import json
from collections.abc import Iterator, Sequence

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.jsontext import Json, JsonObject, quote
from demur.replay.results import Fixture
from demur_cli.audit.findings import UNSOUND, WARNING, Finding
from demur_cli.formatting import count

_SHARED_BY = 3  # items. What fewer have in common may be chance.
_MANY_CASES = 10


def passed_as_recorded(cases: Sequence[Case]) -> Iterator[Finding]:
    if idle := [case for case in cases if not case.is_pin and case.passes(case.line.get("recorded"))]:
        yield Finding.about(
            idle,
            UNSOUND,
            "recorded_passes",
            f"The recorded output already passes {count(len(idle), 'case')}: no disagreement, and no pin.",
            'Correct the checks, or withdraw the case. If it is meant to hold what works, give it a "shape".',
        )


def one_input_dominates(fixtures: Sequence[Fixture]) -> Iterator[Finding]:
    most = max((fixture.cases for fixture in fixtures), key=len)
    total = sum(len(fixture.cases) for fixture in fixtures)
    if len(most) >= _MANY_CASES and len(most) * 2 > total:
        yield Finding.about(
            most,
            WARNING,
            "one_input",
            f"{len(most):,} of {total:,} cases share one input, so one call decides most of the pass rate.",
            "Review other days, and take fewer alike with `demur export --per-direction N`.",
        )


def weak_text_checks(case: Case) -> Iterator[Finding]:
    checks = [check for check in case.checks if check["op"] in ("contains", "lacks", "min_length")]
    if not checks:
        return
    echoes = _echoes(case.input)
    for check in checks:
        if check["op"] == "contains" and any(check["text"] in echo for echo in echoes):
            yield Finding.about(
                [case],
                UNSOUND,
                "echo_passes",
                f"The check for {quote(check['text'])} is met by any output that echoes the input's "
                "structure: its field names, its ids, or what every item says.",
                "Look for words that only a right answer would use.",
            )
    if len(checks) == len(case.checks) and all(check["op"] != "contains" for check in checks):
        least = max((check["chars"] for check in checks if check["op"] == "min_length"), default=0)
        if least <= max(map(len, echoes)):
            passer = "an echo of the input's structure" if least else "an output with no prose at all"
            yield Finding.about(
                [case],
                UNSOUND if all(check["op"] == "min_length" for check in checks) else WARNING,
                "echo_passes" if least else "silence_passes",
                f"This case asks nothing of what the prose says, so {passer} passes it.",
                "Add a `contains` check for words that only a right answer would use.",
            )


def _echoes(input: JsonObject) -> list[str]:
    """The input with its content taken out, in the ways a program would print it."""
    items = input["items"]
    shared = {
        key
        for key, value in (items[0].items() if len(items) >= _SHARED_BY else ())
        if all(key in item and item[key] == value for item in items)
    }
    kept = [
        {key: v if key == "id" or key in shared else _blank(v) for key, v in item.items()} for item in items
    ]
    skeleton = {**_blank(input), "items": kept}
    return [jsontext.dumps(skeleton), json.dumps(skeleton, ensure_ascii=False), repr(skeleton)]


def _blank(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _blank(child) for key, child in value.items()}
    return [_blank(child) for child in value] if isinstance(value, list) else ""

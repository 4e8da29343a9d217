"""Finding cases and checks that catch nothing."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import assert_never

from demur.domain import jsontext
from demur.domain.case import Case
from demur.domain.check_ops import Check
from demur.domain.checks import allowed_verdicts
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.words import has_words
from demur.replay.results import Fixture
from demur_cli.audit.findings import Finding
from demur_cli.audit.result import FindingCode, Severity
from demur_cli.formatting import count

_MIN_ITEMS_SHARING_A_VALUE = 3  # What fewer items have in common may be chance.
_MIN_CASES_TO_DOMINATE = 10


@dataclass
class _ProseDemands:
    """What the checks of one case ask of the prose."""

    required_texts: list[str] = field(default_factory=list)
    banned_texts: list[str] = field(default_factory=list)
    min_lengths: list[int] = field(default_factory=list)
    asks_more: bool = False  # whether any other check needs the output to say something


def find_passed_as_recorded(cases: Sequence[Case]) -> Iterator[Finding]:
    """Yield a finding if any case that is not a pin is passed by the very output that it complains about."""
    passed = [case for case in cases if not case.is_pin and case.passes(case.recorded)]
    if not passed:
        return
    yield Finding(
        "unsound",
        "recorded_passes",
        f"The recorded output already passes {count(len(passed), 'case')}: no disagreement, and no pin.",
        'Correct the checks, or withdraw the case. If it is meant to hold what works, give it a "shape".',
        passed,
    )


def find_dominant_input(fixtures: Sequence[Fixture]) -> Iterator[Finding]:
    """Yield a warning if more than half of many cases are on one input."""
    largest = max(fixtures, key=lambda fixture: len(fixture.cases))
    sharing = len(largest.cases)
    total = sum(len(fixture.cases) for fixture in fixtures)
    if sharing >= _MIN_CASES_TO_DOMINATE and sharing * 2 > total:
        yield Finding(
            "warning",
            "one_input",
            f"{sharing:,} of {total:,} cases share one input, so one call decides most of the pass rate.",
            "Review other days, and take fewer alike with `demur export --per-direction N`.",
            largest.cases,
        )


def find_open_bounds(cases: Sequence[Case]) -> Iterator[Finding]:
    """Yield a finding if any case asks for "at most" the top of its scale, or "at least" the bottom."""
    with_open_bound = []
    severity: Severity = "warning"
    for case in cases:
        are_open = [_is_open_bound(check, case) for check in case.checks]
        if any(are_open):
            with_open_bound.append(case)
            if all(are_open):
                severity = "unsound"
    if with_open_bound:
        yield Finding(
            severity,
            "open_bound",
            f"In {count(len(with_open_bound), 'case')}, a bound takes in the whole scale and cannot fail.",
            "Tighten the bound, or withdraw the case.",
            with_open_bound,
        )


def _is_open_bound(check: Check, case: Case) -> bool:
    return check["op"] in ("at_most", "at_least") and allowed_verdicts(check, case.spec) == case.verdicts


def find_weak_word_checks(cases: Sequence[Case]) -> Iterator[Finding]:
    """Yield one warning for the cases that only forbid words, and one for those that require structure."""
    only_forbidding = list(filter(_only_forbids_words, cases))
    if only_forbidding:
        yield Finding(
            "warning",
            "silence_passes",
            f"Silence passes {count(len(only_forbidding), 'case')} in which words are only forbidden.",
            "Look at each with `demur review --case ID`, and add what a right reply must say.",
            only_forbidding,
        )
    echoed = [case for case in cases if _requires_structure(case)]
    if echoed:
        yield Finding(
            "warning",
            "echo_passes",
            f"In {count(len(echoed), 'case')}, a required phrase is a field's name or an id in the input.",
            "Look for words that only a right answer would use.",
            echoed,
        )


def _only_forbids_words(case: Case) -> bool:
    return bool(case.checks) and all(check["op"] == "must_not" for check in case.checks)


def _requires_structure(case: Case) -> bool:
    for check in case.checks:
        if check["op"] == "must":
            echo, *_ = _echoes(case.input)
            if any(has_words(echo, phrase) for phrase in check["any"]):
                return True
    return False


def find_weak_prose_checks(case: Case) -> Iterator[Finding]:
    """Yield findings for exact text checks that silence, or an echo of the input's structure, would meet."""
    demands = _prose_demands(case)
    if demands.required_texts:
        yield from _texts_in_an_echo(case, demands.required_texts)
    elif (demands.banned_texts or demands.min_lengths) and not demands.asks_more:
        yield from _no_words_required(case, demands)


def _prose_demands(case: Case) -> _ProseDemands:
    demands = _ProseDemands()
    for check in case.checks:
        op = check["op"]
        match op:
            case "contains":
                demands.required_texts.append(check["text"])
            case "lacks":
                demands.banned_texts.append(check["text"])
            case "min_length":
                demands.min_lengths.append(check["chars"])
            case "must_not":
                pass  # `find_weak_word_checks` looks at these.
            case "must" | "verdict" | "include" | "omit" | "before":
                demands.asks_more = True
            case "at_most" | "at_least" | "field" | "has" | "has_not":
                demands.asks_more = True
            case _:
                assert_never(op)
    return demands


def _texts_in_an_echo(case: Case, required_texts: list[str]) -> Iterator[Finding]:
    """Yield a finding for each required text that an echo of the input's structure contains."""
    echoes = _echoes(case.input)
    for text in required_texts:
        if any(text in echo for echo in echoes):
            yield Finding(
                "unsound",
                "echo_passes",
                f"The check for {quote(text)} is met by any output that echoes the input's "
                "structure: its field names, its ids, or what every item says.",
                "Look for words that only a right answer would use.",
                [case],
            )


def _no_words_required(case: Case, demands: _ProseDemands) -> Iterator[Finding]:
    """Yield a finding for a case that only bans texts or sets a length, unless no echo is that long."""
    min_length = max(demands.min_lengths, default=0)
    longest_echo = max(_echoes(case.input), key=len)
    if min_length > len(longest_echo):
        return

    code: FindingCode
    if min_length:
        code, passing_output = "echo_passes", "an echo of the input's structure"
    else:
        code, passing_output = "silence_passes", "an output with no prose at all"
    severity: Severity = "unsound"
    if demands.banned_texts:
        severity = "warning"  # The case does still catch those texts.
    yield Finding(
        severity,
        code,
        f"This case asks nothing of what the prose says, so {passing_output} passes it.",
        "Add a `contains` check for words that only a right answer would use.",
        [case],
    )


def _echoes(input: JsonObject) -> list[str]:
    """Write out the input's structure without its content, in each way that a program might print it.

    The structure is the names of the fields, the ids, and any value that every item has.
    """
    unblanked_fields = {"id", *_fields_shared_by_all(input["items"])}
    structure = _blanked(input)
    for item, blanked_item in zip(input["items"], structure["items"], strict=True):
        for name in unblanked_fields:
            blanked_item[name] = item[name]
    return [jsontext.dumps(structure), json.dumps(structure, ensure_ascii=False), repr(structure)]


def _fields_shared_by_all(items: list[JsonObject]) -> list[str]:
    """List the fields that have the same value in every item."""
    if len(items) < _MIN_ITEMS_SHARING_A_VALUE:
        return []
    shared = []
    for name, value in items[0].items():
        if all(name in item and item[name] == value for item in items):
            shared.append(name)
    return shared


def _blanked(value: Json) -> Json:
    """Copy a JSON value, with empty text in place of everything that is not an object or a list."""
    if isinstance(value, dict):
        return {name: _blanked(child) for name, child in value.items()}
    if isinstance(value, list):
        return [_blanked(child) for child in value]
    return ""

"""Cases as text for a terminal: a list of many, or one of them whole."""

import json
from collections.abc import Iterator

from demur.domain.case import Case
from demur.domain.fields import value_text
from demur.domain.jsontext import Json
from demur.replay.results import recorded_reason
from demur_cli.checking.case_text import expected_of, heading_of, labelled, recorded_of
from demur_cli.formatting import count
from demur_cli.listing.finding import by_direction
from demur_cli.output import one_line

_LABEL_WIDTH = 14


def list_lines(cases: list[Case]) -> Iterator[str]:
    """List the cases by direction, and count them."""
    for direction, group in by_direction(cases).items():
        yield f"{one_line(direction)} ({len(group):,})"
        for case in group:
            yield heading_of(case)
            for label, text in _main_facts(case).items():
                if text:
                    yield labelled(label, text)
        yield ""
    pins = sum(case.is_pin for case in cases)
    yield f"{count(len(cases), 'case')}: {count(len(cases) - pins, 'disagreement')} and {count(pins, 'pin')}."


def whole_lines(case: Case) -> Iterator[str]:
    """Show all that a case holds, with nothing cut."""
    facts: dict[str, Json] = {"id": case.id, "feature": case.feature, "domain": case.domain}
    facts |= _main_facts(case)
    facts["reason"] = recorded_reason(case)
    parts = ("checks", "input", "recorded")
    for name, value in case.line.items():
        if name not in (*parts, "format"):
            facts.setdefault(name, value)
    for name, value in facts.items():
        if value not in (None, "", []):
            yield f"{one_line(name):<{_LABEL_WIDTH - 1}} {one_line(value_text(value))}"
    for name in parts:
        if name in case.line:
            yield f"\n{name}:"
            yield json.dumps(case.line[name], indent=2, ensure_ascii=False)


def _main_facts(case: Case) -> dict[str, str | None]:
    return {"title": case.title, "said": recorded_of(case), "should be": expected_of(case), "note": case.note}

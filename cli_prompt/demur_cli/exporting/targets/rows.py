"""Cases as each tool's data file holds them. It is all ASCII JSON, which no reader's locale can spoil."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NotRequired, TypedDict, assert_never

from demur.domain.case import Case
from demur.domain.checks import Check
from demur.domain.fields import FieldJson
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import Kind
from demur_cli.exporting.targets.formats import ToolFormat

MARK = '"exported_by": "demur"'  # as it stands in each row's metadata

_MAX_NAME_CHARS = 100
_MAX_TITLE_CHARS = 200
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_BRACES_TO_ESCAPES = str.maketrans({"{": "\\u007b", "}": "\\u007d"})
_BRACES_TO_PARENTHESES = str.maketrans("{}", "()")


class Expectation(TypedDict):
    """All that the adapter's `faults` needs to know of a case, beside its input."""

    kind: Kind
    verdicts: list[str]  # on a scale, lowest first
    checks: list[Check]
    fields: NotRequired[dict[str, FieldJson]]


def lines(format: ToolFormat, cases: Sequence[Case], path: Path) -> Iterator[str]:
    """Yield the text of a data file. Each case has a line of its own, so that a diff shows which changed."""
    rows = (json.dumps(_row(format, case)) for case in cases)
    if format in ("promptfoo", "inspect") and path.suffix.lower() == ".jsonl":
        for row in rows:
            yield row + "\n"
    elif format == "pydantic-evals":
        yield f'{{"name": {json.dumps(suite_name(path))}, "cases": '
        yield from _json_array(rows)
        yield "}\n"
    else:
        yield from _json_array(rows)
        yield "\n"


def suite_name(path: Path) -> str:
    """Make a name from a data file's that is safe in a file name, in Python and in YAML."""
    name = re.sub(r"\W+", "_", path.stem, flags=re.ASCII).strip("_")
    return name[:_MAX_NAME_CHARS] or "cases"


def expectation(case: Case) -> Expectation:
    """Describe what a case expects, for the adapter."""
    expected: Expectation = {"kind": case.kind, "verdicts": list(case.verdicts), "checks": case.checks}
    if case.spec.fields:
        expected["fields"] = {field.name: field.to_json() for field in case.spec.fields}
    return expected


def _json_array(rows: Iterator[str]) -> Iterator[str]:
    yield "["
    separator = "\n"
    for row in rows:
        yield separator + row
        separator = ",\n"
    yield "\n]"


def _row(format: ToolFormat, case: Case) -> JsonObject:
    """Build one case in the shape that a tool reads."""
    metadata = _metadata(case)
    expected = expectation(case)
    match format:
        case "promptfoo":
            return {
                "description": f"case {metadata['id']}: {metadata['title']}",
                "metadata": metadata,
                "vars": {"input": _without_templates(case.input), "expected": _without_templates(expected)},
            }
        case "inspect":
            # Inspect takes only text as an input and as a target.
            input = json.dumps(case.input)
            return {"id": case.id, "metadata": metadata, "input": input, "target": json.dumps(expected)}
        case "pydantic-evals":
            evaluators = [{"DemurChecks": expected}]
            return {"name": case.id, "metadata": metadata, "inputs": case.input, "evaluators": evaluators}
        case "digline":
            # An assertion is not shown `vars`, so the ids that an output may name go with the expectation.
            with_items = {**expected, "items": list(case.items)}
            return {"id": case.id, "metadata": metadata, "vars": case.input, "expected": with_items}
        case _:
            assert_never(format)


def _metadata(case: Case) -> dict[str, str]:
    texts = {
        "exported_by": "demur",
        "id": case.id,
        "feature": case.feature,
        "domain": case.domain,
        "shape": case.shape,
        "fault": case.fault,
        "note": case.note,
        "title": case.title[:_MAX_TITLE_CHARS],
    }
    return {name: _for_display(text) for name, text in texts.items() if text}


def _for_display(text: str) -> str:
    """Remove from a label all that a tool would evaluate, load as a file or fail on."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return printable.translate(_BRACES_TO_PARENTHESES).replace("file://", "file: //")


def _without_templates(value: Json) -> str:
    """Write JSON with the braces in its strings escaped. promptfoo would render `{{ env.KEY }}` in them."""
    return _JSON_STRING.sub(lambda match: match[0].translate(_BRACES_TO_ESCAPES), json.dumps(value))

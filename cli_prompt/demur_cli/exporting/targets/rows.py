"""Cases as each tool's data file holds them. All is ASCII JSON, which no reader's locale can spoil."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from demur.domain.case import Case
from demur.domain.jsontext import Json, JsonObject

_SOURCE = {"exported_by": "demur"}
MARK = json.dumps(_SOURCE)[1:-1]

_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_ESCAPED_BRACES = str.maketrans({"{": "\\u007b", "}": "\\u007d"})
_ROUND_BRACES = str.maketrans("{}", "()")


def lines(format: str, cases: Sequence[Case], path: Path) -> Iterator[str]:
    """A case to a line, so that a diff shows which cases changed."""
    rows = (json.dumps(_ROWS[format](case)) for case in cases)
    if format in ("promptfoo", "inspect") and path.suffix.lower() == ".jsonl":
        yield from (row + "\n" for row in rows)
        return
    document = format == "pydantic-evals"
    yield f'{{"name": {json.dumps(suite_name(path))}, "cases": [' if document else "["
    for place, row in enumerate(rows):
        yield (",\n" if place else "\n") + row
    yield "\n]}\n" if document else "\n]\n"


def suite_name(path: Path) -> str:
    return re.sub(r"\W+", "_", path.stem, flags=re.ASCII).strip("_")[:100] or "cases"


def expectation(case: Case) -> JsonObject:
    """All that `demur_checks.faults` needs beside the input."""
    return {"kind": case.kind, "verdicts": list(case.verdicts), "checks": case.checks}


def _metadata(case: Case) -> JsonObject:
    texts = {name: getattr(case, name) for name in ("id", "feature", "domain", "shape", "fault", "note")}
    texts["title"] = case.title[:200]
    return {**_SOURCE, **{name: _label(text) for name, text in texts.items() if text}}


def _label(text: str) -> str:
    """Text that is only ever displayed, with nothing left that a tool would evaluate, load or choke on."""
    shown = "".join(character if character.isprintable() else " " for character in text)
    return shown.translate(_ROUND_BRACES).replace("file://", "file: //")


def _inert(value: Json) -> str:
    """JSON text with no template in it: promptfoo renders a variable, `{{ env.KEY }}` and all."""
    return _STRING.sub(lambda match: match[0].translate(_ESCAPED_BRACES), json.dumps(value))


def _promptfoo(case: Case) -> JsonObject:
    metadata = _metadata(case)
    return {
        "description": f"case {metadata['id']}: {metadata['title']}",
        "metadata": metadata,
        "vars": {"input": _inert(case.input), "expected": _inert(expectation(case))},
    }


def _inspect(case: Case) -> JsonObject:
    input, target = json.dumps(case.input), json.dumps(expectation(case))  # it takes only text here
    return {"id": case.id, "metadata": _metadata(case), "input": input, "target": target}


def _pydantic_evals(case: Case) -> JsonObject:
    evaluators = [{"DemurChecks": expectation(case)}]
    return {"name": case.id, "metadata": _metadata(case), "inputs": case.input, "evaluators": evaluators}


def _digline(case: Case) -> JsonObject:
    # An assertion is not shown `vars`, so the ids that an output may name travel with the expectation.
    expected = {**expectation(case), "items": list(case.items)}
    return {"id": case.id, "metadata": _metadata(case), "vars": case.input, "expected": expected}


_ROWS = {"promptfoo": _promptfoo, "inspect": _inspect, "pydantic-evals": _pydantic_evals, "digline": _digline}

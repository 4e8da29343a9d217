"""Run files: a JSON line for each generation, written by `demur check --save` or by any harness."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from demur.domain import jsontext
from demur.domain.errors import FieldError, InputError
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, quote
from demur.files.atomic import replacing
from demur.files.jsonl import SharedValues, located, read_json_lines

_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")
_HOW_TO_WRITE = "Write a run with: demur check FILE --save RUN"


def fixture_id(input: Json) -> str:
    """Return the name that `demur check` gives to a frozen input.

    It depends on the input alone, so that two runs still pair after cases are added. Run files hold these,
    so the form can never change.
    """
    return "f_" + hashlib.sha256(jsontext.encode(input)).hexdigest()[:24]


@dataclass(frozen=True)
class Generation:
    """One call of a feature: what went in, what came out, and whether it passed."""

    fixture: str
    sample: int | str
    input: Json
    output: Json
    domain: str | None = None
    passed: bool | None = None
    # Whether each case on this input passed. It lets two runs of a growing case file be compared on the
    # cases that both have. Only `demur check` writes it.
    cases: dict[str, bool] | None = None


def read_run(path: str | Path, inputs: SharedValues | None = None) -> list[Generation]:
    """Read the generations in order. One without a `sample` is numbered from 0 within its fixture.

    Each distinct input is held once. To share them between several runs too, pass the same `inputs`.
    """
    path = Path(path)
    generations: dict[tuple[str, int | str], Generation] = {}
    lines_per_fixture: Counter[str] = Counter()
    inputs = inputs or SharedValues()
    for number, line in read_json_lines(path):
        with located(path, number):
            _validate(line)
            fixture = str(_label(line["fixture"]))
            label = _label(line.get("sample")) or str(lines_per_fixture[fixture])
            sample = int(label) if _WHOLE_NUMBER.fullmatch(label) else label  # so that "3" pairs with 3
            if (fixture, sample) in generations:
                raise InputError(
                    f"Fixture {quote(fixture)} has the sample {quote(sample)} on an earlier line too. "
                    "Give each generation of a fixture its own sample, or leave `sample` out of every line."
                )
        lines_per_fixture[fixture] += 1
        generations[fixture, sample] = Generation(
            fixture=fixture,
            sample=sample,
            input=inputs.share(line["input"]),
            output=line["output"],
            domain=_label(line.get("domain")),
            passed=line.get("passed"),
            cases=line["cases"] if isinstance(line.get("cases"), dict) else None,
        )
    if not generations:
        raise InputError(f"{path} holds no generation. {_HOW_TO_WRITE}")
    return list(generations.values())


def write_run(path: str | Path, generations: Iterable[Generation]) -> None:
    """Write a run file, in place of any that is there."""
    with replacing(Path(path)) as file:
        for generation in generations:
            file.write(jsontext.line(vars(generation)))


def _validate(line: Json) -> None:
    """Validate a line. Any harness may have written it, so what Demur does not know is ignored."""
    if not isinstance(line, dict):
        raise InputError(f"{quote(line)} is not a generation. Each line holds one JSON object.")
    if "fixture" not in line and ("checks" in line or "withdraws" in line):
        raise InputError(f"This is a case file, not a run. {_HOW_TO_WRITE}")
    errors = []
    if not _label(line.get("fixture")):
        errors.append(FieldError("fixture", "must name the input: a string or an integer."))
    for name in ("sample", "domain"):
        if line.get(name) is not None and _label(line[name]) is None:
            errors.append(FieldError(name, f"is {quote(line[name])}. Use a string, an integer or null."))
    for name in ("input", "output"):
        if name not in line:
            errors.append(FieldError(name, "is missing. Give any JSON value or text."))
        errors += jsontext.find_errors(line.get(name), name)
    if not isinstance(line.get("passed"), bool | None):
        errors.append(FieldError("passed", f"is {quote(line['passed'])}. Use true, false or null."))
    if errors:
        raise InputError.naming(errors)


def _label(value: Json) -> str | None:
    """Read a string or a whole number as text. A data frame writes 3 as 3.0 once its column has a gap."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return as_id(value)

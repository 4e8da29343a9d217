"""Run files: a JSON line for each generation, written by `demur check --save` or by any harness."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from demur.domain import jsontext
from demur.domain.errors import FieldError, InputError
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject, quote
from demur.files.atomic import replacing
from demur.files.jsonl import SharedValues, located, read_json_lines

_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,17}")
_MAX_EXACT_FLOAT = 2**53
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
    line: int = field(default=0, compare=False)  # its number in the file that it was read from

    def to_json(self) -> JsonObject:
        """Build the generation's line."""
        line = {
            "fixture": self.fixture,
            "sample": self.sample,
            "domain": self.domain,
            "input": self.input,
            "output": self.output,
            "passed": self.passed,
        }
        if self.cases is not None:
            line["cases"] = self.cases
        return line


def read_run(path: str | Path, inputs: SharedValues | None = None) -> list[Generation]:
    """Read the generations in order. One without a `sample` is numbered from 0 within its fixture.

    Each distinct input is held once. To share them between several runs too, pass the same `inputs`.
    """
    path = Path(path)
    generations: dict[tuple[str, str], Generation] = {}
    lines_per_fixture: Counter[str] = Counter()
    inputs = inputs or SharedValues()
    for number, value in read_json_lines(path):
        with located(path, number):
            line = _validated(value)
            fixture = str(line["fixture"])
            sample = _sample(line, default=lines_per_fixture[fixture])
            earlier = generations.get((fixture, str(sample)))
            if earlier:
                raise InputError(
                    f"Fixture {quote(fixture)} has the sample {quote(sample)} on line {earlier.line} too. "
                    "Give each generation of a fixture its own sample, or leave `sample` out of every line."
                )
        lines_per_fixture[fixture] += 1
        generations[fixture, str(sample)] = Generation(
            fixture=fixture,
            sample=sample,
            input=inputs.share(line["input"]),
            output=line["output"],
            domain=as_id(line["domain"]),
            passed=line.get("passed"),
            cases=line["cases"],
            line=number,
        )
    if not generations:
        raise InputError(f"{path} holds no generation. {_HOW_TO_WRITE}")
    return list(generations.values())


def write_run(path: str | Path, generations: Iterable[Generation]) -> None:
    """Write a run file, in place of any that is there."""
    with replacing(Path(path)) as file:
        for generation in generations:
            file.write(jsontext.line(generation.to_json()))


def _validated(value: Json) -> JsonObject:
    """Validate a line. Any harness may have written it, so what Demur does not know is ignored."""
    if not isinstance(value, dict):
        raise InputError(f"{quote(value)} is not a generation. Each line holds one JSON object.")
    if "fixture" not in value and ("checks" in value or "withdraws" in value):
        raise InputError(f"This is a case file, not a run. {_HOW_TO_WRITE}")
    line = value | {name: _as_label(value.get(name)) for name in ("fixture", "sample", "domain")}
    cases = line.get("cases")
    if not isinstance(cases, dict) or not all(isinstance(passed, bool) for passed in cases.values()):
        line["cases"] = None

    errors = []
    if not as_id(line["fixture"]):
        errors.append(FieldError("fixture", "must name the input: a string or an integer."))
    for name in ("sample", "domain"):
        if line[name] is not None and as_id(line[name]) is None:
            errors.append(FieldError(name, f"is {quote(line[name])}. Use a string, an integer or null."))
    for name in ("input", "output"):
        if name not in line:
            errors.append(FieldError(name, "is missing. Give any JSON value or text."))
        errors += jsontext.find_errors(line.get(name), name)
    if not isinstance(line.get("passed"), bool | None):
        errors.append(FieldError("passed", f"is {quote(line['passed'])}. Use true, false or null."))
    if errors:
        raise InputError.naming(errors)
    return line


def _as_label(value: Json) -> Json:
    """Read 3.0 as 3, which is how a data frame writes it once its column has a gap."""
    if isinstance(value, float) and value.is_integer() and abs(value) < _MAX_EXACT_FLOAT:
        return int(value)
    return value


def _sample(line: JsonObject, *, default: int) -> int | str:
    """Return a line's sample. `"3"` and `3` are the same one, so that runs from two harnesses pair."""
    sample: int | str | None = line["sample"]
    if sample is None:
        return default
    if isinstance(sample, str) and _WHOLE_NUMBER.fullmatch(sample):
        return int(sample)
    return sample

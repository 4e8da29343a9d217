"""Run files: a JSON line for each generation, written by `demur check --save` or by any harness."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from demur.domain import jsontext
from demur.domain.errors import FieldError, InputError
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject, quote
from demur.files.atomic import replacing
from demur.files.jsonl import located, read_json_lines


def fixture_id(input: Json) -> str:
    """What `demur check` calls a frozen input.

    All the cases on one input share a generation, so they are one trial. The id depends on the input
    alone, so that runs still pair after cases are added. Run files hold it: it can never change.
    """
    return "f_" + hashlib.sha256(jsontext.encode(input)).hexdigest()[:24]


@dataclass(frozen=True)
class Generation:
    fixture: str
    sample: int | str
    input: Json
    output: Json
    domain: str | None = None
    passed: bool | None = None
    # From `demur check`: the result of each case on this input, of which `passed` is the conjunction.
    # Two runs of a growing case file are comparable on the cases that both name.
    cases: dict[str, bool] | None = None
    line: int = field(default=0, compare=False)  # in the file that it was read from

    def to_json(self) -> JsonObject:
        names = ("fixture", "sample", "domain", "input", "output", "passed")
        line = {name: getattr(self, name) for name in names}
        return line if self.cases is None else {**line, "cases": self.cases}


def read_run(path: str | Path) -> list[Generation]:
    """The generations in file order. One without a `sample` is numbered from 0 within its fixture."""
    path = Path(path)
    generations: dict[tuple[str, str], Generation] = {}
    seen: Counter[str] = Counter()
    for number, line in read_json_lines(path):
        with located(path, number):
            _check_line(_with_whole_numbers(line))
            fixture = str(line["fixture"])
            sample = seen[fixture] if line.get("sample") is None else _as_sample(line["sample"])
            seen[fixture] += 1
            if earlier := generations.get((fixture, str(sample))):
                raise InputError(
                    f"Fixture {quote(fixture)} has the sample {quote(sample)} on line {earlier.line} too. "
                    "Give each generation of a fixture its own sample, or leave `sample` out of every line."
                )
        domain = as_id(line.get("domain"))
        generations[fixture, str(sample)] = Generation(
            fixture, sample, line["input"], line["output"], domain, line.get("passed"), _cases(line), number
        )
    if not generations:
        raise InputError(f"{path} holds no generation. Write a run with: demur check FILE --save RUN")
    return list(generations.values())


def write_run(path: str | Path, generations: Iterable[Generation]) -> None:
    with replacing(Path(path)) as file:
        file.writelines(jsontext.line(generation.to_json()) for generation in generations)


def _with_whole_numbers(line: Json) -> Json:
    """A data frame writes 3 as 3.0 once its column has a gap."""
    for name in ("fixture", "sample", "domain") if isinstance(line, dict) else ():
        if isinstance(value := line.get(name), float) and value.is_integer() and abs(value) < 2**53:
            line[name] = int(value)
    return line


def _as_sample(value: int | str) -> int | str:
    """`"3"` and `3` are one sample, so that runs from two harnesses pair."""
    plain = isinstance(value, str) and value.isdecimal() and len(value) < 19 and str(int(value)) == value
    return int(value) if plain else value


def _cases(line: JsonObject) -> dict[str, bool] | None:
    # Another harness may use the name for something else, and readers ignore fields they do not know.
    cases = line.get("cases")
    return cases if isinstance(cases, dict) and all(isinstance(v, bool) for v in cases.values()) else None


def _check_line(line: Json) -> None:
    if not isinstance(line, dict):
        raise InputError(f"{quote(line)} is not a generation. Each line holds one JSON object.")
    if "fixture" not in line and ("checks" in line or "withdraws" in line):
        raise InputError("This is a case file, not a run. Write a run with: demur check FILE --save RUN")
    errors = []
    if not as_id(line.get("fixture")):
        errors.append(FieldError("fixture", "must name the input: a string or an integer."))
    for name in ("sample", "domain"):
        if line.get(name) is not None and as_id(line[name]) is None:
            errors.append(FieldError(name, f"is {quote(line[name])}. Use a string, an integer or null."))
    for name in ("input", "output"):
        if name in line:
            errors += jsontext.find_errors(line[name], name, repeats=True)
        else:
            errors.append(FieldError(name, "is missing. Give any JSON value or text."))
    if not isinstance(line.get("passed"), bool | None):
        errors.append(FieldError("passed", f"is {quote(line['passed'])}. Use true, false or null."))
    if errors:
        raise InputError.naming(errors)

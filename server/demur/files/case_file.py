"""Reading a case file. The last line about an id decides whether it is in force."""

from pathlib import Path

from demur.domain.case import Case, validate_format
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur.files.jsonl import located, read_json_lines


def withdrawn_id(line: Json) -> str | None:
    """The id that a line withdraws, or None if the line is a case."""
    validate_format(line)
    if "withdraws" not in line:
        return None
    if not isinstance(line["withdraws"], str):
        raise InputError.at("withdraws", "must be the id of a case.")
    return line["withdraws"]


def read_cases(path: str | Path) -> list[Case]:
    """The cases in force, in the order in which they came into force."""
    path = Path(path)
    cases: dict[str, Case] = {}
    for number, line in read_json_lines(path):
        with located(path, number):
            if (id := withdrawn_id(line)) is not None:
                cases.pop(id, None)
            else:
                case = Case.from_json(line)
                cases[case.id] = case
    return list(cases.values())

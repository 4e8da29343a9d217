"""Reading a case file. The last line about an id decides whether it is in force."""

from pathlib import Path

from demur.domain.case import Case, check_format
from demur.domain.errors import InputError
from demur.files.lines import located, read_json_lines


def read_cases(path: str | Path) -> list[Case]:
    """The cases in force, in the order in which they came into force."""
    path = Path(path)
    cases: dict[str, Case] = {}
    for number, line in read_json_lines(path):
        with located(path, number):
            check_format(line)
            if "withdraws" not in line:
                case = Case.from_json(line)
                cases[case.id] = case
            elif isinstance(line["withdraws"], str):
                cases.pop(line["withdraws"], None)
            else:
                raise InputError.at("withdraws", "must be the id of a case.")
    return list(cases.values())

"""Reads a cell as text, so that a value means the same in CSV and in JSON, however it was typed."""

import math
import re
import unicodedata

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json
from demur_cli.importing.columns import ABSENT

_MAX_EXACT_FLOAT = 2**53  # past this, a float no longer holds every whole number
_WHOLE_NUMBER_WITH_ZEROS = re.compile(r"(-?\d+)[.,]0{1,2}")


def text_of(cell: Json) -> str:
    """Return a cell as a table would show it, without the spaces around it."""
    if isinstance(cell, str):
        return cell.strip()
    if _is_missing(cell):
        return ""
    if isinstance(cell, float):
        cell = int_if_whole(cell)
    errors = jsontext.find_errors(cell, repeats=True)
    if errors:
        raise InputError(f"{errors[0].field or 'the value'} {errors[0].message}")
    return jsontext.dumps(cell)


def fold_value(text: str) -> str:
    """Return the form in which values are compared: `Yes. ` is `yes`, and `4.0` is `4`."""
    text = unicodedata.normalize("NFKC", text).casefold()
    text = " ".join(text.split())
    text = text.removesuffix(".") or text
    whole_number = _WHOLE_NUMBER_WITH_ZEROS.fullmatch(text)
    return whole_number[1] if whole_number else text


def is_empty(cell: Json) -> bool:
    """Return whether a cell holds nothing. Zero and false are something."""
    if isinstance(cell, str):
        return not cell.strip()
    return _is_missing(cell) or cell in ([], {})


def int_if_whole(number: float) -> float:
    """Turn 4.0 into 4, so that both ways of writing it make the same decision."""
    if abs(number) < _MAX_EXACT_FLOAT and number == int(number):
        return int(number)
    return number


def _is_missing(cell: Json) -> bool:
    """Return whether a cell is absent, null, or NaN, which is how a data frame writes an empty cell."""
    return cell is ABSENT or cell is None or (isinstance(cell, float) and math.isnan(cell))

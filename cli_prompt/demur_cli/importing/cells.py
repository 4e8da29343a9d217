"""What a cell means: a verdict, a label or a number, however it was typed."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from demur.domain import jsontext
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur_cli.importing.columns import ABSENT, listing

# What a log says when the person did nothing. None of it is an answer about the rule (laws 1 and 2).
_DO_NOTHING = re.compile(
    r"ignored?|skipped|dismissed|defer(red)?|postponed|snoozed|pending|later|timed? ?out|expired"
    r"|un ?(read|seen|opened|answered|reviewed|labell?ed|marked|touched|clicked)"
    r"|(no|not|never|did ?n[o'’]t) (action|answer(ed)?|response|reply|time|read|seen?|open(ed)?"
    r"|review(ed)?|label(l?ed)?|mark(ed)?|click(ed)?)"
    r"|(did )?nothing|n/?a|null|none|nan|blank|empty|"
)
_NO_NUMBER = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_WHOLE = re.compile(r"(-?\d+)[.,]0{1,2}")
_NUMBER = re.compile(r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def text_of(cell: Json) -> str:
    """A cell as a table would show it, without the spaces around it."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or cell is ABSENT:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    if errors := jsontext.find_errors(cell, repeats=True):
        raise InputError(f"{errors[0].field or 'the value'} {errors[0].message}")
    return jsontext.dumps(cell)


def fold(text: str) -> str:
    """The form in which values are compared: `Yes. ` is `yes`, and `4.0` is `4`."""
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    text = text.removesuffix(".") or text
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def is_empty(cell: Json) -> bool:
    if isinstance(cell, str):
        return not cell.strip()
    return cell is ABSENT or cell is None or cell in ([], {})


def means_nothing(value: str) -> bool:
    return bool(_DO_NOTHING.fullmatch(" ".join(re.split(r"[\s_.-]+", fold(value))).strip()))


class Vocabulary:
    """The words of one column, each standing for a verdict. A word matches a whole cell, never a part."""

    def __init__(self, verdicts: Sequence[str], maps: Iterable[tuple[str, str]] = ()) -> None:
        self._verdicts = verdicts
        folded = [fold(verdict) for verdict in verdicts]
        # Verdicts that differ only in case can be told apart only by their exact spelling.
        self._folded = {word: verdicts[at] for at, word in enumerate(folded) if folded.count(word) == 1}
        self.verdict = lru_cache(maxsize=256)(self._look_up)
        self._maps: dict[str, str] = {}
        for value, target in maps:
            verdict = self._declared(target.strip())
            if verdict is None:
                raise InputError(
                    f"{quote(value)} is mapped to {quote(target)}, which is not a verdict of this feature. "
                    f"Its verdicts are {listing(list(verdicts))}."
                )
            if self._maps.setdefault(fold(value), verdict) != verdict:
                raise InputError(f"{quote(value)} is mapped to two verdicts. Keep one.")

    def _declared(self, text: str) -> str | None:
        return text if text in self._verdicts else self._folded.get(fold(text))

    def _look_up(self, text: str) -> str | None:
        return self._maps.get(fold(text)) or self._declared(text)


class Numbers:
    """Reads one column's numbers, with a decimal point or a decimal comma."""

    def __init__(self, *, comma_expected: bool) -> None:
        self._comma_expected = comma_expected
        self._marks: set[str] = set()
        self._doubtful: dict[str, tuple[int, str]] = {}

    def read(self, cell: Json, line: int) -> float | None:
        written = text_of(cell)
        if type(cell) in (int, float) and abs(cell) < 1e308:
            return _plain(cell)
        text = unicodedata.normalize("NFKC", written).casefold().replace("−", "-")
        if text in _NO_NUMBER:
            return None
        digits = text.removesuffix("%").rstrip()
        if not _NUMBER.fullmatch(digits) or not abs(number := float(digits.replace(",", "."))) < 1e308:
            raise InputError(
                f"{quote(written)} is not a number. Write it like 0.75 or 0,75, or leave it empty."
            )
        for mark in ".,":
            if mark in digits and _THOUSANDS.fullmatch(digits):
                self._doubtful.setdefault(mark, (line, written))
            elif mark in digits:
                self._marks.add(mark)
        return _plain(number if digits == text else round(number / 100, 12))

    def doubt(self) -> tuple[int, str] | None:
        """The line and text of a number such as 1,234, if the rest of the column does not settle its mark."""
        decimal = self._marks or {"," if self._comma_expected and "," in self._doubtful else "."}
        for mark, place in self._doubtful.items():
            if decimal != {mark}:
                return place
        return None


def _plain(number: float) -> float:
    """4 and 4.0 are one number, and must make one output."""
    return int(number) if number == math.floor(number) and abs(number) < 2**53 else number

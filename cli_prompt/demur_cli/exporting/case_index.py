"""An index of a case file: enough to decide what an export must add, without holding any input."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from demur.domain.case import Case, CaseLine, text_digest
from demur.domain.errors import InputError, MalformedError
from demur.domain.jsontext import Json
from demur.files.case_file import CaseLedger
from demur.files.jsonl import BLANK, located, parse_line, read_lines

_LINE_START = '{"format":'  # how every line that Demur writes begins
_LONGEST_PARTIAL_TOKEN = len("\\ud83d")


@dataclass(frozen=True)
class IndexedCase:
    """A case's id, and the parts of it that can change while the id stays the same."""

    id: str
    domain: str
    note: str | None
    note_digest: str | None  # of the note that the store had when the line was written, if it had one
    valid_outputs_digest: bytes  # of the parts of the line that say which outputs are valid
    names: frozenset[str]  # the verdicts, and each old name with its new one
    standing: tuple[Json, ...]  # the case is appended again when any of this changes

    @classmethod
    def from_line(cls, line: Json) -> "IndexedCase":
        """Index a line. Its checks are not validated, so one from a newer Demur does not stop an export."""
        if "input" not in line or "checks" not in line:
            raise InputError("This is not a case, so the file was left alone. Export to another file.")
        id = line.get("id")
        if not isinstance(id, str) or not id:
            id = Case.from_json(line).id
        standing = (
            bool(line.get("unconfirmed")),
            line.get("fault") == "rule",
            line.get("reaffirmed_version"),
            line.get("replaces") or None,
        )
        renames = [f"{old} → {new}" for old, new in dict(line.get("renamed") or {}).items()]
        return cls(
            id=id,
            domain=line.get("domain") or "",
            note=line.get("note") or None,
            note_digest=line.get("note_digest"),
            valid_outputs_digest=_digest([line.get(part) for part in ("verdicts", "fields", "renamed")]),
            names=_shared(frozenset([*map(str, line.get("verdicts") or ()), *renames])),
            standing=standing,
        )

    @property
    def has_edited_note(self) -> bool:
        """Whether someone has added, changed or removed the note in the file."""
        if self.note is None:
            return self.note_digest is not None
        return text_digest(str(self.note)) != self.note_digest

    def supersedes(self, earlier: "IndexedCase") -> bool:
        """Return whether the case has changed enough to be appended again."""
        return not self.names <= earlier.names or (self.standing, self.note) != (
            earlier.standing,
            earlier.note,
        )


class CutLine(NamedTuple):
    """A last line that stops in the middle."""

    number: int
    text: str


@dataclass
class CaseIndex:
    """Which cases a file holds, and on which lines."""

    ledger: CaseLedger[IndexedCase] = field(default_factory=lambda: CaseLedger(IndexedCase.from_line))
    line_numbers: dict[str, list[int]] = field(default_factory=dict)  # by id; withdrawals are not listed
    # The `personal_digest` of each line that was written after an erasure, by line number.
    redacted_digests: dict[int, bytes] = field(default_factory=dict)
    latest: dict[str, IndexedCase] = field(default_factory=dict)  # by id, with those that are withdrawn
    line_end: str = "\n"
    cut_line: CutLine | None = None


def index_cases(path: Path, on_case: Callable[[Case], None] | None = None) -> CaseIndex:
    """Index a case file, and pass each of its cases to `on_case`.

    A file that does not exist is empty. One that is not a case file is refused.
    """
    index = CaseIndex()
    if not path.exists():
        return index
    for number, text in enumerate(read_lines(path), 1):
        if text.endswith("\r\n"):
            index.line_end = "\r\n"
        elif text.endswith("\n"):
            index.line_end = "\n"
        if text.strip(BLANK):
            with located(path, number):
                _index_line(index, number, text, on_case)
    return index


def personal_digest(line: CaseLine) -> bytes:
    """Hash the fields of a case that depend on whose disagreement it was made from."""
    return _digest([line.get("note"), line.get("domain"), line.get("recorded")])


@lru_cache(maxsize=64)
def _shared(names: frozenset[str]) -> frozenset[str]:
    """Return one object for equal sets, since thousands of cases have the same verdicts."""
    return names


def _digest(values: list[Json]) -> bytes:
    return hashlib.sha256(json.dumps(values).encode()).digest()


def _index_line(index: CaseIndex, number: int, text: str, on_case: Callable[[Case], None] | None) -> None:
    try:
        line = parse_line(text)
    except MalformedError:
        follows_cases = bool(index.ledger.in_force or index.ledger.withdrawn)
        if not _is_cut_short(text, follows_cases=follows_cases):
            raise
        index.cut_line = CutLine(number, text)
        return
    case = index.ledger.apply(line)
    if case is None:
        return
    index.latest[case.id] = case
    index.line_numbers.setdefault(case.id, []).append(number)
    if line.get("redacted"):
        index.redacted_digests[number] = personal_digest(line)
    if on_case:
        on_case(Case.from_json(line))


def _is_cut_short(text: str, *, follows_cases: bool) -> bool:
    """Return whether a malformed line is the start of a case, as an interrupted copy leaves it."""
    if text.endswith(("\n", "\r")):
        return False
    start = text.lstrip(BLANK).replace(" ", "")[: len(_LINE_START)]
    starts_like_a_case = _LINE_START.startswith(start) or (follows_cases and start.startswith("{"))
    if not starts_like_a_case:
        return False

    # The line must be sound JSON right up to its end. A mistake earlier in it is someone's typing.
    text = text.strip(BLANK + "\0")
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return error.msg.startswith("Unterminated") or len(text) - error.pos < _LONGEST_PARTIAL_TOKEN
    except (ValueError, RecursionError):
        pass
    return False


def with_latest_note(line: CaseLine, index: CaseIndex) -> tuple[CaseLine, bool]:
    """Give the store's line the note that was edited in the file, unless the store's has changed since.

    Also return whether an edited note is lost. A line carries a digest of the store's note, so a note that
    does not fit it was edited in the file, and a digest that differs from the store's shows an edit there.
    """
    earlier = _earlier_line(line, index)
    # After an erasure, an edited note may quote the text that was erased.
    if line.get("redacted") or earlier is None or not earlier.has_edited_note:
        return line, False
    if earlier.note_digest == line.get("note_digest"):
        return {**line, "note": earlier.note}, False
    return line, earlier.note not in (None, line.get("note"))


def _earlier_line(line: CaseLine, index: CaseIndex) -> IndexedCase | None:
    """Find the case's line in force or, failing that, the last line of it or of a case that it replaces."""
    if line["id"] in index.ledger.in_force:
        return index.ledger.in_force[line["id"]]
    ids = [id for id in (line["id"], *line.get("replaces", ())) if id in index.line_numbers]
    if not ids:
        return None
    last_id = max(ids, key=lambda id: index.line_numbers[id][-1])
    return index.latest[last_id]

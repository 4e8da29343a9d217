"""What a case file holds, without the inputs: enough to decide what an export must add."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from demur.domain.case import Case
from demur.domain.errors import InputError, MalformedError
from demur.domain.jsontext import JsonObject
from demur.files.case_file import withdrawn_id
from demur.files.jsonl import BLANK, located, parse_line, read_lines


class Standing(NamedTuple):
    """The parts of a case that can change while its id stays the same."""

    unconfirmed: bool
    blames_rule: bool
    has_note: bool

    @classmethod
    def of(cls, line: JsonObject) -> "Standing":
        return cls(bool(line.get("unconfirmed")), line.get("fault") == "rule", bool(line.get("note")))

    def outdates(self, earlier: "Standing") -> bool:
        # A note that is there already may have been edited by hand, so it is not replaced for its own sake.
        return self[:2] != earlier[:2] or self.has_note > earlier.has_note


@dataclass
class CaseIndex:
    in_force: dict[str, Standing] = field(default_factory=dict)
    withdrawn: dict[str, str] = field(default_factory=dict)  # and why
    lines: dict[str, list[int]] = field(default_factory=dict)  # the numbers of each case's own lines
    redacted: dict[int, bytes] = field(default_factory=dict)  # by line, for those written after an erasure
    line_end: str = "\n"
    cut: tuple[int, str] | None = None  # a last line that stops in the middle


def index_cases(path: Path, visit: Callable[[Case], None] | None = None) -> CaseIndex:
    """A file that does not exist is empty. Any that is not a case file is refused."""
    index = CaseIndex()
    for number, text in enumerate(read_lines(path) if path.exists() else (), 1):
        if text.endswith("\n"):
            index.line_end = "\r\n" if text.endswith("\r\n") else "\n"
        if not text.strip(BLANK):
            continue
        with located(path, number):
            try:
                line = parse_line(text)
            except MalformedError:
                if not _is_cut(text, after_cases=bool(index.lines or index.withdrawn)):
                    raise
                index.cut = (number, text)
                continue
            if (id := withdrawn_id(line)) is not None:
                index.in_force.pop(id, None)
                index.withdrawn[id] = str(line.get("why"))
                continue
            id = _case_id(line)
            index.in_force[id] = Standing.of(line)
            index.withdrawn.pop(id, None)
            index.lines.setdefault(id, []).append(number)
            if line.get("redacted"):
                index.redacted[number] = personal_digest(line)
            if visit:
                visit(Case.from_json(line))
    return index


def personal_digest(line: JsonObject) -> bytes:
    """Stands for the text of a case that depends on whose disagreement it was made from."""
    return hashlib.sha256(
        json.dumps([line.get(name) for name in ("note", "domain", "recorded")]).encode()
    ).digest()


def _case_id(line: JsonObject) -> str:
    if "input" not in line or "checks" not in line:
        raise InputError("This is not a case, so the file was left alone. Export to another file.")
    # Only the id matters here, so a check that a newer Demur wrote does not stop an export.
    return line["id"] if isinstance(line.get("id"), str) and line["id"] else Case.from_json(line).id


def _is_cut(text: str, *, after_cases: bool) -> bool:
    """Whether a line is the start of a case, as a copy that was interrupted leaves it, and not a slip."""
    start = text.lstrip(BLANK).replace(" ", "")[:10]
    if text.endswith(("\n", "\r")) or not (
        '{"format":'.startswith(start) or (after_cases and start[0] == "{")
    ):
        return False
    text = text.strip(BLANK + "\0")
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return error.msg.startswith("Unterminated") or len(text) - error.pos < len("\\ud83d")
    except (ValueError, RecursionError):
        pass
    return False

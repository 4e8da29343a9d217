"""Bringing a case file up to date with the store (law 7).

Lines are only ever added, except after an erasure. They are added to a copy that then takes the file's
place, so that neither a crash nor a full disk can leave half a line, and a reader never sees one.
"""

import errno
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from demur.domain import jsontext
from demur.domain.case import ERASED, Case, withdrawal
from demur.domain.errors import InputError, UnavailableError
from demur.domain.jsontext import JsonObject
from demur.domain.kinds import OutputSpec
from demur.files.atomic import draft_prefix, replacing, sweep_drafts
from demur.files.case_file import withdrawn_id
from demur.files.jsonl import read_lines
from demur_cli.exporting.case_index import CaseIndex, Standing, index_cases, personal_digest
from demur_cli.exporting.locking import locked
from demur_cli.exporting.sampling import Quota

# A withdrawal for any other reason was written by a person, and an export does not overrule it.
_STORE_REASONS = {"answer changed", "retracted", "contested", "rejected", "overruled", "unpinned", ERASED}


@dataclass
class Exported:
    added: Counter[str] = field(default_factory=Counter)  # by direction
    left: Counter[str] = field(default_factory=Counter)  # by direction, for `per_direction`
    withdrawn: Counter[str] = field(default_factory=Counter)  # by reason
    updated: int = 0
    erased: int = 0  # cases whose lines were replaced
    withdrawn_by_hand: int = 0  # in force in the store, but not in the file
    in_force: int = 0
    cut_line: int | None = None  # the number of a last line that had been cut short, and was removed
    cut_kept_in: Path | None = None  # where it was put, if the store did not have it


class _Addition(NamedTuple):
    id: str
    direction: str | None  # None for a withdrawal, or a line that updates a case


def holds_erased_text(line: JsonObject) -> bool:
    """Whether a withdrawal says that the case's earlier lines must not be kept."""
    return line.get("why") == ERASED or bool(line.get("redacted"))


def export_cases(
    path: str | Path,
    fetch: Callable[[], Iterable[JsonObject]],
    *,
    per_direction: int | None = None,
    waiting: Callable[[], None] = lambda: None,
) -> Exported:
    """Add what `fetch` gives and the file lacks. `waiting` is called if another export has the file."""
    path = Path(path)
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise InputError(
            f"{path} is {'read-only' if path.is_file() else 'not a file'}. Export to another file."
        )
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # The store is asked only under the lock, or an older reply could undo a newer one.
        with locked(path, waiting), tempfile.TemporaryFile(dir=path.resolve().parent) as spool:
            sweep_drafts(path.resolve().parent, draft_prefix(path.resolve()))
            update = _Update(path, spool, Quota(per_direction) if per_direction else None)
            for line in fetch():
                update.take(line)
            return update.finish()
    except OSError as error:
        failed = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
        fix = "Free some space and export again." if failed else "Export to another file."
        message = f"Cannot write {path}: {error.strerror}. Nothing in it was changed. {fix}"
        raise (UnavailableError if failed else InputError)(message) from None


class _Update:
    """Works out the new lines. They wait on disk, since an erasure may come after them in the stream."""

    def __init__(self, path: Path, spool: IO[bytes], quota: Quota | None) -> None:
        self._path, self._spool, self._quota = path, spool, quota
        self._version = _version(path)
        self._index: CaseIndex = index_cases(path, quota.hold if quota else None)
        self._additions: list[_Addition] = []  # one for each line of the spool
        self._replacements: dict[int, bytes] = {}
        self._cut = _bytes(self._index.cut[1]).rstrip(b"\0") if self._index.cut else b""
        self._result = Exported()

    def take(self, line: JsonObject) -> None:
        if (id := withdrawn_id(line)) is not None:
            self._withdraw(id, line)
            return
        index, id = self._index, line["id"]
        # Someone else's answer keeps a redacted case in force, but older lines may hold the erased person's.
        stale = line.get("redacted") and self._erase(id, keep=personal_digest(line))
        if id in index.in_force:
            if stale or Standing.of(line).outdates(index.in_force[id]):
                self._result.updated += not stale
                self._add(line, _Addition(id, None))
        elif index.withdrawn.get(id, ERASED) not in _STORE_REASONS:
            self._result.withdrawn_by_hand += 1
        else:
            # The store has validated its own lines, and doing so again would be a quarter of the work.
            fields = {name: line[name] for name in ("id", "feature", "input", "checks")}
            fields["spec"] = OutputSpec(line["kind"], tuple(line["verdicts"]))
            case = Case(**fields, line=line, domain=line.get("domain"), shape=line.get("shape"))
            index.in_force[id] = Standing.of(line)
            self._add(line, _Addition(id, case.direction))
            if self._quota:
                self._quota.offer(case)

    def _withdraw(self, id: str, line: JsonObject) -> None:
        in_force = self._index.in_force.pop(id, None) is not None
        if not (holds_erased_text(line) and self._erase(id)) and in_force:
            self._result.withdrawn[line["why"]] += 1
            self._add(line, _Addition(id, None))

    def _erase(self, id: str, keep: bytes = b"") -> bool:
        """Replace a case's lines with withdrawals, and say if there were any. `keep` spares a clean one."""
        if id.encode() in self._cut:
            self._cut = b""
        numbers = [
            number for number in self._index.lines.pop(id, ()) if self._index.redacted.get(number) != keep
        ]
        self._replacements |= dict.fromkeys(numbers, jsontext.line(withdrawal(id, ERASED)))
        self._result.erased += bool(numbers)
        return bool(numbers)

    def _add(self, line: JsonObject, addition: _Addition) -> None:
        text = jsontext.line(line)
        if self._cut and text.startswith(self._cut):
            self._cut = b""  # the store has all of it
        self._spool.write(text)
        self._additions.append(addition)

    def finish(self) -> Exported:
        result, left = self._result, self._quota.left_out() if self._quota else {}
        result.left.update(left.values())
        result.added.update(new.direction for new in self._additions if new.direction and new.id not in left)
        result.in_force = len(self._index.in_force) - len(left)
        if self._index.cut:
            result.cut_line = self._index.cut[0]
            self._replacements[result.cut_line] = b""
        if self._additions or self._replacements or self._version is None:
            with replacing(self._path) as file:
                self._write(file, left)
                self._keep_cut()
                if _version(self._path) != self._version:
                    raise UnavailableError(
                        f"Something else changed {self._path} during the export, so it was left as it is. "
                        "Export again."
                    )
        return result

    def _write(self, file: IO[bytes], left: dict[str, str]) -> None:
        end, text = self._index.line_end.encode(), b""
        for number, old in enumerate(read_lines(self._path) if self._version else (), 1):
            replacement = self._replacements.get(number)
            text = _bytes(old) if replacement is None else replacement.replace(b"\n", end)
            file.write(text)
        if text and not text.endswith((b"\n", b"\r")):
            file.write(end)
        self._spool.seek(0)
        for addition, text in zip(self._additions, self._spool, strict=True):
            if addition.id not in left:
                file.write(text[:-1] + end)

    def _keep_cut(self) -> None:
        """The half line may be someone's work, so it is moved aside rather than lost."""
        if self._cut:
            self._result.cut_kept_in = self._path.with_name(f"{self._path.name}.cut")
            with self._result.cut_kept_in.open("ab") as file:
                file.write(self._cut + b"\n")


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _version(path: Path) -> tuple[int, int, int] | None:
    """What changes when an editor or git, which take no lock, write the file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns

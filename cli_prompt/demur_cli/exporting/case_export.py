"""Bringing a case file up to date with the store (law 7).

An export indexes the file, compares each of the store's lines with the index, and appends what is missing.
Only an erasure changes a line that is already there. The old lines and the new are written to a copy that
then takes the file's place, so neither a crash nor a full disk can leave half a line.
"""

import errno
import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import IO, cast

from demur.domain import jsontext
from demur.domain.case import (
    ERASED,
    Case,
    CaseLine,
    WithdrawalLine,
    is_withdrawal,
    text_digest,
    validate_format,
    withdrawal,
)
from demur.domain.errors import DemurError, InputError, MalformedError, UnavailableError
from demur.domain.jsontext import Json
from demur.domain.kinds import OutputSpec
from demur.files.atomic import hold_lock, replacing, sweep_drafts_of
from demur.files.case_file import CaseLedger, erases_text
from demur.files.jsonl import BLANK, located, parse_line, read_lines
from demur_cli.exporting.sampling import DirectionQuota
from demur_cli.exporting.summary import Choices, ExportResult

# A withdrawal for any other reason was written by a person, and an export does not overrule it.
_STORE_REASONS = {
    "answer changed", "retracted", "contested", "rejected", "overruled", "unpinned", "renamed", "merged",
    "expired", ERASED,
}  # fmt: skip
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO)
_LINE_START = '{"format":'  # how every line that Demur writes begins


def export_cases(
    path: str | Path,
    fetch: Callable[[], Iterable[CaseLine | WithdrawalLine]],
    choices: Choices = Choices(),  # noqa: B008 - it cannot be changed
    *,
    today: OutputSpec | None = None,
    on_busy: Callable[[], None] | None = None,
) -> ExportResult:
    """Add to a case file the lines that `fetch` gives and the file lacks.

    The cases of domains that are not chosen are neither added, updated nor withdrawn, but an erasure
    reaches them too. If another export is writing the file, this one calls `on_busy` and waits.
    With `today`, the file also learns of the verdicts and choices that the feature has gained.
    """
    path = Path(path)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Export to another file.")
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only. Export to another file.")
    target = path.resolve()
    lock_file = target.with_name(f".{target.name}.lock")  # not the file itself, which gets replaced
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with hold_lock(lock_file, on_busy), tempfile.TemporaryFile(dir=target.parent) as staging:
            sweep_drafts_of(path)
            update = _CaseFileUpdate(path, staging, choices)
            # The store is asked only under the lock, or an older reply could undo a newer one.
            for line in fetch():
                update.compare(line)
            if today:
                update.widen_newest_case(today)
            return update.finish()
    except OSError as error:
        raise _write_error(path, error) from None


@dataclass(frozen=True)
class IndexedCase:
    """A case's id, and the parts of it that can change while the id stays the same."""

    id: str
    domain: str
    note: str | None
    note_digest: str | None  # of the note that the store had when the line was written, if it had one
    spec_digest: bytes  # of the parts of the line that say which outputs are valid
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
            spec_digest=_digest([line.get(part) for part in ("verdicts", "fields", "renamed")]),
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


class _CaseFileUpdate:
    """The changes to one case file. New lines wait in the file `staging` until all have arrived."""

    def __init__(self, path: Path, staging: IO[bytes], choices: Choices) -> None:
        self._path = path
        self._staging = staging
        self._choices = choices
        self._quota = DirectionQuota(choices.per_direction) if choices.per_direction else None
        self._stamp = _file_stamp(path)
        self._result = ExportResult(path, choices)
        self._ledger = CaseLedger(IndexedCase.from_line)
        self._latest: dict[str, IndexedCase] = {}  # by id, with those that are withdrawn
        self._line_numbers: dict[str, list[int]] = {}  # by id; withdrawals are not listed
        self._redacted: dict[int, bytes] = {}  # the `personal_digest` of each line written after an erasure
        self._replacements: dict[int, bytes] = {}  # by line number
        self._cut_text = b""  # a half line that must be saved, unless the store turns out to have it
        self._line_end = b"\n"
        for number, text in enumerate(read_lines(path) if self._stamp else (), 1):
            if text.strip(BLANK):
                with located(path, number):
                    self._index(number, text)
        self._positions = {id: position for position, id in enumerate(self._ledger.in_force)}  # as it was
        self._newest: CaseLine | None = None  # of the store's lines, the one that a replay takes as newest
        self._staged: list[str] = []  # the id in each line of `staging`
        self._new_directions: dict[str, str] = {}  # by the id of each new case

    def _index(self, number: int, text: str) -> None:
        """Note enough of one of the file's lines to decide what to add, without holding its input."""
        if text.endswith("\r\n"):
            self._line_end = b"\r\n"
        try:
            line = parse_line(text)
        except MalformedError:
            if not _is_cut_short(text, follows_cases=bool(self._latest)):
                raise
            self._replacements[number] = b""
            self._cut_text = _original_bytes(text).rstrip(b"\0")
            return
        case = self._ledger.apply(line)
        if case is None:
            return
        self._latest[case.id] = case
        self._line_numbers.setdefault(case.id, []).append(number)
        if line.get("redacted"):
            self._redacted[number] = personal_digest(line)
        if self._quota:
            self._quota.note_existing(Case.from_json(line))

    def compare(self, line: CaseLine | WithdrawalLine) -> None:
        """Compare one of the store's lines with the file, and stage the change that it needs, if any."""
        validate_format(line)
        if is_withdrawal(line):
            self._compare_withdrawal(line)
        else:
            self._compare_case(cast(CaseLine, line))

    def widen_newest_case(self, today: OutputSpec) -> None:
        """Append the newest case again, if it has to allow more for the file to accept today's outputs.

        A replay has no store, so it learns which verdicts and choices are valid today from that case.
        """
        if self._newest is None:
            return
        case = Case.from_store(self._newest)
        spec = case.widened(today).spec
        if spec == case.spec:
            return
        line: CaseLine = {**self._newest, **spec.to_json()}
        in_file = self._ledger.in_force[line["id"]]
        if in_file.id in self._staged or IndexedCase.from_line(line).spec_digest != in_file.spec_digest:
            self._result.updated += in_file.id not in self._staged
            self._stage(line, in_file.id)

    def finish(self) -> ExportResult:
        """Write the file, unless nothing has changed, and return the counts."""
        left_out = self._quota.left_out() if self._quota else {}
        self._result.left_out.update(left_out.values())
        self._result.in_force = len(self._ledger.in_force) - len(left_out)
        self._result.added.update(
            direction for id, direction in self._new_directions.items() if id not in left_out
        )

        is_new_file = self._stamp is None
        if is_new_file or self._staged or self._replacements:
            with replacing(self._path) as file:
                if not is_new_file:
                    self._copy_old_lines(file)
                self._copy_staged_lines(file, left_out)
                self._save_cut_text()
                self._refuse_if_changed()
        return self._result

    def _compare_withdrawal(self, line: WithdrawalLine) -> None:
        id = line["withdraws"]
        in_file = self._ledger.in_force.get(id)
        if erases_text(line) and self._erase_lines(id):
            if in_file:
                self._ledger.apply(line)
            return  # the lines that replace the case are withdrawals already
        if in_file and self._choices.has_domain(in_file.domain):
            self._ledger.apply(line)
            self._result.withdrawn[line["why"]] += 1
            self._stage(line, id)

    def _compare_case(self, line: CaseLine) -> None:
        id = line["id"]
        # Someone else's answer keeps a redacted case in force, but its older lines may hold erased text.
        was_erased = line.get("redacted") and self._erase_lines(id, unless_digest=personal_digest(line))
        in_file = self._ledger.in_force.get(id)
        self._result.domains.add(line.get("domain") or "")
        if not self._choices.has_domain(line.get("domain")):
            if was_erased and in_file:
                self._restore_unchosen(line, in_file)
            return
        if in_file is None and self._is_withdrawn_by_hand(line):
            self._result.withdrawn_by_hand += 1
            return

        case = Case.from_store(line)
        if in_file is None and not self._result.admits(case):
            return
        self._result.note(case)
        line = self._with_latest_note(line)
        if not self._faces_quota(line):  # or else it may yet be left out
            self._newest = max(line, self._newest or line, key=self._newness)
        if in_file is None:
            self._add_case(line, case)
        elif was_erased:
            self._stage(line, id)
        elif IndexedCase.from_line(line).supersedes(in_file):
            self._result.updated += 1
            self._stage(line, id)

    def _with_latest_note(self, line: CaseLine) -> CaseLine:
        """Give the store's line the note that was edited in the file, unless the store's has changed since.

        A line carries a digest of the store's note. So a note that does not fit it was edited in the file,
        and a digest that differs from the store's shows an edit there.
        """
        ids = [id for id in (line["id"], *line.get("replaces", ())) if id in self._line_numbers]
        if not ids or line.get("redacted"):  # after an erasure, an edited note may quote the erased text
            return line
        last_id = max(ids, key=lambda id: self._line_numbers[id][-1])
        earlier = self._ledger.in_force.get(line["id"]) or self._latest[last_id]
        if not earlier.has_edited_note:
            return line
        if earlier.note_digest == line.get("note_digest"):
            return {**line, "note": earlier.note}
        if earlier.note not in (None, line.get("note")):
            self._result.notices.append(
                f"The store's note replaces the one in {self._path} for {line['id']}. If you wrote that "
                "one, copy it from the earlier line to the new one, and later exports will keep it."
            )
        return line

    def _newness(self, line: CaseLine) -> tuple[int, int]:
        """Rank a case by its rule's version, and then by its place in the file. New cases come last."""
        return line.get("rule_version") or 0, self._positions.get(line["id"], len(self._positions))

    def _add_case(self, line: CaseLine, case: Case) -> None:
        self._ledger.apply(line)
        self._stage(line, case.id)
        self._new_directions[case.id] = case.direction
        if self._quota and self._faces_quota(line):
            self._quota.offer(case)

    def _faces_quota(self, line: CaseLine) -> bool:
        """Return whether a quota may leave a case out. The successor of one in the file takes its place."""
        if self._quota is None:
            return False
        return self._positions.keys().isdisjoint([line["id"], *line.get("replaces", ())])

    def _restore_unchosen(self, line: CaseLine, in_file: IndexedCase) -> None:
        """Write a case of another domain again, after an erasure has removed its lines from the file.

        If the file had it for a chosen domain, it now rests on another's answer, whose text must stay out.
        """
        if self._choices.has_domain(in_file.domain):
            self._ledger.apply(withdrawal(in_file.id, ERASED))
        else:
            self._stage(line, in_file.id)

    def _is_withdrawn_by_hand(self, line: CaseLine) -> bool:
        """Return whether a person withdrew this case in the file, or one that it replaces."""
        for id in (line["id"], *line.get("replaces", ())):
            why = self._ledger.withdrawn.get(id)
            if why is not None and why not in _STORE_REASONS:
                return True
        return False

    def _erase_lines(self, id: str, *, unless_digest: bytes = b"") -> bool:
        """Replace a case's lines with withdrawals, and return whether there were any.

        A line whose `personal_digest` is `unless_digest` holds no erased text, and stays.
        """
        if id.encode() in self._cut_text:
            self._cut_text = b""
        found = False
        for number in self._line_numbers.pop(id, []):
            if self._redacted.get(number) != unless_digest:
                self._replacements[number] = jsontext.line(withdrawal(id, ERASED))
                found = True
        if found:
            self._result.erased += 1
        return found

    def _stage(self, line: CaseLine | WithdrawalLine, id: str) -> None:
        data = jsontext.line(line)
        if data.startswith(self._cut_text):
            self._cut_text = b""  # the store has the whole line
        self._staging.write(data)
        self._staged.append(id)

    def _copy_old_lines(self, file: IO[bytes]) -> None:
        data = b""
        for number, text in enumerate(read_lines(self._path), 1):
            data = self._replacements.get(number, _original_bytes(text))
            file.write(data)
        if data and not data.endswith((b"\n", b"\r")):
            file.write(self._line_end)

    def _copy_staged_lines(self, file: IO[bytes], left_out: Collection[str]) -> None:
        self._staging.seek(0)
        for id, data in zip(self._staged, self._staging, strict=True):
            if id not in left_out:
                file.write(data.replace(b"\n", self._line_end))

    def _save_cut_text(self) -> None:
        """Move the half line to a file of its own, since it may be someone's work."""
        if self._cut_text:
            aside = self._path.with_name(f"{self._path.name}.cut")
            with aside.open("ab") as file:
                file.write(self._cut_text + b"\n")
            self._result.notices.append(f"The file's last line was cut short. It was moved to {aside}.")

    def _refuse_if_changed(self) -> None:
        """Stop if an editor or git, which take no lock, wrote the file during the export."""
        if _file_stamp(self._path) != self._stamp:
            raise UnavailableError(
                f"Something else changed {self._path} during the export, so it was left as it is. "
                "Export again."
            )


def _write_error(path: Path, error: OSError) -> DemurError:
    message = f"Cannot write {path}: {error.strerror}. Nothing in it was changed."
    if error.errno in _DISK_ERRORS:
        return UnavailableError(f"{message} Free some space and export again.")
    return InputError(f"{message} Export to another file.")


def _original_bytes(text: str) -> bytes:
    """Encode a line from `read_lines` as UTF-8, with any bad byte in it put back as it was."""
    return text.encode("utf-8", "surrogateescape")


def _file_stamp(path: Path) -> tuple[int, int, int] | None:
    """Return a value that changes whenever the file is written, or None if there is no file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def personal_digest(line: CaseLine) -> bytes:
    """Hash the fields of a case that depend on whose disagreement it was made from."""
    return _digest([line.get("note"), line.get("domain"), line.get("recorded")])


@lru_cache(maxsize=64)
def _shared(names: frozenset[str]) -> frozenset[str]:
    """Return one object for equal sets, since thousands of cases have the same verdicts."""
    return names


def _digest(values: list[Json]) -> bytes:
    return hashlib.sha256(json.dumps(values).encode()).digest()


def _is_cut_short(text: str, *, follows_cases: bool) -> bool:
    """Return whether a malformed line is the start of a case, as an interrupted copy leaves the last one."""
    start = text.strip(BLANK + "\0").replace(" ", "")[: len(_LINE_START)]
    starts_like_a_case = _LINE_START.startswith(start) or (follows_cases and start.startswith("{"))
    return starts_like_a_case and not text.endswith(("\n", "\r"))

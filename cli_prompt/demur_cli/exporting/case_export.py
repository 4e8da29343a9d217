"""Bringing a case file up to date with the store (law 7).

An export indexes the file, compares each of the store's lines with the index, and appends what is missing.
Only an erasure changes a line that is already there. The old lines and the new are written to a copy that
then takes the file's place, so neither a crash nor a full disk can leave half a line.
"""

import errno
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from demur.domain import jsontext
from demur.domain.case import ERASED, Case, WithdrawalLine, text_digest, validate_format, withdrawal
from demur.domain.errors import InputError, MalformedError, UnavailableError
from demur.domain.jsontext import Json
from demur.domain.kinds import OutputSpec
from demur.files.atomic import hold_lock, replacing, sweep_drafts_of
from demur.files.case_file import read_cases
from demur.files.jsonl import BLANK, located, parse_line, read_lines
from demur_cli.exporting.summary import Export
from demur_cli.output import print_err

# A withdrawal for any other reason was written by a person, and an export does not overrule it.
_STORE_REASONS = (
    *("answer changed", "retracted", "contested", "rejected", "overruled"),
    *("unpinned", "renamed", "merged", "expired", ERASED),
)


def export_cases(
    path: Path,
    fetch: Callable[[], Iterable[Json]],
    export: Export | None = None,
    *,
    today: OutputSpec | None = None,
    on_busy: Callable[[], None] | None = None,
) -> None:
    """Add to a case file the lines that `fetch` gives and the file lacks, and count them in `export`.

    The cases of domains that are not chosen are neither added, updated nor withdrawn, but an erasure
    reaches them too. If another export is writing the file, this one calls `on_busy` and waits.
    With `today`, the file also learns of the verdicts and choices that the feature has gained.
    """
    if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
        raise InputError(f"{path} is not a file, or is read-only. Export to another file.")
    target = path.resolve()
    lock_file = target.with_name(f".{target.name}.lock")  # not the file itself, which gets replaced
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with hold_lock(lock_file, on_busy), tempfile.TemporaryFile(dir=target.parent) as staging:
            sweep_drafts_of(path)
            update = _CaseFileUpdate(path, export or Export(), staging)
            # The store is asked only under the lock, or an older reply could undo a newer one.
            update.compare(fetch())
            if today:
                update.widen_newest_case(today)
            update.write()
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}. Nothing in it was changed."
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):
            raise UnavailableError(f"{message} Free some space and export again.") from None
        raise InputError(f"{message} Export to another file.") from None


class _CaseInFile(NamedTuple):
    """What is held of one line's case. The input is left out, so that memory stays flat."""

    number: int  # of the line, or 0 if this export adds it
    spec: OutputSpec
    domain: str | None
    note: str | None
    note_digest: str | None  # of the note that the store had when the line was written, if it had one
    standing: tuple[Json, ...]
    redacted_digest: str | None


class _CaseFileUpdate:
    """The changes to one case file. New lines wait in the file `staging` until all have arrived."""

    def __init__(self, path: Path, export: Export, staging: IO[bytes]) -> None:
        self._path = path
        self._export = export
        self._staging = staging
        self._stamp = _file_stamp(path)
        self._specs: dict[OutputSpec, OutputSpec] = {}  # one copy of each, since thousands of cases share it
        self._history: dict[str, list[_CaseInFile]] = {}  # by id, with the lines that are no longer in force
        self._in_force: dict[str, _CaseInFile] = {}  # by id, in the order in which they came into force
        self._withdrawn: dict[str, Json] = {}  # why, by id
        self._erasures: dict[int, str] = {}  # the id of the case in each line that must go, by its number
        self._newest: Case | None = None  # of the store's cases, the one that a replay takes as the newest
        self._cut_line = ""  # the last line, if some other program left only its start
        for number, text in enumerate(read_lines(path) if self._stamp else (), 1):
            is_case_file = self._history or text.startswith('{"format"')
            if is_case_file and _is_cut(text):
                self._cut_line = text
            elif text.strip(BLANK):
                with located(path, number):
                    self._index(parse_line(text), number)
        self._positions = {id: position for position, id in enumerate(self._in_force)}  # before any change

    def _index(self, line: Json, number: int) -> None:
        validate_format(line)
        if "withdraws" in line:
            self._in_force.pop(line["withdraws"], None)
            self._withdrawn[line["withdraws"]] = line.get("why")
            return
        case = Case.from_json(line)
        self._withdrawn.pop(case.id, None)
        self._put_in_force(case, number)
        self._history.setdefault(case.id, []).append(self._in_force[case.id])

    def _put_in_force(self, case: Case, number: int = 0) -> None:
        spec, note_digest = self._specs.setdefault(case.spec, case.spec), case.line.get("note_digest")
        self._in_force[case.id] = _CaseInFile(
            number, spec, case.domain, case.note, note_digest, _standing(case), _redacted_digest(case)
        )

    def compare(self, lines: Iterable[Json]) -> None:
        """Compare the store's lines with the file, and stage the changes that it needs."""
        # The new cases among which --per-direction chooses wait in a file, so that memory stays flat.
        with tempfile.TemporaryFile(dir=self._path.resolve().parent) as competing:
            for line in lines:
                validate_format(line)
                if "withdraws" in line:
                    self._compare_withdrawal(line)
                    continue
                case = self._with_edited_note(Case.from_store(line))
                if not self._is_wanted(case):
                    continue
                # The successor of a case in the file takes its place, whatever the quota.
                if self._export.per_direction and self._positions.keys().isdisjoint(_lineage(case)):
                    competing.write(jsontext.line(case.line))
                else:
                    self._compare_case(case)
            if competing.tell():
                self._compare_most_varied(competing)

    def _compare_most_varied(self, competing: IO[bytes]) -> None:
        """Take the cases that --per-direction chooses from a file of new ones, which is read twice."""

        def cases() -> Iterator[Case]:
            competing.seek(0)
            return (Case.from_store(jsontext.loads(line)) for line in competing)

        left_out = self._export.leave_out(cases(), read_cases(self._path) if self._stamp else [])
        for case in cases():
            if case.id not in left_out:
                self._compare_case(case)

    def _compare_withdrawal(self, line: WithdrawalLine) -> None:
        id = line["withdraws"]
        if (line["why"] == ERASED or line.get("redacted")) and self._erase_lines(id):
            self._in_force.pop(id, None)  # the lines that replace the case are withdrawals already
        elif id in self._in_force and self._export.has_domain(self._in_force[id].domain):
            del self._in_force[id]
            self._export.withdrawn[line["why"]] += 1
            self._staging.write(jsontext.line(line))

    def _is_wanted(self, case: Case) -> bool:
        """Clear the file of a case's erased text, if it has any, and return whether to export the case."""
        is_chosen = self._export.has_domain(case.domain)
        # Someone else's answer keeps a redacted case in force, but its older lines may hold erased text.
        digest = _redacted_digest(case)
        if digest and self._erase_lines(case.id, unless_digest=digest) and case.id in self._in_force:
            in_file = self._in_force.pop(case.id)
            # A case that the erasure has moved out of the chosen domains must not bring another's words in.
            if is_chosen or not self._export.has_domain(in_file.domain):
                self._append(case)
        if not is_chosen or case.id in self._in_force:
            return is_chosen
        if any(self._withdrawn.get(id, ERASED) not in _STORE_REASONS for id in _lineage(case)):
            self._export.withdrawn_by_hand += 1
            return False
        return self._export.admits(case)

    def _compare_case(self, case: Case) -> None:
        self._export.note(case)
        self._newest = max(case, self._newest or case, key=self._newness)
        in_file = self._in_force.get(case.id)
        if in_file is None:
            self._export.added[case.direction] += 1
            self._append(case)
        elif in_file.standing != _standing(case) or not _names(case.spec) <= _names(in_file.spec):
            self._export.updated += 1
            self._append(case)

    def _with_edited_note(self, case: Case) -> Case:
        """Give a case the note that it last had in the file, unless the store's has changed since."""
        earlier = [in_file for id in _lineage(case) for in_file in self._history.get(id, ())]
        if not earlier or case.line.get("redacted"):  # an edited note may quote the erased text
            return case
        last = self._in_force.get(case.id) or max(earlier, key=lambda in_file: in_file.number)
        if last.note == case.note or last.note_digest != case.line.get("note_digest"):
            return case
        return Case.from_store({**case.line, "note": last.note})

    def _newness(self, case: Case) -> tuple[int, int]:
        """Rank a case by its rule's version, and then by its place in the file. New cases come last."""
        return case.rule_version or 0, self._positions.get(case.id, len(self._positions))

    def widen_newest_case(self, today: OutputSpec) -> None:
        """Append the newest case again, if it has to allow more for the file to accept today's outputs.

        A replay has no store, so it learns which verdicts and choices are valid today from that case.
        """
        if self._newest is None:
            return
        spec, in_file = self._newest.widened(today).spec, self._in_force[self._newest.id]
        if spec not in (self._newest.spec, in_file.spec):
            self._export.updated += in_file.number > 0  # or else it has been counted
            self._append(Case.from_store({**self._newest.line, **spec.to_json()}))

    def _erase_lines(self, id: str, *, unless_digest: str = "") -> bool:
        """Mark a case's lines for removal, but for any with this digest. Return whether there were any."""
        numbers = [each.number for each in self._history.pop(id, ()) if each.redacted_digest != unless_digest]
        self._erasures |= dict.fromkeys(numbers, id)
        self._export.erased += bool(numbers)
        return bool(numbers)

    def _append(self, case: Case) -> None:
        self._put_in_force(case)
        self._staging.write(jsontext.line(case.line))

    def write(self) -> None:
        """Write the file, unless nothing has changed."""
        self._export.in_force = len(self._in_force)
        if self._stamp and not (self._staging.tell() or self._erasures or self._cut_line):
            return
        if self._cut_line:
            self._keep_cut_line()
        with replacing(self._path) as file:
            line_end = b"\n"
            for number, text in enumerate(read_lines(self._path) if self._stamp else (), 1):
                line_end = b"\r\n" if text.endswith("\r\n") else line_end
                if number in self._erasures:
                    text = jsontext.dumps(withdrawal(self._erasures[number], ERASED))
                if text != self._cut_line:
                    file.write(text.rstrip("\r\n").encode() + line_end)
            self._staging.seek(0)
            file.writelines(line.replace(b"\n", line_end) for line in self._staging)
            if _file_stamp(self._path) != self._stamp:  # an editor and git take no lock
                raise UnavailableError(f"Something changed {self._path} during the export. Export again.")

    def _keep_cut_line(self) -> None:
        """Move a cut line to FILE.cut, unless the store has just given the whole of it again."""
        start = self._cut_line.encode(errors="surrogateescape")
        self._staging.seek(0)
        if not any(line.startswith(start) for line in self._staging):
            with Path(f"{self._path}.cut").open("ab") as file:
                file.write(start + b"\n")
            print_err(f"The last line of {self._path} was cut short, and is now in {self._path}.cut.")


def _is_cut(text: str) -> bool:
    """Return whether a line has no ending and is the start of a JSON object, but not a whole one."""
    if text.endswith(("\n", "\r")) or not text.startswith("{"):
        return False
    try:
        parse_line(text)
    except MalformedError:
        return True
    return False


def _lineage(case: Case) -> list[str]:
    """List a case's id, and those that it had before its verdict was renamed."""
    return [case.id, *case.line.get("replaces", ())]


def _standing(case: Case) -> tuple[Json, ...]:
    """Return what can change about a case while its id stays. If any of it does, it is appended again."""
    names = ("note", "unconfirmed", "reaffirmed_version", "replaces")
    return case.fault == "rule", *(case.line.get(name) or None for name in names)


def _names(spec: OutputSpec) -> set[object]:
    return {*spec.verdicts, *spec.renamed}


def _redacted_digest(case: Case) -> str | None:
    """Hash the parts of a case that depend on whose answer made it, if it was written after an erasure."""
    if not case.line.get("redacted"):
        return None
    return text_digest(jsontext.dumps([case.note, case.domain, case.line.get("recorded")]))


def _file_stamp(path: Path) -> tuple[int, int, int] | None:
    """Return a value that changes whenever the file is written, or None if there is no file."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns

"""Writing cases for another tool: a data file, and the smallest adapter that makes it a real gate."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.files.atomic import replacing, sweep_drafts_of
from demur.files.case_file import refuse_case_file
from demur.files.case_set import with_newer_verdicts
from demur_cli.exporting.targets import adapter_files, rows, spreadsheet
from demur_cli.exporting.targets.formats import DEFAULT_SUFFIXES, TargetFormat

# Every file that an export writes has one of these near its start.
_MARKS = (adapter_files.MARK, rows.MARK, spreadsheet.MARK)
_HEAD_BYTES = 16_384


@dataclass(frozen=True)
class WrittenFiles:
    """What an export for another tool wrote."""

    data_file: Path
    cases: int
    adapter_files: list[Path] = field(default_factory=list)
    command: str | None = None  # it runs the gate

    @property
    def files(self) -> list[Path]:
        """All the files, with the data file first."""
        return [self.data_file, *self.adapter_files]


def data_path(format: TargetFormat, path: Path) -> Path:
    """Return the data file of an export to `path`, which may be a folder."""
    if path.is_dir():
        return path / f"cases{DEFAULT_SUFFIXES[format]}"
    return path


def write_target(
    format: TargetFormat, cases: Iterable[Case], path: Path, *, run: str | None = None
) -> WrittenFiles:
    """Write the export at `path` anew. `run` is the MODULE:FUNCTION that its adapter will call.

    With no case, an older export at `path` is removed and InputError is raised, because most tools pass an
    empty file.
    """
    path = data_path(format, path)
    sweep_drafts_of(path)
    if format == "promptfoo" and path.suffix not in (".jsonl", ".json"):
        raise InputError(f"promptfoo would not read {path} as JSON. Name the file {path.stem}.jsonl.")
    if format == "csv" and run is not None:
        raise InputError("A spreadsheet calls no function. Leave out --run, or choose another format.")
    refuse_case_file(path)
    _refuse_unless_export(path)

    in_force = with_newer_verdicts(list(cases))
    if not in_force:
        _remove_and_refuse(path)
    if format == "csv":
        _write(path, spreadsheet.lines(in_force))
        return WrittenFiles(path, len(in_force))

    adapter = adapter_files.build_adapter(format, path, run)
    for file in adapter.texts:
        _refuse_unless_export(file)
    _write(path, rows.lines(format, in_force, path))
    for file, text in adapter.texts.items():
        _write(file, [text])
    return WrittenFiles(path, len(in_force), list(adapter.texts), adapter.command)


def _write(path: Path, pieces: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        for piece in pieces:
            file.write(piece.encode("utf-8", "backslashreplace"))


def _remove_and_refuse(path: Path) -> NoReturn:
    message = (
        "There is no case in force, and an empty export would be a green run. "
        "Disagree with something in `demur review` first."
    )
    if path.exists():
        path.unlink()
        message += f" The older export {path} was removed."
    raise InputError(message)


def _refuse_unless_export(path: Path) -> None:
    """Raise InputError if writing `path` would replace something that no export wrote."""
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if not head.strip() or any(mark.encode() in head for mark in _MARKS):
            return
    raise InputError(f"{path} is not an export, and would be overwritten. Move it, or name another file.")

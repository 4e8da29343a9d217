"""Exports for other tools: a data file, and the smallest adapter that makes it a real gate."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.files.atomic import replacing
from demur.files.case_set import refuse_case_file, with_newer_verdicts
from demur_cli.exporting.targets import gates, rows, spreadsheet

FORMATS = ("promptfoo", "inspect", "pydantic-evals", "digline", "csv")

_SUFFIXES = {"promptfoo": ".jsonl", "inspect": ".jsonl", "csv": ".csv"}
_MARKS = (gates.MARK, rows.MARK, spreadsheet.MARK)
_HEAD_BYTES = 16_384


@dataclass(frozen=True)
class Written:
    files: list[Path]  # the data file first
    cases: int
    command: str | None  # runs the gate


def write_target(format: str, cases: Iterable[Case], path: Path, *, run: str | None = None) -> Written:
    """Regenerate the export at `path` from the cases in force. `run` is the MODULE:FUNCTION to call.

    With no case, an older export at `path` is removed and InputError is raised: an empty file is a green run.
    """
    if format not in FORMATS:
        raise InputError(f"{quote(format)} is not a format. Use one of {', '.join(FORMATS)}.")
    if path.is_dir():
        path /= "cases" + _SUFFIXES.get(format, ".json")
    if format == "promptfoo" and path.suffix not in (".jsonl", ".json"):
        raise InputError(f"promptfoo would not read {path} as JSON. Name the file {path.stem}.jsonl.")
    if format == "csv" and run is not None:
        raise InputError("A spreadsheet calls no function. Leave out --run, or choose another format.")
    refuse_case_file(path)
    _refuse_foreign(path)

    in_force = with_newer_verdicts(list(cases))
    if not in_force:
        removed = f" The older export {path} was removed." if path.exists() else ""
        path.unlink(missing_ok=True)
        raise InputError(
            "There is no case in force, and an empty export would be a green run. "
            f"Disagree with something in `demur review` first.{removed}"
        )

    gate = None if format == "csv" else gates.gate_for(format, path, run)
    data = spreadsheet.lines(in_force) if gate is None else rows.lines(format, in_force, path)
    adapters = gate.files if gate else {}
    for file in adapters:
        _refuse_foreign(file)
    path.parent.mkdir(parents=True, exist_ok=True)
    for file, lines in {path: data, **{file: [text] for file, text in adapters.items()}}.items():
        with replacing(file) as draft:
            draft.writelines(line.encode("utf-8", "backslashreplace") for line in lines)
    return Written([path, *adapters], len(in_force), gate.command if gate else None)


def _refuse_foreign(path: Path) -> None:
    """An export replaces only what an export wrote."""
    if path.exists():
        head = b"-"
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(_HEAD_BYTES)
        if head.strip() and not any(mark.encode() in head for mark in _MARKS):
            raise InputError(
                f"{path} is not an export, and would be overwritten. Move it, or name another file."
            )

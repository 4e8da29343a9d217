"""Exports for other tools: a data file, and the smallest adapter that makes it a real gate."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from demur.domain.case import Case
from demur.domain.errors import InputError

FORMATS = ("promptfoo", "inspect", "pydantic-evals", "digline", "csv")


@dataclass(frozen=True)
class Written:
    files: list[Path]  # the data file first
    cases: int
    command: str | None  # runs the gate


def write_target(format: str, cases: Iterable[Case], path: Path, *, run: str | None = None) -> Written:
    """Regenerate the export at `path` from the cases in force. `run` is the MODULE:FUNCTION to call.

    With no case, an older export at `path` is removed and InputError is raised: an empty file is a green run.
    """
    raise InputError(f"The format {format} cannot be written yet.")

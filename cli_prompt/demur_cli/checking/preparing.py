"""The steps before a replay. They find every mistake that they can before any call is paid for."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.files.case_file import refuse_case_file
from demur.replay.baseline import Baseline, following_renames, read_baseline


def load_baseline(path: Path | None, cases: Sequence[Case], *, accept: bool) -> Baseline | None:
    """Read the baseline, if one is named. With `--accept`, a missing or empty file starts a new one."""
    if path is None:
        return None
    if accept and (not path.exists() or path.stat().st_size == 0):
        return {}
    return following_renames(read_baseline(path), cases)


def prepare_outputs(paths_by_flag: Mapping[str, Path | None]) -> None:
    """Make the folders of the files to write. Refuse a case file, a device, or a file that two flags name."""
    flags_by_file: dict[Path, str] = {}
    for flag, path in paths_by_flag.items():
        if path is None:
            continue
        if path.exists() and not path.is_file():
            raise InputError(f"{flag} names {path}, which is not a regular file. Name a file to write.")
        first_flag = flags_by_file.setdefault(path.resolve(), flag)
        if first_flag != flag:
            raise InputError(f"{first_flag} and {flag} both name {path}. Give each its own file.")
        refuse_case_file(path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {path.parent} for {flag}: {error.strerror}.") from None

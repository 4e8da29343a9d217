"""The steps before a replay. They find every mistake that they can before any call is paid for."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur.files.case_file import refuse_case_file
from demur.replay.baseline import Baseline, read_baseline
from demur_cli.formatting import join_names

_MAX_DOMAINS_SUGGESTED = 20


def choose_cases(cases: list[Case], domains: Sequence[str], ids: Sequence[str]) -> list[Case]:
    """Keep the cases that `--domain` and `--case` name. A name that matches nothing is refused."""
    if domains:
        _refuse_unknown_domains(cases, domains)
        cases = [case for case in cases if (case.domain or "") in domains]
    if not ids:
        return cases
    unknown_ids = set(ids).difference(case.id for case in cases)
    if unknown_ids:
        where = " in that domain" if domains else ""
        raise InputError(f"No case in force{where} has the id {quote(min(unknown_ids))}. Give the whole id.")
    return [case for case in cases if case.id in ids]


def load_baseline(path: Path | None, *, accept: bool) -> Baseline | None:
    """Read the baseline, if one is named. With `--accept`, a missing or empty file starts a new one."""
    if path is None:
        return None
    if accept and (not path.exists() or path.stat().st_size == 0):
        return {}
    return read_baseline(path)


def prepare_outputs(paths_by_flag: Mapping[str, Path | None]) -> None:
    """Make the folders of the files to write. Refuse a case file, and a file that two flags name."""
    flags_by_file: dict[Path, str] = {}
    for flag, path in paths_by_flag.items():
        if path is None:
            continue
        first_flag = flags_by_file.setdefault(path.resolve(), flag)
        if first_flag != flag:
            raise InputError(f"{first_flag} and {flag} both name {path}. Give each its own file.")
        refuse_case_file(path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {path.parent} for {flag}: {error.strerror}.") from None


def _refuse_unknown_domains(cases: list[Case], domains: Sequence[str]) -> None:
    known = {case.domain or "" for case in cases}
    for domain in domains:
        if domain not in known:
            choices = join_names([quote(name) for name in sorted(known)], _MAX_DOMAINS_SUGGESTED)
            raise InputError(f"No case has the domain {quote(domain)}. Use {choices}.")

"""Choosing cases by their domains and their ids, for `demur check` and `demur cases`."""

from collections.abc import Sequence

from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.jsontext import quote
from demur_cli.formatting import join_names

_MAX_DOMAINS_SUGGESTED = 20


def choose_cases(cases: list[Case], domains: Sequence[str], ids: Sequence[str]) -> list[Case]:
    """Keep the cases with these domains and these ids, or all if none is named.

    The start of an id is enough. A name that matches nothing is refused.
    """
    where = ""
    if domains:
        _refuse_unknown_domains(cases, domains)
        cases = [case for case in cases if (case.domain or "") in domains]
        where = " in that domain"
    if not ids:
        return cases
    whole_ids = {_whole_id(cases, start, where) for start in ids}
    return [case for case in cases if case.id in whole_ids]


def _whole_id(cases: list[Case], start: str, where: str) -> str:
    """Find the one id that starts so. The `c_` of the ids that Demur makes may be left out."""
    matches = [case.id for case in cases if case.id.startswith((start, f"c_{start}"))]
    if start in matches:
        return start
    if not matches or not start:
        raise InputError(f"No case in force{where} has the id {quote(start)}. `demur cases` lists them.")
    if len(matches) > 1:
        raise InputError(f"{quote(start)} starts the ids {join_names(matches)}. Give more of the id.")
    return matches[0]


def _refuse_unknown_domains(cases: list[Case], domains: Sequence[str]) -> None:
    known = {case.domain or "" for case in cases}
    for domain in domains:
        if cases and domain not in known:
            choices = join_names([quote(name) for name in sorted(known)], _MAX_DOMAINS_SUGGESTED)
            raise InputError(f"No case has the domain {quote(domain)}. Use {choices}.")

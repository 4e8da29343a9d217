"""What an audit reports."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from demur.domain.case import Case
from demur.domain.jsontext import JsonObject

UNSOUND, WARNING = "unsound", "warning"


@dataclass(frozen=True)
class Finding:
    """Unsound means that green can be had without a working feature, or cannot be had at all."""

    severity: str
    code: str
    message: str
    fix: str
    cases: list[str] = field(default_factory=list)
    details: JsonObject = field(default_factory=dict)

    @classmethod
    def about(cls, cases: Iterable[Case], severity: str, code: str, message: str, fix: str) -> Self:
        return cls(severity, code, message, fix, list(dict.fromkeys(case.id for case in cases)))

    def to_json(self) -> JsonObject:
        return {name: value for name, value in vars(self).items() if name != "details"} | self.details


def by_domain(cases: Iterable[Case]) -> dict[str, list[Case]]:
    """Cases without a domain come under the empty name."""
    domains: dict[str, list[Case]] = {}
    for case in cases:
        domains.setdefault(case.domain or "", []).append(case)
    return dict(sorted(domains.items()))

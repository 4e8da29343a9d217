"""Which list a review asks for."""

from dataclasses import dataclass

from demur.domain import clock
from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject


@dataclass(frozen=True)
class Wanted:
    limit: int | None = None
    since: str | None = None
    deferred: bool = False
    contested: bool = False
    overlap: bool = False
    case: str | None = None

    def __post_init__(self) -> None:
        if self.deferred + self.contested + (self.case is not None) > 1:
            raise InputError("--deferred, --contested and --case each ask for a list of their own. Give one.")
        if self.since is not None:
            clock.parse_span(self.since)

    @property
    def query(self) -> JsonObject:
        return {name: value for name, value in vars(self).items() if value is not None and value is not False}

    @property
    def title(self) -> str:
        if self.case is not None:
            return f"case {self.case}"
        return "deferred items" if self.deferred else "contested items" if self.contested else "review"

    @property
    def nothing(self) -> str:
        """What it means that this list is empty."""
        if self.case is not None:
            return f"no item stands behind the case {self.case}."
        if self.contested:
            return "no item is contested."
        what = "you have deferred nothing" if self.deferred else "nothing to review"
        if self.since == "all":
            return f"{what}."
        return f"{what} in the last {self.since or '7d'}. --since all looks further back."

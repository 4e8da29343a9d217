"""Which list of items a review asks the store for."""

from dataclasses import dataclass

from demur import Feature
from demur.domain import clock
from demur.domain.errors import InputError
from demur.domain.payloads import Queue


@dataclass(frozen=True)
class ReviewQuery:
    """The flags of `demur review`. Flags that conflict raise InputError."""

    limit: int | None = None
    since: str | None = None
    deferred: bool = False
    contested: bool = False
    overlap: bool = False
    case: str | None = None

    def __post_init__(self) -> None:
        lists = [self.deferred, self.contested, self.case is not None]
        if lists.count(True) > 1:
            raise InputError("--deferred, --contested and --case each ask for a list of their own. Give one.")
        if self.since is not None:
            clock.parse_span(self.since)

    def fetch(self, feature: Feature) -> Queue:
        """Read this list from the store."""
        return feature.queue(
            self.limit,
            since=self.since,
            deferred=self.deferred,
            contested=self.contested,
            overlap=self.overlap,
            case=self.case,
        )

    @property
    def title(self) -> str:
        """The list's name, for the top of the screen."""
        if self.case is not None:
            return f"case {self.case}"
        if self.deferred:
            return "deferred items"
        if self.contested:
            return "contested items"
        return "review"

    @property
    def empty_message(self) -> str:
        """What to say if the list is empty."""
        if self.case is not None:
            return f"no item stands behind the case {self.case}."
        if self.contested:
            return "no item is contested."
        message = "nothing to review"
        if self.deferred:
            message = "you have deferred nothing"
        if self.since == "all":
            return f"{message}."
        return f"{message} in the last {self.since or '7d'}. --since all looks further back."

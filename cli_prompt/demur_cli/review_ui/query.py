"""Which list of items a review asks the store for."""

from dataclasses import asdict, dataclass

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
    find: str | None = None
    decision: str | None = None
    domain: str | None = None
    direction: str | None = None

    def __post_init__(self) -> None:
        lists = {
            "--deferred": self.deferred,
            "--contested": self.contested,
            "--case": self.case is not None,
            "--find": self.find is not None,
            "--decision": self.decision is not None,
            "--direction": self.direction is not None,
        }
        given = [flag for flag, is_given in lists.items() if is_given]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each ask for a list of their own. Give one.")
        for flag, text in (("--find", self.find), ("--decision", self.decision)):
            if text is not None and not text.strip():
                raise InputError(f"{flag} is empty. Say what to look for.")
        if self.since is not None:
            clock.parse_span(self.since)

    def fetch(self, feature: Feature) -> Queue:
        """Read this list from the store."""
        queue = feature.queue(**asdict(self))
        if "waiting" not in queue:
            raise InputError("The server runs an older Demur than this review needs. Upgrade it.")
        return queue

    @property
    def title(self) -> str:
        """The list's name, for the top of the screen."""
        title = self.direction or "review"
        if self.case is not None:
            title = f"case {self.case}"
        elif self.decision is not None:
            title = f"decision {self.decision}"
        elif self.find is not None:
            title = f"items with “{self.find}”"
        elif self.deferred:
            title = "deferred items"
        elif self.contested:
            title = "contested items"
        return title + self._in_domain

    @property
    def empty_message(self) -> str:
        """What to say if the list is empty."""
        if self.case is not None:
            return f"no item stands behind the case {self.case}."
        if self.decision is not None:
            return f"the decision {self.decision} has no item to ask about."
        if self.find is not None:
            return f"no held item{self._in_domain} has “{self.find}”."
        if self.direction is not None:
            return f"no report of “{self.direction}”{self._in_domain} is waiting. See demur status."
        if self.contested:
            return f"no item{self._in_domain} is contested."
        message = "nothing to review"
        if self.deferred:
            message = "you have deferred nothing"
        message += self._in_domain
        if self.since == "all":
            return f"{message}."
        return f"{message} in the last {self.since or '7d'}. --since all looks further back."

    @property
    def _in_domain(self) -> str:
        if self.domain is None:
            return ""
        return f" in {self.domain}"

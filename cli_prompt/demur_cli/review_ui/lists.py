"""Which list of items a review shows: the one that its flags ask for, or a narrower one.

A group is the reports that have one direction, such as "login → sso". Nothing here confirms a report.
"""

from dataclasses import asdict, dataclass
from functools import partial

from demur import Feature
from demur.domain import clock
from demur.domain.errors import InputError, UnavailableError
from demur.domain.payloads import Queue
from demur_cli.formatting import count
from demur_cli.review_ui.item import ReviewItem
from demur_cli.review_ui.session import ReviewSession, UndoStep

_LONGEST_WAIT_SECONDS = 5.0
# For each flag that asks for a list of its own: the list's name, and what to say if it is empty.
_LISTS = {
    "deferred": ("deferred items", "you have deferred nothing"),
    "contested": ("reviewers differ", "reviewers differ on no item"),
    "rule_changed": ("judged under an older rule", "no case was judged under an older rule"),
    "mine": ("your answers", "you have answered nothing"),
    "case": ("case {}", "no item stands behind the case {}"),
    "find": ("items with “{}”", "no held item has “{}”"),
    "decision": ("decision {}", "the decision {} has no item to ask about"),
    "direction": ("{}", "no report of “{}” is waiting"),
}


@dataclass(frozen=True)
class ReviewQuery:
    """The flags of `demur review`. Flags that conflict raise InputError."""

    limit: int | None = None
    since: str | None = None
    deferred: bool = False
    contested: bool = False
    rule_changed: bool = False
    mine: bool = False
    overlap: bool = False
    case: str | None = None
    find: str | None = None
    decision: str | None = None
    domain: str | None = None
    direction: str | None = None

    def __post_init__(self) -> None:
        flags = {name: "--" + name.replace("_", "-") for name in self._lists}
        if len(flags) > 1:
            raise InputError(f"{' and '.join(flags.values())} each ask for a list of their own. Give one.")
        for name, flag in flags.items():
            if not str(getattr(self, name)).strip():
                raise InputError(f"{flag} is empty. Say what to look for.")
        if self.since is not None:
            clock.parse_span(self.since)

    @property
    def _lists(self) -> list[str]:
        return [name for name in _LISTS if getattr(self, name) not in (None, False)]

    def fetch(self, feature: Feature) -> Queue:
        """Read this list from the store."""
        arguments = asdict(self)
        arguments["answered"] = arguments.pop("mine")
        queue = feature.queue(**arguments)
        if "now" not in queue:
            raise InputError("The server runs an older Demur than this review needs. Upgrade it.")
        return queue

    @property
    def title(self) -> str:
        """The list's name, for the top of the screen."""
        return self._wording[0]

    @property
    def empty_message(self) -> str:
        """What to say if the list is empty."""
        if self.since == "all" or self._lists not in ([], ["deferred"]):
            return f"{self._wording[1]}."
        return f"{self._wording[1]} in the last {self.since or '7d'}. --since all looks further back."

    @property
    def _wording(self) -> list[str]:
        texts = ["review", "nothing new to review"]
        for name in self._lists:
            texts = [text.format(getattr(self, name)) for text in _LISTS[name]]
        if self.domain is None:
            return texts
        return [f"{text} in {self.domain}" for text in texts]


class Triage:
    """Which list a session shows. Its methods wait for the store, and raise DemurError if that fails."""

    def __init__(self, session: ReviewSession, query: ReviewQuery, queue: Queue) -> None:
        self.session = session
        self.query = query  # That of the list on the screen.
        self._first_query = query
        self._first_items = session.items
        self._read_waiting(queue)

    @property
    def is_narrowed(self) -> bool:
        """Whether the screen shows another list than the one that the review began with."""
        return self.query is not self._first_query

    def count_waiting(self, direction: str | None = None) -> int:
        """Count the items whose reports nobody has confirmed or rejected: all of them, or one group's."""
        total = self.waiting["reports"]
        if direction is not None:
            total = sum(group["count"] for group in self.groups if group["direction"] == direction)
        # The store's counts do not have what the reviewer has answered, or undone, since they were read.
        for item in self.session.listed_items:
            if direction in (None, item.direction):
                total += (item in self._settled_when_read) - _has_settled_reports(item)
        return max(total, 0)

    def refresh(self) -> None:
        """Read the groups again."""
        self._read_waiting(self._fetch(ReviewQuery(limit=1, domain=self.query.domain)))

    def narrow(self, direction: str | None, domain: str | None) -> None:
        """Show a new list, of one group's reports, of one domain's items, or of both."""
        first = self._first_query
        query = ReviewQuery(
            first.limit, first.since, overlap=first.overlap, direction=direction, domain=domain
        )
        queue = self._fetch(query)
        if not queue["items"]:
            self.session.hint("Nothing there is waiting for you.")
            return
        self.query = query
        self.session.show(self.session.items_of(queue))
        self._read_waiting(queue)

    def widen(self) -> None:
        """Go back to the list that the review began with."""
        self.query = self._first_query
        self.session.show(self._first_items)
        self.refresh()

    def defer_group(self, direction: str) -> None:
        """Keep the rest of a group out of this reviewer's way until it grows."""
        self._wait_until_saved()
        session, domain = self.session, self.query.domain
        number = session.feature.defer_reports(direction, domain)
        items = []
        for item in session.listed_items:
            if item.direction == direction and domain in (None, item.decision["domain"]) and not item.is_done:
                item.deferred_with_group = True
                items.append(item)
        undo = partial(self._restore_group, direction, self.query, session.items, items)
        session.undo_steps.append(UndoStep(None, undo))
        if self.query.direction == direction:
            self.query = self._first_query
            session.items = self._first_items
        session.show(session.items)
        session.hint(f"Deferred {count(number, 'item')} of {direction}, until there are more.")

    def _restore_group(
        self, direction: str, query: ReviewQuery, listed: list[ReviewItem], deferred: list[ReviewItem]
    ) -> None:
        """Undo the deferral of a group, and go back to the list that was shown then."""
        self.session.feature.defer_reports(direction, query.domain, undo=True)
        for item in deferred:
            item.deferred_with_group = False
        self.query = query
        self.session.show(listed)
        self.session.hint(f"Undone: {direction} is no longer deferred.")

    def _fetch(self, query: ReviewQuery) -> Queue:
        self._wait_until_saved()
        return query.fetch(self.session.feature)

    def _wait_until_saved(self) -> None:
        """Wait for the answers on their way, since the store's counts and lists depend on them."""
        if not self.session.sender.flush(_LONGEST_WAIT_SECONDS):
            raise UnavailableError("That needs the store, which has not taken your answers yet. Try again.")
        self.session.read_results()

    def _read_waiting(self, queue: Queue) -> None:
        self.waiting = queue["waiting"]
        self.groups = self.waiting["directions"]  # The largest comes first.
        self._settled_when_read = set(filter(_has_settled_reports, self.session.listed_items))


def _has_settled_reports(item: ReviewItem) -> bool:
    return bool(item.all_reports) and not item.reports

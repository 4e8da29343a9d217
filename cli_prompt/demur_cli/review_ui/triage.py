"""Triage for many reports: how many are waiting, narrowing the list, and deferring a group.

A group is the reports that have one direction, such as "login → sso". Nothing here confirms a report.
"""

from demur import Feature
from demur.domain.errors import UnavailableError
from demur.domain.payloads import Queue
from demur_cli.formatting import count
from demur_cli.review_ui.query import ReviewQuery
from demur_cli.review_ui.session import ReviewSession

_LONGEST_WAIT_SECONDS = 5.0


class Triage:
    """Which list a session shows. Its methods wait for the store, and raise DemurError if that fails."""

    def __init__(self, session: ReviewSession, feature: Feature, query: ReviewQuery, queue: Queue) -> None:
        self.session = session
        self.query = query  # That of the list on the screen.
        self._feature = feature
        self._first_query = query
        self._first_items = session.items
        self._read_waiting(queue)

    @property
    def is_narrowed(self) -> bool:
        """Whether the screen shows another list than the one that the review began with."""
        return self.query is not self._first_query

    def count_waiting(self, direction: str | None = None) -> int:
        """Count the items whose reports nobody has confirmed or rejected: all of them, or one group's."""
        total = self._waiting_when_read
        if direction is not None:
            total = sum(group["count"] for group in self.groups if group["direction"] == direction)
        # The store's counts do not have what the reviewer has answered, or undone, since they were read.
        for item in self.session.listed_items:
            if direction in (None, item.direction):
                total += (item in self._settled_when_read) - item.has_settled_reports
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
        domain = self.query.domain
        number = self._feature.defer_reports(direction, domain)
        for item in self.session.listed_items:
            in_group = item.direction == direction and domain in (None, item.decision["domain"])
            if in_group and not item.handled:
                item.handled = item.deferred_with_group = True
        if self.is_narrowed and self.query.direction == direction:
            self.widen()
        else:
            self.session.show(self.session.items)
        self.session.hint(f"Deferred {count(number, 'item')} of {direction}, until there are more.")

    def _fetch(self, query: ReviewQuery) -> Queue:
        self._wait_until_saved()
        return query.fetch(self._feature)

    def _wait_until_saved(self) -> None:
        """Wait for the answers on their way, since the store's counts and lists depend on them."""
        if not self.session.outbox.flush(_LONGEST_WAIT_SECONDS):
            raise UnavailableError("That needs the store, which has not taken your answers yet. Try again.")
        self.session.read_results()

    def _read_waiting(self, queue: Queue) -> None:
        self.groups = queue["waiting"]["directions"]  # The largest comes first.
        self._waiting_when_read = queue["waiting"]["reports"]
        self._settled_when_read = {item for item in self.session.listed_items if item.has_settled_reports}

"""Which list of items a review shows: the one that its flags ask for, or a narrower one.

A group is the reports that have one direction, such as "login → sso". Nothing here confirms a report.
"""

from typing import Any, NamedTuple, TypedDict

from demur import Decision, Feature
from demur.domain.errors import InputError, UnavailableError
from demur.domain.payloads import Queue, Waiting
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


class ReviewQuery(TypedDict, total=False):
    """The flags of `demur review`."""

    limit: int | None
    since: str | None
    deferred: bool
    contested: bool
    rule_changed: bool
    mine: bool
    overlap: bool
    case: str | None
    find: str | None
    decision: Decision | str | int | None
    domain: str | None
    direction: str | None


class ListWording(NamedTuple):
    """A list's name, for the top of the screen, and what to say if it is empty."""

    title: str
    empty: str


def word_list(query: ReviewQuery) -> ListWording:
    """Word the list that some flags ask for. Raise InputError if they ask for two."""
    given = {name: value for name, value in query.items() if name in _LISTS and value not in (None, False)}
    if len(given) > 1:
        flags = " and ".join("--" + name.replace("_", "-") for name in given)
        raise InputError(f"{flags} each ask for a list of their own. Give one.")
    title, empty = "review", "nothing new to review"
    for name, value in given.items():
        title, empty = (text.format(value) for text in _LISTS[name])
    domain = f" in {query['domain']}" if query.get("domain") else ""
    if query.get("since") == "all" or given.keys() - {"deferred"}:
        return ListWording(title + domain, f"{empty}{domain}.")
    period = f"in the last {query.get('since') or '7d'}. --since all looks further back."
    return ListWording(title + domain, f"{empty}{domain} {period}")


def fetch_list(feature: Feature, query: ReviewQuery) -> Queue:
    """Read a list from the store."""
    arguments: dict[str, Any] = dict(query)
    queue = feature.queue(answered=arguments.pop("mine", False), **arguments)
    if "now" not in queue:
        raise InputError("The server runs an older Demur than this review needs. Upgrade it.")
    return queue


class Triage:
    """Which list a session shows. Its methods wait for the store, and raise DemurError if that fails."""

    def __init__(self, session: ReviewSession, query: ReviewQuery) -> None:
        self.session = session
        self.query = query  # That of the list on the screen.
        self._first_query = query
        self._first_items = session.items

    @property
    def is_narrowed(self) -> bool:
        """Whether the screen shows another list than the one that the review began with."""
        return self.query is not self._first_query

    def read_waiting(self) -> Waiting:
        """Read what waits for a reviewer now, such as the groups of reports."""
        self._wait_until_saved()
        return self.session.feature.queue(limit=1, domain=self.query.get("domain"))["waiting"]

    def narrow(self, direction: str | None, domain: str | None) -> None:
        """Show a new list, of one group's reports, of one domain's items, or of both."""
        first = self._first_query
        query = ReviewQuery(direction=direction, domain=domain, limit=first.get("limit"))
        query.update({"since": first.get("since"), "overlap": first.get("overlap", False)})
        self._wait_until_saved()
        queue = fetch_list(self.session.feature, query)
        if not queue["items"]:
            raise InputError("Nothing there is waiting for you.")
        self._show(query, self.session.items_of(queue))

    def widen(self) -> None:
        """Go back to the list that the review began with."""
        self._show(self._first_query, self._first_items)

    def defer_group(self, direction: str) -> None:
        """Keep the rest of a group out of this reviewer's way until it grows."""
        self._wait_until_saved()
        session, query, listed = self.session, self.query, self.session.items
        domain = query.get("domain")
        number = session.feature.defer_reports(direction, domain)
        deferred = []
        for item in session.listed_items:
            if item.direction == direction and domain in (None, item.decision["domain"]) and not item.is_done:
                item.deferred_with_group = True
                deferred.append(item)

        def undo() -> None:
            session.feature.defer_reports(direction, domain, undo=True)
            for item in deferred:
                item.deferred_with_group = False
            self._show(query, listed)
            session.hint(f"Undone: {direction} is no longer deferred.")

        session.undo_steps.append(UndoStep(None, undo))
        if query.get("direction") == direction:
            self.widen()
        else:
            session.show(listed)
        session.hint(f"Deferred {count(number, 'item')} of {direction}, until there are more.")

    def _show(self, query: ReviewQuery, items: list[ReviewItem]) -> None:
        self.query = query
        self.session.show(items)

    def _wait_until_saved(self) -> None:
        """Wait for the answers on their way, since the store's counts and lists depend on them."""
        if not self.session.sender.flush(_LONGEST_WAIT_SECONDS):
            raise UnavailableError("That needs the store, which has not taken your answers yet. Try again.")

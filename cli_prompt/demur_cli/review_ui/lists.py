"""The lists that `demur review` can ask for: their flags, and their names."""

from typing import Any, TypedDict

from demur import Decision, Feature
from demur.domain.errors import InputError
from demur.domain.payloads import Queue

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


def word_list(query: ReviewQuery) -> tuple[str, str]:
    """Return the name of the list that some flags ask for, and what to say if it is empty."""
    given = {name: value for name, value in query.items() if name in _LISTS and value not in (None, False)}
    title, empty = "review", "nothing new to review"
    for name, value in given.items():
        title, empty = (text.format(value) for text in _LISTS[name])
    domain = f" in {query['domain']}" if query.get("domain") else ""
    if query.get("since") == "all" or given.keys() - {"deferred"}:
        return title + domain, f"{empty}{domain}."
    period = f"in the last {query.get('since') or '7d'}. --since all looks further back."
    return title + domain, f"{empty}{domain} {period}"


def fetch_list(feature: Feature, query: ReviewQuery) -> Queue:
    """Read a list from the store."""
    flags = ["--" + name.replace("_", "-") for name in _LISTS if query.get(name) not in (None, False)]
    if len(flags) > 1:
        raise InputError(f"{' and '.join(flags)} each ask for a list of their own. Give one.")
    arguments: dict[str, Any] = dict(query)
    queue = feature.queue(answered=arguments.pop("mine", False), **arguments)
    if "now" not in queue:
        raise InputError("The server runs an older Demur than this review needs. Upgrade it.")
    return queue

"""Phrases that several parts of the review use: why an item is asked about, and what could not be done."""

from demur.domain.payloads import Unreviewable
from demur.domain.queue import REPORTED, Because, Why
from demur_cli.formatting import count
from demur_cli.review_ui.item import ReviewItem
from demur_cli.review_ui.writes import Write

_WHY_PHRASES: dict[Why, str] = {
    "acted_otherwise": "acted otherwise",
    "near_line": "near the line",
    "spot_check": "spot check",
    "case": "in the case",
}
# A mark is the whole reason for a question, so it is said in place of `why`.
_MARK_PHRASES: dict[Because | None, str] = {"flagged": "flagged", "versions_differ": "versions differ"}
_SUSPICION_PHRASES: dict[Because | None, str] = {
    "unsure": "less sure than usual",
    "reads_like_other": "reads like another verdict",
    "like_disagreements": "reads like past mistakes",
    "often_wrong": "often wrong here",
}


def why_suspected(item: ReviewItem) -> str | None:
    """Say in a few words why the queue thinks that the item may be wrong, if it does."""
    return _SUSPICION_PHRASES.get(item.queued["because"])


def why_asked(item: ReviewItem) -> str:
    """Say in a few words why the item is in the queue."""
    if item.why == REPORTED and item.reported_since:
        return "reported since"
    viewers = sum(report["count"] for report in item.reports)
    if item.why == REPORTED and viewers:
        return f"reported by {viewers:,}"
    return _MARK_PHRASES.get(item.queued["because"]) or _WHY_PHRASES.get(item.why, item.why)


def count_unreviewable(failed: int, invalid: int, prose_only: int) -> str:
    """Count unreviewable decisions, as in "1 failed call and 2 invalid outputs". Return "" for none."""
    parts = []
    if failed:
        parts.append(count(failed, "failed call"))
    if invalid:
        parts.append(count(invalid, "invalid output"))
    if prose_only:
        parts.append(count(prose_only, "prose-only output"))
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def describe_unreviewable(unreviewable: Unreviewable) -> str:
    """Count a queue's unreviewable decisions, as `count_unreviewable` does."""
    return count_unreviewable(unreviewable["failed"], unreviewable["invalid"], unreviewable["prose_only"])


def count_answers(writes: list[Write]) -> str:
    """Count writes as the reviewer would, as in "2 answers". The writes about one item count as one."""
    items = {(write.decision, write.item) for write in writes}
    return count(len(items), "answer")

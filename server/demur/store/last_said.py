"""Making what a person said last stand, in whatever order their requests arrive.

A request that timed out may still arrive, and an answer may wait for days on a device that is offline. So a
write may carry `said_at`: the server's time in an earlier reply, plus the time that has passed on the device
since. A write is superseded, and changes nothing, if the person has said something later about that item.

A reviewer's answer keeps that time in its own row. The table `last_said` keeps it for all else: retractions,
pins and viewers' answers. It holds only hashes and times, which expire and are erased with their viewer.
"""

import hashlib
import json

from sqlalchemy import bindparam, delete

from demur.domain import clock
from demur.store.erased_subjects import subject_hash
from demur.store.tables import last_said
from demur.store.transaction import FeatureTransaction, StoredDecision, in_feature

About = list[str]  # whatever tells the person and the item apart from all others

_KEEP = 90 * clock.DAY

_DELETE_OLD = delete(last_said).where(in_feature(last_said), last_said.c.at < bindparam("until"))


def take_turn(tx: FeatureTransaction, about: About, said_at: int | None, viewer: str | None = None) -> bool:
    """Note a write's time and return True, or return False if it is superseded."""
    if is_superseded(tx, about, said_at):
        return False
    note(tx, about, moment(said_at, clock.now()), viewer)
    return True


def take_turn_to_pin(
    tx: FeatureTransaction, decision: StoredDecision, item: str | None, said_at: int | None
) -> bool:
    """Do the same for a pin, which all the reviewers share."""
    return take_turn(tx, ["pin", decision.seed, item or ""], said_at)


def moment(said_at: int | None, arrived: int) -> int:
    """Return when a write was said. Without `said_at`, or with one in the future, that is when it arrived."""
    if said_at is None:
        return arrived
    return min(said_at * clock.MILLISECOND, arrived)


def is_superseded(tx: FeatureTransaction, about: About, said_at: int | None, answered_at: int = 0) -> bool:
    """Return whether the person has said something later. `answered_at` is the time in their answer's row."""
    if said_at is None:
        return False
    last = max([answered_at, *(row.at for row in tx.rows(last_said, about_hash=_hash(about)))])
    # A time in the future came from a server whose clock was wrong, and must not silence the person.
    return said_at < last // clock.MILLISECOND <= clock.now_in_milliseconds()


def note(tx: FeatureTransaction, about: About, at: int, viewer: str | None = None) -> None:
    """Note when a person last said something about an item."""
    row = {"about_hash": _hash(about), "viewer_hash": viewer and subject_hash(viewer), "at": at}
    tx.insert(last_said, row, replacing=("at",))


def expire(tx: FeatureTransaction) -> None:
    """Forget the times that are too old to matter."""
    tx.run(_DELETE_OLD, until=clock.now() - _KEEP)


def erase(tx: FeatureTransaction, viewer: str) -> None:
    """Forget a viewer's times."""
    tx.delete(last_said, viewer_hash=subject_hash(viewer))


def _hash(about: About) -> str:
    return hashlib.sha256(json.dumps(about).encode()).hexdigest()[:32]

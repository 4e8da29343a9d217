"""Sending writes in the background, with the spool holding those that the store has not acknowledged.

A `Sender` has a queue of writes, and one thread that sends them in order and retries. The terminal review has
one of its own, and puts each write in the spool before queueing it.

A product's decisions go through the process's `ProductSender` for their store. It tries the store first, and
a second thread spools whatever the store has not taken in time. So a decision may reach both, which is
harmless: its id makes the second a repeat. A forked child starts with no sender, since what the parent had
queued is the parent's to deliver.
"""

import atexit
import hashlib
import logging
import math
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from demur import deadline, forks
from demur.client.encoding import BATCH_ENTRIES, BATCH_ROUTES, add_field, in_batches
from demur.client.spool import ACTIONS, DECISIONS, LOSSES, Row, Spool, SpoolEntry, SpoolError
from demur.client.transport import REST_SECONDS, is_outage
from demur.client.workers import Background, running_loop
from demur.domain import clock, jsontext, limits
from demur.domain.caching import cached_property
from demur.domain.decision import new_id
from demur.domain.errors import InputError, NotFoundError, Problem, TooLargeError, UnauthorizedError
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject

if TYPE_CHECKING:
    from demur.client.feature import Feature

log = logging.getLogger("demur")

WAIT_SECONDS = 1.0  # the longest that a decorated call waits for Demur
_STORE_SHARE = 0.7  # the part of that wait that the store gets; the rest is for writing the spool
_RETRY_SECONDS = 2.0
_LOOK_SECONDS = 5.0  # between looks for what other processes have left in the spool
_REQUEST_SECONDS = 30.0  # no call waits this long: it only frees the thread from a hung store
_SETTLE_SECONDS = 30.0  # the longest wait for queued writes, which only a locked spool uses up
_EXIT_REPLY_SECONDS = 1.0  # at exit, a slow store gets this long to show that it is not hung
_EXIT_SENDING_SECONDS = 5.0  # and one that answers gets this long to take what the spool holds
_BATCH_BYTES = limits.MIB // 4  # a store in this process keeps other threads waiting while it reads a batch


class Outcome(NamedTuple):
    """What became of a write. With neither field, it is in the spool or waits to be retried."""

    reply: Json = None  # the store's, once it has committed the write
    refusal: Problem | None = None  # why it never will


@dataclass(eq=False)
class Write:
    """A request to one of a feature's routes. Its fields are a private copy that JSON can hold."""

    feature: "Feature"
    route: str
    fields: JsonObject
    pk: int | None = None  # its row in the spool
    spool_at: float = math.inf
    result: Future[Outcome] = field(default_factory=Future)

    @property
    def is_spooled(self) -> bool:
        """Whether it would outlive this process."""
        return self.pk is not None

    @property
    def about(self) -> str:
        """The id of its decision, or of the loss that it counts."""
        return str(self.fields.get("id", self.fields.get("decision")))

    @cached_property
    def encoded(self) -> bytes:
        """Its fields as JSON. One of the sender's threads writes them, so that an event loop need not."""
        try:
            return jsontext.encode(self.fields)
        except (TypeError, ValueError, RecursionError):
            return jsontext.encode({"id": self.about})  # which is refused, and so holds up no other write

    def body(self) -> bytes:
        """Return the request's body. A decision goes under the version that its client declared."""
        if self.route == DECISIONS and "version" not in self.fields:
            return add_field(self.encoded, "version", self.feature.version)
        return self.encoded

    def spool_entry(self) -> SpoolEntry:
        """Return the write as the spool keeps it."""
        subject = as_id(self.fields.get("subject"))
        return SpoolEntry(self.feature.name, self.route, self.body(), self.about, subject)


class Sender:
    """Sends a reviewer's writes in order, and retries for as long as it takes."""

    def __init__(self, spool: Spool) -> None:
        self.spool = spool
        self.error: str | None = None  # why sending has failed, until it next succeeds
        self.on_change: Callable[[], None] = lambda: None  # called from the sending thread
        self._sending = Background("demur-send", self._send_round)
        self._changed = threading.Condition()  # guards what follows, and is never held during a request
        self._queue: dict[Write, None] = {}  # a set that keeps its order
        self._failure_count = 0

    def keep(self, writes: Sequence[Write]) -> None:
        """Put writes in the spool, and queue them. If the spool fails, they are sent all the same."""
        with suppress(SpoolError), deadline.within(WAIT_SECONDS):
            pks = self.spool.add([write.spool_entry() for write in writes])
            for write, pk in zip(writes, pks, strict=True):
                write.pk = pk
        self._enqueue(writes)

    def resume(self, feature: "Feature") -> list[Write]:
        """Queue the writes that earlier processes left in the spool, and return them."""
        writes = self._read_spool(feature)
        self._enqueue(writes)
        return writes

    def unsent(self) -> list[Write]:
        """List the writes that are still queued."""
        with self._changed:
            return list(self._queue)

    def flush(self, seconds: float) -> bool:
        """Send now, and return whether all was sent. Give up at a failure, or `seconds` without progress."""
        with self._changed:
            failures_before = self._failure_count
            self._sending.plan()
            while self._queue and self._failure_count == failures_before:
                if not self._changed.wait(seconds):
                    break
            return not self._queue

    def close(self) -> None:
        """Stop sending. What the spool holds stays there."""
        with self._changed:
            self._queue.clear()

    def _enqueue(self, writes: Sequence[Write]) -> None:
        with self._changed:
            self._queue.update(dict.fromkeys(writes))
        self._sending.plan()

    def _read_spool(self, feature: "Feature", decision_id: str | None = None) -> list[Write]:
        """Read spooled writes back. A broken spool gives none, since it must not stop the other writes."""
        with suppress(SpoolError):
            return _as_writes(feature, self.spool.read(feature.name, decision_id))
        return []

    def _send_round(self) -> None:
        """Send the queued writes. A failure holds back the rest of that feature's, to keep their order."""
        by_feature: dict[Feature, list[Write]] = {}
        for write in self.unsent():
            by_feature.setdefault(write.feature, []).append(write)
        for writes in by_feature.values():
            try:
                for batch in _split_into_requests(writes):
                    self._send_queued([write for write in batch if write in self._queue])
            except Exception as error:  # even a wrong key or URL can be mended, so nothing is dropped
                self.error = str(error) or type(error).__name__
                self._failed(writes)
        self.on_change()

    def _send_queued(self, batch: list[Write]) -> None:
        if batch:
            with deadline.within(_REQUEST_SECONDS):
                outcomes = self._post(batch)
            with suppress(SpoolError):  # a write that stays there is harmless: it is sent again
                self.spool.remove([write.pk for write in batch if write.pk])
            self.error = None
            self._settle(dict(zip(batch, outcomes, strict=True)))

    def _post(self, batch: list[Write]) -> list[Outcome]:
        try:
            return _post_batch(batch)
        except InputError as error:
            if is_outage(error) or isinstance(error, UnauthorizedError):
                raise
            return [Outcome(refusal=error.problem())] * len(batch)

    def _failed(self, writes: list[Write]) -> None:
        self._sending.plan(time.monotonic() + _RETRY_SECONDS)
        with self._changed:
            self._failure_count += 1
            self._changed.notify_all()

    def _settle(self, outcomes: dict[Write, Outcome], *, dequeue: bool = True) -> None:
        """Tell those who wait what became of these writes. The first outcome of each stands."""
        with self._changed:
            for write, outcome in outcomes.items():
                if dequeue:
                    self._queue.pop(write, None)
                if not write.result.done():
                    write.result.set_result(outcome)
            self._changed.notify_all()


class ProductSender(Sender):
    """Delivers a product's decisions without failing or holding up a call. Get it from `sender_for`."""

    def __init__(self, spool: Spool) -> None:
        super().__init__(spool)
        self._spooling = Background("demur-spool", self._spool_overdue)
        self._spooling_lock = threading.RLock()  # so that the two threads do not both spool one write
        self._backlog: dict[str, Feature] = {}  # by name, the features that may have writes in the spool
        self._look_at: dict[str, float] = {}  # when each feature's part of the spool may next be read
        self._losses: dict[str, Write] = {}  # the latest running totals, by id
        self._id = new_id()
        self._rest_until = 0.0
        self._is_spooling = False
        util = sys.modules.get("multiprocessing.util")
        if util and util.process.parent_process():  # such a child leaves by `os._exit`, without `atexit`
            util.Finalize(None, drain, exitpriority=0)

    def submit(self, write: Write) -> None:
        """Queue a write, and return at once."""
        now = time.monotonic()
        patience_ends = now + WAIT_SECONDS * _STORE_SHARE
        write.spool_at = now if now < self._rest_until else patience_ends
        with self._changed:
            self._queue[write] = None
        if not self._spooling.plan(patience_ends):
            self._spool([write])
        elif loop := running_loop():
            # Sending at once would compete with a burst of calls for the interpreter, and hold up the loop.
            loop.call_soon(self.wake)
        else:
            self.wake()

    def wake(self) -> None:
        """Have the threads deal with what was submitted."""
        if self._queue:
            self._sending.plan()
            if time.monotonic() < self._rest_until:
                self._spooling.plan()

    def count_loss(self, feature: "Feature", kind: str, reason: str) -> None:
        """Add one to this process's total for a reason today, and submit the new total."""
        id = _loss_id(self._id, clock.now() // clock.DAY, feature.name, kind, reason)
        write = Write(feature, LOSSES, {"id": id, "kind": kind, "count": 1, "reason": reason})
        with self._changed:
            if earlier := self._losses.get(id):
                write.fields["count"] += earlier.fields["count"]
                self._settle({earlier: Outcome()})
            self._losses[id] = write
        self.submit(write)

    def wait_for_queued(self, decision_id: str | None = None) -> bool:
        """Wait until the store or the spool has the queue, or one decision. Return whether they do."""
        self.wake()
        with self._changed:
            writes = [write for write in self._queue if decision_id in (None, write.about)]
            seconds = deadline.seconds_left(_SETTLE_SECONDS)
            self._changed.wait_for(lambda: all(write.result.done() for write in writes), seconds)
            return not any(write in self._queue for write in writes)

    def is_waiting(self, feature: "Feature", decision_id: str) -> bool:
        """Return whether a decision, or an action on it, is in the spool, once it has left the queue."""
        if not self.wait_for_queued(decision_id):
            raise SpoolError("The decision has reached neither Demur nor the spool yet. Try again.")
        return bool(self._read_spool(feature, decision_id))

    def spool_now(self, writes: list[Write]) -> None:
        """Put writes in the spool, in one transaction, and plan to send them from there."""
        self.spool.add([write.spool_entry() for write in writes])
        for feature in {write.feature for write in writes}:
            self._add_to_backlog(feature, _RETRY_SECONDS)

    def send_spooled(self, feature: "Feature", decision_id: str | None = None) -> list[Write]:
        """Send the next spooled batch of a feature, or of one decision, and return it with its results.

        Two processes may send the same batch, which is harmless: the second is a repeat.
        """
        writes = _as_writes(feature, self.spool.read(feature.name, decision_id, one_batch=True))
        for batch in _split_into_requests(sorted(writes, key=lambda write: write.route != DECISIONS)):
            self._settle(dict(zip(batch, self._post(batch), strict=True)))
        self.spool.remove([write.pk for write in writes if write.pk])
        return writes

    def drain(self) -> None:
        """Wait, as the program exits, for the store or the spool to take the queue, and briefly for more."""
        self.wait_for_queued()
        self._sending.wait_until_idle(_EXIT_REPLY_SECONDS)
        if not self.error:
            self._sending.wait_until_idle(_EXIT_SENDING_SECONDS)
        if lost := sum(write.route == DECISIONS for write in self.unsent()):
            log.error("Decisions are lost: neither Demur nor the spool took %d before the exit.", lost)

    # Sending

    def _send_round(self) -> None:
        """Send the queue, and then one spooled batch for each feature that is due."""
        super()._send_round()
        for name in list(self._backlog):
            if self._look_at.get(name, 0.0) <= time.monotonic():
                self._send_backlog(self._backlog.pop(name))
            if name in self._backlog:
                self._sending.plan(self._look_at.get(name, 0.0))

    def _send_backlog(self, feature: "Feature") -> None:
        if self.error and feature.client.is_closed:
            return
        self._look_at[feature.name] = time.monotonic() + _LOOK_SECONDS
        try:
            with deadline.within(_REQUEST_SECONDS):
                if self.send_spooled(feature):
                    self._add_to_backlog(feature, 0.0)
        except Exception as error:
            self.error = str(error)
            self._add_to_backlog(feature, _RETRY_SECONDS)

    def _add_to_backlog(self, feature: "Feature", pause: float) -> None:
        due = self._look_at[feature.name] = time.monotonic() + pause
        self._backlog[feature.name] = feature
        self._sending.plan(due)

    def _post(self, batch: list[Write]) -> list[Outcome]:
        """Nobody waits to hear of a refusal, so log each, and count a refused decision as lost."""
        outcomes = []
        for write, outcome in zip(batch, _post_batch(batch), strict=True):
            if write.route == DECISIONS and outcome.refusal and outcome.refusal["code"] == NotFoundError.code:
                outcome = _post_after_restore(write)
            if outcome.refusal and not _is_expected(write, outcome.refusal):
                log.error(
                    "Demur refused a write about decision %s. %s", write.about, outcome.refusal["detail"]
                )
                if write.route == DECISIONS:
                    _post_batch([_loss_of(write, outcome.refusal)])
            outcomes.append(outcome)
        self._note_answer(batch[0].feature)
        return outcomes

    def _note_answer(self, feature: "Feature") -> None:
        """Note that the store answers, so that it is worth sending what the spool holds."""
        if self._is_spooling:
            self._look_at.clear()
        self._is_spooling = False
        self._rest_until = 0.0
        self.error = None
        if self.spool.exists():
            self._backlog[feature.name] = feature

    # Spooling

    def _failed(self, writes: list[Write]) -> None:
        self._spool(writes, has_failed=True)

    def _spool_overdue(self) -> None:
        """Spool the writes that can wait no longer, and spare the next calls such a wait."""
        now = time.monotonic()
        queued = self.unsent()
        overdue = [write for write in queued if write.spool_at <= now]
        for write in overdue:
            write.spool_at = math.inf
        self._spooling.plan(min((write.spool_at for write in queued), default=math.inf))
        if overdue:
            if now >= self._rest_until:
                self._rest_until = now + REST_SECONDS
            self.error = self.error or "Demur is slow to answer."
            self._spool(overdue)

    def _spool(self, writes: list[Write], *, has_failed: bool = False) -> None:
        """Move writes from the queue to the spool. Those that cannot go may still be taken by the store."""
        with self._spooling_lock:
            writes = [write for write in writes if write in self._queue]
            if writes and not self._is_spooling:
                self._is_spooling = True
                log.warning(
                    "Spooling decisions to %s. %s", self.spool.path, self.error or "Python is exiting."
                )
            try:
                self.spool_now(writes)
                self._settle(dict.fromkeys(writes, Outcome()))
            except SpoolError as error:
                if error.is_full and len(writes) > 1:  # some may fit
                    for write in writes:
                        self._spool([write], has_failed=has_failed)
                elif has_failed:
                    self._retry_or_lose(writes, error)

    def _retry_or_lose(self, writes: list[Write], error: SpoolError) -> None:
        """Retry from memory what neither the store nor the spool took, if there is room and a client."""
        is_full = error.is_full or sum(len(write.encoded) for write in self.unsent()) > limits.SPOOL_BYTES
        for write in writes:
            if write.feature.client.is_closed or (is_full and write.route == DECISIONS):
                if write.route == DECISIONS:
                    log.error("Decision %s is lost: Demur is unreachable. %s", write.about, error)
                    self.count_loss(
                        write.feature, "lost", "Demur was unreachable, and the spool had no room."
                    )
                self._settle({write: Outcome(refusal=error.problem())})
            else:
                self._settle({write: Outcome()}, dequeue=False)
                self._sending.plan(time.monotonic() + _RETRY_SECONDS)


def _as_writes(feature: "Feature", rows: list[Row]) -> list[Write]:
    return [Write(feature, route, jsontext.loads(body), pk) for pk, route, body in rows]


def _split_into_requests(writes: list[Write]) -> list[list[Write]]:
    """Split one feature's writes into requests, each with consecutive writes to one route.

    All are encoded before the first request, which leaves less to do if that hangs.
    """
    batches: list[list[Write]] = []
    for route, run in groupby(writes, lambda write: write.route):
        max_entries = BATCH_ENTRIES if route in BATCH_ROUTES else 1
        batches += in_batches(
            run, lambda write: len(write.encoded), max_entries=max_entries, max_bytes=_BATCH_BYTES
        )
    return batches


def _post_batch(batch: list[Write]) -> list[Outcome]:
    """Send one feature's writes to one route, once, and return what became of each."""
    feature = batch[0].feature
    feature.declare()  # a decision's body needs the version
    results = feature.post_each(batch[0].route, [write.body() for write in batch])
    return [Outcome(refusal=result["error"]) if "error" in result else Outcome(result) for result in results]


def _post_after_restore(write: Write) -> Outcome:
    """Send a decision again whose version is gone, because the store was restored from an older backup."""
    if write.is_spooled:  # it may be another process's, so it goes under the latest version
        write = Write(write.feature, DECISIONS, {**write.fields, "version": None})
    else:
        write.feature.version = None  # so that it is declared again
    (outcome,) = _post_batch([write])
    return outcome


def _is_expected(write: Write, refusal: Problem) -> bool:
    """Return whether a refusal only says that the decision was erased, or was refused and logged as such."""
    if write.route == ACTIONS and refusal["code"] == NotFoundError.code:
        return all(error["field"] != "item" for error in refusal["errors"])
    return refusal["code"] == "erased"


def _loss_of(write: Write, refusal: Problem) -> Write:
    """Make the write that counts a refused decision. The store's own words could quote its data."""
    reason = f"Demur refused the decision as {refusal['code']}. The program's log says why."
    if refusal["status"] == TooLargeError.status:
        reason = f"The decision was too large. Raise {limits.DECISION_SETTING}, or the limit of any proxy."
    id = _loss_id(write.feature.name, write.about)
    return Write(write.feature, LOSSES, {"id": id, "kind": "lost", "reason": reason})


def _loss_id(*parts: Json) -> str:
    """Make the id under which the store counts a loss, so that sending it twice counts it once."""
    return hashlib.sha256(jsontext.encode(parts)).hexdigest()[:32]


_senders: forks.PerProcess[dict[Path, ProductSender]] = forks.PerProcess(dict)


def sender_for(spool: Spool) -> ProductSender:
    """Return this process's sender for the store that has this spool."""
    senders = _senders.get()
    return senders.get(spool.path) or senders.setdefault(spool.path, ProductSender(spool))


@atexit.register
def drain() -> None:
    """Give every sender its last chance, as the program exits."""
    for sender in list(_senders.get().values()):
        sender.drain()

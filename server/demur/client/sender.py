"""Sending writes in the background, with the spool holding those that the store has not acknowledged.

A `Sender` has a queue of writes, and one thread that sends them in order and retries. The terminal review has
one of its own, and puts each write in the spool before queueing it.

A product's decisions go through the process's `ProductSender` for their store. It tries the store first, and
a second thread spools whatever the store has not taken in time. So a decision may reach both, which is
harmless: its id makes the second a repeat. A forked child starts with no sender, since what the parent had
queued is the parent's to deliver.
"""

import atexit
import logging
import math
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from demur import deadline, forks
from demur.client.spool import DECISIONS, LOSSES, Spool, SpoolError
from demur.client.transport import REST_SECONDS, is_outage
from demur.client.workers import IDLE_SECONDS, running_loop
from demur.client.writes import (
    Outcome,
    Write,
    from_spool,
    loss_id,
    post_batch,
    post_for_product,
    split_into_requests,
)
from demur.domain import clock, limits
from demur.domain.decision import new_id
from demur.domain.errors import InputError, UnauthorizedError

if TYPE_CHECKING:
    from demur.client.feature_base import FeatureBase

log = logging.getLogger("demur")

WAIT_SECONDS = 1.0  # the longest that a decorated call waits for Demur
_STORE_SHARE = 0.7  # the part of that wait that the store gets; the rest is for writing the spool
_RETRY_SECONDS = 2.0
_LOOK_SECONDS = 5.0  # between looks for what other processes have left in the spool
_REQUEST_SECONDS = 30.0  # no call waits this long: it only frees the thread from a hung store
_SETTLE_SECONDS = 30.0  # the longest wait for queued writes, which only a locked spool uses up
_EXIT_REPLY_SECONDS = 1.0  # at exit, a slow store gets this long to show that it is not hung
_EXIT_SENDING_SECONDS = 5.0  # and one that answers gets this long to take what the spool holds


class Sender:
    """Sends a reviewer's writes in order, and retries for as long as it takes."""

    def __init__(self, spool: Spool) -> None:
        self.spool = spool
        self.error: str | None = None  # why sending has failed, until it next succeeds
        self.on_change: Callable[[], None] = lambda: None  # called from the sending thread
        self._changed = threading.Condition()  # guards what follows, and is never held during a request
        self._queue: dict[Write, None] = {}  # a set that keeps its order
        self._send_at = math.inf  # when the queue is next to be sent
        self._failure_count = 0
        self._is_sending = False
        self._threads: set[str] = set()  # the names of those that are running

    def keep(self, writes: Sequence[Write]) -> None:
        """Put writes in the spool, and queue them. If the spool fails, they are sent all the same."""
        if not writes:
            return
        with suppress(SpoolError), deadline.until(time.monotonic() + WAIT_SECONDS):
            pks = self.spool.add([write.spool_entry() for write in writes])
            for write, pk in zip(writes, pks, strict=True):
                write.pk = pk
        self._enqueue(writes)

    def resume(self, feature: "FeatureBase") -> list[Write]:
        """Queue the writes that earlier processes left in the spool, and return them."""
        writes = []
        with suppress(SpoolError):
            writes = from_spool(feature, self.spool.read(feature.name))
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
            self._enqueue([])  # this cuts short the pause before a retry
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
            self._send_at = 0.0
            self._start("demur-send", self._send_due, self._send_round)
            self._changed.notify_all()

    def _start(self, name: str, due: Callable[[], float], work: Callable[[], None]) -> bool:
        """Have a thread do `work` whenever it is due. Return False if no thread can be started."""
        if name not in self._threads:
            try:
                threading.Thread(target=self._run, args=(name, due, work), name=name, daemon=True).start()
            except RuntimeError:  # as while Python shuts down
                return False
            self._threads.add(name)
        return True

    def _run(self, name: str, due: Callable[[], float], work: Callable[[], None]) -> None:
        """Do `work` whenever it is due, and end once none has been planned for a while."""
        while True:
            with self._changed:
                while (seconds := due() - time.monotonic()) > 0:
                    was_woken = self._changed.wait(min(seconds, IDLE_SECONDS))
                    if not was_woken and due() == math.inf:
                        self._threads.remove(name)
                        return
            try:
                work()
            except Exception:
                log.exception("Sending to Demur, or spooling to %s, failed.", self.spool.path)

    def _send_due(self) -> float:
        return self._send_at

    def _send_round(self) -> None:
        """Send the queued writes. A failure holds back the rest of that feature's, to keep their order."""
        by_feature: dict[FeatureBase, list[Write]] = {}
        with self._changed:
            self._send_at = math.inf
            self._is_sending = True
            for write in self._queue:
                by_feature.setdefault(write.feature, []).append(write)
        for writes in by_feature.values():
            try:
                for batch in split_into_requests(writes):
                    self._send_queued(batch)
            except Exception as error:  # even a wrong key or URL can be mended, so nothing is dropped
                self._failed(writes, error)
        self._after_round()

    def _send_queued(self, batch: list[Write]) -> None:
        batch = [write for write in batch if write in self._queue]
        if batch:
            with deadline.until(time.monotonic() + _REQUEST_SECONDS):
                outcomes = self._post(batch)
            with suppress(SpoolError):  # a write that stays there is harmless: it is sent again
                self.spool.remove([write.pk for write in batch if write.pk])
            self._succeeded(batch[0].feature)
            self._settle(dict(zip(batch, outcomes, strict=True)))

    def _post(self, batch: list[Write]) -> list[Outcome]:
        """Send writes to one route, once."""
        try:
            return post_batch(batch)
        except InputError as error:
            if is_outage(error) or isinstance(error, UnauthorizedError):
                raise
            return [Outcome(refusal=error.problem())] * len(batch)

    def _succeeded(self, feature: "FeatureBase") -> None:
        self.error = None

    def _failed(self, writes: list[Write], error: Exception) -> None:
        with self._changed:
            self.error = str(error) or type(error).__name__
            self._failure_count += 1
            self._send_at = min(self._send_at, time.monotonic() + _RETRY_SECONDS)

    def _after_round(self) -> None:
        with self._changed:
            self._is_sending = False
            self._changed.notify_all()
        self.on_change()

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
        self._visits: dict[str, tuple[float, FeatureBase]] = {}  # when to send each feature's spooled writes
        self._next_look: dict[str, float] = {}  # by feature
        self._losses: dict[str, Write] = {}  # the latest running totals, by id
        self._id = new_id()
        self._rest_until = 0.0
        self._is_wake_due = False
        self._is_spooling_aloud = False
        _drain_at_multiprocessing_exit()

    def submit(self, write: Write) -> None:
        """Queue a write, and return at once."""
        write.result.set_running_or_notify_cancel()  # so that a task that is cancelled leaves it alone
        write.spool_at = time.monotonic()
        with self._changed:
            if write.spool_at >= self._rest_until:
                write.spool_at += WAIT_SECONDS * _STORE_SHARE
            self._queue[write] = None
            self._is_wake_due = True
            can_send = self._start("demur-send", self._send_due, self._send_round)
            can_spool = self._start("demur-spool", self._spool_due, self._spool_overdue)
        if not (can_send and can_spool):
            self._spool_writes([write])
        elif loop := running_loop():
            # Sending at once would compete with a burst of calls for the interpreter, and hold up the loop.
            loop.call_soon(self.wake)
        else:
            self.wake()

    def wake(self) -> None:
        """Tell the threads of the writes that were submitted, unless they have been told."""
        with self._changed:
            if self._is_wake_due:
                self._is_wake_due = False
                self._enqueue([])

    def count_loss(self, feature: "FeatureBase", kind: str, reason: str) -> None:
        """Add one to this process's total for a reason today, and submit the new total."""
        id = loss_id(self._id, clock.now() // clock.DAY, feature.name, kind, reason)
        write = Write(feature, LOSSES, {"id": id, "kind": kind, "count": 1, "reason": reason})
        with self._changed:
            if earlier := self._losses.get(id):
                write.fields["count"] += earlier.fields["count"]
                self._settle({earlier: Outcome()})
            self._losses[id] = write
            self.submit(write)

    def wait_for_queued(self, matches: Callable[[Write], bool] = lambda write: True) -> bool:
        """Wait until the store or the spool has the queued writes that match. Return whether they do."""
        self.wake()
        with self._changed:
            writes = list(filter(matches, self._queue))
            seconds = deadline.seconds_left(_SETTLE_SECONDS)
            self._changed.wait_for(lambda: all(write.result.done() for write in writes), seconds)
            return not any(write in self._queue for write in writes)

    def is_waiting(self, feature: "FeatureBase", decision_id: str) -> bool:
        """Return whether a decision, or an action on it, is in the spool, once it has left the queue."""
        if not self.wait_for_queued(lambda write: write.about == decision_id):
            raise SpoolError("The decision has reached neither Demur nor the spool yet. Try again.")
        try:
            return bool(self.spool.read(feature.name, decision_id, one_batch=True))
        except SpoolError:  # a broken spool must not stop calls about the decisions that are stored
            return False

    def spool_action(self, action: Write) -> None:
        """Keep an action in the spool, behind its decision."""
        self.spool.add([action.spool_entry()])
        self._plan_visit(action.feature, _RETRY_SECONDS)

    def send_spooled(self, feature: "FeatureBase", decision_id: str | None = None) -> int | None:
        """Send the next spooled batch of a feature, or of one decision, from this thread.

        Return how many decisions the store accepted, or None if nothing was waiting. Two processes may send
        the same batch, which is harmless: the second is a repeat.
        """
        writes = from_spool(feature, self.spool.read(feature.name, decision_id, one_batch=True))
        if not writes:
            return None
        accepted = 0
        for batch in split_into_requests(sorted(writes, key=lambda write: write.route != DECISIONS)):
            outcomes = self._post(batch)
            if batch[0].route == DECISIONS:
                accepted += sum(outcome.refusal is None for outcome in outcomes)
        self.spool.remove([write.pk for write in writes if write.pk])
        return accepted

    def drain(self) -> None:
        """Wait, as the program exits, for the store or the spool to take the queue, and briefly for more."""

        def is_making_progress() -> bool:
            return not self.error and (self._is_sending or self._send_due() <= time.monotonic())

        self.wait_for_queued()
        with self._changed:
            self._changed.wait_for(lambda: not (self.error and self._is_sending), _EXIT_REPLY_SECONDS)
            self._changed.wait_for(lambda: not is_making_progress(), _EXIT_SENDING_SECONDS)
            lost = sum(write.route == DECISIONS for write in self._queue)
        if lost:
            log.error("Decisions are lost: neither Demur nor the spool took %d before the exit.", lost)

    # The sending thread

    def _send_due(self) -> float:
        return min([self._send_at, *(due for due, _ in self._visits.values())])

    def _post(self, batch: list[Write]) -> list[Outcome]:
        return post_for_product(batch)

    def _succeeded(self, feature: "FeatureBase") -> None:
        """Note that the store answers, and plan to send whatever the spool holds for this feature."""
        now = time.monotonic()
        has_spool = self.spool.exists()
        with self._changed:
            self.error = None
            self._is_spooling_aloud = False
            self._rest_until = 0.0
            if has_spool and (feature.name in self._visits or now >= self._next_look.get(feature.name, 0.0)):
                self._visits[feature.name] = (now, feature)
                self._next_look[feature.name] = now + _LOOK_SECONDS

    def _failed(self, writes: list[Write], error: Exception) -> None:
        with self._changed:
            super()._failed(writes, error)
            for write in writes:
                write.has_failed = True
                write.spool_at = 0.0
            self._start("demur-spool", self._spool_due, self._spool_overdue)
            self._changed.notify_all()

    def _after_round(self) -> None:
        """Send one spooled batch for each feature that is due. A client that is closed retries no more."""
        with self._changed:
            due = [name for name, (due_at, _) in self._visits.items() if due_at <= time.monotonic()]
            features = [self._visits.pop(name)[-1] for name in due]
        for feature in features:
            if not (self.error and feature.client.is_closed):
                self._visit(feature)
        super()._after_round()

    def _visit(self, feature: "FeatureBase") -> None:
        try:
            with deadline.until(time.monotonic() + _REQUEST_SECONDS):
                had_writes = self.send_spooled(feature) is not None
        except Exception as error:
            log.debug("The spool %s could not be sent.", self.spool.path, exc_info=True)
            self.error = str(error)
            self._plan_visit(feature, _RETRY_SECONDS)
            return
        if had_writes:
            self._succeeded(feature)
            self._plan_visit(feature, 0.0)

    def _plan_visit(self, feature: "FeatureBase", seconds: float) -> None:
        """Plan to send a feature's spooled writes after a pause, unless that is planned for earlier."""
        with self._changed:
            planned_at, _ = self._visits.get(feature.name, (math.inf, feature))
            self._visits[feature.name] = (min(planned_at, time.monotonic() + seconds), feature)
            self._start("demur-send", self._send_due, self._send_round)
            self._changed.notify_all()

    # The spooling thread

    def _spool_due(self) -> float:
        return min((write.spool_at for write in self._queue), default=math.inf)

    def _spool_overdue(self) -> None:
        """Spool the writes that can wait no longer. If one has waited in vain, spare the next calls that."""
        now = time.monotonic()
        with self._changed:
            overdue = [write for write in self._queue if write.spool_at <= now]
            if not overdue:
                return
            for write in overdue:
                write.spool_at = math.inf
            if now >= self._rest_until and not all(write.has_failed for write in overdue):
                self._rest_until = now + REST_SECONDS
            cause = self.error = self.error or "Demur is slow to answer."
            is_news = not self._is_spooling_aloud
            self._is_spooling_aloud = True
        if is_news:
            log.warning("Spooling decisions to %s. %s", self.spool.path, cause)
        self._spool_writes(overdue)

    def _spool_writes(self, writes: list[Write]) -> None:
        """Spool writes in one transaction. If there is no room for all, keep those that fit."""
        try:
            self.spool.add([write.spool_entry() for write in writes])
        except SpoolError as error:
            half = len(writes) // 2
            if half and error.is_full:
                self._spool_writes(writes[:half])
                self._spool_writes(writes[half:])
            else:
                self._spooling_failed(writes, error)
            return
        for feature in {write.feature for write in writes}:
            self._plan_visit(feature, _RETRY_SECONDS)
        self._settle(dict.fromkeys(writes, Outcome()))

    def _spooling_failed(self, writes: list[Write], error: SpoolError) -> None:
        """Leave writes in the queue, to be retried from there, unless there is no room or no retry."""
        with self._changed:
            memory_is_full = sum(len(write.encoded) for write in self._queue) > limits.SPOOL_BYTES
            given_up = [write for write in writes if write in self._queue and write.has_failed]
            if memory_is_full:
                given_up = [write for write in writes if write in self._queue]
        for write in given_up:
            if not (error.is_full or memory_is_full or write.feature.client.is_closed):
                self._settle({write: Outcome()}, dequeue=False)
                continue
            if write.route == DECISIONS:
                log.error("Decision %s is lost: Demur is unreachable. %s", write.about, error)
                self.count_loss(write.feature, "lost", "Demur was unreachable, and the spool had no room.")
            self._settle({write: Outcome(refusal=error.problem())})


_senders: forks.PerProcess[dict[Path, ProductSender]] = forks.PerProcess(dict)


def sender_for(spool: Spool) -> ProductSender:
    """Return this process's sender for the store that has this spool."""
    senders = _senders.get()
    if spool.path not in senders:
        senders.setdefault(spool.path, ProductSender(spool))
    return senders[spool.path]


@atexit.register
def drain() -> None:
    """Give every sender its last chance, as the program exits."""
    for sender in list(_senders.get().values()):
        sender.drain()


def _drain_at_multiprocessing_exit() -> None:
    """Drain in a child of `multiprocessing` too, which runs its own finalizers and leaves by `os._exit`."""
    if "multiprocessing.util" in sys.modules:
        from multiprocessing import parent_process, util

        if parent_process() is not None:
            util.Finalize(None, drain, exitpriority=0)

"""The process's one background sender, which delivers decisions without failing or holding up a call.

It keeps an `Outbox` for each store. One thread watches the clock and hands the outboxes' jobs to two small
pools, so the number of threads does not grow with the calls, the features or the clients. An outbox sends on
one thread at a time, so a hung store holds only that one, and spooling never waits for sending.

A forked child starts with an empty sender. What the parent had queued is the parent's to deliver.
"""

import atexit
import logging
import math
import sys
import threading
import time
from collections.abc import Callable, Container
from concurrent.futures import Future
from pathlib import Path

from demur import deadline
from demur.client.connection import StoreConnection
from demur.client.feature_api import FeatureApi
from demur.client.outbox import Delivery, DeliveryResult, Outbox
from demur.client.per_process import PerProcess
from demur.client.workers import Workers, await_result, running_loop
from demur.domain.jsontext import JsonObject

log = logging.getLogger("demur")

WAIT_SECONDS = 1.0  # the longest that a decorated call waits for Demur
_STORE_SHARE = 0.7  # the part of that wait that the store gets; the rest is for writing the spool
_WAITING_SHARE = 0.95  # a call stops waiting a little early, because waking up takes time too
_SENDING_THREADS = 8
_SPOOLING_THREADS = 2
_SETTLE_SECONDS = 30.0  # the longest wait for queued decisions, which only a locked or broken spool uses up
_EXIT_REPLY_SECONDS = 1.0  # at exit, a slow store gets this long to show that it is not hung
_EXIT_SENDING_SECONDS = 5.0  # and one that answers gets this long to take what the spool holds


class Sender:
    """Delivers decisions in the background. Get this process's from `get_sender`."""

    def __init__(self) -> None:
        self._changed = threading.Condition()  # guards the sender and all of its outboxes
        self._outboxes: dict[Path, Outbox] = {}  # by spool, of which each store has one
        self._busy_outboxes: set[Outbox] = set()
        self._sending = Workers("demur-send", _SENDING_THREADS)
        self._spooling = Workers("demur-spool", _SPOOLING_THREADS)
        self._is_running = False
        self._is_wake_due = False

    def submit(self, api: FeatureApi, decision: JsonObject) -> Future[DeliveryResult]:
        """Queue a decision made with `copy_json`, and return at once. The future never fails."""
        delivery = Delivery(api, decision, spool_at=time.monotonic() + WAIT_SECONDS * _STORE_SHARE)
        delivery.result.set_running_or_notify_cancel()
        with self._changed:
            outbox = self._outbox(api.connection)
            outbox.add(delivery)
            self._busy_outboxes.add(outbox)
            if self._start_thread():
                self._wake_soon()
                return delivery.result
            delivery.spool_at = 0.0
            delivery.send_error = RuntimeError("No thread can be started.")
        outbox.write_spool()
        return delivery.result

    def send_spool_later(self, api: FeatureApi) -> None:
        """Keep trying, in the background, to send what the spool holds for a feature."""
        with self._changed:
            outbox = self._outbox(api.connection)
            outbox.retry_spool_later(api)
            self._busy_outboxes.add(outbox)
            self._start_thread()
            self._changed.notify_all()

    def wake(self) -> None:
        """Tell the sender's thread of the decisions that were submitted, unless it has been told."""
        with self._changed:
            if self._is_wake_due:
                self._is_wake_due = False
                self._changed.notify_all()

    def settle(self, connection: StoreConnection) -> None:
        """Wait until the decisions that are now queued for a store are committed, refused or spooled."""
        self._wait_for_deliveries(
            lambda delivery: delivery.api.connection.spool.path == connection.spool.path
        )

    def settle_decisions(self, api: FeatureApi, decision_ids: Container[str]) -> bool:
        """Wait until any of these decisions that are queued are settled, and return whether all are."""

        def is_one_of_them(delivery: Delivery) -> bool:
            return (
                delivery.decision_id in decision_ids
                and delivery.api.name == api.name
                and delivery.api.connection.spool.path == api.connection.spool.path
            )

        return self._wait_for_deliveries(is_one_of_them)

    def drain(self) -> None:
        """Settle every queued decision, and give the spool a moment to be sent. This runs at exit."""
        if not self._wait_for_deliveries(lambda delivery: True):
            log.error("Some decisions are lost: neither Demur nor the spool took them before the exit.")
        self._wait_while(Outbox.is_awaiting_late_reply, _EXIT_REPLY_SECONDS)
        self._wait_while(Outbox.is_making_progress, _EXIT_SENDING_SECONDS)

    def _wait_while(self, is_true_of: Callable[[Outbox], bool], seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not any(map(is_true_of, self._busy_outboxes)), seconds)

    def _wait_for_deliveries(self, matches: Callable[[Delivery], bool]) -> bool:
        self.wake()
        with self._changed:
            deliveries: list[Delivery] = []
            for outbox in self._busy_outboxes:
                deliveries += filter(matches, outbox.unsettled)
            return self._changed.wait_for(
                lambda: all(delivery.result.done() for delivery in deliveries),
                deadline.seconds_left(_SETTLE_SECONDS),
            )

    def _outbox(self, connection: StoreConnection) -> Outbox:
        spool = connection.spool
        if spool.path not in self._outboxes:
            self._outboxes[spool.path] = Outbox(spool, self._changed)
        return self._outboxes[spool.path]

    def _wake_soon(self) -> None:
        """Wake the sender now, or in an event loop once the tasks that are ready have had their turn.

        Otherwise the sending would compete with a burst of calls for the interpreter, and hold up the loop.
        """
        self._is_wake_due = True
        loop = running_loop()
        if loop is None:
            self.wake()
        else:
            loop.call_soon(self.wake)

    def _start_thread(self) -> bool:
        """Start the sender's thread, unless it is running. Return False if no thread can be started."""
        if not self._is_running:
            try:
                threading.Thread(target=self._run, name="demur-sender", daemon=True).start()
            except RuntimeError:
                return False
            self._is_running = True
            _drain_at_multiprocessing_exit()
        return True

    def _run(self) -> None:
        while True:
            for workers, job in self._wait_for_jobs():
                workers.submit(job)

    def _wait_for_jobs(self) -> list[tuple[Workers, Callable[[], None]]]:
        """Sleep until some outbox has work that is due, and return those jobs with the pool for each."""
        with self._changed:
            while True:
                now = time.monotonic()
                next_due = math.inf
                jobs: list[tuple[Workers, Callable[[], None]]] = []
                for outbox in list(self._busy_outboxes):
                    spool_due = outbox.spool_due()
                    send_due = outbox.send_due()
                    next_due = min(next_due, spool_due, send_due)
                    if spool_due <= now:
                        outbox.is_spooling = True
                        jobs.append((self._spooling, outbox.write_spool))
                    if send_due <= now:
                        outbox.is_sending = True
                        jobs.append((self._sending, outbox.send))
                    if outbox.is_idle():
                        self._busy_outboxes.remove(outbox)
                if jobs:
                    return jobs
                self._changed.wait(None if next_due == math.inf else next_due - now)


_senders = PerProcess(Sender)


def get_sender() -> Sender:
    """Return this process's sender."""
    return _senders.get()


def wait_for_delivery(result: Future[DeliveryResult]) -> DeliveryResult:
    """Wait, no longer than a decorated call may, to learn what became of a decision."""
    get_sender().wake()  # this may be blocking an event loop, which then cannot do it
    try:
        return result.result(WAIT_SECONDS * _WAITING_SHARE)
    except TimeoutError:
        return DeliveryResult()


async def await_delivery(result: Future[DeliveryResult]) -> DeliveryResult:
    """Do what `wait_for_delivery` does, without blocking the event loop."""
    try:
        return await await_result(result, WAIT_SECONDS * _WAITING_SHARE)
    except TimeoutError:
        return DeliveryResult()


def _drain() -> None:
    get_sender().drain()


def _drain_at_multiprocessing_exit() -> None:
    """Drain in a child of `multiprocessing` too, which runs its own finalizers and leaves by `os._exit`."""
    if "multiprocessing.util" in sys.modules:
        from multiprocessing import parent_process, util

        if parent_process() is not None:
            util.Finalize(None, _drain, exitpriority=0)


atexit.register(_drain)

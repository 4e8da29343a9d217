"""Delivering decisions for `recorded`, which may neither fail the product's call nor hold it up."""

import atexit
import logging
import sqlite3
import threading
import time
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from demur.client.decision import Decision
from demur.client.spool import Spool
from demur.client.transport import encode
from demur.domain.errors import DemurError, InputError, NotFoundError
from demur.domain.jsontext import JsonObject, loads

if TYPE_CHECKING:
    from demur.client.feature import Feature

log = logging.getLogger("demur")

WAIT_SECONDS = 1.0  # the longest that a call waits for Demur
_REST_SECONDS = 5.0  # after a wait in vain, calls do not wait at all for this long
_RETRY_SECONDS = 2.0
# The decision's own faults. A wrong key, URL or proxy can be mended, so those decisions are spooled.
_REFUSALS = ("invalid", "malformed", "conflict", "too_large")


class Courier:
    def __init__(self, feature: "Feature") -> None:
        self._feature = feature
        self._spool = Spool(feature.client._transport.identity, feature.name)
        self._rest_until = 0.0
        self._lock = threading.Lock()
        self._sender: threading.Thread | None = None
        self._again = False  # the spool has been added to since the sender last looked
        self._failing = False
        self._looked = False  # for what an earlier process left

    def deliver(self, data: JsonObject) -> Decision:
        """Send a decision whose JSON is sound, or spool it."""
        outcome = self._send(data) if time.monotonic() >= self._rest_until else None
        if isinstance(outcome, Decision):
            if not self._looked or self._failing:
                self._looked, self._failing = True, False
                self._send_later()
            return outcome
        decision = self.unsent(data)
        if isinstance(outcome, InputError) and outcome.code in _REFUSALS:
            log.error("Demur refused decision %s. %s", decision.id, outcome)
            decision.problems.append(f"Not recorded. {outcome}")
            return decision
        if not self._failing:
            log.warning(
                "Spooling decisions to %s. %s", self._spool.path, outcome or "Demur is slow to answer."
            )
        self._failing = True
        try:
            self._spool.add(encode({**data, "version": self._feature._version}))
        except (OSError, sqlite3.Error) as error:
            log.error(
                "Decision %s is lost: Demur is unreachable, and %s: %s.", decision.id, self._spool.path, error
            )
            decision.problems.append(f"Not recorded. Demur is unreachable, and the spool failed: {error}.")
        self._send_later()
        return decision

    def unsent(self, data: JsonObject) -> Decision:
        return Decision.unstored(data, self._feature._definition)

    def flush(self) -> int:
        sent = 0
        while waiting := self._spool.oldest():
            results = self._feature._batch("decisions", list(waiting.values()), hurried=True)
            for body, result in zip(waiting.values(), results, strict=True):
                if result.get("error", {}).get("code") == NotFoundError.code:  # its version: see `_record`
                    (result,) = self._feature._batch("decisions", [encode({**loads(body), "version": None})])
                if not result:
                    return sent  # a replay has begun, and nothing was sent
                if "error" in result:
                    log.error("Demur refused a spooled decision. %s", result["error"]["detail"])
                else:
                    sent += 1
            self._spool.remove(list(waiting))
        return sent

    def _send(self, data: JsonObject) -> Decision | Exception | None:
        """In a thread, because no timeout covers all of a name lookup, a slow reply and a locked database."""
        outcomes: SimpleQueue[Decision | Exception] = SimpleQueue()

        def send() -> None:
            try:
                outcomes.put(self._feature._record(data, hurried=True))
            except Exception as error:
                outcomes.put(error)

        try:
            threading.Thread(target=send, name="demur-record", daemon=True).start()
            return outcomes.get(timeout=WAIT_SECONDS)
        except (Empty, RuntimeError):  # the second: no thread can be started
            self._rest_until = time.monotonic() + _REST_SECONDS
            return None

    def _send_later(self) -> None:
        if not self._spool.exists():
            return
        with self._lock:
            self._again = True
            if self._sender is None or not self._sender.is_alive():
                self._sender = threading.Thread(target=self._keep_sending, name="demur-spool", daemon=True)
                try:
                    self._sender.start()
                except RuntimeError:
                    return
                atexit.unregister(self._linger)
                atexit.register(self._linger)

    def _keep_sending(self) -> None:
        closed = self._feature.client._closed
        while True:
            with self._lock:
                if not self._again:
                    self._sender = None
                    return
                self._again = False
            try:
                self.flush()
                self._failing, self._rest_until = False, 0.0
            except (DemurError, OSError, sqlite3.Error):
                self._failing = True
                self._again = not closed.wait(_RETRY_SECONDS)

    def _linger(self) -> None:
        """Give a short script time to send what an earlier run spooled."""
        until = time.monotonic() + 5
        while (
            (sender := self._sender) and sender.is_alive() and not self._failing and time.monotonic() < until
        ):
            sender.join(0.05)

"""The decisions on their way to one store, and the work that moves them on.

A decision stays in the outbox until it is *settled*: the store has committed or refused it, or the spool has
it. Sending starts at once. If that fails, or has not finished by the decision's `spool_at`, the decision is
spooled. So it may reach both the store and the spool, which is harmless: its id makes the second a repeat.

The outbox has no threads. The sender asks it which jobs are due, and runs them.
"""

import logging
import math
import threading
import time
from collections import defaultdict
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import cast

from demur import deadline
from demur.client.batching import in_batches
from demur.client.feature_api import FeatureApi, refusal_code
from demur.client.spool import Spool, SpoolEntry, SpoolError
from demur.client.spool_sending import ERASED_CODE, send_spooled_batch
from demur.domain import jsontext, limits
from demur.domain.caching import cached_property
from demur.domain.errors import DemurError, Problem
from demur.domain.inputs import as_id
from demur.domain.jsontext import JsonObject
from demur.domain.payloads import RecordResult, Refusal

log = logging.getLogger("demur")

REST_SECONDS = 5.0  # after a wait in vain, new decisions go straight to the spool for this long
_RETRY_SECONDS = 2.0  # between tries to send the spool
_LOOK_SECONDS = 5.0  # between looks for what other processes have left in the spool
_REQUEST_SECONDS = 30.0  # no call waits this long: it only frees the thread from a hung store
_BATCH_BYTES = limits.MIB // 4  # a store in this process keeps other threads waiting while it reads a batch


@dataclass(frozen=True)
class DeliveryResult:
    """How a decision was settled. With no field, it is in the spool or on its way there."""

    recorded: RecordResult | None = None  # the store's reply, once it has committed the decision
    problem: str | None = None  # why the decision will never be recorded
    refusal: Problem | None = None  # the store's reply, if the reason is that it refused the decision


@dataclass(eq=False)
class Delivery:
    """One decision in the outbox. Its fields are a private copy that JSON can hold, and include its id."""

    api: FeatureApi
    fields: JsonObject
    spool_at: float  # like every time here, a reading of `time.monotonic`
    result: Future[DeliveryResult] = field(default_factory=Future)
    send_started: bool = False
    send_error: Exception | None = None

    @property
    def decision_id(self) -> str:
        """The decision's id, as text."""
        return str(self.fields["id"])

    @cached_property
    def body(self) -> bytes:
        """The decision's JSON. One of the sender's threads writes it, so that an event loop need not."""
        return jsontext.encode(self.fields)

    def spool_entry(self) -> SpoolEntry:
        """Return the decision as the spool keeps it, under the version that its client declared."""
        subject = as_id(self.fields.get("subject"))
        return SpoolEntry(self.api.name, self.decision_id, self.api.with_version(self.body), subject)


@dataclass(frozen=True)
class _SpoolVisit:
    """A plan to send the next batch of one feature's spooled decisions."""

    api: FeatureApi
    due: float
    is_retry: bool


class Outbox:
    """The unsettled decisions of one store. It runs one sending job and one spooling job at a time.

    `changed` is the sender's lock. The jobs, `send` and `write_spool`, take it when they need it, and never
    hold it while they wait. The other public methods are called with it held.
    """

    def __init__(self, spool: Spool, changed: threading.Condition) -> None:
        self._spool = spool
        self._changed = changed
        self.unsettled: dict[Delivery, None] = {}  # a set that keeps its order
        self._visits: dict[str, _SpoolVisit] = {}  # by feature
        self._next_look: dict[str, float] = {}  # by feature
        self._rest_until = 0.0
        self._is_failing = False
        self.is_sending = False
        self.is_spooling = False

    def add(self, delivery: Delivery) -> None:
        """Take a new decision."""
        now = time.monotonic()
        if now < self._rest_until:
            delivery.spool_at = now
        self.unsettled[delivery] = None

    def send_due(self) -> float:
        """Return when `send` next has work, or infinity."""
        if self.is_sending:
            return math.inf
        if any(not delivery.send_started for delivery in self.unsettled):
            return 0.0
        return min((visit.due for visit in self._visits.values()), default=math.inf)

    def spool_due(self) -> float:
        """Return when `write_spool` next has work, or infinity."""
        if self.is_spooling:
            return math.inf
        return min((delivery.spool_at for delivery in self.unsettled), default=math.inf)

    def is_idle(self) -> bool:
        """Return whether there is no work, now or later."""
        return not (self.unsettled or self._visits or self.is_sending or self.is_spooling)

    def is_making_progress(self) -> bool:
        """Return whether the store answers and there is more to send it right now."""
        return not self._is_failing and (self.is_sending or self.send_due() <= time.monotonic())

    def is_awaiting_late_reply(self) -> bool:
        """Return whether a request is under way to a store that has been slow or down."""
        return self._is_failing and self.is_sending

    def retry_spool_later(self, api: FeatureApi) -> None:
        """Plan to send a feature's spooled decisions after a pause, unless that is planned already."""
        visit = _SpoolVisit(api, time.monotonic() + _RETRY_SECONDS, is_retry=True)
        planned = self._visits.get(api.name)
        if planned is None:
            self._visits[api.name] = visit
        elif planned.api.connection.is_closed:
            self._visits[api.name] = replace(visit, due=planned.due)

    def send(self) -> None:
        """Send the new decisions in batches, then one spooled batch for each feature that is due."""
        try:
            for api, deliveries in self._take_unsent().items():
                # All are encoded before the first request, which leaves less to do if it hangs.
                for batch in list(in_batches(deliveries, _body_size, max_bytes=_BATCH_BYTES)):
                    self._send_batch(api, batch)
            for api in self._take_due_visits():
                self._send_from_spool(api)
        finally:
            with self._changed:
                self.is_sending = False
                self._changed.notify_all()

    def write_spool(self) -> None:
        """Spool the decisions that can wait for the store no longer."""
        try:
            self._spool_deliveries(self._take_overdue())
        finally:
            with self._changed:
                self.is_spooling = False
                self._changed.notify_all()

    # Sending

    def _take_unsent(self) -> dict[FeatureApi, list[Delivery]]:
        by_feature = defaultdict(list)
        with self._changed:
            for delivery in self.unsettled:
                if not delivery.send_started:
                    delivery.send_started = True
                    by_feature[delivery.api].append(delivery)
        return by_feature

    def _send_batch(self, api: FeatureApi, batch: list[Delivery]) -> None:
        batch = [delivery for delivery in batch if not delivery.result.done()]
        if not batch:
            return
        try:
            with deadline.until(time.monotonic() + _REQUEST_SECONDS):
                results = api.record_batch([delivery.body for delivery in batch])
            settled = dict(zip(batch, results, strict=True))
        except Exception as error:  # even a wrong key or URL can be mended, so nothing is dropped
            self._sending_failed(batch, error)
            return
        self._sending_succeeded(api)
        self._settle({delivery: _read_result(delivery, result) for delivery, result in settled.items()})

    def _sending_succeeded(self, api: FeatureApi) -> None:
        """Note that the store answers, and plan to send whatever the spool holds for this feature."""
        has_spool = self._spool.exists()
        now = time.monotonic()
        with self._changed:
            self._is_failing = False
            self._rest_until = 0.0
            if has_spool and (api.name in self._visits or now >= self._next_look.get(api.name, 0.0)):
                self._visits[api.name] = _SpoolVisit(api, now, is_retry=False)
                self._next_look[api.name] = now + _LOOK_SECONDS

    def _sending_failed(self, batch: list[Delivery], error: Exception) -> None:
        with self._changed:
            for delivery in batch:
                delivery.send_error = error
                delivery.spool_at = 0.0  # even if the spool has failed before: it is the last chance
            self._changed.notify_all()

    def _take_due_visits(self) -> list[FeatureApi]:
        now = time.monotonic()
        apis = []
        with self._changed:
            for name, visit in list(self._visits.items()):
                if visit.due > now:
                    continue
                del self._visits[name]
                if not (visit.is_retry and visit.api.connection.is_closed):
                    apis.append(visit.api)
        return apis

    def _send_from_spool(self, api: FeatureApi) -> None:
        try:
            with deadline.until(time.monotonic() + _REQUEST_SECONDS):
                accepted = send_spooled_batch(api)
        except Exception as error:
            if not isinstance(error, DemurError):
                log.exception("The spool %s could not be sent.", self._spool.path)
            with self._changed:
                self._is_failing = True
                self.retry_spool_later(api)
            return
        if accepted is not None:
            with self._changed:
                self._is_failing = False
                self._rest_until = 0.0
                self._visits[api.name] = _SpoolVisit(api, time.monotonic(), is_retry=False)

    # Spooling

    def _take_overdue(self) -> list[Delivery]:
        """Return the decisions to spool. If one has waited in vain, spare the next calls that wait."""
        now = time.monotonic()
        with self._changed:
            overdue = [delivery for delivery in self.unsettled if delivery.spool_at <= now]
            if not overdue:
                return []
            waited_in_vain = any(delivery.send_error is None for delivery in overdue)
            if waited_in_vain and now >= self._rest_until:
                self._rest_until = now + REST_SECONDS
            was_failing = self._is_failing
            self._is_failing = True
        if not was_failing:
            cause = overdue[0].send_error or "Demur is slow to answer."
            log.warning("Spooling decisions to %s. %s", self._spool.path, cause)
        return overdue

    def _spool_deliveries(self, deliveries: list[Delivery]) -> None:
        """Spool decisions in one transaction. If there is no room for all, keep those that fit."""
        if not deliveries:
            return
        try:
            self._spool.add_decisions([delivery.spool_entry() for delivery in deliveries])
        except Exception as error:
            half = len(deliveries) // 2
            if half and isinstance(error, SpoolError) and error.is_full:
                self._spool_deliveries(deliveries[:half])
                self._spool_deliveries(deliveries[half:])
            else:
                self._spooling_failed(deliveries, error)
            return
        with self._changed:
            for delivery in deliveries:
                self.retry_spool_later(delivery.api)
        self._settle(dict.fromkeys(deliveries, DeliveryResult()))

    def _spooling_failed(self, deliveries: list[Delivery], error: Exception) -> None:
        """Give up on the decisions that the store has failed too. The rest may still reach a slow store."""
        lost = []
        with self._changed:
            memory_is_full = sum(map(_body_size, self.unsettled)) > limits.SPOOL_BYTES
            for delivery in deliveries:
                delivery.spool_at = math.inf
                if delivery in self.unsettled and (delivery.send_error or memory_is_full):
                    lost.append(delivery)
        for delivery in lost:
            log.error("Decision %s is lost: Demur is unreachable. %s", delivery.decision_id, error)
        self._settle(dict.fromkeys(lost, DeliveryResult(problem=f"Demur is unreachable. {error}")))

    def _settle(self, results: dict[Delivery, DeliveryResult]) -> None:
        """Tell the waiting calls what became of their decisions. The first result for each one stands."""
        with self._changed:
            for delivery, result in results.items():
                if delivery in self.unsettled:
                    del self.unsettled[delivery]
                    delivery.result.set_result(result)
            self._changed.notify_all()


def _body_size(delivery: Delivery) -> int:
    return len(delivery.body)


def _read_result(delivery: Delivery, result: RecordResult | Refusal) -> DeliveryResult:
    """Turn the store's result for a decision into the call's, and log a refusal."""
    if refusal_code(result) is None:
        return DeliveryResult(recorded=cast(RecordResult, result))
    problem = cast(Refusal, result)["error"]
    if problem["code"] != ERASED_CODE:
        log.error("Demur refused decision %s. %s", delivery.decision_id, problem["detail"])
    return DeliveryResult(problem=problem["detail"], refusal=problem)

"""A write that is sent in the background, and how a batch of them is sent once."""

import hashlib
import logging
import math
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from demur.client.encoding import BATCH_ENTRIES, BATCH_ROUTES, add_field, in_batches
from demur.client.spool import ACTIONS, DECISIONS, LOSSES, Row, SpoolEntry
from demur.domain import jsontext, limits
from demur.domain.caching import cached_property
from demur.domain.errors import NotFoundError, Problem, TooLargeError
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject

if TYPE_CHECKING:
    from demur.client.feature_base import FeatureBase

log = logging.getLogger("demur")

_BATCH_BYTES = limits.MIB // 4  # a store in this process keeps other threads waiting while it reads a batch
_ERASED = "erased"  # the code that refuses a decision from before its subject's erasure


class Outcome(NamedTuple):
    """What became of a write. With neither field, it is in the spool or on its way there."""

    reply: Json = None  # the store's, once it has committed the write
    refusal: Problem | None = None  # why it never will


@dataclass(eq=False)
class Write:
    """A request to one of a feature's routes. Its fields are a private copy that JSON can hold."""

    feature: "FeatureBase"
    route: str
    fields: JsonObject
    pk: int | None = None  # its row in the spool
    spool_at: float = math.inf  # like every time here, a reading of `time.monotonic`
    has_failed: bool = False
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


def from_spool(feature: "FeatureBase", rows: list[Row]) -> list[Write]:
    """Turn the rows that the spool has read back into writes."""
    return [Write(feature, route, jsontext.loads(body), pk) for pk, route, body in rows]


def split_into_requests(writes: list[Write]) -> list[list[Write]]:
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


def post_batch(batch: list[Write]) -> list[Outcome]:
    """Send one feature's writes to one route, once, and return what became of each."""
    feature = batch[0].feature
    feature.declare()  # a decision's body needs the version
    outcomes = []
    for result in feature.post_each(batch[0].route, [write.body() for write in batch]):
        if "error" in result:
            outcomes.append(Outcome(refusal=result["error"]))
        else:
            outcomes.append(Outcome(reply=result))
    return outcomes


def post_for_product(batch: list[Write]) -> list[Outcome]:
    """Do what `post_batch` does. Nobody waits for these, so log each refusal and count a lost decision."""
    if batch[0].route == LOSSES:
        with suppress(NotFoundError):  # an older server has nowhere to count them
            post_batch(batch)
        return [Outcome()] * len(batch)
    outcomes = []
    for write, outcome in zip(batch, post_batch(batch), strict=True):
        if write.route == DECISIONS and outcome.refusal and outcome.refusal["code"] == NotFoundError.code:
            outcome = _post_after_restore(write)
        if outcome.refusal and not _is_expected(write, outcome.refusal):
            log.error("Demur refused a write about decision %s. %s", write.about, outcome.refusal["detail"])
            if write.route == DECISIONS:
                post_for_product([_loss_of(write, outcome.refusal)])
        outcomes.append(outcome)
    return outcomes


def _post_after_restore(write: Write) -> Outcome:
    """Send a decision again whose version is gone, because the store was restored from an older backup."""
    if write.is_spooled:  # it may be another process's, so it goes under the latest version
        write = Write(write.feature, DECISIONS, {**write.fields, "version": None})
    else:
        write.feature.version = None  # so that it is declared again
    (outcome,) = post_batch([write])
    return outcome


def _is_expected(write: Write, refusal: Problem) -> bool:
    """Return whether a refusal only says that the decision was erased, or was refused and logged as such."""
    if write.route == ACTIONS and refusal["code"] == NotFoundError.code:
        return all(error["field"] != "item" for error in refusal["errors"])
    return refusal["code"] == _ERASED


def _loss_of(write: Write, refusal: Problem) -> Write:
    """Make the write that counts a refused decision. The store's own words could quote its data."""
    reason = f"Demur refused the decision as {refusal['code']}. The program's log says why."
    if refusal["status"] == TooLargeError.status:
        reason = f"The decision was too large. Raise {limits.DECISION_SETTING}, or the limit of any proxy."
    id = loss_id(write.feature.name, write.about)
    return Write(write.feature, LOSSES, {"id": id, "kind": "lost", "reason": reason})


def loss_id(*parts: Json) -> str:
    """Make the id under which the store counts a loss, so that sending it twice counts it once."""
    return hashlib.sha256(jsontext.encode(parts)).hexdigest()[:32]

"""The requests about one feature, as `Feature` and the sender both make them."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Literal, cast

from demur import converting, forks
from demur.client.batching import in_batches
from demur.client.connection import StoreConnection
from demur.client.encoding import add_field, encode
from demur.client.replies import NOT_DEMUR
from demur.domain.errors import DemurError, MalformedError, NotFoundError, TooLargeError, UnavailableError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import Json, JsonObject
from demur.domain.payloads import RecordResult, Refusal
from demur.replay_mode import is_replaying

log = logging.getLogger("demur")

BatchName = Literal["decisions", "actions", "answers", "marks"]

_DECLARE_SECONDS = 3.0  # the longest that a declaration holds up a product's start
_SKIP_DECLARING_SECONDS = 5.0  # after a wait in vain, the client's other features do not wait at all
_SMALL_BATCH_ENTRIES = 20
_SMALL_BATCH_BYTES = 256 * 1024


class FeatureApi:
    """Makes one feature's requests, and first declares the feature if that is still to do.

    The plain requests have only the long limit. Run them through `StoreConnection.call` for the short one.
    """

    def __init__(self, connection: StoreConnection, name: str, declaration: JsonObject | None) -> None:
        self.connection = connection
        self.name = name
        self.definition: FeatureDefinition | None = None  # None if the client only named the feature
        self.version: int | None = None  # known once the declaration has been answered
        self._path = f"/api/v1/features/{name}"
        if declaration is not None:
            with forks.postponed():
                from demur import schemas  # slow to import

            fields = schemas.FeatureSchema().read(declaration)
            self.definition = schemas.definition(fields)
            self._declaration = encode(fields)

    def declare(self, *, retry: bool = True) -> None:
        """Send the declaration, unless there is none or it has been answered."""
        if self._needs_declaring():
            reply = self.connection.transport.request("PUT", self._path, self._declaration, retry=retry)
            self.version = reply["version"]

    def declare_in_time(self) -> None:
        """Do what `declare` does within the client's time limit, ahead of a long job."""
        if self._needs_declaring():
            self.connection.call(self.declare)

    def declare_if_reachable(self) -> None:
        """Try briefly to declare the feature. If the store is down, leave that to the next request."""
        connection = self.connection
        started = time.monotonic()
        if not self._needs_declaring() or started < connection.skip_declaring_until:
            return
        seconds = min(connection.timeout, _DECLARE_SECONDS)
        try:
            connection.call(lambda: self.declare(retry=False), seconds)
        except DemurError as error:
            if error.code not in (UnavailableError.code, NOT_DEMUR):
                raise
            log.warning("The feature %s will be declared when Demur answers. %s", self.name, error)
            if time.monotonic() - started > seconds / 2:
                connection.skip_declaring_until = time.monotonic() + _SKIP_DECLARING_SECONDS

    def get(self, target: str) -> Json:
        """Read one of the feature's routes."""
        self.declare()
        return self.connection.transport.request("GET", self._path + target)

    def post(self, target: str, body: bytes, *, retry: bool = True) -> Json:
        """Write to one of the feature's routes."""
        self.declare(retry=retry)
        return self.connection.transport.request("POST", self._path + target, body, retry=retry)

    def stream(self, target: str) -> Iterator[Json]:
        """Read the lines of one of the feature's streams."""
        self.declare_in_time()
        return self.connection.transport.stream(self._path + target)

    def with_text_verdicts(self, output: Json) -> Json:
        """Return an output in which a verdict such as 4 or True is the feature's "4" or "true"."""
        if self.definition is None:
            return converting.with_text_verdicts(output)
        return converting.with_text_verdicts(output, self.definition.verdicts)

    def with_version(self, decision: bytes) -> bytes:
        """Mark a decision with the version that this client declared.

        In a rolling deploy that is not the latest version, which the server would otherwise assume.
        """
        return add_field(decision, "version", self.version)

    def record(self, decision: bytes) -> RecordResult:
        """Record a decision under this client's version."""

        def send() -> RecordResult:
            self.declare()
            return cast(RecordResult, self.post("/decisions", self.with_version(decision)))

        try:
            return send()
        except NotFoundError as error:
            if not self._forget_lost_declaration(error.code):
                raise
            return send()

    def record_batch(self, decisions: Sequence[bytes]) -> list[RecordResult | Refusal]:
        """Record a batch of decisions under this client's version, without waiting to retry."""

        def send() -> list[Json]:
            self.declare(retry=False)
            return self.post_batch("decisions", list(map(self.with_version, decisions)), retry=False)

        try:
            results = send()
        except NotFoundError as error:
            if not self._forget_lost_declaration(error.code):
                raise
            return send()
        if any(self._forget_lost_declaration(refusal_code(result)) for result in results):
            return send()
        return results

    def post_all(self, name: BatchName, entries: Iterable[bytes | Refusal]) -> list[Json]:
        """Send any number of entries in batches, and return one result for each, in order.

        An entry that is already a refusal is not sent, and is its own result.
        """
        results: list[Json] = []
        for batch in in_batches(entries, _entry_size):
            bodies = [entry for entry in batch if isinstance(entry, bytes)]
            replies = iter(self.post_batch_in_time(name, bodies))
            for entry in batch:
                results.append(next(replies) if isinstance(entry, bytes) else entry)
        return results

    def post_batch_in_time(self, name: BatchName, bodies: Sequence[bytes]) -> list[Json]:
        """Send one batch. A small one keeps to the client's time limit, and a large one is a long job."""
        if 0 < len(bodies) <= _SMALL_BATCH_ENTRIES and sum(map(len, bodies)) <= _SMALL_BATCH_BYTES:
            return self.connection.call(partial(self.post_batch, name, bodies))
        return self.post_batch(name, bodies)

    def post_batch(self, name: BatchName, bodies: Sequence[bytes], *, retry: bool = True) -> list[Json]:
        """Send one batch, and return one result for each entry.

        A batch that is refused whole is sent again in halves: a proxy may take less than the server does, and
        one entry that cannot be parsed must not stop the others.
        """
        if not bodies:
            return []
        self.declare(retry=retry)
        body = b'{"%s":[%s]}' % (name.encode(), b",".join(bodies))
        try:
            return list(self.post(f"/{name}/batch", body, retry=retry)["results"])
        except (TooLargeError, MalformedError) as error:
            if isinstance(error, MalformedError) and error.code == NOT_DEMUR:
                raise
            if len(bodies) == 1:
                return [{"error": error.problem()}]
        half = len(bodies) // 2
        first_results = self.post_batch(name, bodies[:half], retry=retry)
        return first_results + self.post_batch(name, bodies[half:], retry=retry)

    def _needs_declaring(self) -> bool:
        return self.definition is not None and self.version is None and not is_replaying()

    def _forget_lost_declaration(self, error_code: str | None) -> bool:
        """Arrange to declare again if the store lacks this version, and return whether that is so.

        It happens when a store is restored from a backup that is older than the declaration.
        """
        if error_code != NotFoundError.code or self.definition is None:
            return False
        self.version = None
        return True


def refusal_code(result: Json) -> str | None:
    """Return the error code of a batch's result, or None if its entry was accepted."""
    if "error" not in result:
        return None
    return str(result["error"]["code"])


def _entry_size(entry: bytes | Refusal) -> int:
    if isinstance(entry, bytes):
        return len(entry)
    return 0

"""The plumbing of `Feature`: declaring it, and making and running the requests that its methods need."""

import copy
import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any
from uuid import UUID

from demur import deadline, forks, freezing
from demur.client.decision import SubmittedDecision, with_id_and_time
from demur.client.encoding import BATCH_ROUTES, add_field, encode, encode_fields, in_batches
from demur.client.spool import DECISIONS
from demur.client.transport import NOT_DEMUR, is_outage
from demur.client.workers import run_in_thread
from demur.client.writes import Outcome, Write
from demur.domain import clock
from demur.domain.errors import (
    DemurError,
    ForbiddenError,
    InputError,
    MalformedError,
    NotFoundError,
    TooLargeError,
    UnauthorizedError,
)
from demur.domain.feature import FeatureDefinition, validate_name
from demur.domain.jsontext import Json, JsonObject
from demur.domain.payloads import LossKind, Refusal
from demur.domain.requests import FeatureRequest
from demur.replay_mode import is_replaying

if TYPE_CHECKING:
    from demur.client import Client

Id = str | int | UUID
Job = Callable[[], Json]  # a request whose body has been encoded, so that it can run in another thread

log = logging.getLogger("demur")

_LOCKED_STORE_SECONDS = 0.3  # the first decorated call's wait for a SQLite file that is being written
_SMALL_BATCH_ENTRIES = 20
_SMALL_BATCH_BYTES = 256 * 1024


class FeatureBase:
    """Makes one feature's requests, and first declares the feature if that is still to do."""

    def __init__(
        self, client: "Client", name: str, declaration: JsonObject | None = None, *, declare_now: bool = True
    ) -> None:
        self.client = client
        self.name = validate_name(name)
        self.definition: FeatureDefinition | None = None  # None if the client only named the feature
        self.version: int | None = None  # known once the declaration has been answered
        self._transport = client.transport
        self._path = f"/api/v1/features/{name}"
        self._is_prepared = False
        self._declaration = copy.deepcopy(declaration)
        if declaration is not None:
            with forks.postponed():
                from demur import schemas  # slow to import

            self.definition = schemas.definition(schemas.read(FeatureRequest, declaration))
        if declare_now and self.definition and not (is_replaying() or self._transport.is_resting()):
            try:
                self._transport.call(self.declare, brief=True)
            except DemurError as error:
                if not is_outage(error):
                    raise
                log.warning("The feature %s will be declared when Demur answers. %s", name, error)

    def __repr__(self) -> str:
        return f"<Feature {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the feature as its client and declaration, for a worker process."""
        return partial(type(self), declare_now=False), (self.client, self.name, self._declaration)

    # What the decorators and the sender use

    def prepare(self) -> None:
        """Import the server and open a SQLite file, which would otherwise use up the first call's wait."""
        if self._is_prepared or is_replaying():
            return
        with suppress(DemurError):  # the sender meets the same error, and reports it
            self._transport.load()
            if not self._transport.uses_network:
                self._transport.call(lambda: None, _LOCKED_STORE_SECONDS)
        self._is_prepared = True

    async def aprepare(self) -> None:
        """Do what `prepare` does, without blocking the event loop."""
        if not self._is_prepared:
            await run_in_thread(self.prepare)

    def submit(self, decision: JsonObject) -> SubmittedDecision:
        """Hand the sender a decision that has its id and time, and that nothing else will change."""
        write = Write(self, DECISIONS, decision)
        if is_replaying():
            write.result.set_result(Outcome())
        else:
            self.client.sender.submit(write)
        return SubmittedDecision(write)

    def count_loss(self, kind: LossKind, reason: str) -> None:
        """Count a call that is `unrecorded` or `unreplayable`, for `status`. `reason` must hold no data."""
        if not is_replaying():
            self.client.sender.count_loss(self, kind, reason[:1_000])

    def with_text_verdicts(self, output: Json) -> Json:
        """Return an output in which a verdict such as 4 or True is the feature's "4" or "true"."""
        if self.definition is None:
            return freezing.with_text_verdicts(output)
        return freezing.with_text_verdicts(output, self.definition.verdicts)

    def _with_text_at(self, key: str, entry: Mapping[str, Any]) -> JsonObject:
        return freezing.with_text_at(key, entry, self.definition.verdicts if self.definition else None)

    def declare(self) -> None:
        """Send the declaration once, unless there is none or it has been answered."""
        if self.definition and self.version is None:
            self.version = self._transport.request("PUT", self._path, encode(self._declaration))["version"]

    def post_each(self, route: str, bodies: Sequence[bytes]) -> list[Json]:
        """Send writes to a route once, as a batch if it takes one, and return a result for each.

        A batch that is refused whole is sent again in halves: a proxy may take less than the server does, and
        one entry that cannot be parsed must not stop the others.
        """
        if route not in BATCH_ROUTES or not bodies:
            return [self._post(route, body) for body in bodies]
        batch = b'{"%s":[%s]}' % (BATCH_ROUTES[route].encode(), b",".join(bodies))
        try:
            return list(self._post(f"{route}/batch", batch)["results"])
        except (TooLargeError, MalformedError) as error:
            if isinstance(error, MalformedError) and error.code == NOT_DEMUR:
                raise
            if len(bodies) == 1:
                return [{"error": error.problem()}]
        half = len(bodies) // 2
        return self.post_each(route, bodies[:half]) + self.post_each(route, bodies[half:])

    # Running jobs. Every write that a caller waits for passes here, where a replay stops it.

    def _write(self, job: Job, timeout: float | None = None, *, optional: str = "") -> Json:
        """Run a job. If `optional` says how the product does without it, try briefly and log an outage."""
        if not is_replaying():
            with _excusing_the_store(optional):
                return self._transport.call(job, timeout, brief=bool(optional))
        return {}

    async def _awrite(self, job: Job, timeout: float | None, *, optional: str = "") -> Json:
        if not is_replaying():
            with _excusing_the_store(optional):
                return await self._transport.acall(job, timeout, brief=bool(optional))
        return {}

    def _write_long(self, job: Job) -> Json:
        if is_replaying():
            return {}
        return self._transport.long_job(job)

    def _read(self, target: str) -> Json:
        return self._transport.call(partial(self._get, target))

    def _stream(self, target: str) -> Iterator[Json]:
        if self.definition and self.version is None:
            self._write(self.declare)
        return self._transport.stream(self._path + target)

    def _write_many(
        self, route: str, entries: Iterable[Json], complete: Callable[[JsonObject], JsonObject]
    ) -> list[Json]:
        """Fill in each entry with `complete`, send them in batches, and return a result for each."""

        def encode_or_refuse(entry: Json) -> bytes | Refusal:
            if isinstance(entry, Mapping):  # the server says what is wrong with anything else
                entry = complete(dict(entry))
            try:
                return encode(entry)
            except InputError as error:
                return {"error": error.problem()}

        return self._write_bodies(route, map(encode_or_refuse, entries))

    def _write_bodies(self, route: str, entries: Iterable[bytes | Refusal]) -> list[Json]:
        """Send any number of entries. One that is already a refusal is not sent, and is its own result."""
        results: list[Json] = []
        for batch in in_batches(entries, len):
            bodies = [entry for entry in batch if isinstance(entry, bytes)]
            job = partial(self.post_each, route, bodies)
            if len(bodies) > _SMALL_BATCH_ENTRIES or sum(map(len, bodies)) > _SMALL_BATCH_BYTES:
                replies = iter(self._write_long(job))
            else:
                replies = iter(self._write(job))
            for entry in batch:
                results.append(next(replies, {}) if isinstance(entry, bytes) else entry)
        return results

    # Making jobs

    def _get(self, target: str) -> Json:
        if not is_replaying():
            self.declare()
        return self._transport.request("GET", self._path + target)

    def _post(self, route: str, body: bytes) -> Json:
        self.declare()
        try:
            return self._transport.request("POST", f"{self._path}/{route}", body)
        except NotFoundError:
            if route.startswith(DECISIONS):
                self.version = None  # the store was restored from a backup that is older than the declaration
            raise

    def _post_about(self, decision_id: str, route: str, body: bytes) -> Json:
        self._send_first(decision_id)
        return self._post(route, body)

    def _send_first(self, decision_id: str) -> None:
        """Send a decision and the actions on it now, if they are waiting on this machine."""
        if self.client.sender.is_waiting(self, decision_id):
            # This key may not be allowed to record. The caller's own request then says if it is missing.
            with suppress(InputError):
                while self.client.sender.send_spooled(self, decision_id) is not None:
                    pass

    def _job(self, route: str, decision: Id, **fields: Json) -> Job:
        return partial(self._post_about, str(decision), route, encode_fields(decision=decision, **fields))

    def _stamped_job(self, route: str, decision: Id, said_at: int | None, **fields: Json) -> Job:
        """Prepare a write that says when it was said, so that arriving late it cannot replace a later one."""
        body = encode_fields(decision=decision, **fields)
        read_clock = self._clock_job()

        def job() -> Json:
            if stamp := said_at or read_clock():
                return self._post_about(str(decision), route, add_field(body, "said_at", stamp))
            return self._post_about(str(decision), route, body)

        return job

    def store_time(self) -> int:
        """Return this moment by the store's clock, in milliseconds, for a write that is to be sent later."""
        return self._transport.store_time() or clock.now_in_milliseconds()

    def _clock_job(self) -> Job:
        """Prepare a job that gives this moment by the store's clock, or None if the store does not tell."""
        if self._transport.has_answered:
            store_time = self._transport.store_time()
            return lambda: store_time
        moment = clock.now_in_milliseconds()

        @cache  # a retry must say the same
        def ask_the_store() -> int | None:
            self._get("")
            offset = self._transport.clock_offset
            return None if offset is None else moment + offset

        return ask_the_store

    def _record_job(self, decision: JsonObject) -> Job:
        body = encode(decision)
        if "version" in decision:
            return partial(self._post, DECISIONS, body)

        def record() -> Json:
            self.declare()
            # In a rolling deploy this is not the latest version, which the server would otherwise assume.
            return self._post(DECISIONS, add_field(body, "version", self.version))

        def job() -> Json:
            with suppress(NotFoundError):  # the second try declares the feature again
                return record()
            return record()

        return job

    def _complete(self, decision: JsonObject, now: int | None = None) -> JsonObject:
        """Return a decision with its id and time fixed, and its verdicts as text."""
        decision = with_id_and_time(decision, now)
        if "output" in decision:
            decision["output"] = self.with_text_verdicts(decision["output"])
        return decision

    def _keep_action(self, action: Write, timeout: float | None) -> str:
        """Spool an action if its decision waits on this machine, and then return a sentence that says so."""
        with deadline.until(time.monotonic() + self._transport.time_limit(timeout)):
            if is_replaying() or not self.client.sender.is_waiting(self, action.about):
                return ""
            self.client.sender.spool_action(action)
        return f"An action on decision {action.about} waits in the spool."


@contextmanager
def _excusing_the_store(consequence: str) -> Iterator[None]:
    """If there is a consequence to tell, log a failure of the store, the key or the URL with it."""
    try:
        yield
    except DemurError as error:
        if not (consequence and (is_outage(error) or isinstance(error, UnauthorizedError | ForbiddenError))):
            raise
        log.warning("%s %s", consequence, error)

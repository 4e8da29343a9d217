"""`Feature`: one feature's routes, as methods."""

import copy
import logging
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypedDict, TypeVar, Unpack, cast, overload
from uuid import UUID

from demur import deadline, forks, freezing, tickets
from demur.client.decision import Decision, Details, SubmittedDecision, with_id_and_time
from demur.client.encoding import (
    BATCH_ROUTES,
    Verdict,
    add_field,
    encode,
    encode_fields,
    in_batches,
    query_string,
)
from demur.client.sender import Outcome, Write
from demur.client.spool import ACTIONS, DECISIONS, SpoolError
from demur.client.transport import NOT_DEMUR, is_outage
from demur.client.workers import run_in_thread
from demur.domain import clock, errors, jsontext, payloads
from demur.domain.case import CaseLine, WithdrawalLine
from demur.domain.errors import DemurError, InputError, NotFoundError
from demur.domain.feature import FeatureDefinition, validate_name
from demur.domain.jsontext import Json, JsonObject
from demur.domain.payloads import Refusal
from demur.domain.requests import FeatureRequest, TicketRequest
from demur.replay_mode import is_replaying

if TYPE_CHECKING:
    from demur.client import Client
    from demur.watching.wrapper import AsyncRecorded, Recorded

P = ParamSpec("P")
T = TypeVar("T")
Id = str | int | UUID
Checks = Sequence[Mapping[str, Any]]

log = logging.getLogger("demur")

_SMALL_BATCH_ENTRIES = 20  # a larger batch is a long job
_SMALL_BATCH_BYTES = 256 * 1024


class AnswerDetails(TypedDict, total=False):
    """The optional fields of an answer."""

    expected: Verdict | None
    before: Id | None
    checks: Checks | None
    fault: str | None
    note: str | None
    ruling: bool
    why: str | None
    source: str | None
    reviewer: str | None
    said_at: int | None


class QueueOptions(TypedDict, total=False):
    """What narrows the queue, or picks another list in its place."""

    since: str | None
    overlap: bool
    deferred: bool
    contested: bool
    answered: bool
    rule_changed: bool
    case: str | None
    decision: Id | None
    find: str | None
    domain: str | None
    direction: str | None
    reviewer: str | None


def _awaitable(
    method: Callable[Concatenate["Feature", P], T],
) -> Callable[Concatenate["Feature", P], Coroutine[Any, Any, T]]:
    """Make the awaitable form of a method. The wait for a free thread counts towards its time limit."""

    @wraps(method)
    async def in_thread(self: "Feature", /, *arguments: P.args, **options: P.kwargs) -> T:
        timeout: Any = options.get("timeout")
        with deadline.within(self._transport.time_limit(timeout)):
            return await run_in_thread(method, self, *arguments, **options)

    in_thread.__name__ = f"a{method.__name__}"
    return in_thread


class Feature:
    """One feature of a store, made by `Client.feature`. The replies' fields are those of the HTTP API.

    A `timeout` is in seconds, and replaces the client's for that call. In a replay, nothing is written.
    """

    def __init__(
        self, client: "Client", name: str, declaration: JsonObject | None = None, *, declare_now: bool = True
    ) -> None:
        self.client = client
        self.name = validate_name(name)
        self.definition: FeatureDefinition | None = None  # None if the client only named the feature
        self.version: int | None = None  # known once the declaration has been answered
        self._transport = client.transport
        self._path = f"/api/v1/features/{name}"
        self._declaration = copy.deepcopy(declaration)
        if declaration is not None:
            with forks.postponed():
                from demur import schemas  # slow to import

            self.definition = schemas.definition(schemas.read(FeatureRequest, declaration))
        if declare_now and self.definition:
            try:
                self._transport.write(self.declare, brief=True)
            except DemurError as error:
                if not is_outage(error):
                    raise
                log.warning("The feature %s will be declared when Demur answers. %s", name, error)

    def __repr__(self) -> str:
        return f"<Feature {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the feature as its client and declaration, for a worker process."""
        return partial(Feature, declare_now=False), (self.client, self.name, self._declaration)

    def describe(self) -> payloads.FeatureInfo:
        """Read the feature's latest version."""
        return cast(payloads.FeatureInfo, self._read(""))

    # Recording

    def record(
        self, input: JsonObject, output: Json, *, timeout: float | None = None, **details: Unpack[Details]
    ) -> Decision:
        """Record one model call. A wrong output is kept as `invalid`; a malformed input is refused."""
        decision = self._complete({"input": input, "output": output, **details})
        body = encode(decision)

        def post() -> Json:
            self.declare()
            # In a rolling deploy this is not the latest version, which the server would otherwise assume.
            return self._post(DECISIONS, add_field(body, "version", self.version))

        try:
            reply = self._transport.write(post, timeout)
        except NotFoundError:  # the second try declares the feature again
            reply = self._transport.write(post, timeout)
        if not reply:  # as in a replay
            return Decision.unstored(decision, self.definition)
        return Decision.from_reply(reply, output)

    def record_many(self, decisions: Iterable[Mapping[str, Any]]) -> list[payloads.RecordResult | Refusal]:
        """Record decisions in batches, and return a result for each: `{"error": problem}` if refused."""
        now = clock.now()
        self._declare_first()
        return self._write_many(
            DECISIONS, decisions, lambda decision: self._complete({"version": self.version, **decision}, now)
        )

    def record_encoded(self, decisions: Iterable[bytes]) -> list[payloads.RecordResult | Refusal]:
        """Record decisions that are already JSON. Give each its `id`. One without an `at` is made now."""
        # Of a repeated key the last counts, so a decision's own `at` replaces this one.
        start = b'{"at":%s,' % encode(clock.to_text(clock.now()))
        return self._write_many(DECISIONS, (start + decision.removeprefix(b"{") for decision in decisions))

    @overload
    def recorded(self, function: Callable[P, Coroutine[Any, Any, T]]) -> "AsyncRecorded[P, T]": ...  # type: ignore[overload-overlap]
    @overload
    def recorded(self, function: Callable[P, T]) -> "Recorded[P, T]": ...
    def recorded(self, function: Callable[..., Any]) -> Any:
        """Decorate a function from input to output, so that each call is recorded. See `docs/python.md`."""
        with forks.postponed():
            from demur.watching import wrapper  # it imports this module

        return wrapper.recorded(function, self)

    def flush(self) -> int:
        """Send what this machine has spooled for the feature, now, and return how many decisions went."""
        self.client.sender.wait_for_queued()
        total = 0
        send_batch = partial(self.client.sender.send_spooled, self)
        while self.client.spool.exists() and (writes := self._transport.write(send_batch)):
            total += sum(write.route == DECISIONS and not write.result.result().refusal for write in writes)
        return total

    def decision(self, id: Id) -> payloads.DecisionInfo:
        """Read a decision as it was recorded."""
        self._transport.write(partial(self._send_first, id))
        return cast(payloads.DecisionInfo, self._read("/decision" + query_string(id=id)))

    def file(self, decision: Id, number: int) -> str:
        """Read one of the files that the queue leaves out of a decision, as a `data:` URL."""
        return str(self._read("/file" + query_string(decision=decision, number=number))["file"])

    def acted(self, decision: Id, item: Id, did: Verdict, *, timeout: float | None = None) -> bool:
        """Say what a person did with an item, and return whether it differs from the model.

        If the decision is still in the spool and Demur is down, the action is kept behind it. Whether it
        differs is not known then, and False is returned.
        """
        body = encode(self._with_text_at("did", {"decision": decision, "item": item, "did": did}))
        is_spooled = self.client.sender.is_waiting(self, str(decision))
        post = partial(self._post_about, decision, ACTIONS, body)
        try:
            reply = self._transport.write(post, timeout, brief=is_spooled)
        except DemurError as error:
            if not (is_spooled and _is_unreachable(error)):
                raise
            self.client.sender.spool_now([Write(self, ACTIONS, jsontext.loads(body))])
            log.warning("An action on decision %s waits in the spool. %s", decision, error)
            return False
        return bool(reply.get("differs"))

    def acted_many(self, actions: Iterable[Mapping[str, Any]]) -> list[payloads.ActionResult | Refusal]:
        """Send actions in batches, each with the arguments of `acted`, and return a result for each."""
        with suppress(InputError, SpoolError):  # the actions' own results then say what is missing
            self.flush()
        return self._write_many(ACTIONS, actions, partial(self._with_text_at, "did"))

    # Tickets

    def ticket(
        self,
        decision: Id,
        *,
        viewer: Id,
        show_hidden: bool = False,
        expires_in: int | None = None,
        timeout: float | None = None,
    ) -> str:
        """Make a ticket to a recorded decision, for the widget. `expires_in` is in seconds.

        While Demur is down the ticket is empty, so that a page still shows, without its buttons.
        """
        body = encode_fields(decision=decision, viewer=viewer, show_hidden=show_hidden, expires_in=expires_in)
        return self._ask_for_ticket(body, timeout, decision)

    def seal(
        self,
        input: JsonObject,
        output: Json,
        *,
        viewer: Id,
        show_hidden: bool = False,
        expires_in: int | None = None,
        timeout: float | None = None,
        **details: Unpack[Details],
    ) -> str:
        """Make a ticket that carries the decision, and store nothing. With DEMUR_SECRET, make no request."""
        decision = self._complete({"input": input, "output": output, **details, "version": self.version})
        body = encode_fields(decision=decision, viewer=viewer, show_hidden=show_hidden, expires_in=expires_in)
        if tickets.shared_secrets():
            return self._seal_here(body)
        return self._ask_for_ticket(body, timeout)

    # Reviewing

    def queue(self, limit: int | None = None, **options: Unpack[QueueOptions]) -> payloads.Queue:
        """List the items that are worth a question, with their decisions."""
        options["reviewer"] = options.get("reviewer") or self.client.named_reviewer
        return cast(payloads.Queue, self._read("/queue" + query_string(limit=limit, **options)))

    def defer_reports(
        self, direction: str, domain: str | None = None, *, reviewer: str | None = None, undo: bool = False
    ) -> int:
        """Keep a direction of reports out of the queue until it grows, and return how many items it has."""
        reviewer = reviewer or self.client.named_reviewer
        body = encode_fields(direction=direction, domain=domain, reviewer=reviewer, undo=undo or None)
        return int(self._transport.write(partial(self._post, "reports/defer", body)).get("deferred", 0))

    def status(self) -> payloads.FeatureStatus:
        """Count what waits for a reviewer, and the calls that have failed or been lost lately."""
        return cast(payloads.FeatureStatus, self._read("/status"))

    def answer(
        self,
        decision: Id,
        item: Id,
        answer: str = "deferred",
        *,
        timeout: float | None = None,
        **details: Unpack[AnswerDetails],
    ) -> payloads.AnswerResult:
        """Answer for one item, and return the answer that now stands, with its case."""
        fields = self._as_answer({"item": item, "answer": answer, **details})
        return cast(payloads.AnswerResult, self._say("answers", decision, timeout, **fields))

    def answer_many(self, answers: Iterable[Mapping[str, Any]]) -> list[payloads.AnswerResult | Refusal]:
        """Send answers in batches, each with the arguments of `answer`, and return a result for each."""
        said_at = self._transport.write(self._note_the_time())
        return self._write_many(
            "answers", answers, lambda answer: self._as_answer({"said_at": said_at, **answer})
        )

    def retract(
        self,
        decision: Id,
        item: Id,
        *,
        reviewer: str | None = None,
        said_at: int | None = None,
        timeout: float | None = None,
    ) -> bool:
        """Remove an answer, and return whether there was one."""
        fields = self._as_answer({"item": item, "reviewer": reviewer, "said_at": said_at})
        return bool(self._say("answers/retract", decision, timeout, **fields).get("retracted"))

    def pin(
        self,
        decision: Id,
        item: Id | None = None,
        *,
        shape: str | None = None,
        note: str | None = None,
        checks: Checks | None = None,
        said_at: int | None = None,
    ) -> list[str]:
        """Keep an agreed item, or all of a decision's, as cases, and return their ids."""
        reply = self._say("pins", decision, item=item, shape=shape, note=note, checks=checks, said_at=said_at)
        return list(reply.get("cases", ()))

    def unpin(self, decision: Id, item: Id | None = None, *, said_at: int | None = None) -> int:
        """Remove the pin of an item, or all of a decision's, and return how many went."""
        return int(self._say("pins/remove", decision, item=item, said_at=said_at).get("removed", 0))

    def mark_many(self, marks: Iterable[Mapping[str, Any]]) -> list[payloads.MarkResult | Refusal]:
        """Bring items to the front of the review, and return a result for each. A mark is never an answer.

        Each has `decision`, `item`, `because` (`flagged` or `versions_differ`) and perhaps a `note`.
        """
        return self._write_many("marks", marks)

    arecord = _awaitable(record)
    aacted = _awaitable(acted)
    aticket = _awaitable(ticket)
    aseal = _awaitable(seal)
    aanswer = _awaitable(answer)
    aretract = _awaitable(retract)

    # Cases and counts

    def cases(self, *, unconfirmed: bool = False) -> Iterator[CaseLine | WithdrawalLine]:
        """Stream the lines of a case file: the cases in force, and a withdrawal for each former one."""
        return self._stream("/cases" + query_string(unconfirmed=unconfirmed))

    def case_summary(self) -> payloads.CaseSummary:
        """Count the cases, and what is held back from them."""
        return cast(payloads.CaseSummary, self._read("/cases/summary"))

    def judged(self, domain: str | None = None) -> Iterator[payloads.JudgedItem]:
        """Stream the items that reviewers have settled."""
        return self._stream("/judged" + query_string(domain=domain))

    def traffic(
        self, *, since: str | None = None, domain: str | None = None, limit: int | None = None
    ) -> Iterator[payloads.TrafficInput]:
        """Stream the distinct inputs that `demur try` replays, answered ones first."""
        return self._stream("/traffic" + query_string(since=since, domain=domain, limit=limit))

    def counts(self) -> payloads.Counts:
        """Read the daily counts, which survive pruning. This is a long job on a large store."""
        self._declare_first()
        return cast(payloads.Counts, self._transport.long_job(partial(self._get, "/counts")))

    def rename_verdict(self, old: str, new: str, *, merge: bool = False) -> payloads.RenameResult:
        """Rename a verdict in answers, counts and cases, or `merge` it into another. This is a long job."""
        body = encode_fields(old=old, new=new, merge=merge or None)
        reply = self._transport.write(partial(self._post, "rename", body), long=True)
        return cast(payloads.RenameResult, reply or {"version": 0, "renamed": 0, "merged": 0})

    def prune(self) -> int:
        """Delete the decisions that have expired, and return how many. This is a long job."""
        return int(self._transport.write(partial(self._post, "prune", b"{}"), long=True).get("deleted", 0))

    # What the decorators, the review and the sender use

    def prepare(self) -> None:
        """Import the server and open a SQLite file, which would otherwise use up the first call's wait."""
        if not self._transport.is_prepared:
            self._transport.prepare()

    async def aprepare(self) -> None:
        """Do what `prepare` does, without blocking the event loop."""
        if not self._transport.is_prepared:
            await run_in_thread(self.prepare)

    def submit(self, decision: JsonObject) -> SubmittedDecision:
        """Hand the sender a decision that has its id and time, and that nothing else will change."""
        write = Write(self, DECISIONS, decision)
        if is_replaying():
            write.result.set_result(Outcome())
        else:
            self.client.sender.submit(write)
        return SubmittedDecision(write)

    def count_loss(self, kind: payloads.LossKind, reason: str) -> None:
        """Count a call that is `unrecorded` or `unreplayable`, for `status`. `reason` must hold no data."""
        self.client.sender.count_loss(self, kind, reason[:1_000])

    def with_text_verdicts(self, output: Json) -> Json:
        """Return an output in which a verdict such as 4 or True is the feature's "4" or "true"."""
        return freezing.with_text_verdicts(output, self.definition.verdicts if self.definition else None)

    def store_time(self) -> int:
        """Return this moment by the store's clock, in milliseconds, for a write that is to be sent later."""
        return self._transport.store_time()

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
        except (errors.TooLargeError, errors.MalformedError) as error:
            if isinstance(error, errors.MalformedError) and error.code == NOT_DEMUR:
                raise
            if len(bodies) == 1:
                return [{"error": error.problem()}]
        half = len(bodies) // 2
        return self.post_each(route, bodies[:half]) + self.post_each(route, bodies[half:])

    # Making requests

    def _declare_first(self) -> None:
        if self.definition and self.version is None:
            self._transport.write(self.declare)

    def _get(self, target: str) -> Json:
        return self._transport.request("GET", self._path + target)

    def _read(self, target: str) -> Json:
        self._declare_first()
        return self._transport.call(partial(self._get, target))

    def _stream(self, target: str) -> Iterator[Json]:
        self._declare_first()
        return self._transport.stream(self._path + target)

    def _post_about(self, decision: Id | None, route: str, body: bytes) -> Json:
        if decision is not None:
            self._send_first(decision)
        return self._post(route, body)

    def _post(self, route: str, body: bytes) -> Json:
        self.declare()
        try:
            return self._transport.request("POST", f"{self._path}/{route}", body)
        except NotFoundError:
            if route.startswith(DECISIONS):
                self.version = None  # the store was restored from a backup that is older than the declaration
            raise

    def _send_first(self, decision: Id) -> None:
        """Send a decision and the actions on it now, if they are waiting on this machine."""
        # This key may not be allowed to record. The caller's own request then says if it is missing.
        with suppress(InputError):
            while self.client.sender.is_waiting(self, str(decision)):
                self.client.sender.send_spooled(self, str(decision))

    def _say(self, route: str, decision: Id, timeout: float | None = None, **fields: Json) -> Json:
        """Send a write that says when it was made, so that arriving late it cannot replace a later one."""
        read_clock = self._note_the_time()

        def post() -> Json:
            fields["said_at"] = fields.get("said_at") or read_clock()
            return self._post_about(decision, route, encode_fields(decision=decision, **fields))

        return self._transport.write(post, timeout)

    def _note_the_time(self) -> Callable[[], int]:
        """Return a function that gives this moment by the store's clock, and asks the store if it must."""
        if self._transport.clock_offset is not None:
            store_time = self.store_time()
            return lambda: store_time
        moment = clock.now_in_milliseconds()

        def ask_the_store() -> int:
            self.declare()
            self._get("")
            return moment + (self._transport.clock_offset or 0)

        return ask_the_store

    def _write_many(
        self, route: str, entries: Iterable[Json], complete: Callable[[JsonObject], JsonObject] = dict
    ) -> list[Json]:
        """Fill in each entry with `complete`, send them in batches, and return a result for each."""

        def encode_or_refuse(entry: Json) -> bytes | Refusal:
            if isinstance(entry, Mapping):  # the server says what is wrong with anything else
                entry = complete(dict(entry))
            try:
                return entry if isinstance(entry, bytes) else encode(entry)
            except InputError as error:
                return {"error": error.problem()}

        results: list[Json] = []
        for batch in in_batches(map(encode_or_refuse, entries), len):
            bodies = [entry for entry in batch if isinstance(entry, bytes)]
            is_long = len(bodies) > _SMALL_BATCH_ENTRIES or sum(map(len, bodies)) > _SMALL_BATCH_BYTES
            replies = iter(self._transport.write(partial(self.post_each, route, bodies), long=is_long))
            for entry in batch:
                results.append(next(replies, {}) if isinstance(entry, bytes) else entry)
        return results

    def _complete(self, decision: JsonObject, now: int | None = None) -> JsonObject:
        """Return a decision with its id and time fixed, and its verdicts as text."""
        decision = with_id_and_time(decision, now)
        if "output" in decision:
            decision["output"] = self.with_text_verdicts(decision["output"])
        return decision

    def _with_text_at(self, key: str, entry: Mapping[str, Any]) -> JsonObject:
        return freezing.with_text_at(key, entry, self.definition.verdicts if self.definition else None)

    def _as_answer(self, fields: JsonObject) -> JsonObject:
        """Return an answer with its verdict as text, and with the client's reviewer if it names none."""
        fields = self._with_text_at("expected", fields)
        if self.client.named_reviewer and not fields.get("reviewer"):
            fields["reviewer"] = self.client.named_reviewer
        return fields

    def _ask_for_ticket(self, body: bytes, timeout: float | None, about: Id | None = None) -> str:
        post = partial(self._post_about, about, "tickets", body)
        try:
            reply = self._transport.write(post, timeout, brief=True)
        except DemurError as error:
            if not _is_unreachable(error):
                raise
            log.warning("A ticket is empty, so its page has no buttons. %s", error)
            return ""
        return str(reply.get("ticket", ""))

    def _seal_here(self, request: bytes) -> str:
        """Make a ticket from the body of a ticket request, as the server would."""
        with forks.postponed():  # both are slow to import
            import cryptography.hazmat.primitives.ciphers.aead  # noqa: F401

            from demur import schemas

        claims = tickets.claims_for(self.name, schemas.read(TicketRequest, jsontext.loads(request)))
        assert claims.sealed is not None  # the request holds a whole decision
        input, output = claims.sealed["input"], claims.sealed["output"]
        if self.definition:
            one_item = tickets.shows_its_only_item(self.definition, input, output)
        else:
            one_item = len(input["items"]) == 1 and not (isinstance(output, dict) and "selection" in output)
        return tickets.seal(claims, tickets.shared_secrets()[0], one_item=one_item)


def _is_unreachable(error: DemurError) -> bool:
    """Return whether the store, the key or the URL has failed, and so the request itself may be right."""
    return is_outage(error) or isinstance(error, errors.UnauthorizedError | errors.ForbiddenError)

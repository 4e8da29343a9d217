"""`Feature`: one feature's routes, as methods."""

from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, ParamSpec, TypedDict, TypeVar, Unpack, cast, overload

from demur import forks, tickets
from demur.client.decision import Decision, Details
from demur.client.encoding import Verdict, encode, encode_fields, query_string
from demur.client.feature_base import FeatureBase, Id, Job
from demur.client.spool import ACTIONS, DECISIONS, SpoolError
from demur.client.workers import run_in_thread
from demur.client.writes import Write
from demur.domain import clock, jsontext, payloads
from demur.domain.case import CaseLine, WithdrawalLine
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, JsonObject
from demur.domain.payloads import Refusal
from demur.domain.requests import TicketRequest
from demur.replay_mode import is_replaying

if TYPE_CHECKING:
    from demur.watching.wrapper import AsyncRecorded, Recorded

P = ParamSpec("P")
T = TypeVar("T")
Checks = Sequence[Mapping[str, Any]]

_NO_TICKET = "A ticket is empty, so its page has no buttons."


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


class Feature(FeatureBase):
    """One feature of a store, made by `Client.feature`. The replies' fields are those of the HTTP API.

    A `timeout` is in seconds, and replaces the client's for that call. In a replay, nothing is written.
    """

    def describe(self) -> payloads.FeatureInfo:
        """Read the feature's latest version."""
        return cast(payloads.FeatureInfo, self._read(""))

    # Recording

    def record(
        self, input: JsonObject, output: Json, *, timeout: float | None = None, **details: Unpack[Details]
    ) -> Decision:
        """Record one model call. A wrong output is kept as `invalid`; a malformed input is refused."""
        decision = self._complete({"input": input, "output": output, **details})
        return self._as_decision(self._write(self._record_job(decision), timeout), decision, output)

    async def arecord(
        self, input: JsonObject, output: Json, *, timeout: float | None = None, **details: Unpack[Details]
    ) -> Decision:
        """Do what `record` does, without blocking the event loop."""
        decision = self._complete({"input": input, "output": output, **details})
        return self._as_decision(await self._awrite(self._record_job(decision), timeout), decision, output)

    def record_many(self, decisions: Iterable[Mapping[str, Any]]) -> list[payloads.RecordResult | Refusal]:
        """Record decisions in batches, and return a result for each: `{"error": problem}` if refused."""
        now = clock.now()
        if self.definition and self.version is None:
            self._write(self.declare)
        return self._write_many(
            DECISIONS, decisions, lambda decision: self._complete({"version": self.version, **decision}, now)
        )

    def record_encoded(self, decisions: Iterable[bytes]) -> list[payloads.RecordResult | Refusal]:
        """Record decisions that are already JSON. Give each its `id`. One without an `at` is made now."""
        # Of a repeated key the last counts, so a decision's own `at` replaces this one.
        start = b'{"at":%s,' % encode(clock.to_text(clock.now()))
        return self._write_bodies(DECISIONS, (start + decision.removeprefix(b"{") for decision in decisions))

    @overload
    def recorded(self, function: Callable[P, Coroutine[Any, Any, T]]) -> "AsyncRecorded[P, T]": ...  # type: ignore[overload-overlap]
    @overload
    def recorded(self, function: Callable[P, T]) -> "Recorded[P, T]": ...
    def recorded(self, function: Callable[..., Any]) -> Any:
        """Decorate a function from input to output, so that each call is recorded. See `docs/python.md`."""
        with forks.postponed():
            from demur.watching import wrapper  # it imports this module

        if not is_replaying():
            self._transport.load()  # importing the server would use up the first call's wait
        return wrapper.recorded(function, self)

    def flush(self) -> int:
        """Send what this machine has spooled for the feature, now, and return how many decisions went."""
        self.client.sender.wait_for_queued()
        total = 0
        while not is_replaying() and self.client.spool.read(self.name, one_batch=True):
            total += self._transport.call(partial(self.client.sender.send_spooled, self)) or 0
        return total

    def decision(self, id: Id) -> payloads.DecisionInfo:
        """Read a decision as it was recorded."""
        self._write(partial(self._send_first, str(id)))
        return cast(payloads.DecisionInfo, self._read("/decision" + query_string(id=id)))

    def file(self, decision: Id, number: int) -> str:
        """Read one of the files that the queue leaves out of a decision, as a `data:` URL."""
        return str(self._read("/file" + query_string(decision=decision, number=number))["file"])

    def acted(self, decision: Id, item: Id, did: Verdict, *, timeout: float | None = None) -> bool:
        """Say what a person did with an item, and return whether it differs from the model.

        If the decision is still in the spool and Demur is down, the action is kept behind it. Whether it
        differs is not known then, and False is returned.
        """
        action = self._action(decision, item, did)
        job = partial(self._post_about, action.about, ACTIONS, action.encoded)
        reply = self._write(job, timeout, optional=self._keep_action(action, timeout))
        return bool(reply.get("differs"))

    async def aacted(self, decision: Id, item: Id, did: Verdict, *, timeout: float | None = None) -> bool:
        """Do what `acted` does, without blocking the event loop."""
        action = self._action(decision, item, did)
        job = partial(self._post_about, action.about, ACTIONS, action.encoded)
        if_kept = await run_in_thread(partial(self._keep_action, action, timeout))
        reply = await self._awrite(job, timeout, optional=if_kept)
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
        job = self._job("tickets", decision, viewer=viewer, show_hidden=show_hidden, expires_in=expires_in)
        return str(self._write(job, timeout, optional=_NO_TICKET).get("ticket", ""))

    async def aticket(
        self,
        decision: Id,
        *,
        viewer: Id,
        show_hidden: bool = False,
        expires_in: int | None = None,
        timeout: float | None = None,
    ) -> str:
        """Do what `ticket` does, without blocking the event loop."""
        job = self._job("tickets", decision, viewer=viewer, show_hidden=show_hidden, expires_in=expires_in)
        reply = await self._awrite(job, timeout, optional=_NO_TICKET)
        return str(reply.get("ticket", ""))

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
        reply = self._write(partial(self._post, "tickets", body), timeout, optional=_NO_TICKET)
        return str(reply.get("ticket", ""))

    async def aseal(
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
        """Do what `seal` does, without blocking the event loop."""
        decision = self._complete({"input": input, "output": output, **details, "version": self.version})
        body = encode_fields(decision=decision, viewer=viewer, show_hidden=show_hidden, expires_in=expires_in)
        if tickets.shared_secrets():
            return await run_in_thread(partial(self._seal_here, body))
        reply = await self._awrite(partial(self._post, "tickets", body), timeout, optional=_NO_TICKET)
        return str(reply.get("ticket", ""))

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
        return int(self._write(partial(self._post, "reports/defer", body)).get("deferred", 0))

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
        job = self._answer_job("answers", decision, {"item": item, "answer": answer, **details})
        return cast(payloads.AnswerResult, self._write(job, timeout))

    async def aanswer(
        self,
        decision: Id,
        item: Id,
        answer: str = "deferred",
        *,
        timeout: float | None = None,
        **details: Unpack[AnswerDetails],
    ) -> payloads.AnswerResult:
        """Do what `answer` does, without blocking the event loop."""
        job = self._answer_job("answers", decision, {"item": item, "answer": answer, **details})
        return cast(payloads.AnswerResult, await self._awrite(job, timeout))

    def answer_many(self, answers: Iterable[Mapping[str, Any]]) -> list[payloads.AnswerResult | Refusal]:
        """Send answers in batches, each with the arguments of `answer`, and return a result for each."""
        said_at = self._write(self._clock_job())

        def complete(answer: JsonObject) -> JsonObject:
            answer = self._with_text_at("expected", answer)
            if self.client.named_reviewer and not answer.get("reviewer"):
                answer["reviewer"] = self.client.named_reviewer
            if said_at:
                answer.setdefault("said_at", said_at)
            return answer

        return self._write_many("answers", answers, complete)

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
        fields = {"item": item, "reviewer": reviewer, "said_at": said_at}
        reply = self._write(self._answer_job("answers/retract", decision, fields), timeout)
        return bool(reply.get("retracted"))

    async def aretract(
        self, decision: Id, item: Id, *, reviewer: str | None = None, timeout: float | None = None
    ) -> bool:
        """Do what `retract` does, without blocking the event loop."""
        job = self._answer_job("answers/retract", decision, {"item": item, "reviewer": reviewer})
        reply = await self._awrite(job, timeout)
        return bool(reply.get("retracted"))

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
        job = self._stamped_job("pins", decision, said_at, item=item, shape=shape, note=note, checks=checks)
        return list(self._write(job).get("cases", ()))

    def unpin(self, decision: Id, item: Id | None = None, *, said_at: int | None = None) -> int:
        """Remove the pin of an item, or all of a decision's, and return how many went."""
        job = self._stamped_job("pins/remove", decision, said_at, item=item)
        return int(self._write(job).get("removed", 0))

    def mark_many(self, marks: Iterable[Mapping[str, Any]]) -> list[payloads.MarkResult | Refusal]:
        """Bring items to the front of the review, and return a result for each. A mark is never an answer.

        Each has `decision`, `item`, `because` (`flagged` or `versions_differ`) and perhaps a `note`.
        """
        return self._write_many("marks", marks, dict)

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
        return cast(payloads.Counts, self._transport.long_job(partial(self._get, "/counts")))

    def rename_verdict(self, old: str, new: str, *, merge: bool = False) -> payloads.RenameResult:
        """Rename a verdict in answers, counts and cases, or `merge` it into another. This is a long job."""
        body = encode_fields(old=old, new=new, merge=merge or None)
        reply = self._write_long(partial(self._post, "rename", body))
        return cast(payloads.RenameResult, reply or {"version": 0, "renamed": 0, "merged": 0})

    def prune(self) -> int:
        """Delete the decisions that have expired, and return how many. This is a long job."""
        return int(self._write_long(partial(self._post, "prune", b"{}")).get("deleted", 0))

    # Helpers

    def _answer_job(self, route: str, decision: Id, fields: JsonObject) -> Job:
        fields = self._with_text_at("expected", fields)
        fields["ruling"] = fields.get("ruling") or None
        fields["reviewer"] = fields.get("reviewer") or self.client.named_reviewer
        return self._stamped_job(route, decision, fields.pop("said_at", None), **fields)

    def _as_decision(self, reply: Json, decision: JsonObject, output: Json) -> Decision:
        if not reply:  # as in a replay
            return Decision.unstored(decision, self.definition)
        return Decision.from_reply(reply, output)

    def _action(self, decision: Id, item: Id, did: Verdict) -> Write:
        fields = self._with_text_at("did", {"decision": decision, "item": item, "did": did})
        return Write(self, ACTIONS, jsontext.loads(encode(fields)))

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

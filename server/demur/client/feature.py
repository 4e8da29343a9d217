"""`Feature`: one feature's routes, as methods."""

from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, ParamSpec, TypedDict, TypeVar, Unpack, cast, overload
from uuid import UUID

from demur import forks
from demur.client.actions import asend_action, freeze_action, send_action, send_actions
from demur.client.decision import Decision, Details, encoded_with_time, with_id_and_time
from demur.client.declaration import Verdict
from demur.client.encoding import encode, encode_fields, query_string
from demur.client.feature_api import BatchName, FeatureApi
from demur.client.sealing import can_seal_locally, seal_locally
from demur.client.sender import get_sender
from demur.client.spool_sending import send_spooled_batch
from demur.client.unsent import send_first
from demur.converting import with_text_at
from demur.domain import clock, payloads
from demur.domain.case import CaseLine, WithdrawalLine
from demur.domain.errors import InputError
from demur.domain.feature import validate_name
from demur.domain.jsontext import Json, JsonObject
from demur.domain.payloads import Refusal
from demur.replay_mode import is_replaying

if TYPE_CHECKING:
    from demur.client import Client
    from demur.client.recorded import AsyncRecorded, Recorded

P = ParamSpec("P")
T = TypeVar("T")
Id = str | int | UUID


class AnswerDetails(TypedDict, total=False):
    """The optional fields of an answer."""

    expected: Verdict | None
    before: Id | None
    checks: Sequence[Mapping[str, Any]] | None
    fault: str | None
    note: str | None
    ruling: bool
    why: str | None
    source: str | None
    reviewer: str | None


class Feature:
    """One feature of a store, made by `Client.feature`. The replies' fields are those of the HTTP API.

    A `timeout` is in seconds, and replaces the client's for that call. In a replay, nothing is written.
    """

    def __init__(
        self, client: "Client", name: str, declaration: JsonObject | None = None, *, declare_now: bool = True
    ) -> None:
        self.client = client
        self.name = validate_name(name)
        self._connection = client.connection
        self._api = FeatureApi(client.connection, name, declaration)
        if declare_now:
            self._api.declare_if_reachable()

    def __repr__(self) -> str:
        return f"<Feature {self.name}>"

    def describe(self) -> payloads.FeatureInfo:
        """Read the feature's latest version."""
        return cast(payloads.FeatureInfo, self._get(""))

    # Recording

    def record(
        self, input: JsonObject, output: Json, *, timeout: float | None = None, **details: Unpack[Details]
    ) -> Decision:
        """Record one model call. A wrong output is kept as `invalid`; a malformed input is refused."""
        decision = self._complete({"input": input, "output": output, **details})
        if is_replaying():
            return Decision.unstored(decision, self._api.definition)
        return Decision.from_reply(self._connection.call(self._record_job(decision), timeout), output)

    async def arecord(
        self, input: JsonObject, output: Json, *, timeout: float | None = None, **details: Unpack[Details]
    ) -> Decision:
        """Do what `record` does, without blocking the event loop."""
        decision = self._complete({"input": input, "output": output, **details})
        if is_replaying():
            return Decision.unstored(decision, self._api.definition)
        return Decision.from_reply(await self._connection.acall(self._record_job(decision), timeout), output)

    def record_many(self, decisions: Iterable[Mapping[str, Any]]) -> list[payloads.RecordResult | Refusal]:
        """Record decisions in batches, and return a result for each: `{"error": problem}` if refused."""
        now = clock.now()
        self._api.declare_in_time()

        def complete(decision: JsonObject) -> JsonObject:
            return self._complete({"version": self._api.version, **decision}, now)

        return self._post_many("decisions", decisions, complete)

    def record_encoded(self, decisions: Iterable[bytes]) -> list[payloads.RecordResult | Refusal]:
        """Record decisions that are already JSON. Give each its `id`. One without an `at` is made now."""
        if is_replaying():
            return _empty_results(decisions)
        now = clock.to_text(clock.now())
        return self._api.post_all("decisions", (encoded_with_time(decision, now) for decision in decisions))

    @overload
    def recorded(self, function: Callable[P, Coroutine[Any, Any, T]]) -> "AsyncRecorded[P, T]": ...  # type: ignore[overload-overlap]
    @overload
    def recorded(self, function: Callable[P, T]) -> "Recorded[P, T]": ...
    def recorded(self, function: Callable[..., Any]) -> Any:
        """Decorate a function from input to output, so that each call is recorded. See `docs/python.md`."""
        with forks.postponed():
            from demur.client.recorded import wrap  # it imports asyncio, which is slow

        if not is_replaying():
            # Importing the server would use up the first call's wait. A missing driver is logged then.
            with suppress(InputError):
                self._connection.transport.load()
        return wrap(function, self._api)

    def flush(self) -> int:
        """Send what `recorded` has spooled, now, and return how many decisions went."""
        if is_replaying():
            return 0
        get_sender().settle(self._connection)
        total = 0
        while self._connection.spool.oldest(self.name):
            total += self._connection.call(partial(send_spooled_batch, self._api)) or 0
        return total

    def decision(self, id: Id) -> payloads.DecisionInfo:
        """Read a decision as it was recorded."""

        def read() -> Json:
            if not is_replaying():
                send_first(self._api, str(id))
            return self._api.get("/decision" + query_string(id=id))

        return cast(payloads.DecisionInfo, self._connection.call(read))

    def acted(self, decision: Id, item: Id, did: Verdict, *, timeout: float | None = None) -> bool:
        """Say what a person did with an item, and return whether it differs from the model.

        If the decision is still in the spool and Demur is down, the action is kept behind it. Whether it
        differs is not known then, and False is returned.
        """
        action = freeze_action(self._api, {"decision": decision, "item": item, "did": did})
        if is_replaying():
            return False
        return send_action(self._api, action, timeout)

    async def aacted(self, decision: Id, item: Id, did: Verdict, *, timeout: float | None = None) -> bool:
        """Do what `acted` does, without blocking the event loop."""
        action = freeze_action(self._api, {"decision": decision, "item": item, "did": did})
        if is_replaying():
            return False
        return await asend_action(self._api, action, timeout)

    def acted_many(self, actions: Iterable[Mapping[str, Any]]) -> list[payloads.ActionResult | Refusal]:
        """Send actions in batches, each with the arguments of `acted`, and return a result for each."""
        if is_replaying():
            return _empty_results(actions)
        return send_actions(self._api, actions)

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
        """Make a ticket to a recorded decision, for the widget. `expires_in` is in seconds."""
        job = self._job("/tickets", decision, viewer=viewer, show_hidden=show_hidden, expires_in=expires_in)
        return str(self._write(job, timeout).get("ticket", ""))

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
        job = self._job("/tickets", decision, viewer=viewer, show_hidden=show_hidden, expires_in=expires_in)
        reply = await self._awrite(job, timeout)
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
        decision = self._decision_to_seal(input, output, details)
        body = encode_fields(decision=decision, viewer=viewer, show_hidden=show_hidden, expires_in=expires_in)
        if can_seal_locally():
            return seal_locally(self.name, body)
        return str(self._write(partial(self._api.post, "/tickets", body), timeout).get("ticket", ""))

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
        decision = self._decision_to_seal(input, output, details)
        body = encode_fields(decision=decision, viewer=viewer, show_hidden=show_hidden, expires_in=expires_in)
        if can_seal_locally():
            return await self._connection.acall_locally(partial(seal_locally, self.name, body), timeout)
        reply = await self._awrite(partial(self._api.post, "/tickets", body), timeout)
        return str(reply.get("ticket", ""))

    # Reviewing

    def queue(
        self,
        limit: int | None = None,
        *,
        since: str | None = None,
        overlap: bool = False,
        deferred: bool = False,
        contested: bool = False,
        case: str | None = None,
        decision: Id | None = None,
        find: str | None = None,
        domain: str | None = None,
        direction: str | None = None,
        reviewer: str | None = None,
    ) -> payloads.Queue:
        """List the items that are worth a question, with their decisions."""
        query = query_string(
            limit=limit,
            since=since,
            reviewer=reviewer or self.client.named_reviewer,
            overlap=overlap,
            deferred=deferred,
            contested=contested,
            case=case,
            decision=decision,
            find=find,
            domain=domain,
            direction=direction,
        )
        return cast(payloads.Queue, self._get("/queue" + query))

    def defer_reports(self, direction: str, domain: str | None = None, *, reviewer: str | None = None) -> int:
        """Keep a direction of reports out of the queue until it grows, and return how many items it has."""
        reviewer = reviewer or self.client.named_reviewer
        body = encode_fields(direction=direction, domain=domain, reviewer=reviewer)
        return int(self._write(partial(self._api.post, "/reports/defer", body)).get("deferred", 0))

    def status(self) -> payloads.FeatureStatus:
        """Count what waits for a reviewer, and the decisions that have failed lately."""
        return cast(payloads.FeatureStatus, self._get("/status"))

    def answer(
        self,
        decision: Id,
        item: Id,
        answer: str = "deferred",
        *,
        expected: Verdict | None = None,
        before: Id | None = None,
        checks: Sequence[Mapping[str, Any]] | None = None,
        fault: str | None = None,
        note: str | None = None,
        ruling: bool = False,
        why: str | None = None,
        source: str | None = None,
        reviewer: str | None = None,
        timeout: float | None = None,
    ) -> payloads.AnswerResult:
        """Answer for one item, and return the answer that now stands, with its case."""
        details = AnswerDetails(
            expected=expected,
            before=before,
            checks=checks,
            fault=fault,
            note=note,
            ruling=ruling,
            why=why,
            source=source,
            reviewer=reviewer,
        )
        job = self._answer_job(decision, item, answer, details)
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
        job = self._answer_job(decision, item, answer, details)
        return cast(payloads.AnswerResult, await self._awrite(job, timeout))

    def answer_many(self, answers: Iterable[Mapping[str, Any]]) -> list[payloads.AnswerResult | Refusal]:
        """Send answers in batches, each with the arguments of `answer`, and return a result for each."""

        def complete(answer: JsonObject) -> JsonObject:
            answer = with_text_at("expected", answer)
            if self.client.named_reviewer and not answer.get("reviewer"):
                return {**answer, "reviewer": self.client.named_reviewer}
            return answer

        return self._post_many("answers", answers, complete)

    def retract(
        self, decision: Id, item: Id, *, reviewer: str | None = None, timeout: float | None = None
    ) -> bool:
        """Remove an answer, and return whether there was one."""
        job = self._job(
            "/answers/retract", decision, item=item, reviewer=reviewer or self.client.named_reviewer
        )
        return bool(self._write(job, timeout).get("retracted"))

    async def aretract(
        self, decision: Id, item: Id, *, reviewer: str | None = None, timeout: float | None = None
    ) -> bool:
        """Do what `retract` does, without blocking the event loop."""
        job = self._job(
            "/answers/retract", decision, item=item, reviewer=reviewer or self.client.named_reviewer
        )
        reply = await self._awrite(job, timeout)
        return bool(reply.get("retracted"))

    def pin(
        self,
        decision: Id,
        item: Id | None = None,
        *,
        shape: str | None = None,
        note: str | None = None,
        checks: Sequence[Mapping[str, Any]] | None = None,
    ) -> list[str]:
        """Keep an agreed item, or all of a decision's, as cases, and return their ids."""
        reply = self._write(self._job("/pins", decision, item=item, shape=shape, note=note, checks=checks))
        return list(reply.get("cases", ()))

    def unpin(self, decision: Id, item: Id | None = None) -> int:
        """Remove the pin of an item, or all of a decision's, and return how many went."""
        reply = self._write(self._job("/pins/remove", decision, item=item))
        return int(reply.get("removed", 0))

    def mark_many(self, marks: Iterable[Mapping[str, Any]]) -> list[payloads.MarkResult | Refusal]:
        """Bring items to the front of the review, and return a result for each. A mark is never an answer.

        Each has `decision`, `item`, `because` (`flagged` or `versions_differ`) and perhaps a `note`.
        """
        return self._post_many("marks", marks, dict)

    # Cases and counts

    def cases(self, *, unconfirmed: bool = False) -> Iterator[CaseLine | WithdrawalLine]:
        """Stream the lines of a case file: the cases in force, and a withdrawal for each former one."""
        return self._api.stream("/cases" + query_string(unconfirmed=unconfirmed))

    def case_summary(self) -> payloads.CaseSummary:
        """Count the cases, and what is held back from them."""
        return cast(payloads.CaseSummary, self._get("/cases/summary"))

    def judged(self, domain: str | None = None) -> Iterator[payloads.JudgedItem]:
        """Stream the items that reviewers have settled."""
        return self._api.stream("/judged" + query_string(domain=domain))

    def traffic(
        self, *, since: str | None = None, domain: str | None = None, limit: int | None = None
    ) -> Iterator[payloads.TrafficInput]:
        """Stream the distinct inputs that `demur try` replays, answered ones first."""
        return self._api.stream("/traffic" + query_string(since=since, domain=domain, limit=limit))

    def counts(self) -> payloads.Counts:
        """Read the daily counts, which survive pruning. This is a long job on a large store."""
        return cast(payloads.Counts, self._api.get("/counts"))

    def rename_verdict(self, old: str, new: str) -> payloads.RenameResult:
        """Rename a verdict, or merge it into another, in answers, counts and cases. This is a long job."""
        if is_replaying():
            return {"version": 0, "renamed": 0, "merged": 0}
        return cast(payloads.RenameResult, self._api.post("/rename", encode_fields(old=old, new=new)))

    def prune(self) -> int:
        """Delete the decisions that have expired, and return how many. This is a long job."""
        if is_replaying():
            return 0
        return int(self._api.post("/prune", b"{}")["deleted"])

    # A job is a request whose body has been encoded, so that it can run later or in another thread.

    def _job(self, target: str, decision: Id, **fields: Json) -> Callable[[], Json]:
        """Prepare a write about a decision, which first sends that decision if it is still waiting."""
        body = encode_fields(decision=decision, **fields)

        def job() -> Json:
            send_first(self._api, str(decision))
            return self._api.post(target, body)

        return job

    def _complete(self, decision: JsonObject, now: int | None = None) -> JsonObject:
        """Return a decision with its id and time fixed, and its verdicts as text."""
        decision = with_id_and_time(decision, now)
        if "output" in decision:
            decision["output"] = self._api.with_text_verdicts(decision["output"])
        return decision

    def _record_job(self, decision: JsonObject) -> Callable[[], payloads.RecordResult]:
        if "version" in decision:
            return partial(self._api.post, "/decisions", encode(decision))
        return partial(self._api.record, encode(decision))

    def _answer_job(self, decision: Id, item: Id, answer: str, details: AnswerDetails) -> Callable[[], Json]:
        fields = with_text_at("expected", details)
        fields["ruling"] = details.get("ruling") or None
        fields["reviewer"] = details.get("reviewer") or self.client.named_reviewer
        return self._job("/answers", decision, item=item, answer=answer, **fields)

    def _decision_to_seal(self, input: JsonObject, output: Json, details: Details) -> JsonObject:
        return self._complete({"input": input, "output": output, **details, "version": self._api.version})

    def _get(self, target: str) -> Json:
        return self._connection.call(partial(self._api.get, target))

    def _write(self, job: Callable[[], Json], timeout: float | None = None) -> Json:
        """Run a job within its time limit. In a replay, return an empty reply instead."""
        if is_replaying():
            return {}
        return self._connection.call(job, timeout)

    async def _awrite(self, job: Callable[[], Json], timeout: float | None) -> Json:
        if is_replaying():
            return {}
        return await self._connection.acall(job, timeout)

    def _post_many(
        self,
        name: BatchName,
        entries: Iterable[Mapping[str, Any]],
        complete: Callable[[JsonObject], JsonObject],
    ) -> list[Json]:
        """Fill in each entry with `complete`, send them in batches, and return a result for each."""

        def encode_or_refuse(entry: Json) -> bytes | Refusal:
            if isinstance(entry, Mapping):  # the server says what is wrong with anything else
                entry = complete(dict(entry))
            try:
                return encode(entry)
            except InputError as error:
                return {"error": error.problem()}

        if is_replaying():
            return _empty_results(entries)
        return self._api.post_all(name, map(encode_or_refuse, entries))


def _empty_results(entries: Iterable[object]) -> list[Json]:
    """Return what a batch gives in a replay, where nothing is sent."""
    return [{} for _ in entries]

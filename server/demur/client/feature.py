"""One feature's routes, as methods."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar, Unpack, cast, overload
from urllib.parse import urlencode

from demur.client.batching import in_batches
from demur.client.decision import Decision, Details, complete
from demur.client.transport import encode
from demur.domain import limits, payloads
from demur.domain.case import CaseLine, WithdrawalLine
from demur.domain.errors import DemurError, InputError, NotFoundError, TooLargeError, UnavailableError
from demur.domain.feature import FeatureDefinition, validate_name
from demur.domain.jsontext import Json, JsonObject
from demur.replay_mode import is_replaying

if TYPE_CHECKING:
    from collections.abc import Coroutine

    from demur.client import Client
    from demur.client.recorded import AsyncRecorded, Recorded
    from demur.client.sender import Courier

P = ParamSpec("P")
T = TypeVar("T")
Id = str | int

log = logging.getLogger("demur")

_BATCH_ENTRIES, _BATCH_BYTES = 500, 2 * limits.MIB  # small enough that live traffic gets its turns


class Feature:
    """Made by `Client.feature`. The replies' fields are those of the HTTP API."""

    def __init__(self, client: "Client", name: str, declaration: JsonObject | None = None) -> None:
        self.client, self.name = client, validate_name(name)
        self._path = f"/api/v1/features/{name}"
        self._definition: FeatureDefinition | None = None
        self._version: int | None = None  # known once this client has declared it
        self._courier: Courier | None = None
        if declaration is None:
            return
        from demur import schemas

        self._declaration = schemas.FeatureSchema().read(declaration)
        self._definition = schemas.definition(self._declaration)
        try:
            self._declare(hurried=True)
        except DemurError as error:
            if error.code not in (UnavailableError.code, "not_demur"):
                raise
            log.warning("The feature %s will be declared when Demur answers. %s", name, error)

    def __repr__(self) -> str:
        return f"<Feature {self.name}>"

    def describe(self) -> payloads.FeatureInfo:
        return cast(payloads.FeatureInfo, self._request("GET", ""))

    def record(self, input: JsonObject, output: Json, **details: Unpack[Details]) -> Decision:
        """Record one model call. A wrong output is kept as `invalid`; a malformed input is refused."""
        data = complete({"input": input, "output": output, **details})
        if is_replaying():
            return Decision.unstored(data, self._definition)
        return self._record(data)

    def record_many(
        self, decisions: Iterable[Mapping[str, Any]]
    ) -> list[payloads.RecordResult | payloads.Refusal]:
        """One result for each, in order. That of a refused one is `{"error": problem}`."""
        self._declare()
        made = {"version": self._version} if self._version else {}
        return self._batches(
            "decisions", (made | one if type(one) is dict else one for one in map(complete, decisions))
        )

    def record_encoded(self, decisions: Iterable[bytes]) -> list[payloads.RecordResult | payloads.Refusal]:
        """Record decisions that are already JSON, each with its `id`, exactly as they are."""
        results: list[Any] = []
        for batch in in_batches(decisions, len):
            results += self._batch("decisions", batch)
        return results

    @overload
    def recorded(self, function: "Callable[P, Coroutine[Any, Any, T]]") -> "AsyncRecorded[P, T]": ...  # type: ignore[overload-overlap]
    @overload
    def recorded(self, function: Callable[P, T]) -> "Recorded[P, T]": ...
    def recorded(self, function: Callable[..., Any]) -> Any:
        """Decorate a function from input to output, so that each call is recorded. See `docs/python.md`."""
        from demur.client.recorded import wrap

        return wrap(function, self._get_courier())

    def flush(self) -> int:
        """Send what `recorded` has spooled, now. Gives how many decisions went."""
        return 0 if is_replaying() else self._get_courier().flush()

    def decision(self, id: Id) -> payloads.DecisionInfo:
        return cast(payloads.DecisionInfo, self._request("GET", "/decision" + _query(id=id)))

    def acted(self, decision: Id, item: Id, did: str) -> bool:
        """Say what a person did with an item, and learn whether it differs from the model."""
        return bool(self._post("/actions", decision=decision, item=item, did=did).get("differs"))

    def acted_many(
        self, actions: Iterable[Mapping[str, Any]]
    ) -> list[payloads.ActionResult | payloads.Refusal]:
        return self._batches("actions", actions)

    def queue(
        self,
        limit: int | None = None,
        *,
        since: str | None = None,
        overlap: bool = False,
        deferred: bool = False,
        contested: bool = False,
        case: str | None = None,
        reviewer: str | None = None,
    ) -> payloads.Queue:
        lists = {"overlap": overlap, "deferred": deferred, "contested": contested, "case": case}
        query = _query(limit=limit, since=since, reviewer=reviewer or self.client._reviewer, **lists)
        return cast(payloads.Queue, self._request("GET", "/queue" + query))

    def answer(
        self,
        decision: Id,
        item: Id,
        answer: str = "deferred",
        *,
        expected: str | None = None,
        before: Id | None = None,
        fault: str | None = None,
        note: str | None = None,
        ruling: bool = False,
        why: str | None = None,
        source: str | None = None,
        reviewer: str | None = None,
    ) -> payloads.AnswerResult:
        said = {"answer": answer, "expected": expected, "before": before, "fault": fault, "note": note}
        how = {
            "ruling": ruling or None,
            "why": why,
            "source": source,
            "reviewer": reviewer or self.client._reviewer,
        }
        return cast(
            payloads.AnswerResult, self._post("/answers", decision=decision, item=item, **said, **how)
        )

    def answer_many(
        self, answers: Iterable[Mapping[str, Any]]
    ) -> list[payloads.AnswerResult | payloads.Refusal]:
        if reviewer := self.client._reviewer:
            answers = ({**answer, "reviewer": answer.get("reviewer") or reviewer} for answer in answers)
        return self._batches("answers", answers)

    def retract(self, decision: Id, item: Id, *, reviewer: str | None = None) -> bool:
        """Remove an answer, and learn whether there was one."""
        reviewer = reviewer or self.client._reviewer
        return bool(
            self._post("/answers/retract", decision=decision, item=item, reviewer=reviewer).get("retracted")
        )

    def pin(self, decision: Id, item: Id | None = None, *, shape: str, note: str | None = None) -> list[str]:
        """Keep an agreed item, or all of a decision's, as cases. Gives their ids."""
        return list(
            self._post("/pins", decision=decision, item=item, shape=shape, note=note).get("cases", ())
        )

    def unpin(self, decision: Id, item: Id | None = None) -> int:
        return int(self._post("/pins/remove", decision=decision, item=item).get("removed", 0))

    def prune(self) -> int:
        return int(self._post("/prune").get("deleted", 0))

    def cases(self, *, unconfirmed: bool = False) -> Iterator[CaseLine | WithdrawalLine]:
        """The lines of a case file: the cases in force, and a withdrawal for each that no longer is."""
        return self._lines("/cases" + _query(unconfirmed=unconfirmed))

    def case_summary(self) -> payloads.CaseSummary:
        return cast(payloads.CaseSummary, self._request("GET", "/cases/summary"))

    def judged(self, domain: str | None = None) -> Iterator[payloads.JudgedItem]:
        return self._lines("/judged" + _query(domain=domain))

    def counts(self) -> payloads.Counts:
        return cast(payloads.Counts, self._request("GET", "/counts"))

    def ticket(
        self, decision: Id, *, viewer: Id, show_hidden: bool = False, expires_in: int | None = None
    ) -> str:
        """A ticket to a recorded decision, for the widget. `expires_in` is in seconds."""
        request = {
            "decision": decision,
            "viewer": viewer,
            "show_hidden": show_hidden,
            "expires_in": expires_in,
        }
        return str(self._post("/tickets", **request).get("ticket", ""))

    def seal(
        self,
        input: JsonObject,
        output: Json,
        *,
        viewer: Id,
        show_hidden: bool = False,
        expires_in: int | None = None,
        **details: Unpack[Details],
    ) -> str:
        """A ticket that carries the decision; nothing is stored. With DEMUR_SECRET, it needs no request."""
        from demur import tickets
        from demur.schemas import TICKET_REQUEST

        decision = complete({"input": input, "output": output, **details})
        request = {
            "decision": decision,
            "viewer": viewer,
            "show_hidden": show_hidden,
            "expires_in": expires_in,
        }
        decision["version"] = self._version
        if secrets := tickets.shared_secrets():
            return tickets.seal(tickets.claims_for(self.name, TICKET_REQUEST.read(request)), secrets[0])
        return str(self._post("/tickets", **request).get("ticket", ""))

    def _record(self, data: JsonObject, *, hurried: bool = False) -> Decision:
        """Under the version that this client declared, which in a rolling deploy is not the latest."""

        def send() -> JsonObject:
            self._declare(hurried=hurried)
            return self._request(
                "POST", "/decisions", encode({"version": self._version, **data}), hurried=hurried
            )

        try:
            reply = send()
        except NotFoundError as error:
            if error.code != NotFoundError.code or self._definition is None:
                raise
            self._version = None  # the store was restored from before this was declared
            reply = send()
        return Decision.from_reply(reply, data["output"])

    def _get_courier(self) -> "Courier":
        from demur.client.sender import Courier

        self._courier = self._courier or Courier(self)
        return self._courier

    def _declare(self, *, hurried: bool = False) -> None:
        if self._definition and self._version is None and not is_replaying():
            body = encode(self._declaration)
            self._version = self.client._transport.request("PUT", self._path, body, hurried=hurried)[
                "version"
            ]

    def _request(self, method: str, target: str, body: bytes = b"", *, hurried: bool = False) -> JsonObject:
        if is_replaying() and method != "GET":
            return {}
        self._declare(hurried=hurried)
        return self.client._transport.request(method, self._path + target, body, hurried=hurried)

    def _post(self, target: str, **fields: Json) -> JsonObject:
        return self._request(
            "POST", target, encode({n: value for n, value in fields.items() if value is not None})
        )

    def _lines(self, target: str) -> Iterator[Any]:
        self._declare()
        return self.client._transport.lines(self._path + target)

    def _batches(self, name: str, entries: Iterable[Json]) -> list[Any]:
        results: list[JsonObject] = []
        batch: list[bytes] = []
        size = 0
        for entry in entries:
            try:
                text = encode(entry)
            except InputError as error:
                results += [*self._batch(name, batch), {"error": error.problem()}]
                batch, size = [], 0
                continue
            if len(batch) == _BATCH_ENTRIES or size + len(text) > _BATCH_BYTES:
                results += self._batch(name, batch)
                batch, size = [], 0
            batch.append(text)
            size += len(text)
        return results + self._batch(name, batch)

    def _batch(self, name: str, batch: list[bytes], *, hurried: bool = False) -> list[JsonObject]:
        if not batch or is_replaying():
            return [{} for _ in batch]
        body = b'{"%s":[%s]}' % (name.encode(), b",".join(batch))
        try:
            return list(self._request("POST", f"/{name}/batch", body, hurried=hurried)["results"])
        except TooLargeError as error:
            if len(batch) == 1:
                return [{"error": error.problem()}]
        # A proxy may take less than the server does.
        half = len(batch) // 2
        return self._batch(name, batch[:half], hurried=hurried) + self._batch(
            name, batch[half:], hurried=hurried
        )


def _query(**values: object) -> str:
    given = {name: "true" if value is True else value for name, value in values.items() if value is not None}
    pairs = {name: value for name, value in given.items() if value is not False}
    return "?" + urlencode(pairs, errors="backslashreplace") if pairs else ""

"""What a ticket lets its viewer see."""

import hashlib
from dataclasses import replace

from demur import tickets
from demur.api.routing import RequestContext
from demur.domain import limits
from demur.domain.answers import Person
from demur.domain.decision import FrozenDecision, freeze
from demur.domain.errors import ExpiredError, NotFoundError
from demur.domain.inputs import public_title
from demur.domain.jsontext import JsonObject
from demur.store import answer_queries, decisions, erasure, features, secrets
from demur.store.transaction import FeatureTransaction, StoredDecision
from demur.tickets import Claims

_VOID = "The ticket's decision is no longer kept. Ask the product for a new ticket."


def open_ticket(call: RequestContext, ticket: str) -> Claims:
    """Check a ticket, and point the call at its feature."""
    with call.database.connect() as connection:
        claims = tickets.unseal(ticket, [*tickets.shared_secrets(), *secrets.every(connection)])
        call.found = features.lookup(connection, claims.feature)
    if call.found is None:
        raise NotFoundError("The ticket's feature is not declared on this server. Declare it first.")
    return claims


class Viewing:
    """`stored` is None for a sealed decision that nobody has disagreed with."""

    def __init__(self, tx: FeatureTransaction, claims: Claims) -> None:
        self.tx, self.claims = tx, claims
        self.viewer = Person(claims.viewer, is_viewer=True)
        self.decision: FrozenDecision
        if claims.sealed is None:
            self.stored = tx.find(claims.id or "")
            if self.stored is None or self.stored.seed != claims.seed:
                raise ExpiredError(_VOID, code="ticket_void")
            self.decision = self.stored
        else:
            self.decision, self.stored = self._unsealed(claims.sealed)
        if erasure.erased_since(tx.connection, (claims.viewer, self.decision.subject), claims.issued):
            raise ExpiredError(_VOID, code="ticket_void")

    def _unsealed(self, sealed: JsonObject) -> tuple[FrozenDecision, StoredDecision | None]:
        feature, connection = self.tx.feature, self.tx.connection
        version = sealed.get("version") or feature.version_at(connection, self.claims.issued)
        frozen = freeze(sealed, feature.definition(connection, version), version, limits.SEALED_BYTES)
        # A product may seal many decisions under one id, such as the date. The viewer cannot mend that
        # conflict, so this one takes an id of its own.
        digest = hashlib.sha256(
            f"{frozen.subject}{frozen.input_text}{frozen.output_text}".encode()
        ).hexdigest()
        own = f"{frozen.id[:200]}~{digest[:16]}"
        if stored := self.tx.find(own):
            return frozen, stored
        stored = self.tx.find(frozen.id)
        if stored is None or (stored.repeats(frozen) and stored.subject in (None, frozen.subject)):
            return frozen, stored
        return replace(frozen, id=own), None

    def keep(self) -> StoredDecision:
        """Store a sealed decision as if it had been recorded."""
        while self.stored is None:
            # On PostgreSQL another decision may take the id first, so the row is looked for as before.
            decisions.add(self.tx, [decisions.row_of(self.tx.feature, self.decision)])
            self.decision, self.stored = self._unsealed(self.claims.sealed or {})
        return self.stored

    def require(self, item: str | None) -> None:
        """A hidden item and one that does not exist get the same reply."""
        if item is not None and item not in self.visible():
            raise NotFoundError.at("item", "The ticket shows no such item. Use the id of one that it does.")

    def visible(self) -> list[str]:
        decision = self.decision
        if decision.parsed.status != "ok":
            return []
        shown = decision.parsed.selection or list(filter(decision.shows, decision.items))
        return shown + [
            item for item in decision.items if self.claims.show_hidden and not decision.shows(item)
        ]

    def describe(self) -> JsonObject:
        decision, definition = self.decision, self.decision.definition
        mine = answer_queries.of_person(self.tx, self.stored.pk, self.viewer) if self.stored else {}
        return {
            "kind": definition.kind,
            "verdicts": definition.verdicts,
            "hidden": definition.hidden,
            "public_rule": definition.public_rule,
            "show_hidden": self.claims.show_hidden,
            "items": [
                {
                    "item": item,
                    "title": public_title(decision.items[item]),
                    "verdict": decision.parsed.verdict(item),
                    "hidden": not decision.shows(item),
                    "mine": (said := mine.get(item))
                    and {
                        "answer": said.answer,
                        "expected": said.expected,
                        "before": said.before,
                        "note": said.note,
                    },
                }
                for item in self.visible()
            ],
        }

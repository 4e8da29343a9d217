"""Finding held items by their text, whether or not they have been answered."""

from collections.abc import Generator, Iterator

from sqlalchemy import func, or_, select

from demur.domain.evidence import texts_in
from demur.domain.queue import Ref
from demur.store.tables import decisions
from demur.store.transaction import FeatureTransaction

_PAGE_ROWS = 50


def items_with(tx: FeatureTransaction, text: str, domain: str | None) -> Generator[Ref, None, None]:
    """Yield the items that have every word of `text` somewhere in them, newest first. Case is ignored.

    An item's ids count as its text, and for the kind text so does the reply. It may read every decision.
    """
    words = text.casefold().split()
    query = select(decisions.c.pk).where(decisions.c.feature_pk == tx.feature.pk, decisions.c.status == "ok")
    if domain is not None:
        query = query.where(decisions.c.domain == domain)
    # The database can rule out most decisions, but only by words that JSON and `lower` leave as they are.
    for word in words:
        if word.isascii() and word.isalnum():
            columns = (decisions.c.input_text, decisions.c.output_text, decisions.c.id)
            query = query.where(or_(*(func.lower(column).contains(word) for column in columns)))
    query = query.order_by(decisions.c.arrived.desc(), decisions.c.pk.desc())

    with tx.connection.execute(query.execution_options(yield_per=_PAGE_ROWS)) as result:
        for page in result.scalars().partitions():
            tx.load(list(page))
            for pk in page:
                yield from _matching_items(tx, pk, words)


def _matching_items(tx: FeatureTransaction, pk: int, words: list[str]) -> Iterator[Ref]:
    decision = tx.decision_by_pk(pk)
    shared_texts = [decision.id]
    if decision.definition.kind == "text":
        shared_texts.append(decision.parsed.prose or "")
    for item, content in decision.items.items():
        item_text = " ".join([*shared_texts, *texts_in(content)]).casefold()
        if all(word in item_text for word in words):
            yield pk, item

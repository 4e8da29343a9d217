"""One item of the queue, and what this reviewer has said about it."""

from dataclasses import dataclass, fields

from demur.domain.answers import AGREED, DISAGREED, Answer
from demur.domain.case import UNJUDGED
from demur.domain.jsontext import JsonObject


def answer_of(data: JsonObject) -> Answer:
    """A reviewer's answer, or a viewers' report, as the queue gives it."""
    said = {field.name: data[field.name] for field in fields(Answer) if field.name in data}
    return Answer(**{"answer": DISAGREED, **said})


@dataclass(frozen=True)
class Standing:
    """The reviewer's answer to an item, if any, and the shape under which it is pinned."""

    answer: Answer | None = None
    pin: str | None = None

    @property
    def said(self) -> str | None:
        return self.answer.answer if self.answer else None

    @property
    def note(self) -> str | None:
        return self.answer.note if self.answer else None

    @property
    def explicit(self) -> bool:
        return self.said in (AGREED, DISAGREED)


class Entry:
    def __init__(self, row: JsonObject, decision: JsonObject) -> None:
        self.row = row
        self.decision = decision
        self.key = {"decision": row["decision"], "item": row["item"]}
        self.title: str = row["title"]
        self.why: str = row["why"]
        self.verdict: str | None = row["verdict"]
        self.reports: list[JsonObject] = row["reports"]  # the commonest first
        self.selection: dict[str, str] = {pick["item"]: pick["title"] for pick in decision["selection"]}

        self.standing = Standing(answer_of(row["mine"]) if row["mine"] else None, row["pin"])
        self.saved = self.standing  # what the store has acknowledged
        self.unsaved = 0  # writes on their way
        self.handled = False  # in this sitting
        self.draft: str | None = None  # a note that waits for an answer to carry it
        self.contested = self.why == "contested"
        self.gone = False  # pruned or erased since the queue was read

    @property
    def verdict_name(self) -> str:
        return UNJUDGED if self.verdict is None else self.verdict

    @property
    def note(self) -> str | None:
        return self.draft or self.standing.note

    @property
    def ahead(self) -> dict[str, str]:
        """The selected items that this one could be said to belong before."""
        if self.row["item"] not in self.selection:
            return {}
        place = list(self.selection).index(self.row["item"])
        return dict(list(self.selection.items())[:place])


def entries_of(queue: JsonObject) -> list[Entry]:
    return [Entry(row, queue["decisions"][row["decision"]]) for row in queue["items"]]

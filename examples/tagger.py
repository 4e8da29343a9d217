"""A tagger that is a method, and takes a Pydantic model. The ticket is invented."""

from datetime import UTC, datetime
from typing import Literal

from openai import OpenAI
from pydantic import BaseModel

import demur
from demur_cli import review

PROMPT = "Give this support ticket every tag that applies."

Tag = Literal["billing", "bug", "urgent"]


class Ticket(BaseModel):
    body: str
    opened: datetime


class Tags(BaseModel):
    tags: list[Tag]


class Tagger:
    def __init__(self, model: str = "gpt-5-mini") -> None:
        self.client = OpenAI()
        self.model = model

    @demur.watch("tickets", rule=PROMPT)
    def tag(self, subject: str, ticket: Ticket) -> list[Tag] | None:
        completion = self.client.chat.completions.parse(
            model=self.model,
            messages=[
                {"role": "system", "content": PROMPT},
                {"role": "user", "content": f"{subject} ({ticket.opened:%A})\n{ticket.body}"},
            ],
            response_format=Tags,
        )
        parsed = completion.choices[0].message.parsed
        return parsed.tags if parsed else None  # a refusal is a failure, and not "no tags"


tagger = Tagger()

if __name__ == "__main__":
    ticket = Ticket(body="We cannot pay wages until this is refunded.", opened=datetime.now(UTC))
    print(tagger.tag("Charged twice", ticket))
    review(tagger.tag.feature)

"""A classifier with structured output. The papers are invented."""

from enum import Enum

from openai import OpenAI
from pydantic import BaseModel

import demur
from demur_cli import review

PROMPT = "Say whether I should read this paper. I work on how misinformation spreads."

client = OpenAI()


class Action(Enum):
    read = "read"
    skip = "skip"


class Triage(BaseModel):
    reasoning: str
    action: Action


@demur.watch("papers", rule=PROMPT, verdict="action", reason="reasoning", hidden=[Action.skip])
def triage(title: str, abstract: str) -> Triage | None:
    completion = client.chat.completions.parse(
        model="gpt-5-mini",
        messages=[{"role": "system", "content": PROMPT}, {"role": "user", "content": f"{title}\n{abstract}"}],
        response_format=Triage,
    )
    return completion.choices[0].message.parsed


if __name__ == "__main__":
    print(triage("Rumours in group chats", "We follow 900 forwarded messages through 40 family groups."))
    review(triage.feature)

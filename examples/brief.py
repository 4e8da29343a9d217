"""A daily brief that picks, orders and writes, with buttons for its reader. The items are invented."""

from openai import OpenAI
from pydantic import BaseModel

import demur
from demur_cli import review

PROMPT = "Pick what this person must see today, the most urgent first, and write two sentences about it."

client = OpenAI()


class User(BaseModel):
    id: str
    role: str


class Item(BaseModel):
    id: str
    title: str


class Brief(BaseModel):
    ids: list[str]
    text: str


@demur.watch("brief", rule=PROMPT, items="items", selection="ids", prose="text", subject="user")
def brief(user: User, items: list[Item]) -> Brief | None:
    listed = "\n".join(f"{item.id}: {item.title}" for item in items)
    completion = client.chat.completions.parse(
        model="gpt-5-mini",
        messages=[
            {"role": "system", "content": PROMPT},
            {"role": "user", "content": f"{user.role}\n{listed}"},
        ],
        response_format=Brief,
    )
    return completion.choices[0].message.parsed


USER = User(id="user-42", role="Runs the billing team")
ITEMS = [
    Item(id="lunch", title="Lunch has moved to noon"),
    Item(id="cards", title="Card payments are failing"),
]


def brief_and_ticket(user: User, items: list[Item]) -> tuple[Brief | None, str]:
    """Return what a page needs. With the ticket, the widget also lists what the brief left out."""
    with demur.recording() as decisions:
        result = brief(user, items)
    return result, brief.feature.ticket(decisions[-1].id, viewer=user.id, show_hidden=True)


if __name__ == "__main__":
    print(brief(USER, ITEMS))
    review(brief.feature)

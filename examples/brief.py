"""A daily brief that picks, orders and writes, with buttons for its reader. The items are invented."""

from html import escape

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


def page(user: User, items: list[Item]) -> str:
    """Return the brief as HTML, with "Not right?" on each item and "Something missing?" below them."""
    with demur.recording() as decisions:
        result = brief(user, items)
    if result is None:
        return "<p>There is no brief today.</p>"
    ticket = brief.feature.ticket(decisions[-1].id, viewer=user.id, show_hidden=True)
    titles = {item.id: item.title for item in items}
    lines = [
        f'<li>{escape(titles[id])} <demur-button item="{escape(id)}"></demur-button></li>'
        for id in result.ids
        if id in titles
    ]
    missing = "<li><demur-button></demur-button></li>"
    return f'<p>{escape(result.text)}</p><ol data-demur-ticket="{ticket}">{"".join(lines)}{missing}</ol>'


if __name__ == "__main__":
    print(brief(USER, ITEMS))
    review(brief.feature)

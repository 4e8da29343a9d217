"""Small invented mornings, and the steps that the review's tests share."""

import re
from contextlib import contextmanager

from demur_cli.review_ui.lists import ReviewQuery
from demur_cli.review_ui.run import run_review
from demur_cli.terminal.text import clip
from support.terminal import Terminal

RULE = "Comment when the thread asks something that I can answer."
VERDICTS = ["comment", "upvote", "skip"]
QUESTION = "By the rule, what should this have been?"
END = "That is the whole list."


def declare(client, name="threads", verdicts=VERDICTS, hidden=("skip",), rule=RULE):
    return client.feature(name, verdicts=list(verdicts), hidden=list(hidden), rule=rule)


def record(feature, count=3, *, id="today", verdict="comment", context=None, **fields):
    """Record items t1, t2… with one verdict and rising confidence, so that the queue keeps their order."""
    items = [{"id": f"t{n}", "title": f"Thread {n}", **fields} for n in range(1, count + 1)]
    verdicts = {item["id"]: {"verdict": verdict, "confidence": n / 100} for n, item in enumerate(items, 50)}
    decision = feature.record(
        id=id, input={"context": context, "items": items}, output={"verdicts": verdicts}
    )
    assert decision.status == "ok"


def record_brief(client, **output):
    """Record a selection of a, b and c, which leaves out d."""
    brief = client.feature("brief", kind="selection", rule="Most urgent first.")
    items = [
        {"id": id, "title": title}
        for id, title in zip("abcd", ["Ash", "Birch", "Cedar", "Date"], strict=True)
    ]
    brief.record(id="today", input={"items": items}, output={"selection": ["a", "b", "c"], **output})
    return brief


def report(feature, viewer, item, **answer):
    """Send a viewer's disagreement, as the widget does."""
    ticket = feature.ticket("today", viewer=viewer, show_hidden=True)
    body = {"ticket": ticket, "item": item, "answer": "disagreed", **answer}
    reply = feature.client.wsgi_app().test_client().post("/widget/v1/answers", json=body)
    assert reply.status_code == 200, reply.text


def cases(feature):
    return [line for line in feature.cases() if "withdraws" not in line]


def checks(feature):
    return [check for case in cases(feature) for check in case["checks"]]


def said(feature):
    """List the cases' checks, each as its values without the item."""
    return [tuple(value for key, value in check.items() if key != "item") for check in checks(feature)]


def should_be(item, verdict):
    return {"op": "verdict", "item": item, "is": verdict}


def asked(feature, **query):
    """List the ids of the items in the queue."""
    return [row["item"] for row in feature.queue(**query)["items"]]


def done(number):
    """Match the progress bar when this many items are handled."""
    return re.compile(rf"[─━] +{number} of \d+$", re.M)


@contextmanager
def reviewing(*arguments, **options):
    """Run `demur review`, and wait for its first screen."""
    with Terminal("review", *arguments, **options) as terminal:
        terminal.wait_for(done(0))
        yield terminal


def disagree(terminal, digit, until="Kept as a case"):
    terminal.press("x", until=QUESTION)
    terminal.press(digit, until=until)


def go_to(terminal, title):
    """Move down the list to the row that matches `title`."""
    while not re.search(rf"▌.*{title}", terminal.text):
        number = int(re.search(r"─ Item (\d+)", terminal.text)[1])
        terminal.press("j", until=f"─ Item {number + 1} ")


def leave(terminal, key="q", code=0):
    """End the review with a key, and return what it leaves on the screen."""
    terminal.press(key)
    assert terminal.wait_for_exit() == code, terminal.text
    return terminal.text


def outcome(*arguments, code=0, **options):
    """Run a review that opens no screen, and return what it prints."""
    with Terminal("review", *arguments, size=(200, 24), **options) as terminal:
        assert terminal.wait_for_exit() == code, terminal.text
        return terminal.text


class Keys:
    """Presses keys on a review's screen inside this process, which is far cheaper than a terminal."""

    def __init__(self, screen):
        self.screen = screen

    def press(self, *keys):
        """Press keys, wait until the store has answered, and return the text on a screen of 80x24."""
        for key in keys:
            self.screen.draw(78, 24)
            self.screen.press(key)
        assert self.screen.session.sender.flush(60)
        lines = self.screen.draw(78, 24)
        assert len(lines) == 24
        return "\n".join("".join(text for _, text in clip(line, 78)) for line in lines)


def review_with(feature, steps, **query):
    """Review in this process, calling `steps` with a function that presses keys. Return the summary."""
    result = run_review(feature, ReviewQuery(**query), drive=lambda screen: steps(Keys(screen).press))
    assert result.summary.items
    assert result.refusals == []
    return result.summary


def pressing(feature, *keys, **query):
    """Review in this process with these keys, and return the last screen."""
    screens = []
    review_with(feature, lambda press: screens.append(press(*keys)), **query)
    return screens[0]


def record_scale(client, verdicts="12345", verdict="5", ordered=True):
    judge = client.feature("judge", verdicts=list(verdicts), ordered=ordered, rule="5 is flawless.")
    record(judge, 2, verdict=verdict)
    return judge


FIELDS = {
    "team": {"choices": ["billing", "tech"]},
    "tags": {"choices": ["refund", "urgent", "bug"], "many": True},
    "total": {"type": "number"},
    "paid": {},
    "names": {"many": True},
}


def record_invoice(client):
    invoices = client.feature("invoices", fields=FIELDS, rule="Read the invoice.")
    values = {"team": "billing", "tags": ["refund"], "total": 41.5, "paid": False, "names": ["Ada"]}
    items = [{"id": "t1", "title": "Invoice 7", "text": "Total: 14.50. Urgent."}]
    invoices.record(id="today", input={"items": items}, output={"fields": {"t1": values}})
    return invoices


def record_reply(client, prose="Refunds take 30 days, and cost $5.", **details):
    chat = client.feature("chat", kind="text", rule="Answer from the sources.")
    items = [{"id": "t1", "title": "How long does a refund take?"}]
    chat.record(id="today", input={"items": items}, output={"prose": prose}, **details)
    return chat


TOOLS = {
    "find_order": ["order_id"],
    "cancel_order": ["order_id"],
    "send_mail": ["to", "copies"],
    "refund": ["order_id", "amount"],
}
CALLS = [
    {"tool": "find_order", "arguments": {"order_id": "A1"}, "result": {"status": "delivered", "total": 20}},
    {"tool": "cancel_order", "arguments": {"order_id": "A1"}, "result": "Cancelled."},
    {"tool": "send_mail", "arguments": {"to": "ada@shop.example", "copies": 2}, "error": "OSError: no route"},
]


def record_agent(client, calls=CALLS, count=1):
    """Record turns of a support agent. The first has the id "today"."""
    support = client.feature("support", kind="text", tools=TOOLS, rule="Ask before you cancel.")
    made = [{"tool": call["tool"], "arguments": call["arguments"]} for call in calls]
    for number in range(count):
        history = [{"role": "user", "content": f"Hello {number}"}, {"role": "assistant", "content": "Hello."}]
        item = {"id": "t1", "message": "My lamp arrived broken."}
        support.record(
            id=f"today{number or ''}",
            input={"items": [item], "context": {"history": history, "tool_results": calls}},
            output={"prose": "Done, I have sorted that out for you.", "calls": made},
        )
    return support


RICH = {
    "team": {"choices": ["billing", "tech"]},
    "urgency": {"choices": [1, 2, 3, 4, 5], "ordered": True},
    "steps": {},
    "reply": {"type": "text"},
    "lines": {},
    "due": {"type": "date"},
}
PEN = {"name": "Pen", "amount": 2.5, "shipped": "2026-02-28"}
INK = {"name": "Ink", "amount": 9, "shipped": None}


def record_rich(client, **changes):
    tickets = client.feature("tickets", fields=RICH, rule="Route, score, plan and answer.")
    values = {"team": "tech", "urgency": 4, "steps": ["log", "ask", "fix"], "reply": "We will fix it today."}
    values |= {"lines": [PEN, INK], "due": "2026-12-31", **changes}
    tickets.record({"items": [{"id": "t1", "title": "No ink"}]}, {"fields": {"t1": values}}, id="today")
    return tickets

"""One invented morning of forum threads: what a model was given, and what it said. It has made mistakes."""

from typing import NamedTuple

from demur import Client, Feature

RULE = """\
Comment on an unanswered question about queues, retries or Postgres.
Upvote a solid write-up on those topics.
Skip all else, and anything that is selling."""

READER = "Maintains a job queue on Postgres. Has ten minutes a morning."


class Thread(NamedTuple):
    """A forum thread, what the model said of it, and how the demo answers."""

    id: str
    title: str
    text: str
    replies: int
    verdict: str
    confidence: float
    reason: str
    tip: str  # The coaching that a newcomer sees in a terminal.
    keys: str  # What the script presses.
    remark: str  # Why it presses that.


def _off_topic(id: str, title: str, text: str, replies: int) -> Thread:
    """Make a thread that the model was right to hide."""
    return Thread(
        id=id,
        title=title,
        text=text,
        replies=replies,
        verdict="skip",
        confidence=0.97,
        reason="Off topic.",
        tip="Hidden items are checked too. Press a, or D to defer all that is left.",
        keys="a",
        remark="Rightly hidden.",
    )


THREADS = [
    Thread(
        id="t1",
        title="Two workers keep picking up the same job. What am I missing?",
        text=(
            "I SELECT the oldest pending row and then UPDATE it to running. Under load, about one job in "
            "five hundred runs twice. Do I need a lock on the whole table?"
        ),
        replies=0,
        verdict="comment",
        confidence=0.93,
        reason="An unanswered question about claiming jobs in Postgres.",
        tip="You passed this over for lack of time. The model was right, so press a.",
        keys="a",
        remark="Passed over for lack of time. The model followed the rule, so this is no case.",
    ),
    Thread(
        id="t2",
        title="How we made retries 10x smarter (and you can too)",
        text=(
            "Retries are hard. That is why we built Retryly, the resilience platform for modern teams. "
            "Book a call this week and get three months free."
        ),
        replies=1,
        verdict="upvote",
        confidence=0.58,
        reason="A write-up on retry strategies.",
        tip="This one is an advert. Press x to see the rule, then choose a verdict.",
        keys="x3",
        remark="An advert, and the rule says to skip those.",
    ),
    Thread(
        id="t3",
        title="Is exponential backoff still worth it behind a service mesh?",
        text="The mesh already retries twice. Half my team wants to delete our own backoff code.",
        replies=6,
        verdict="comment",
        confidence=0.66,
        reason="A question about retries.",
        tip="Are those six replies any good? If you cannot tell, Enter defers.",
        keys="d",
        remark="Cannot tell without reading the replies. Deferring asserts nothing.",
    ),
    Thread(
        id="t4",
        title="What a year of running 40M jobs a day on Postgres taught us",
        text=(
            "Vacuum settings, one partial index that did most of the work, and the outage that made us "
            "partition the table. With query plans and graphs."
        ),
        replies=31,
        verdict="upvote",
        confidence=0.94,
        reason="A detailed write-up on queues in Postgres.",
        tip="Right, and typical. Press a, or keep it as a case with p and then 6.",
        keys="p6",
        remark="Right, and typical. Pinned, so that a prompt which skips everything cannot pass.",
    ),
    Thread(
        id="t5",
        title="I am so done with our billing service",
        text=(
            "Third night in a row. The payment call times out, we try again, and the customer is charged "
            "twice. How does anyone retry a payment safely? I will take any pointer."
        ),
        replies=0,
        verdict="skip",
        confidence=0.54,
        reason="A complaint about work.",
        tip="The model hid this. Read to the end, though: should it have? Press x.",
        keys="x1",
        remark="Hidden as a complaint, but it ends in an unanswered question about retries.",
    ),
    _off_topic(
        "t6", "Show us your desk, winter edition", "Two monitors, one cat, no room for the keyboard.", 112
    ),
    _off_topic("t7", "Which CSS framework for an admin panel?", "Five users. It only has to work.", 14),
    _off_topic("t8", "Who is hiring this month?", "Post the role, the stack and the salary range.", 87),
    _off_topic("t9", "Tabs won. Here is the data.", "I counted the indents in ten thousand projects.", 240),
    _off_topic("t10", "A good keyboard for sore wrists?", "Split or not, as long as it is quiet.", 35),
    _off_topic("t11", "The meetup has moved to Thursday", "Same room, same pizza.", 3),
]


def record_morning(client: Client) -> Feature:
    """Record the threads, one action and one failed call, and return their feature."""
    feature = client.feature("threads", verdicts=["comment", "upvote", "skip"], hidden=["skip"], rule=RULE)
    items = []
    verdicts = {}
    for thread in THREADS:
        items.append({"id": thread.id, "title": thread.title, "text": thread.text, "replies": thread.replies})
        verdicts[thread.id] = {
            "verdict": thread.verdict,
            "confidence": thread.confidence,
            "reason": thread.reason,
        }
    feature.record(
        id="backend",
        domain="backend forum",
        input={"context": READER, "items": items},
        output={"verdicts": verdicts},
    )
    feature.acted("backend", "t1", did="skip")
    feature.record(
        id="databases",
        domain="databases forum",
        input={"context": READER, "items": [{"id": "d1", "title": "LISTEN/NOTIFY or polling for a queue?"}]},
        output={"error": "The model did not answer within 30 seconds."},
    )
    return feature

"""One invented morning of forum threads: what a model was given, and what it said. It has made mistakes."""

from typing import NamedTuple

from demur import Client, Feature

RULE = """\
Comment on an unanswered question about queues, retries or Postgres.
Upvote a solid write-up on those topics.
Skip all else, and anything that is selling."""

READER = "Maintains a job queue on Postgres. Has ten minutes a morning."


class Thread(NamedTuple):
    id: str
    title: str
    text: str
    replies: int
    verdict: str
    confidence: float
    reason: str
    tip: str  # for a newcomer at the terminal
    keys: str  # what the scripted reviewer presses
    remark: str  # and why


def _dull(id: str, title: str, text: str, replies: int) -> Thread:
    tip = "Hidden items are checked too. Press a, or D to defer all that is left."
    return Thread(id, title, text, replies, "skip", 0.97, "Off topic.", tip, "a", "Rightly hidden.")


THREADS = [
    Thread(
        "t1",
        "Two workers keep picking up the same job. What am I missing?",
        "I SELECT the oldest pending row and then UPDATE it to running. Under load, about one job in "
        "five hundred runs twice. Do I need a lock on the whole table?",
        0, "comment", 0.93, "An unanswered question about claiming jobs in Postgres.",
        "You passed this over for lack of time. The model was right, so press a.",
        "a", "Passed over for lack of time. The model followed the rule, so this is no case.",
    ),
    Thread(
        "t2",
        "How we made retries 10x smarter (and you can too)",
        "Retries are hard. That is why we built Retryly, the resilience platform for modern teams. "
        "Book a call this week and get three months free.",
        1, "upvote", 0.58, "A write-up on retry strategies.",
        "This one is an advert. Press x to see the rule, then choose a verdict.",
        "x3", "An advert, and the rule says to skip those.",
    ),
    Thread(
        "t3",
        "Is exponential backoff still worth it behind a service mesh?",
        "The mesh already retries twice. Half my team wants to delete our own backoff code.",
        6, "comment", 0.66, "A question about retries.",
        "Are those six replies any good? If you cannot tell, Enter defers.",
        "d", "Cannot tell without reading the replies. Deferring asserts nothing.",
    ),
    Thread(
        "t4",
        "What a year of running 40M jobs a day on Postgres taught us",
        "Vacuum settings, one partial index that did most of the work, and the outage that made us "
        "partition the table. With query plans and graphs.",
        31, "upvote", 0.91, "A detailed write-up on queues in Postgres.",
        "Right, and typical. Press a, or keep it as a case with p and then 6.",
        "p6", "Right, and typical. Pinned, so that a prompt which skips everything cannot pass.",
    ),
    Thread(
        "t5",
        "I am so done with our billing service",
        "Third night in a row. The payment call times out, we try again, and the customer is charged "
        "twice. How does anyone retry a payment safely? I will take any pointer.",
        0, "skip", 0.54, "A complaint about work.",
        "The model hid this. Read to the end, though: should it have? Press x.",
        "x1", "Hidden as a complaint, but it ends in an unanswered question about retries.",
    ),
    _dull("t6", "Show us your desk, winter edition", "Two monitors, one cat, no room for the keyboard.", 112),
    _dull("t7", "Which CSS framework for an admin panel?", "Five users. It only has to work.", 14),
    _dull("t8", "Who is hiring this month?", "Post the role, the stack and the salary range.", 87),
    _dull("t9", "Tabs won. Here is the data.", "I counted the indents in ten thousand projects.", 240),
    _dull("t10", "A good keyboard for sore wrists?", "Split or not, as long as it is quiet.", 35),
    _dull("t11", "The meetup has moved to Thursday", "Same room, same pizza.", 3),
]  # fmt: skip


def record_morning(client: Client) -> Feature:
    feature = client.feature("threads", verdicts=["comment", "upvote", "skip"], hidden=["skip"], rule=RULE)
    items = [{"id": t.id, "title": t.title, "text": t.text, "replies": t.replies} for t in THREADS]
    verdicts = {t.id: {"verdict": t.verdict, "confidence": t.confidence, "reason": t.reason} for t in THREADS}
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

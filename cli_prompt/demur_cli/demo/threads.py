"""`demur demo`: one invented morning of forum threads, its review, and the cases that it gives."""

import textwrap
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple

import demur
from demur_cli.demo import show_cases, temporary_store
from demur_cli.output import print_out
from demur_cli.review_ui.lists import ReviewQuery
from demur_cli.review_ui.run import print_summary, run_review
from demur_cli.review_ui.screen import ReviewScreen
from demur_cli.terminal import screen

RULE = """\
Comment on an unanswered question about queues, retries or Postgres.
Upvote a solid write-up on those topics.
Skip all else, and anything that is selling."""

READER = "Maintains a job queue on Postgres. Has ten minutes a morning."
_ITEMS_TO_ASK = 7
_OWN_FEATURE = """\
  @demur.watch("threads", rule=RULE, items="threads", verdict="action")
  def judge(threads: list[Thread], reader: str) -> list[Judgement]: ...

Each call is then recorded, and this asks you about them: demur review threads
Or start from a log that you already have: demur import --help"""


@dataclass
class Thread:
    """A forum thread, as the model is given it."""

    id: str
    title: str
    text: str
    replies: int


@dataclass
class Judgement:
    """What the model says of a thread."""

    action: Literal["comment", "upvote", "skip"]
    confidence: float
    why: str


class _Scene(NamedTuple):
    """A thread, what the invented model says of it, and how the demo answers. The defaults are off topic."""

    thread: Thread
    judgement: Judgement = Judgement("skip", 0.97, "Off topic.")
    tip: str = "Hidden items are checked too. Press a, or D to defer all that is left."  # For a newcomer.
    keys: str = "a"  # What the script presses.


_SCENES = [
    _Scene(
        Thread(
            "t1",
            "Two workers keep picking up the same job. What am I missing?",
            "I SELECT the oldest pending row and then UPDATE it to running. Under load, about one job in "
            "five hundred runs twice. Do I need a lock on the whole table?",
            replies=0,
        ),
        Judgement("comment", 0.93, "An unanswered question about claiming jobs in Postgres."),
        tip="You passed this over for lack of time. The model was right, so press a.",
    ),
    _Scene(
        Thread(
            "t2",
            "How we made retries 10x smarter (and you can too)",
            "Retries are hard. That is why we built Retryly, the resilience platform for modern teams. "
            "Book a call this week and get three months free.",
            replies=1,
        ),
        Judgement("upvote", 0.58, "A write-up on retry strategies."),
        tip="This one is an advert. Press x to see the rule, then choose a verdict.",
        keys="x3",
    ),
    _Scene(
        Thread(
            "t3",
            "Is exponential backoff still worth it behind a service mesh?",
            "The mesh already retries twice. Half my team wants to delete our own backoff code.",
            replies=6,
        ),
        Judgement("comment", 0.66, "A question about retries."),
        tip="Are those six replies any good? If you cannot tell, Enter defers.",
        keys="d",
    ),
    _Scene(
        Thread(
            "t4",
            "What a year of running 40M jobs a day on Postgres taught us",
            "Vacuum settings, one partial index that did most of the work, and the outage that made us "
            "partition the table. With query plans and graphs.",
            replies=31,
        ),
        Judgement("upvote", 0.94, "A detailed write-up on queues in Postgres."),
        tip="Right, and typical. Press a, or keep it as a case with p and then 6.",
        keys="p6",
    ),
    _Scene(
        Thread(
            "t5",
            "I am so done with our billing service",
            "Third night in a row. The payment call times out, we try again, and the customer is charged "
            "twice. How does anyone retry a payment safely? I will take any pointer.",
            replies=0,
        ),
        Judgement("skip", 0.54, "A complaint about work."),
        tip="The model hid this. Read to the end, though: should it have? Press x.",
        keys="x1",
    ),
    _Scene(Thread("t6", "Show us your desk, winter edition", "Two monitors and one cat.", 112)),
    _Scene(Thread("t7", "Which CSS framework for an admin panel?", "Five users. It only has to work.", 14)),
    _Scene(Thread("t8", "Who is hiring this month?", "Post the role, the stack and the salary range.", 87)),
    _Scene(Thread("t9", "The meetup has moved to Thursday", "Same room, same pizza.", 3)),
]
THREADS = [scene.thread for scene in _SCENES]
_SCENE_BY_ID = {scene.thread.id: scene for scene in _SCENES}


def play() -> None:
    """Record the invented morning, review it and print its cases. Without a terminal, a script answers."""
    with temporary_store(_OWN_FEATURE) as client:
        feature = _record_morning(client)
        result = run_review(feature, ReviewQuery(limit=_ITEMS_TO_ASK), _answer)
        print_summary(result.summary, ReviewQuery())
        if result.summary.unsaved or result.refusals:
            raise demur.UnavailableError("The demo could not save every answer, for the reason above.")
        show_cases(feature)


def _record_morning(client: demur.Client) -> demur.Feature:
    """Make one call that works and one that fails, pass over a thread, and return their feature."""

    @demur.watch(
        "threads",
        rule=RULE,
        items="threads",
        verdict="action",
        confidence="confidence",
        reason="why",
        hidden=["skip"],
        client=client,
    )
    def judge(threads: list[Thread], reader: str) -> list[Judgement]:
        if threads[0].id not in _SCENE_BY_ID:
            raise TimeoutError("The model did not answer within 30 seconds.")
        return [_SCENE_BY_ID[thread.id].judgement for thread in threads]

    with demur.recording(id="backend", domain="backend forum"):
        judge(THREADS, READER)
    with demur.recording(id="databases", domain="databases forum"), suppress(TimeoutError):
        judge([Thread("d1", "LISTEN/NOTIFY or polling for a queue?", "We poll each second.", 2)], READER)
    judge.feature.flush()
    judge.feature.acted("backend", "t1", did="skip")
    return judge.feature


def _answer(review_screen: ReviewScreen) -> None:
    """Show the review with its tips. Without a terminal, press its keys and print what was pressed."""
    if screen.has_terminal():
        review_screen.tips = {scene.thread.id: scene.tip for scene in _SCENES}
        screen.run(review_screen)
        return
    print_out("There is no terminal, so this is a scripted morning. In one, you answer yourself.")
    print_out("A model has sorted some invented forum threads by this rule:\n")
    print_out(textwrap.indent(RULE, "  ") + "\n")
    session = review_screen.session
    while not session.at_end:
        item = session.current
        scene = _SCENE_BY_ID[item.id]
        for key in scene.keys:
            review_screen.press(key)
        print_out(item.title)
        print_out(f"  model: {item.verdict}")
        print_out(f"  {scene.tip}")
        print_out(f"  pressed {' '.join(scene.keys)}: {item.state.answer_value}\n")
    review_screen.press("enter")

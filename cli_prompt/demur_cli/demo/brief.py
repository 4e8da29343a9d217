"""One invented morning: what came in overnight, and what a model chose from it. It has made some mistakes."""

from dataclasses import dataclass

RULE = "Include what needs you today, the most urgent first."
READER = "Runs engineering at a small online shop."


@dataclass
class Message:
    """Something that came in overnight."""

    id: str
    source: str
    title: str
    summary: str


@dataclass
class Brief:
    """The ids of the messages that the reader is shown, in order."""

    ids: list[str]


def choose(messages: list[Message], reader: str) -> Brief:
    """Stand in for the call to a model."""
    return Brief(["outage", "offsite", "contract", "interview"])


MESSAGES = [
    Message(
        "outage",
        "Alerts",
        "Checkout errors have tripled since 05:40",
        "About one card payment in twelve is failing. Last night's release is the suspect.",
    ),
    Message(
        "offsite",
        "Mail",
        "Vote for the spring offsite venue",
        "Three places are on the shortlist, and one has a sauna. The poll closes in three weeks.",
    ),
    Message(
        "contract",
        "Mail",
        "The courier contract needs your signature by noon",
        "Legal has cleared it. After noon the quoted rates lapse, and the new ones are 9% higher.",
    ),
    Message(
        "interview",
        "Calendar",
        "Today's interview has moved to 14:30",
        "The candidate's train was cancelled. It now overlaps your planning meeting.",
    ),
    Message(
        "certificate",
        "Alerts",
        "The shop's TLS certificate expires tonight",
        "Automatic renewal has failed three times, and the ticket is assigned to you.",
    ),
    Message("expenses", "Mail", "Last month's expenses were approved", "They will be paid with your salary."),
    Message("lift", "Chat", "The east lift is out of service next week", "The west lift is not affected."),
    Message("typo", "Code", "A typo in the help centre was fixed", "Merged by its author."),
    Message("roadmap", "Docs", "Two new comments on next year's roadmap", "Neither mentions you."),
    Message("backup", "Alerts", "The nightly backup finished", "It took 41 minutes, as usual."),
    Message("webinar", "Mail", "Webinar: ten trends in warehouse robotics", "An invitation from a supplier."),
    Message("mug", "Chat", "Has anyone seen a green mug?", "Last seen in the third-floor kitchen."),
]

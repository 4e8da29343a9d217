"""One invented morning: what a model was given, and what it chose. It has made some mistakes."""

from typing import NamedTuple

from demur.domain.jsontext import JsonObject

RULE = "Include what needs you today, the most urgent first."


class _Message(NamedTuple):
    """Something that came in overnight, with the score that the model gave it."""

    id: str
    source: str
    title: str
    summary: str
    score: float


_MESSAGES = [
    _Message(
        "outage",
        "Alerts",
        "Checkout errors have tripled since 05:40",
        "About one card payment in twelve is failing. Last night's release is the suspect.",
        0.97,
    ),
    _Message(
        "offsite",
        "Mail",
        "Vote for the spring offsite venue",
        "Three places are on the shortlist, and one has a sauna. The poll closes in three weeks.",
        0.71,
    ),
    _Message(
        "contract",
        "Mail",
        "The courier contract needs your signature by noon",
        "Legal has cleared it. After noon the quoted rates lapse, and the new ones are 9% higher.",
        0.68,
    ),
    _Message(
        "interview",
        "Calendar",
        "Today's interview has moved to 14:30",
        "The candidate's train was cancelled. It now overlaps your planning meeting.",
        0.64,
    ),
    _Message(
        "certificate",
        "Alerts",
        "The shop's TLS certificate expires tonight",
        "Automatic renewal has failed three times, and the ticket is assigned to you.",
        0.46,
    ),
    _Message(
        "expenses", "Mail", "Last month's expenses were approved", "They will be paid with your salary.", 0.31
    ),
    _Message(
        "lift", "Chat", "The east lift is out of service next week", "The west lift is not affected.", 0.24
    ),
    _Message("typo", "Code", "A typo in the help centre was fixed", "Merged by its author.", 0.18),
    _Message("roadmap", "Docs", "Two new comments on next year's roadmap", "Neither mentions you.", 0.17),
    _Message("backup", "Alerts", "The nightly backup finished", "It took 41 minutes, as usual.", 0.09),
    _Message(
        "webinar", "Mail", "Webinar: ten trends in warehouse robotics", "An invitation from a supplier.", 0.05
    ),
    _Message("mug", "Chat", "Has anyone seen a green mug?", "Last seen in the third-floor kitchen.", 0.03),
]

INPUT: JsonObject = {
    "context": {"reader": "Runs engineering at a small online shop."},
    "items": [
        {"id": message.id, "source": message.source, "title": message.title, "summary": message.summary}
        for message in _MESSAGES
    ],
}
OUTPUT: JsonObject = {
    "selection": ["outage", "offsite", "contract", "interview"],
    "scores": {message.id: message.score for message in _MESSAGES},
}

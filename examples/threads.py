"""A judge of a morning's threads, all in one call. The threads are invented."""

import json
from dataclasses import asdict, dataclass
from typing import Literal

from openai import OpenAI
from pydantic import BaseModel

import demur
from demur_cli import review

PROMPT = "For each thread, say whether this reader should comment, upvote or skip. Comment only to help."

client = OpenAI()


@dataclass
class Thread:
    id: str
    title: str
    replies: int


@dataclass
class Profile:
    knows: list[str]


class Judgement(BaseModel):
    id: str
    why: str
    action: Literal["comment", "upvote", "skip"]


class Morning(BaseModel):
    judgements: list[Judgement]


@demur.watch("threads", rule=PROMPT, items="threads", verdict="action", reason="why", hidden=["skip"])
def judge(threads: list[Thread], reader: Profile) -> list[Judgement] | None:
    morning = {"reader": asdict(reader), "threads": [asdict(thread) for thread in threads]}
    completion = client.chat.completions.parse(
        model="gpt-5-mini",
        messages=[{"role": "system", "content": PROMPT}, {"role": "user", "content": json.dumps(morning)}],
        response_format=Morning,
    )
    parsed = completion.choices[0].message.parsed
    return parsed.judgements if parsed else None


if __name__ == "__main__":
    threads = [Thread("t1", "Retries double my bill", 0), Thread("t2", "Which queue survives a restart?", 2)]
    for judgement in judge(threads, Profile(knows=["retries", "queues"])) or []:
        if judgement.action != "skip":
            print(judgement.action, judgement.id)
    review(judge.feature)

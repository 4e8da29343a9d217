"""A newsletter's scorer: untyped, on a class, and reading a table. The articles are invented."""

import json

from openai import OpenAI

import demur
from demur_cli import review

PROMPT = "Score each article from 1 to 5 for this reader. Reply with a JSON object from URL to score."

INTERESTS = {"ada": "Databases, and how they fail."}  # stands for a table


class Scorer:
    def __init__(self, model):
        self.client = OpenAI()
        self.model = model

    @demur.watch(
        "letter",
        rule=PROMPT,
        items="articles",
        id="url",
        verdicts=[1, 2, 3, 4, 5],
        ordered=True,
        hidden=[1, 2, 3],
        subject="reader_id",
    )
    def score(self, reader_id, articles):
        interests = demur.keep("interests", lambda: INTERESTS[reader_id])
        completion = self.client.chat.completions.create(
            model=self.model,
            messages=[
                {"role": "system", "content": PROMPT},
                {"role": "user", "content": f"{interests}\n{json.dumps(articles)}"},
            ],
            response_format={"type": "json_object"},
        )
        return json.loads(completion.choices[0].message.content)


scorer = Scorer("gpt-5-mini")

if __name__ == "__main__":
    articles = [
        {"url": "/indexes", "title": "How an index is laid out on disk"},
        {"url": "/outage", "title": "The night our replica forgot a table"},
    ]
    scores = scorer.score("ada", articles)
    print([article["title"] for article in articles if scores.get(article["url"], 0) >= 4])
    review(scorer.score.feature)

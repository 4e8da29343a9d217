"""An async judge that gives a score from 1 to 5. The exchange is invented."""

import asyncio

from openai import AsyncOpenAI
from pydantic import BaseModel, Field

import demur
from demur_cli import review

PROMPT = "Score how well the answer helps the customer, from 1 (not at all) to 5 (fully)."

client = AsyncOpenAI()


class Grade(BaseModel):
    explanation: str
    score: int = Field(ge=1, le=5)


@demur.watch("helpfulness", rule=PROMPT, verdict="score", reason="explanation", ordered=True)
async def grade(question: str, answer: str) -> Grade | None:
    completion = await client.chat.completions.parse(
        model="gpt-5-mini",
        messages=[
            {"role": "system", "content": PROMPT},
            {"role": "user", "content": f"Question: {question}\nAnswer: {answer}"},
        ],
        response_format=Grade,
    )
    return completion.choices[0].message.parsed


if __name__ == "__main__":
    print(asyncio.run(grade("How do I reset my password?", "Thank you so much for your excellent question!")))
    review(grade.feature)

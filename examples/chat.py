"""A streamed chat answer with sources. The help pages are invented."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from openai import OpenAI

import demur
from demur_cli import review

PROMPT = "Answer the customer's question from the sources alone."

client = OpenAI()


@dataclass
class Source:
    url: str
    text: str


# Without its history, two turns with the same words would be one input, and would share one answer.
@demur.watch("support", rule=PROMPT, context=["sources", "history"])
def answer(question: str, sources: list[Source], history: Sequence[dict] = ()) -> Iterator[str]:
    quoted = "\n".join(f"[{source.url}] {source.text}" for source in sources)
    stream = client.chat.completions.create(
        model="gpt-5-mini",
        messages=[
            {"role": "system", "content": PROMPT},
            *history,
            {"role": "user", "content": f"{quoted}\n{question}"},
        ],
        stream=True,
    )
    for chunk in stream:
        for choice in chunk.choices:
            if choice.finish_reason in ("length", "content_filter"):
                raise RuntimeError("The answer was cut short.")
            if choice.delta.content:  # a refusal has none, and an empty stream is recorded as a failure
                yield choice.delta.content


if __name__ == "__main__":
    sources = [Source("/help/refunds", "A refund reaches your card within 5 days.")]
    history = [{"role": "user", "content": "I sent it back."}, {"role": "assistant", "content": "Thank you."}]
    with demur.recording(subject="user-42"):
        for piece in answer("When do I get my refund?", sources, history):
            print(piece, end="", flush=True)
    print()
    review(answer.feature)

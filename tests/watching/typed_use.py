"""Code that mypy must accept. Each `type: ignore` marks an error that it must find."""

from collections.abc import Iterator
from typing import assert_type

import demur


@demur.watch("f", rule="A rule.")
def judge(text: str, *, limit: int = 1) -> bool:
    return True


@demur.watch("f", rule="A rule.")
async def judge_later(text: str) -> bool:
    return True


@demur.watch("f", rule="A rule.", items="texts", kind="selection", output=lambda result: result[0])
def choose(texts: list[str]) -> tuple[list[int], str]:
    return [0], "Because."


class Bot:
    @demur.watch("f", rule="A rule.")
    def answer(self, text: str) -> Iterator[str]:
        yield text

    @classmethod
    @demur.watch("f", rule="A rule.")
    def of_class(cls, text: str) -> bool:
        return True

    @staticmethod
    @demur.watch("f", rule="A rule.")
    def static(text: str) -> bool:
        return True


async def use() -> None:
    assert_type(judge("a", limit=2), bool)
    assert_type(await judge_later("a"), bool)
    assert_type(judge.feature, demur.Feature)
    assert_type(Bot().answer("a"), Iterator[str])
    assert_type(Bot.answer(Bot(), "a"), Iterator[str])
    assert_type(Bot.of_class("a") and Bot().of_class("a"), bool)
    assert_type(Bot.static("a"), bool)
    assert_type(Bot().static("a"), bool)
    Bot().answer.replay({"items": []})
    assert_type(demur.keep("value", 1), int)
    assert_type(demur.keep("function", lambda: "a"), str)
    assert_type(await demur.keep("awaitable", judge_later("a")), bool)
    assert_type(choose(["a"]), tuple[list[int], str])
    judge(1)  # type: ignore[arg-type]
    Bot().answer()  # type: ignore[call-arg]
    with demur.recording(subject="user-42") as decisions:
        assert_type(decisions[-1], demur.Decision)

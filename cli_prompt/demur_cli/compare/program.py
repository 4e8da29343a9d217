"""Judging with a function. It is asked in both orders, since models tend to favour a position."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur_cli.compare.judgements import (
    DEFERRED,
    EQUIVALENT,
    OTHER_SIDE,
    PROGRAM,
    Judgement,
    Pair,
)
from demur_cli.runners.common import call_all
from demur_cli.runners.function import FunctionRunner

Result = tuple[Pair, Judgement | InputError]


class ProgramJudge:
    def __init__(self, spec: str, *, timeout: float, concurrency: int) -> None:
        self._spec, self._concurrency = spec, concurrency
        self._runner = FunctionRunner(
            spec, timeout=timeout, concurrency=concurrency, parameters=("input", "a", "b")
        )

    def close(self) -> None:
        self._runner.close()

    def judge_all(self, pairs: Sequence[Pair]) -> Iterator[Result]:
        """Each pair as it is done."""
        return (result for _, result in call_all(self._try, pairs, self._concurrency))

    def _try(self, pair: Pair) -> Result:
        try:
            first, swapped = self._ask(pair.input, pair.a, pair.b), self._ask(pair.input, pair.b, pair.a)
        except InputError as error:
            return pair, error
        if DEFERRED in (first.better, swapped.better):
            judgement = Judgement(DEFERRED)
        elif (
            first.better != OTHER_SIDE.get(swapped.better, swapped.better)
            or first.material != swapped.material
        ):
            judgement = Judgement(EQUIVALENT, position_bias=True)
        else:
            # Only the first note is kept: the second would call the sides by each other's names.
            judgement = Judgement(first.better, first.material, first.note)
        return pair, replace(judgement, by=PROGRAM, judge=self._spec)

    def _ask(self, *arguments: Json) -> Judgement:
        answer = self._runner.call(*arguments)
        if isinstance(answer, dict) and answer.keys() == {"error"}:
            raise InputError(f"{self._spec} failed: {answer['error']}")
        line = {"better": answer, "material": True} if isinstance(answer, str) else answer
        try:
            if not isinstance(line, dict):
                raise InputError('Return "a", "b", "equivalent" or "deferred", or a dict with "better".')
            if isinstance(better := line.get("better"), str):
                line = {**line, "better": better.strip().lower()}
            return Judgement.from_json(line)
        except InputError as error:
            raise InputError(f"{self._spec} returned {quote(answer)}. {error}") from None

"""Judging pairs with the user's function, as `demur compare judge --with` does."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur_cli.compare import judgements
from demur_cli.compare.judgements import Better, Judgement, Pair
from demur_cli.runners.function import FunctionRunner
from demur_cli.runners.pool import call_all, with_progress

# After so many, no more calls are made. A missing key or a spent quota would fail all the others too.
_MAX_FAILURES_IN_A_ROW = 5

# What a judge must say with the sides swapped, if it is to mean the same.
_SWAPPED: dict[Better, Better] = {"a": "b", "b": "a", "equivalent": "equivalent"}


def judge_with_function(
    folder: Path, pairs: Sequence[Pair], spec: str, *, concurrency: int, timeout: float
) -> list[InputError]:
    """Ask the function that `spec` names about each pair, and save each judgement as it arrives.

    Return an error for each pair on which the function failed. Those pairs stay open.
    """
    runner = FunctionRunner(spec, timeout=timeout, concurrency=concurrency, parameters=("input", "a", "b"))

    def try_to_judge(pair: Pair) -> Judgement | InputError:
        try:
            return _judge_in_both_orders(runner, spec, pair)
        except InputError as error:
            return error

    errors = []
    failures_in_a_row = 0
    results = call_all(try_to_judge, pairs, concurrency)
    with closing(runner):
        for index, result in with_progress(results, len(pairs), "Judging"):
            if isinstance(result, Judgement):
                judgements.append(folder, pairs[index].pair, replace(result, by="program", judge=spec))
                failures_in_a_row = 0
                continue
            errors.append(result)
            failures_in_a_row += 1
            if failures_in_a_row == _MAX_FAILURES_IN_A_ROW:
                break
    return errors


def _judge_in_both_orders(runner: FunctionRunner, spec: str, pair: Pair) -> Judgement:
    """Ask about a pair twice, with the sides swapped, since models tend to favour one position."""
    first = _read_reply(spec, runner.call(pair.input, pair.a, pair.b))
    swapped = _read_reply(spec, runner.call(pair.input, pair.b, pair.a))
    if "deferred" in (first.better, swapped.better):
        return Judgement("deferred")
    if swapped.better != _SWAPPED[first.better] or swapped.material != first.material:
        return Judgement("equivalent", position_bias=True)
    # Only the first note is kept, because the second calls the sides by each other's names.
    return Judgement(first.better, first.material, first.note)


def _read_reply(spec: str, reply: Json) -> Judgement:
    """Read what the function returned: a word, or a dict like a line of the judgements file."""
    if isinstance(reply, dict) and reply.keys() == {"error"}:
        raise InputError(f"{spec} failed: {reply['error']}")
    line = reply if isinstance(reply, dict) else {"better": reply, "material": True}
    if isinstance(line.get("better"), str):
        line = line | {"better": line["better"].strip().lower()}
    try:
        return Judgement.from_json(line)
    except InputError as error:
        raise InputError(f"{spec} returned {quote(reply)}. {error}") from None

"""Calls a feature and judges its output as `demur check` does, with the standard library alone."""

import asyncio
import importlib
import inspect
import json
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any


class Feature:
    """The function `MODULE:FUNCTION`, or the one that DEMUR_RUN names, imported from `root` on first use."""

    def __init__(self, function: str | None, *, root: Path) -> None:
        self._name = os.environ.get("DEMUR_RUN") or function
        self._root = root.resolve()
        self._function: Callable[[Any], Any] | None = None
        self._lock = threading.Lock()

    def __call__(self, input: Any) -> Any:
        """The output for its own copy of `input`. A crash and a failed call both raise."""
        try:
            output = self._load()(json.loads(json.dumps(input)))
            if inspect.isawaitable(output):
                output = asyncio.run_coroutine_threadsafe(_awaited(output), self._loop).result()
        except SystemExit as exit:  # it would end the tool, perhaps with the code 0
            raise RuntimeError(f"The feature exited with {exit.code!r}.") from None
        output = json.loads(json.dumps(output, allow_nan=False))
        if _failed(output):
            raise RuntimeError(f"The call failed: {json.dumps(output['error'])}")
        return output

    def _load(self) -> Callable[[Any], Any]:
        with self._lock:
            if self._function is None:
                module, _, attribute = (self._name or "").rpartition(":")
                if not module:
                    raise RuntimeError(
                        "Name the feature: export with --run MODULE:FUNCTION, or set DEMUR_RUN."
                    )
                os.environ["DEMUR_REPLAY"] = "1"  # Demur's client then records nothing
                folders = [self._root]
                if module.endswith(".py"):
                    folders, module = [(self._root / module).parent, self._root], Path(module).stem
                sys.path[:0] = [str(folder) for folder in folders if str(folder) not in sys.path[:2]]
                target: Any = reduce(getattr, attribute.split("."), importlib.import_module(module))
                # One loop for every call, because async clients keep connections that belong to the first.
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, daemon=True).start()
                self._function = target
            return self._function


async def _awaited(output: Awaitable[Any]) -> Any:
    try:
        return await output
    except SystemExit as exit:  # it would stop the loop, and every later call would wait for ever
        return {"error": f"The feature exited with {exit.code!r}."}


def item_ids(input: Mapping[str, Any]) -> list[str]:
    return [str(item["id"]) for item in input["items"]]


def faults(expected: Mapping[str, Any], items: Iterable[str], output: Any) -> list[str]:
    """Why an output fails a case. It passes if there is nothing."""
    if _failed(output):
        return [f"The call failed: {json.dumps(output['error'])}"]
    try:
        verdicts, order = _read(expected, set(items), output)
    except ValueError as error:
        return [f"The output is not valid: {error}."]
    prose = output.get("prose") or ""
    return [
        f"Not met: {json.dumps(dict(check))}"
        + (f"; got {json.dumps(verdicts.get(str(check['item'])))}" if check["op"] == "verdict" else "")
        for check in expected["checks"]
        if not _holds(check, verdicts, order, prose)
    ]


def finish(cases: int, problems: Mapping[str, str], passed: int) -> None:
    """Exit 1 unless every case is known to have passed. One that went missing counts against the gate."""
    for case, problem in problems.items():
        print(f"{case}: {problem}".encode("ascii", "backslashreplace").decode())
    print(f"{passed} of {cases} cases passed.")
    sys.exit(0 if 0 < passed == cases else 1)


def _holds(check: Mapping[str, Any], verdicts: dict[str, str], order: list[str], prose: str) -> bool:
    op, item, other = check["op"], str(check.get("item")), str(check.get("other"))
    if op in ("verdict", "include", "omit"):
        return bool(verdicts.get(item) == (check["is"] if op == "verdict" else op))
    if op == "before":
        return item in order and other in order[order.index(item) + 1 :]
    if op in ("contains", "lacks"):
        return bool((check["text"] in prose) == (op == "contains"))
    if op == "min_length":
        return bool(len(prose) >= check["chars"])
    raise ValueError(f"The op {op!r} is unknown. Export again.")


def _read(expected: Mapping[str, Any], items: set[str], output: Any) -> tuple[dict[str, str], list[str]]:
    """Each judged item's verdict, and the selection."""
    _require(isinstance(output, dict), "it is not an object")
    _require(isinstance(output.get("prose"), str | None), "the prose is not text")
    if expected["kind"] == "selection":
        chosen, scores = output.get("selection"), {} if output.get("scores") is None else output["scores"]
        _require(isinstance(chosen, list), "it has no list called selection")
        order = [str(item) for item in chosen if type(item) in (str, int)]
        _require(len(items.intersection(order)) == len(chosen), "an id repeats, or is not in the input")
        _require(isinstance(scores, dict) and items >= scores.keys(), "the scores are not by item id")
        _require(all(map(_is_number, scores.values())), "a score is not a number")
        return dict.fromkeys(items, "omit") | dict.fromkeys(order, "include"), order
    entries = output.get("verdicts")
    _require(isinstance(entries, dict) and bool(entries or not items), "it has no verdicts")
    _require(items >= entries.keys(), "an id is not in the input")
    entries = {item: v if isinstance(v, dict) else {"verdict": v} for item, v in entries.items()}
    for entry in entries.values():
        _require(entry.get("verdict") in expected["verdicts"], "a verdict is unknown")
        confidence = entry.get("confidence")
        _require(_is_number(confidence) and 0 <= (confidence or 0) <= 1, "a confidence is not from 0 to 1")
        _require(_is_number(entry.get("score")), "a score is not a number")
        _require(isinstance(entry.get("reason"), str | None), "a reason is not text")
    return {item: entry["verdict"] for item, entry in entries.items()}, []


def _failed(output: Any) -> bool:
    return isinstance(output, dict) and output.get("error") is not None and output["error"] is not False


def _is_number(value: Any) -> bool:
    return value is None or (type(value) in (int, float) and abs(value) < 1e308)


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise ValueError(fault)

"""Calls a feature and evaluates its output as `demur check` does, with the standard library alone.

It runs where Demur is not installed. `_parse_output` has a branch for each kind of feature, and `_is_met` one
for each check.
"""

import asyncio
import importlib
import inspect
import json
import os
import re
import sys
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

_RELATIVE_IMPORT = re.compile(rb"^\s*from\s+\.", re.MULTILINE)
_MAX_NUMBER = 1e308


class Feature:
    """The function `MODULE:FUNCTION`, or the one that DEMUR_RUN names, imported from `root` on first use."""

    def __init__(self, function: str | None, *, root: Path) -> None:
        self._spec = os.environ.get("DEMUR_RUN") or function or ""
        self._root = root.resolve()
        self._function: Callable[[Any], Any] | None = None
        self._lock = threading.Lock()

    def __call__(self, input: Any) -> Any:
        """Call the function on its own copy of `input`. A crash and a failed call both raise."""
        try:
            function = self._load()
            output = function(_json_copy(input))
            if inspect.isawaitable(output):
                output = asyncio.run_coroutine_threadsafe(_awaited(output), self._loop).result()
        except SystemExit as exit:  # it would end the tool, perhaps with the code 0
            raise RuntimeError(f"The feature exited with {exit.code!r}.") from None
        output = _json_copy(output)
        if _is_failed_call(output):
            raise RuntimeError(f"The call failed: {json.dumps(output['error'])}")
        return output

    def _load(self) -> Callable[[Any], Any]:
        with self._lock:
            if self._function is None:
                os.environ["DEMUR_REPLAY"] = "1"  # Demur's client then records nothing
                self._function = _import_function(self._spec, self._root)
                # All calls share one loop. An async client's connections work only on their first loop.
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._loop.run_forever, daemon=True).start()
            return self._function


def item_ids(input: Mapping[str, Any]) -> list[str]:
    """List the ids of an input's items."""
    return [str(item["id"]) for item in input["items"]]


def faults(expected: Mapping[str, Any], items: Iterable[str], output: Any) -> list[str]:
    """List the reasons why an output fails a case. It passes if the list is empty."""
    if _is_failed_call(output):
        return [f"The call failed: {json.dumps(output['error'])}"]
    try:
        parsed = _parse_output(expected, set(items), output)
    except ValueError as error:
        return [f"The output is not valid: {error}."]
    reasons = []
    for check in expected["checks"]:
        if _is_met(check, parsed):
            continue
        reason = f"Not met: {json.dumps(dict(check))}"
        if check["op"] == "verdict":
            verdict = parsed.verdicts.get(str(check["item"]))
            reason += f"; got {json.dumps(verdict)}"
        reasons.append(reason)
    return reasons


def finish(cases: int, problems: Mapping[str, str], passed: int) -> None:
    """Print the problems, and exit 1 unless every case is known to have passed. A lost case fails too."""
    for case, problem in problems.items():
        print(f"{case}: {problem}".encode("ascii", "backslashreplace").decode())
    print(f"{passed} of {cases} cases passed.")
    if passed == 0 or passed != cases:
        sys.exit(1)
    sys.exit(0)


# Evaluating an output


class _Decision(NamedTuple):
    """What a valid output says."""

    verdicts: dict[str, str]  # by item id
    selection: list[str]
    prose: str


def _is_met(check: Mapping[str, Any], decision: _Decision) -> bool:
    op = check["op"]
    item = str(check.get("item"))
    if op == "verdict":
        return bool(decision.verdicts.get(item) == check["is"])
    if op in ("include", "omit"):
        return bool(decision.verdicts.get(item) == op)
    if op == "before":
        other = str(check["other"])
        if item not in decision.selection or other not in decision.selection:
            return False
        return decision.selection.index(item) < decision.selection.index(other)
    if op == "contains":
        return check["text"] in decision.prose
    if op == "lacks":
        return check["text"] not in decision.prose
    if op == "min_length":
        return bool(len(decision.prose) >= check["chars"])
    raise ValueError(f"The op {op!r} is unknown. Export again.")


def _parse_output(expected: Mapping[str, Any], items: set[str], output: Any) -> _Decision:
    """Read an output. Raise ValueError, with the reason, if it is not valid."""
    _require(isinstance(output, dict), "it is not an object")
    _require(isinstance(output.get("prose"), str | None), "the prose is not text")
    prose = output.get("prose") or ""
    if expected["kind"] == "verdict":
        return _Decision(_parse_verdicts(expected["verdicts"], items, output), [], prose)
    if expected["kind"] == "selection":
        selection = _parse_selection(items, output)
        verdicts = dict.fromkeys(items, "omit") | dict.fromkeys(selection, "include")
        return _Decision(verdicts, selection, prose)
    raise ValueError(f"the kind {expected['kind']!r} is unknown. Export again")


def _parse_verdicts(allowed: list[str], items: set[str], output: Mapping[str, Any]) -> dict[str, str]:
    entries: Any = output.get("verdicts")
    _require(isinstance(entries, dict), "it has no verdicts")
    _require(bool(entries) or not items, "it has no verdicts")
    _require(items.issuperset(entries), "an id is not in the input")
    verdicts = {}
    for item, entry in entries.items():
        if not isinstance(entry, dict):
            entry = {"verdict": entry}
        _require(entry.get("verdict") in allowed, "a verdict is unknown")
        confidence = entry.get("confidence")
        if confidence is not None:
            _require(_is_number(confidence) and 0 <= confidence <= 1, "a confidence is not from 0 to 1")
        _require_score(entry.get("score"))
        _require(isinstance(entry.get("reason"), str | None), "a reason is not text")
        verdicts[item] = entry["verdict"]
    return verdicts


def _parse_selection(items: set[str], output: Mapping[str, Any]) -> list[str]:
    values: Any = output.get("selection")
    _require(isinstance(values, list), "it has no list called selection")
    selection = [str(value) for value in values if type(value) in (str, int)]
    _require(len(items.intersection(selection)) == len(values), "an id repeats, or is not in the input")
    scores = output.get("scores")
    if scores is not None:
        _require(isinstance(scores, dict) and items.issuperset(scores), "the scores are not by item id")
        for score in scores.values():
            _require_score(score)
    return selection


def _is_failed_call(output: Any) -> bool:
    return isinstance(output, dict) and output.get("error") is not None and output["error"] is not False


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < _MAX_NUMBER


def _require_score(score: Any) -> None:
    _require(score is None or _is_number(score), "a score is not a number")


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise ValueError(reason)


# Importing and calling the function


def _import_function(spec: str, root: Path) -> Callable[[Any], Any]:
    module_name, _, attribute_path = spec.rpartition(":")
    if not module_name:
        raise RuntimeError("Name the feature: export with --run MODULE:FUNCTION, or set DEMUR_RUN.")
    _search_first(root)
    if module_name.endswith(".py"):
        target: Any = _import_file(root / module_name, root)
    else:
        target = importlib.import_module(module_name)
    for attribute in attribute_path.split("."):
        target = getattr(target, attribute)
    if callable(getattr(target, "replay", None)):  # a watched function, which takes its own arguments
        target = target.replay
    function: Callable[[Any], Any] = target
    return function


def _import_file(path: Path, root: Path) -> ModuleType:
    """Import a file by its own name, or through its package if it has a relative import."""
    folder = path.resolve().parent
    name = path.stem
    if _RELATIVE_IMPORT.search(path.read_bytes()):
        package_root = _package_root(folder, root)
        package = ".".join(folder.relative_to(package_root).parts)
        _search_first(package_root)
        importlib.import_module(package)  # before its folder is searched, or app/app.py would hide app
        name = f"{package}.{name}".removesuffix(".__init__")
    _search_first(folder)
    return importlib.import_module(name)


def _package_root(folder: Path, root: Path) -> Path:
    """Find the folder from which the package in `folder` is imported."""
    top = folder
    while top != top.parent and (top.parent / "__init__.py").is_file():
        top = top.parent
    if not (top / "__init__.py").is_file() and root in top.parents:
        return root  # nothing marks the top of a package that has no __init__.py
    return top.parent


def _search_first(folder: Path) -> None:
    if str(folder) not in sys.path[:2]:
        sys.path.insert(0, str(folder))


async def _awaited(output: Awaitable[Any]) -> Any:
    try:
        return await output
    except SystemExit as exit:  # it would stop the loop, and every later call would wait for ever
        return {"error": f"The feature exited with {exit.code!r}."}


def _json_copy(value: Any) -> Any:
    return json.loads(json.dumps(value, allow_nan=False))

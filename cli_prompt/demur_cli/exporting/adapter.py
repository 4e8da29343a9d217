"""Calling a feature, and evaluating its output, as `demur check` does, with the standard library alone.

An export joins this module and Demur's own evaluator into `demur_checks.py`, which runs where Demur is not
installed. So it may import from Demur only what `tools.COPIED` lists.
"""

import asyncio
import importlib
import importlib.util
import inspect
import json
import os
import sys
import threading
from collections.abc import Awaitable, Callable, Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from demur.domain.evaluator import condition_of, is_met, outcome_of
from demur.domain.jsontext import quote
from demur.domain.kinds import OutputSpec
from demur.domain.outputs import is_failed_call, parse_output
from demur.replay.loading import import_module_or_file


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
        freezing = _demur_module("freezing")
        if freezing:  # it converts enums, models and the like
            output = freezing.to_json(freezing.with_text_verdicts(output))
        output = _json_copy(output)
        # A replay that stopped at a tool may still decide the checks on its calls.
        if is_failed_call(output) and "stopped_at" not in output:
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
    case = _json_copy(expected)  # a tool may have frozen its lists and objects
    spec = OutputSpec.from_json(case)
    parsed = parse_output(spec, list(items), output, allow_new_fields=True)
    if outcome_of(case["checks"], parsed, spec) in ("invalid", "error"):
        return parsed.problems
    reasons = []
    for check in case["checks"]:
        if not is_met(check, parsed, spec):
            condition = condition_of(check, spec)
            value = parsed.value(condition.item, condition.field)
            reasons.append(f"Not met: {json.dumps(check)}; got {quote(value, 300)}")
    return reasons


def finish(cases: int, problems: Mapping[str, str], passed: int) -> None:
    """Print the problems, and exit 1 unless every case is known to have passed. A lost case fails too."""
    for case, problem in problems.items():
        print(f"{case}: {problem}".encode("ascii", "backslashreplace").decode())
    print(f"{passed} of {cases} cases passed.")
    sys.exit(0 if passed == cases > 0 else 1)


def _import_function(spec: str, root: Path) -> Callable[[Any], Any]:
    module_name, _, attribute_path = spec.rpartition(":")
    if not module_name:
        raise RuntimeError("Name the feature: export with --run MODULE:FUNCTION, or set DEMUR_RUN.")
    target: Any = import_module_or_file(module_name, root)
    for attribute in attribute_path.split("."):
        target = getattr(target, attribute)
    replay_mode = _demur_module("replay_mode")
    # A watched function takes its own arguments, so Demur turns the input back into those.
    function: Callable[[Any], Any] = replay_mode.replay_entry(target) if replay_mode else target
    return function


async def _awaited(output: Awaitable[Any]) -> Any:
    try:
        return await output
    except SystemExit as exit:  # it would stop the loop, and every later call would wait for ever
        return {"error": f"The feature exited with {exit.code!r}."}


def _demur_module(name: str) -> ModuleType | None:
    """Import one of Demur's modules, or return None if Demur is not installed."""
    if importlib.util.find_spec("demur") is None:
        return None
    return importlib.import_module(f"demur.{name}")


def _json_copy(value: Any) -> Any:
    return json.loads(json.dumps(value, allow_nan=False, default=_as_plain))


def _as_plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"JSON cannot hold a {type(value).__name__}.")

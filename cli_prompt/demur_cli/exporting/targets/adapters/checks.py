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
import unicodedata
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

_RELATIVE_IMPORT = re.compile(rb"^\s*from\s+\.", re.MULTILINE)
_MAX_NUMBER = 1e308
# Curly quotes and long dashes become plain ones. Soft hyphens and spaces of no width are dropped.
_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐‑–−", "''\"\"----", "\xad\u200b")
# In Thai, Japanese, Chinese and Korean, each character counts as a word.
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")
# The punctuation that is part of a word: that of a number like 1,200.50, and the apostrophe of "can't".
_INNER_PUNCTUATION = re.compile(r"(?<=\d)[.,](?=\d)|(?<=n)'(?=t\b)")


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
        output = _json_copy(_converted(output))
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
        if not _is_met(check, parsed, expected):
            reasons.append(f"Not met: {json.dumps(dict(check))}{_describe_actual(check, parsed)}")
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
    fields: dict[str, dict[str, Any]]  # by item id, then by name
    prose: str


def _is_met(check: Mapping[str, Any], decision: _Decision, expected: Mapping[str, Any]) -> bool:
    op = check["op"]
    item = str(check.get("item"))
    if op == "verdict":
        return bool(decision.verdicts.get(item) == check["is"])
    if op in ("at_most", "at_least"):
        return _is_within_bound(check, decision.verdicts.get(item), expected["verdicts"])
    if op in ("include", "omit"):
        return bool(decision.verdicts.get(item) == op)
    if op == "before":
        other = str(check["other"])
        if item not in decision.selection or other not in decision.selection:
            return False
        return decision.selection.index(item) < decision.selection.index(other)
    if op in ("field", "has", "has_not"):
        if item not in decision.fields:
            return False
        name = check["name"]
        return _field_is_met(check, decision.fields[item].get(name), expected["fields"][name])
    return _prose_is_met(check, decision.prose)


def _is_within_bound(check: Mapping[str, Any], verdict: str | None, scale: Sequence[str]) -> bool:
    bound = scale.index(check["is"])
    if check["op"] == "at_most":
        return verdict in scale[: bound + 1]
    return verdict in scale[bound:]


def _field_is_met(check: Mapping[str, Any], value: Any, field: Mapping[str, Any]) -> bool:
    if check["op"] != "field":
        return bool(_has_element(value, check["value"], field) == (check["op"] == "has"))
    if not field.get("many"):
        return _equal_values(value, check["is"], field)
    has_all_wanted = all(_has_element(value, element, field) for element in check["is"] or ())
    return has_all_wanted and all(_has_element(check["is"], element, field) for element in value or ())


def _prose_is_met(check: Mapping[str, Any], prose: str) -> bool:
    op = check["op"]
    if op in ("must", "must_not"):
        words = _spaced_words(prose)
        says_one = any(_spaced_words(phrase) in words for phrase in check["any"])
        return bool(says_one == (op == "must"))
    if op == "contains":
        return check["text"] in prose
    if op == "lacks":
        return check["text"] not in prose
    if op == "min_length":
        return bool(len(prose) >= check["chars"])
    raise ValueError(f"The op {op!r} is unknown. Export again.")


def _describe_actual(check: Mapping[str, Any], decision: _Decision) -> str:
    """Say what the output has where a check looks, if that is one value."""
    item = str(check.get("item"))
    if check["op"] in ("verdict", "at_most", "at_least"):
        return f"; got {json.dumps(decision.verdicts.get(item))}"
    if check["op"] in ("field", "has", "has_not"):
        value = decision.fields.get(item, {}).get(check["name"])
        return f"; got {json.dumps(value)}"
    return ""


def _parse_output(expected: Mapping[str, Any], items: set[str], output: Any) -> _Decision:
    """Read an output. Raise ValueError, with the reason, if it is not valid."""
    _require(isinstance(output, dict), "it is not an object")
    _require(isinstance(output.get("prose"), str | None), "the prose is not text")
    empty = _Decision(verdicts={}, selection=[], fields={}, prose=output.get("prose") or "")
    if expected["kind"] == "verdict":
        return empty._replace(verdicts=_parse_verdicts(expected["verdicts"], items, output))
    if expected["kind"] == "selection":
        selection = _parse_selection(items, output)
        verdicts = dict.fromkeys(items, "omit") | dict.fromkeys(selection, "include")
        return empty._replace(verdicts=verdicts, selection=selection)
    if expected["kind"] == "fields":
        return empty._replace(fields=_parse_fields(expected["fields"], items, output))
    if expected["kind"] == "text":
        _require(output.get("prose") is not None, "it has no prose")
        _require(len(items) == 1, "the input of a text has one item")
        return empty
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
        _require_details(entry.get("confidence"), entry.get("reason"))
        _require_score(entry.get("score"))
        verdicts[item] = entry["verdict"]
    return verdicts


def _parse_selection(items: set[str], output: Mapping[str, Any]) -> list[str]:
    values: Any = output.get("selection")
    _require(isinstance(values, list), "it has no list called selection")
    selection = [str(value) for value in values if type(value) in (str, int)]
    _require(len(items.intersection(selection)) == len(values), "an id repeats, or is not in the input")
    for score in _by_item(output, "scores", items).values():
        _require_score(score)
    return selection


def _parse_fields(
    declared: Mapping[str, Any], items: set[str], output: Mapping[str, Any]
) -> dict[str, dict[str, Any]]:
    """Read each item's fields. One that is not declared is allowed, since the feature may have gained it."""
    _require(isinstance(output.get("fields"), dict), "it has no fields")
    entries = _by_item(output, "fields", items)
    _require(bool(entries) or not items, "it has no fields")
    confidences = _by_item(output, "confidences", items)
    reasons = _by_item(output, "reasons", items)
    for item, values in entries.items():
        _require(isinstance(values, dict), "an item's fields are not an object")
        _require_details(confidences.get(item), reasons.get(item))
        for name, field in declared.items():
            _require_field_value(name, values.get(name), field)
    return entries


def _by_item(output: Mapping[str, Any], key: str, items: set[str]) -> dict[str, Any]:
    """Read an optional part of the output that gives a value for each item."""
    values = output.get(key)
    if values is None:
        return {}
    _require(isinstance(values, dict) and items.issuperset(values), f"the {key} are not by item id")
    return dict(values)


def _require_field_value(name: str, value: Any, field: Mapping[str, Any]) -> None:
    if value is None:
        return
    elements = [value]
    if field.get("many"):
        _require(isinstance(value, list), f"the field {name!r} is not a list")
        elements = value
    if "choices" not in field:
        return
    for element in elements:
        _require(_has_element(field["choices"], element, field), f"the field {name!r} has an unknown value")


def _require_details(confidence: Any, reason: Any) -> None:
    if confidence is not None:
        _require(_is_number(confidence) and 0 <= confidence <= 1, "a confidence is not from 0 to 1")
    _require(isinstance(reason, str | None), "a reason is not text")


def _is_failed_call(output: Any) -> bool:
    return isinstance(output, dict) and output.get("error") is not None and output["error"] is not False


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < _MAX_NUMBER


def _require_score(score: Any) -> None:
    _require(score is None or _is_number(score), "a score is not a number")


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise ValueError(reason)


# Comparing values and words


def _has_element(values: Any, value: Any, field: Mapping[str, Any]) -> bool:
    return any(_equal_values(element, value, field) for element in values or ())


def _equal_values(first: Any, second: Any, field: Mapping[str, Any]) -> bool:
    """Compare two single values of a field. The decimals "14.5" and "14.50" are equal."""
    if field.get("type") == "decimal":
        with suppress(InvalidOperation):
            first_number, second_number = Decimal(str(first)), Decimal(str(second))
            if first_number.is_finite() and second_number.is_finite():
                return first_number == second_number
    return _equal_json(first, second)


def _equal_json(first: Any, second: Any) -> bool:
    """Compare two JSON values. 1 equals 1.0, and unlike in Python it does not equal true."""
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(_equal_json(first[key], second[key]) for key in first)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(map(_equal_json, first, second))
    return isinstance(first, bool) == isinstance(second, bool) and bool(first == second)


def _spaced_words(text: str) -> str:
    """Write text as lower-case words and marks between spaces, so that a search finds only whole words."""
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION).casefold()
    inner = {match.start() for match in _INNER_PUNCTUATION.finditer(text)}
    spaced = ""
    for index, character in enumerate(text):
        if index in inner or _is_letter(character):
            spaced += character
        else:
            spaced += f" {character} "
    return f" {' '.join(spaced.split())} "


def _is_letter(character: str) -> bool:
    if _UNSPACED_SCRIPT.match(character):
        return False
    return character.isalnum() or unicodedata.category(character).startswith("M")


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
    return _replay_entry(target)


def _replay_entry(function: Callable[..., Any]) -> Callable[[Any], Any]:
    """Return what to call with an input. A watched function takes its own arguments, and has a `replay`."""
    replay: Callable[..., Any] | None = getattr(function, "replay", None)
    if not callable(replay):
        return function
    if inspect.ismethod(function):  # under another decorator, `replay` does not know the method's object
        return partial(replay, self=function.__self__)
    return replay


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


def _converted(output: Any) -> Any:
    """Convert enums, models and the like as `demur check` does, if Demur is installed."""
    try:
        converting = importlib.import_module("demur.converting")
    except ImportError:
        return output
    return converting.to_json(converting.with_text_verdicts(output))


def _json_copy(value: Any) -> Any:
    return json.loads(json.dumps(value, allow_nan=False))

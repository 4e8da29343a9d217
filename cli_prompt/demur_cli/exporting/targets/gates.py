"""The files beside an export that call the feature, judge its output and fail the command."""

import json
import os
import re
import shlex
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import NamedTuple

from demur.domain.errors import InputError
from demur_cli.exporting.targets.rows import suite_name

MARK = "# Written by `demur export`, which replaces this file."

_FUNCTION = re.compile(r"[^\"\\\x00-\x1f]+:\w+(\.\w+)*")
_EARLIER_FUNCTION = re.compile(r'^feature = Feature\(("[^"]+"),', re.MULTILINE)


class Gate(NamedTuple):
    files: dict[Path, str]
    command: str


def gate_for(format: str, data: Path, run: str | None) -> Gate:
    """Without `run`, the function stays the one that the last export named."""
    name, tool = suite_name(data), format.replace("-", "_")
    # The ending keeps an export called inspect.jsonl or digline.json from hiding the module of that name.
    adapter = data.with_name(f"{name}_gate.py" if tool in name else f"{name}_{tool}_gate.py")
    if run is None:
        run = _earlier_function(adapter)
    elif not _FUNCTION.fullmatch(run := run.replace(os.sep, "/")):
        raise InputError(f"{run!r} does not name a function. Write it as MODULE:FUNCTION, like app:judge.")
    values = {
        "function": "None" if run is None else json.dumps(run, ensure_ascii=False),
        "root": json.dumps(_way_back(data.parent), ensure_ascii=False),
        "data": json.dumps(data.name, ensure_ascii=False),
        "name": name,
        "adapter": adapter.name,
    }
    texts = {adapter: _filled(f"{tool}.py.in", values), data.with_name("demur_checks.py"): _read("checks.py")}
    command = f"python {_argument(adapter)}"
    if format == "promptfoo":
        if re.search(r"[][{}()*?!:#\\]", data.name):
            raise InputError(f"promptfoo would take {data.name} for a pattern. Name the file {name}.jsonl.")
        config = adapter.with_suffix(".yaml")
        tests = json.dumps(f"file://{data.name}", ensure_ascii=False)
        texts[config] = _filled("promptfoo.yaml.in", {**values, "tests": tests})
        command = f"promptfoo eval --config {_argument(config)}"
    if run is None:
        command = f"DEMUR_RUN=MODULE:FUNCTION {command}"
    return Gate({file: f"{MARK}\n{text}" for file, text in texts.items()}, command)


def _earlier_function(adapter: Path) -> str | None:
    match = _EARLIER_FUNCTION.search(adapter.read_text("utf-8", "replace")) if adapter.is_file() else None
    return match[1][1:-1] if match else None


def _way_back(folder: Path) -> str:
    """From `folder` to the current one, where the function is imported from. It holds in any checkout."""
    try:
        return Path(os.path.relpath(Path.cwd(), folder.resolve())).as_posix()
    except ValueError:  # another drive
        return "."


def _argument(path: Path) -> str:
    return shlex.quote(f"./{path}" if str(path).startswith("-") else str(path))


def _filled(template: str, values: dict[str, str]) -> str:
    return Template(_read(template)).substitute(values)


def _read(name: str) -> str:
    return (files(__package__) / "adapters" / name).read_text("utf-8")

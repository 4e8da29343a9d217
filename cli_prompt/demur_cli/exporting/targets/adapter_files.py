"""Building the files beside an export, which call the feature, evaluate its output and fail the command."""

import json
import os
import re
import sys
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import NamedTuple

from demur.domain.errors import InputError
from demur_cli.advice import shell_quote
from demur_cli.exporting.targets.formats import ToolFormat
from demur_cli.exporting.targets.rows import suite_name

MARK = "# Written by `demur export`, which replaces this file."

_FUNCTION_SPEC = re.compile(r"[^\"\\\x00-\x1f]+:\w+(\.\w+)*")
_FUNCTION_IN_ADAPTER = re.compile(r'^feature = Feature\("([^"]+)",', re.MULTILINE)
_PROMPTFOO_PATTERN_CHARACTER = re.compile(r"[][{}()*?!:#\\]")


class Adapter(NamedTuple):
    """The text of each of an adapter's files, and the command that runs the gate."""

    texts: dict[Path, str]
    command: str


def build_adapter(format: ToolFormat, data_file: Path, run: str | None) -> Adapter:
    """Build the adapter for a data file. Without `run`, it calls the function that the last export named."""
    name = suite_name(data_file)
    tool = format.replace("-", "_")
    # The ending keeps an export called inspect.jsonl or digline.json from hiding the module of that name.
    script = data_file.with_name(f"{name}_{tool}_gate.py")
    if tool in name:
        script = data_file.with_name(f"{name}_gate.py")
    function = _function_spec(run, script)
    values = {
        "function": _literal(function),
        "root": _literal(_path_to_current_folder(data_file.parent)),
        "data": _literal(data_file.name),
        "tests": _literal(f"file://{data_file.name}"),
        "name": name,
        "adapter": script.name,
    }
    texts = {
        script: Template(_source(f"{tool}.py.in")).substitute(values),
        data_file.with_name("demur_checks.py"): _source("checks.py"),
    }
    command = f"python {_path_argument(script)}"
    if format == "promptfoo":
        if _PROMPTFOO_PATTERN_CHARACTER.search(data_file.name):
            raise InputError(
                f"promptfoo would take {data_file.name} for a pattern. Name the file {name}.jsonl."
            )
        config = script.with_suffix(".yaml")
        texts[config] = Template(_source("promptfoo.yaml.in")).substitute(values)
        command = f"promptfoo eval --config {_path_argument(config)}"
    if function is None:
        command = _with_run_variable(command)
    return Adapter(texts, command)


def _function_spec(run: str | None, script: Path) -> str | None:
    """Validate `run`, or, without it, find the function that the existing script calls."""
    if run is not None:
        run = run.replace(os.sep, "/")
        if not _FUNCTION_SPEC.fullmatch(run):
            raise InputError(
                f"{run!r} does not name a function. Write it as MODULE:FUNCTION, like app:judge."
            )
        return run
    if script.is_file():
        match = _FUNCTION_IN_ADAPTER.search(script.read_text("utf-8", "replace"))
        if match:
            return match[1]
    return None


def _path_to_current_folder(start: Path) -> str:
    """Return the path to the folder that the function is imported from. It is relative, for any checkout."""
    try:
        return Path(os.path.relpath(Path.cwd(), start.resolve())).as_posix()
    except ValueError:  # they are on different drives
        return "."


def _with_run_variable(command: str) -> str:
    """Show how to name the function in the environment, in the notation of the user's shell."""
    if sys.platform == "win32":
        return f'set "DEMUR_RUN=MODULE:FUNCTION" && {command}'
    return f"DEMUR_RUN=MODULE:FUNCTION {command}"


def _path_argument(path: Path) -> str:
    if str(path).startswith("-"):  # it would be taken for a flag
        return shell_quote(f"./{path}")
    return shell_quote(path)


def _literal(text: str | None) -> str:
    """Write a value as Python source. Text written in this way is valid YAML too."""
    if text is None:
        return "None"
    return json.dumps(text, ensure_ascii=False)


def _source(name: str) -> str:
    """Read a file from `adapters`, and put the mark of an export on its first line."""
    text = (files(__package__) / "adapters" / name).read_text("utf-8")
    return f"{MARK}\n{text}"

"""Writing cases for another tool: a data file, and the smallest adapter that makes it a real gate.

A new tool needs a name in `ToolFormat`, a row in `_row` and a file in `templates`.
"""

import inspect
import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Final, Literal, get_args

from demur.domain import evaluator, fields, kinds, outputs, words
from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.soundness import with_rule_marked
from demur.files.atomic import replacing, sweep_drafts_of
from demur.files.case_file import refuse_case_file, with_newer_verdicts
from demur.files.jsonl import read_lines
from demur.replay import loading
from demur_cli.advice import shell_quote
from demur_cli.exporting import adapter, spreadsheet
from demur_cli.exporting.sampling import DirectionQuota
from demur_cli.exporting.summary import Choices, ExportResult, WrittenFiles

ToolFormat = Literal["promptfoo", "inspect", "pydantic-evals", "digline"]  # these come with an adapter
TargetFormat = Literal[ToolFormat, "csv"]
FORMATS: Final[tuple[TargetFormat, ...]] = get_args(TargetFormat)

# What makes up `demur_checks.py`, in the order in which each needs the others.
COPIED: Final = (quote, as_id, words, fields, kinds, outputs, evaluator, loading, adapter)

SCRIPT_MARK = "# Written by `demur export`, which replaces this file."
# Every file that an export writes has one of these near its start. The second is in each row's metadata.
_MARKS = (SCRIPT_MARK, '"exported_by": "demur"', spreadsheet.MARK)
_HEAD_BYTES = 16_384
# The suffix of the data file, when the user names only a folder and it is not .jsonl.
_SUFFIXES = {"pydantic-evals": ".json", "digline": ".json", "csv": ".csv"}
_CASE_ID = re.compile(r"c_[0-9a-f]{24}")
_IMPORT_FROM_DEMUR = re.compile(r"^from demur\.\S+ import (?:\([^)]*\)|.*)\n", re.MULTILINE)
_FUNCTION_SPEC = re.compile(r"[^\"\\\x00-\x1f]+:\w+(\.\w+)*")
_FUNCTION_IN_ADAPTER = re.compile(r'^feature = Feature\("([^"]+)",', re.MULTILINE)
_PROMPTFOO_PATTERN_CHARACTER = re.compile(r"[][{}()*?!:#\\]")
_MAX_NAME_CHARS = 100
_MAX_TITLE_CHARS = 200
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_BRACES_TO_ESCAPES = str.maketrans({"{": "\\u007b", "}": "\\u007d"})
_BRACES_TO_PARENTHESES = str.maketrans("{}", "()")


def convert(
    format: TargetFormat, cases: list[Case], erased: set[str], path: Path, choices: Choices, run: str | None
) -> ExportResult:
    """Write the chosen cases for another tool. `run` is the MODULE:FUNCTION that its adapter will call.

    `erased` has the ids of the cases whose text has been erased, which an older export may hold.
    """
    result = ExportResult(data_path(format, path), choices, domains={case.domain or "" for case in cases})
    chosen = [case for case in cases if choices.has_domain(case.domain) and result.admits(case)]
    if choices.per_direction:
        quota = DirectionQuota(choices.per_direction)
        for case in chosen:
            quota.offer(case)
        left_out = quota.left_out()
        result.left_out = Counter(left_out.values())
        chosen = [case for case in chosen if case.id not in left_out]
    if erased and result.path.is_file():
        in_export = {id for text in read_lines(result.path) for id in _CASE_ID.findall(text)}
        result.erased = len(erased & in_export)

    try:
        result.written = write_target(format, chosen, path, run=run)
    except InputError as error:
        if chosen:
            raise
        raise InputError(" ".join([*result.warnings(), str(error)])) from None  # they say why none is left
    for case in chosen:
        result.note(case)
    result.added = Counter(case.direction for case in chosen)
    result.in_force = len(chosen)
    return result


def data_path(format: TargetFormat, path: Path) -> Path:
    """Return the data file of an export to `path`, which may be a folder."""
    if path.is_dir():
        return path / f"cases{_SUFFIXES.get(format, '.jsonl')}"
    return path


def write_target(
    format: TargetFormat, cases: Iterable[Case], path: Path, *, run: str | None = None
) -> WrittenFiles:
    """Write the export at `path` anew. `run` is the MODULE:FUNCTION that its adapter will call.

    With no case, an older export at `path` is removed and InputError is raised, because most tools pass an
    empty file.
    """
    path = data_path(format, path)
    sweep_drafts_of(path)
    if format == "promptfoo" and path.suffix not in (".jsonl", ".json"):
        raise InputError(f"promptfoo would not read {path} as JSON. Name the file {path.stem}.jsonl.")
    if format == "csv" and run is not None:
        raise InputError("A spreadsheet calls no function. Leave out --run, or choose another format.")
    refuse_case_file(path)
    _refuse_unless_export(path)

    in_force = with_newer_verdicts(list(cases))
    if not in_force:
        path.unlink(missing_ok=True)
        raise InputError(
            f"There is no case in force, and an empty export would be a green run, so any older {path} was "
            "removed. Disagree with something in `demur review` first."
        )
    if format == "csv":
        _write(path, spreadsheet.lines(in_force))
        return WrittenFiles(path)

    texts, command = build_adapter(format, path, run)
    for file in texts:
        _refuse_unless_export(file)
    _write(path, _data_lines(format, in_force, path))
    for file, text in texts.items():
        _write(file, [text])
    return WrittenFiles(path, list(texts), command)


def _write(path: Path, pieces: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        for piece in pieces:
            file.write(piece.encode("utf-8", "backslashreplace"))


def _refuse_unless_export(path: Path) -> None:
    """Raise InputError if writing `path` would replace something that no export wrote."""
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if not head.strip() or any(mark.encode() in head for mark in _MARKS):
            return
    raise InputError(f"{path} is not an export, and would be overwritten. Move it, or name another file.")


# The adapter's files


def build_adapter(format: ToolFormat, data_file: Path, run: str | None) -> tuple[dict[Path, str], str]:
    """Return the text of each of the adapter's files, and the command that runs the gate."""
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
        data_file.with_name("demur_checks.py"): checks_source(),
    }
    command = f"python {shell_quote(script)}"
    if format == "promptfoo":
        if _PROMPTFOO_PATTERN_CHARACTER.search(data_file.name):
            raise InputError(
                f"promptfoo would take {data_file.name} for a pattern. Name the file {name}.jsonl."
            )
        config = script.with_suffix(".yaml")
        texts[config] = Template(_source("promptfoo.yaml.in")).substitute(values)
        command = f"promptfoo eval --config {shell_quote(config)}"
    if function is None:
        command = _with_run_variable(command)
    return texts, command


def checks_source() -> str:
    """Join Demur's own evaluator and the adapter into one module that needs only the standard library."""
    preamble = (
        "# ruff: noqa\nimport json\nfrom typing import Any\n\nJson = Any\nJsonObject = dict[str, Any]\n"
    )
    parts = [_IMPORT_FROM_DEMUR.sub("", inspect.getsource(part)) for part in COPIED]
    return "\n\n".join([f"{SCRIPT_MARK}\n{preamble}", *parts])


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


def _literal(text: str | None) -> str:
    """Write a value as Python source. Text written in this way is valid YAML too."""
    if text is None:
        return "None"
    return json.dumps(text, ensure_ascii=False)


def _source(name: str) -> str:
    """Read a file from `templates`, and put the mark of an export on its first line."""
    text = (files(__package__) / "templates" / name).read_text("utf-8")
    return f"{SCRIPT_MARK}\n{text}"


# The data file. It is all ASCII JSON, which no reader's locale can spoil.


def _data_lines(format: ToolFormat, cases: Sequence[Case], path: Path) -> Iterator[str]:
    """Yield the text of a data file. Each case has a line of its own, so that a diff shows which changed."""
    rows = (json.dumps(_row(format, case)) for case in cases)
    if format in ("promptfoo", "inspect") and path.suffix.lower() == ".jsonl":
        yield from (row + "\n" for row in rows)
        return
    opening, closing = "[\n", "\n]\n"
    if format == "pydantic-evals":
        opening, closing = f'{{"name": "{suite_name(path)}", "cases": [\n', "\n]}\n"
    yield opening + next(rows)
    yield from (",\n" + row for row in rows)
    yield closing


def suite_name(path: Path) -> str:
    """Make a name from a data file's that is safe in a file name, in Python and in YAML."""
    name = re.sub(r"\W+", "_", path.stem, flags=re.ASCII).strip("_")
    return name[:_MAX_NAME_CHARS] or "cases"


def expectation(case: Case) -> JsonObject:
    """Return all that the adapter's `faults` needs to know of a case, beside its input."""
    return {**case.spec.to_json(), "checks": case.checks}


def _row(format: ToolFormat, case: Case) -> JsonObject:
    """Build one case in the shape that a tool reads."""
    metadata = _metadata(case)
    expected = expectation(case)
    input = with_rule_marked(case.input, case.decided_rule_digest)
    match format:
        case "promptfoo":
            return {
                "description": f"case {metadata['id']}: {metadata['title']}",
                "metadata": metadata,
                "vars": {"input": _without_templates(input), "expected": _without_templates(expected)},
            }
        case "inspect":
            # Inspect takes only text as an input and as a target.
            texts = {"input": json.dumps(input), "target": json.dumps(expected)}
            return {"id": case.id, "metadata": metadata, **texts}
        case "pydantic-evals":
            evaluators = [{"DemurChecks": expected}]
            return {"name": case.id, "metadata": metadata, "inputs": input, "evaluators": evaluators}
        case "digline":
            # An assertion is not shown `vars`, so the ids that an output may name go with the expectation.
            with_items = {**expected, "items": list(case.items)}
            return {"id": case.id, "metadata": metadata, "vars": input, "expected": with_items}


def _metadata(case: Case) -> dict[str, str]:
    texts = {
        "exported_by": "demur",
        "id": case.id,
        "feature": case.feature,
        "domain": case.domain,
        "shape": case.shape,
        "fault": case.fault,
        "note": case.note,
        "title": case.title[:_MAX_TITLE_CHARS],
    }
    return {name: _for_display(text) for name, text in texts.items() if text}


def _for_display(text: str) -> str:
    """Remove from a label all that a tool would evaluate, load as a file or fail on."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return printable.translate(_BRACES_TO_PARENTHESES).replace("file://", "file: //")


def _without_templates(value: Json) -> str:
    """Write JSON with the braces in its strings escaped. promptfoo would render `{{ env.KEY }}` in them."""
    return _JSON_STRING.sub(lambda match: match[0].translate(_BRACES_TO_ESCAPES), json.dumps(value))

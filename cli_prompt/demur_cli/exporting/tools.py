"""Writing cases for another tool: a data file, and the smallest adapter that makes it a real gate.

A new tool needs a name in `ToolFormat`, a row in `_row` and a file in `templates`.
"""

import inspect
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Final, Literal, NamedTuple, get_args

from demur.domain import evaluator, fields, kinds, outputs, words
from demur.domain.case import Case
from demur.domain.errors import InputError
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.soundness import with_rule_marked
from demur.files.atomic import replacing, sweep_drafts_of
from demur.files.case_file import refuse_case_file, with_newer_verdicts
from demur.replay import loading
from demur_cli.exporting import adapter, spreadsheet
from demur_cli.exporting.summary import Export
from demur_cli.formatting import shell_quote

ToolFormat = Literal["promptfoo", "inspect", "pydantic-evals", "digline"]  # these come with an adapter
TargetFormat = Literal[ToolFormat, "csv"]
FORMATS: Final[tuple[TargetFormat, ...]] = get_args(TargetFormat)

# What makes up `demur_checks.py`, in the order in which each needs the others.
COPIED: Final = (quote, as_id, words, fields, kinds, outputs, evaluator, loading, adapter)

SCRIPT_MARK = "# Written by `demur export`, which replaces this file."
# Every file that an export writes has one of these near its start. The second is in each row's metadata.
_MARKS = (SCRIPT_MARK, '"exported_by": "demur"', spreadsheet.MARK)
_HEAD_BYTES = 16_384
_IMPORT_FROM_DEMUR = re.compile(r"^from demur\.\S+ import (?:\([^)]*\)|.*)\n", re.MULTILINE)
_FUNCTION_SPEC = re.compile(r"[^\"\\\x00-\x1f]+:\w+(\.\w+)*")
_FUNCTION_IN_ADAPTER = re.compile(r'^feature = Feature\("([^"]+)",', re.MULTILINE)
_PROMPTFOO_FILE_NAME = re.compile(r'[^][{}()*?!:#\\"]*\.jsonl?')  # it takes those marks for a pattern
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_BRACES_TO_ESCAPES = str.maketrans({"{": "\\u007b", "}": "\\u007d"})
_BRACES_TO_PARENTHESES = str.maketrans("{}", "()")


class WrittenFiles(NamedTuple):
    """What an export for another tool wrote."""

    files: list[Path]  # the data file comes first
    command: str | None = None  # it runs the gate


def choose(cases: Iterable[Case], export: Export) -> list[Case]:
    """Return the cases that an export for another tool takes, and count them."""
    wanted = [case for case in cases if export.has_domain(case.domain) and export.admits(case)]
    left_out = export.leave_out(wanted)
    chosen = [case for case in wanted if case.id not in left_out]
    for case in chosen:
        export.note(case)
        export.added[case.direction] += 1
    export.in_force = len(chosen)
    return chosen


def write_target(
    format: TargetFormat, cases: list[Case], path: Path, *, run: str | None = None
) -> WrittenFiles:
    """Write the export at `path` anew. `run` is the MODULE:FUNCTION that its adapter will call.

    With no case, an older export is removed and InputError is raised, because most tools pass an empty file.
    """
    sweep_drafts_of(path)
    refuse_case_file(path)
    adapter_texts, command = ({}, None) if format == "csv" else _build_adapter(format, path, run)
    for file in (path, *adapter_texts):
        _refuse_unless_export(file)
    if not cases:
        path.unlink(missing_ok=True)
        raise InputError(
            f"There is no case, and an empty export would be a green run, so any older {path} was "
            "removed. Disagree with something in `demur review` first."
        )
    cases = with_newer_verdicts(cases)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as data:
        if format == "csv":
            spreadsheet.write(cases, data)
        else:
            data.writelines(line.encode() for line in _data_lines(format, cases, path))
    for file, text in adapter_texts.items():
        with replacing(file) as script:
            script.write(text.encode("utf-8", "backslashreplace"))
    return WrittenFiles([path, *adapter_texts], command)


def _refuse_unless_export(path: Path) -> None:
    """Raise InputError if writing `path` would replace something that no export wrote."""
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
        if not head.strip() or any(mark.encode() in head for mark in _MARKS):
            return
    if path.exists():
        raise InputError(f"{path} is not an export, and would be overwritten. Move it, or name another file.")


# The adapter's files


def _build_adapter(format: ToolFormat, data_file: Path, run: str | None) -> tuple[dict[Path, str], str]:
    """Return the text of each of the adapter's files, and the command that runs the gate."""
    name, tool = suite_name(data_file), format.replace("-", "_")
    if format == "promptfoo" and not _PROMPTFOO_FILE_NAME.fullmatch(data_file.name):
        raise InputError(f"promptfoo would not read {data_file.name} as JSON. Name the file {name}.jsonl.")
    # The ending keeps an export called inspect.jsonl or digline.json from hiding the module of that name.
    script = data_file.with_name(f"{name}_gate.py" if tool in name else f"{name}_{tool}_gate.py")
    if run is None and script.is_file():
        match = _FUNCTION_IN_ADAPTER.search(script.read_text("utf-8", "replace"))
        run = match[1] if match else None
    function = (run or "").replace(os.sep, "/")
    if run and not _FUNCTION_SPEC.fullmatch(function):
        raise InputError(f"{run!r} does not name a function. Write it as MODULE:FUNCTION, like app:judge.")
    root = os.path.relpath(Path.cwd(), data_file.parent.resolve())  # relative, for any checkout
    given = {"function": function, "root": Path(root).as_posix(), "data": data_file.name}
    values = {key: json.dumps(text, ensure_ascii=False) for key, text in given.items()}  # as Python source
    values |= {"name": name, "adapter": script.name, "tests": data_file.name}

    def filled(template: str) -> str:
        text = Template((files(__package__) / "templates" / template).read_text("utf-8"))
        return f"{SCRIPT_MARK}\n" + text.substitute(values)

    texts = {script: filled(f"{tool}.py.in"), data_file.with_name("demur_checks.py"): checks_source()}
    command = f"python {shell_quote(script)}"
    if format == "promptfoo":
        config = script.with_suffix(".yaml")
        texts[config] = filled("promptfoo.yaml.in")
        command = f"promptfoo eval --config {shell_quote(config)}"
    return texts, command if function else f"DEMUR_RUN=MODULE:FUNCTION {command}"


def checks_source() -> str:
    """Join Demur's own evaluator and the adapter into one module that needs only the standard library."""
    imports = "import json\nfrom functools import cached_property\nfrom typing import Any"
    preamble = f"{SCRIPT_MARK}\n# ruff: noqa\n{imports}\n\nJson = Any\nJsonObject = dict[str, Any]\n"
    return "\n\n".join([preamble, *(_IMPORT_FROM_DEMUR.sub("", inspect.getsource(part)) for part in COPIED)])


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
    return name or "cases"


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
    """Label a case, without anything that a tool would evaluate, load as a file or fail on."""
    texts = {name: case.line.get(name) for name in ("feature", "domain", "shape", "fault", "note")}
    labels = {}
    for name, text in {"exported_by": "demur", "id": case.id, **texts, "title": case.title[:200]}.items():
        if text:
            printable = "".join(character if character.isprintable() else " " for character in text)
            labels[name] = printable.translate(_BRACES_TO_PARENTHESES).replace("file://", "file: //")
    return labels


def _without_templates(value: Json) -> str:
    """Write JSON with the braces in its strings escaped. promptfoo would render `{{ env.KEY }}` in them."""
    return _JSON_STRING.sub(lambda match: match[0].translate(_BRACES_TO_ESCAPES), json.dumps(value))

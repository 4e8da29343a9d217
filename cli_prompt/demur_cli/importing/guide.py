"""Shows what a file holds, and a command to start from, to someone whose flags do not fit it.

The command never names a label: only the user knows whether a column is a judgement or mere behaviour.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from demur.domain.errors import InputError, and_more
from demur.domain.jsontext import Json, quote
from demur_cli.formatting import join_names, shell_quote
from demur_cli.importing.cells import Vocabulary, is_empty
from demur_cli.importing.findings import quote_all
from demur_cli.importing.options import LogOptions
from demur_cli.importing.paths import is_attribute_list, parse_embedded_json, steps_of, without_types
from demur_cli.importing.rows import LogFile
from demur_cli.output import one_line

Samples = dict[str, list[Json]]  # the values that are not empty, by column

_SAMPLED_ROWS = 20
_SAMPLED_FIELDS = 200  # of an object
_SAMPLED_DEPTH = 16
_MAX_COLUMNS = 60
_MAX_NAME_WIDTH = 44
_PLACEHOLDER = "COLUMN"


def describe_files(files: list[LogFile], options: LogOptions, verdicts: Sequence[str]) -> Iterator[str]:
    """Yield the lines that list each file's columns and, for a single file, suggest a command."""
    vocabulary = Vocabulary(verdicts)
    for file, source in zip(files, options.sources, strict=True):
        place = source.place
        if not (place and _sample(file, place)):
            place = min(file.places(), key=partial(_distance, file, vocabulary), default=None)
            if place:
                yield f"{file.path} has rows at {quote_all(file.places())}. Name one with --rows."
        samples = _sample(file, place)
        is_by_column = all(column.rpartition(".")[-1].isdecimal() for column in samples)
        if file.has_types and samples and (is_by_column or "data[-1][-1]" in samples):
            yield f'If pandas wrote {file.path}, write it again with orient="records".'
        elif samples:
            where = f", at {quote(place)}" if place else ""
            yield f"The columns of {file.path}{where}, each with a sample:"
            yield from _column_lines(samples)
            if len(files) == 1:
                yield from _suggestion(options, place, samples, _verdict_columns(samples, vocabulary))


def _suggestion(options: LogOptions, place: str | None, samples: Samples, said: list[str]) -> Iterator[str]:
    """Suggest the column with the most words as the input, and as the verdict the only one in `said`."""
    if len(said) > 1:
        columns = join_names([quote(column, 200) for column in said])  # whole, so that they can be copied
        yield f"Verdicts are in {columns}. Name the model's with --verdict."
        if "[-2]" in said[0]:
            yield "If each entry of that list is a call of the model, name the list with --rows."
    words = {}
    for column, values in samples.items():
        texts = {value for value in values if isinstance(value, str)}
        if texts and column not in said:
            words[column] = sum(len(text.split()) for text in texts)
    input = max(words, key=words.__getitem__, default=_PLACEHOLDER).replace(",", "\\,")
    verdict = said[0] if len(said) == 1 else _PLACEHOLDER
    flags = {"--encoding": options.encoding, "--rows": place, "--input": input, "--verdict": verdict}
    given = " ".join(f"{flag} {shell_quote(value)}" for flag, value in flags.items() if value)
    yield "Start from this, with all that the model saw in --input, and what it said in --verdict:"
    path = shell_quote(str(options.sources[0].path))
    yield f"  demur import {options.feature_name} {path} {given} --dry-run"


def _distance(file: LogFile, vocabulary: Vocabulary, place: str) -> int:
    """Return how many steps lead from the rows at a place to the nearest verdicts."""
    columns = _verdict_columns(_sample(file, place), vocabulary)
    return min((len(steps_of(column)) for column in columns), default=sys.maxsize)


def _verdict_columns(samples: Samples, vocabulary: Vocabulary) -> list[str]:
    """List the columns in which most values are verdicts."""
    columns = []
    for column, values in samples.items():
        verdicts = [value for value in values if vocabulary.verdict_for(str(value))]
        if len(verdicts) > len(values) / 2:
            columns.append(column)
    return columns


def _sample(file: LogFile, place: str | None) -> Samples:
    samples: Samples = defaultdict(list)
    with suppress(InputError):  # the rows before a fault are enough to show the columns
        for row in islice(file.rows(place), _SAMPLED_ROWS):
            for column, value in _leaves(row.fields, "", _SAMPLED_DEPTH):
                samples[column] += [] if is_empty(value) else [value]
    return {column: values for column, values in samples.items() if column}


def _leaves(value: Json, path: str, depth: int) -> Iterator[tuple[str, Json]]:
    """Yield the plain values inside a value, with their paths."""
    value = parse_embedded_json(value)
    if not (depth and value and isinstance(value, dict | list)):
        yield path.removeprefix("."), value
        return
    if isinstance(value, dict):
        children = {f".{key}": child for key, child in value.items()}
    elif is_attribute_list(value):
        children = {f"[key={entry['key']}].value": without_types(entry["value"]) for entry in value}
    else:  # a chat of any length ends with the question and the reply
        children = {f"[{index}]": value[index] for index in (-2, -1) if len(value) >= -index}
    for step, child in islice(children.items(), _SAMPLED_FIELDS):
        yield from _leaves(child, path + step, depth - 1)


def _column_lines(samples: Samples) -> Iterator[str]:
    shown = list(samples)[:_MAX_COLUMNS]
    width = min(max(map(len, shown)), _MAX_NAME_WIDTH)
    for column in shown:
        sample = quote(samples[column][0]) if samples[column] else "(empty)"
        if sample.startswith(("\"{'", "\"['", "\"[{'")):
            sample += "  (Python's notation. To name a path in it, write it with json.dumps.)"
        yield f"  {one_line(column):<{width}}  {sample}"
    if len(samples) > len(shown):
        yield f"  {and_more(len(samples) - len(shown))}"

"""Shows what a file holds, and a command to start from, to someone whose flags do not fit it.

The command never names a label: only the user knows whether a column is a judgement or mere behaviour.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

from demur.domain.errors import InputError, and_more
from demur.domain.jsontext import Json, quote
from demur_cli.advice import shell_quote
from demur_cli.importing.cells import Vocabulary, is_empty
from demur_cli.importing.findings import quote_all
from demur_cli.importing.join import PREFIX
from demur_cli.importing.paths import values_by_path
from demur_cli.importing.rows import LogFile
from demur_cli.output import one_line

Samples = dict[str, list[Json]]  # the values that are not empty, by column

_SAMPLED_ROWS = 20
_MAX_COLUMNS = 60
_MAX_NAME_WIDTH = 44
_PLACEHOLDER = "COLUMN"


class Guide:
    """A description of a log's files, built up a file at a time."""

    def __init__(self, feature_name: str, verdicts: Sequence[str]) -> None:
        self._vocabulary = Vocabulary(verdicts)
        self._lines: list[str] = []
        self._command = ["demur", "import", feature_name]
        self._samples: Samples = {}

    def add_file(self, file: LogFile, arguments: list[str], place: str | None, place_flag: str) -> None:
        """Describe a file. `arguments` name it in the command, and `place` is what `place_flag` was given."""
        self._command += arguments
        samples = _sample(file, place) if place else {}
        if not samples:
            places = file.places()
            place = self._likeliest(file, places)
            samples = _sample(file, place)
            if places:
                self._lines.append(f"{file.path} has rows at {quote_all(places)}. {place_flag} names one.")
        if not file.cell_style().is_only_text and _is_data_frame_by_column(samples):
            self._lines.append(f'If pandas wrote {file.path}, write it again with orient="records".')
            return
        if place:
            self._command += [place_flag, place]
        if samples:
            where = f", at {quote(place)}" if place else ""
            self._lines.append(f"The columns of {file.path}{where}, each with a sample:")
            self._lines += _column_lines(samples)
        in_python = [column for column, values in samples.items() if any(map(_is_python_notation, values))]
        if in_python:
            self._lines.append(
                f"A path cannot lead into {quote_all(in_python)}: that is Python's notation, and not JSON. "
                "Write it with json.dumps."
            )
        shared = [column for column in samples if column in self._samples]
        if shared:
            self._lines.append(f"Both files have {quote_all(shared)}. Name the second's as {PREFIX}.COLUMN.")
        for column, values in samples.items():
            self._samples.setdefault(column, values)

    def lines(self) -> list[str]:
        """Return the description, and then the command."""
        if not self._samples:
            return self._lines
        lines = list(self._lines)
        verdict_columns = self._verdict_columns(self._samples)
        verdict = _PLACEHOLDER
        if len(verdict_columns) == 1:
            [verdict] = verdict_columns
        elif verdict_columns:
            lines.append(f"Verdicts are in {quote_all(verdict_columns)}. Name the model's with --verdict.")
        input = self._wordiest_column(excluding=verdict_columns).replace(",", "\\,")
        command = [*self._command, "--input", input, "--verdict", verdict, "--dry-run"]
        return [
            *lines,
            "Start from this, with all that the model saw in --input, and what it said in --verdict:",
            "  " + " ".join(map(shell_quote, command)),
        ]

    def _likeliest(self, file: LogFile, places: list[str]) -> str | None:
        """Return the place whose rows are nearest to some verdicts, or else the first of all."""
        distances = {}
        for place in places:
            columns = self._verdict_columns(_sample(file, place))
            if columns:
                distances[place] = (min(map(len, columns)), place.count("["))
        return min(distances, key=distances.__getitem__, default=next(iter(places), None))

    def _verdict_columns(self, samples: Samples) -> list[str]:
        """List the columns in which most values are verdicts."""
        columns = []
        for column, values in samples.items():
            verdicts = [value for value in values if self._vocabulary.verdict_for(str(value))]
            if len(verdicts) > len(values) / 2:
                columns.append(column)
        return columns

    def _wordiest_column(self, excluding: list[str]) -> str:
        """Return the column whose distinct texts have the most words, which is often the input."""
        words = {}
        for column, values in self._samples.items():
            texts = {value for value in values if isinstance(value, str)}
            if texts and column not in excluding:
                words[column] = sum(len(text.split()) for text in texts)
        return max(words, key=words.__getitem__, default=_PLACEHOLDER)


def _sample(file: LogFile, place: str | None) -> Samples:
    samples: Samples = defaultdict(list)
    with suppress(InputError):  # the rows before a fault are enough to show the columns
        for row in islice(file.rows(place), _SAMPLED_ROWS):
            if not isinstance(row.fields, dict):
                continue
            for column, value in values_by_path(row.fields).items():
                values = samples[column]
                if not is_empty(value):
                    values.append(value)
    return dict(samples)


def _is_data_frame_by_column(samples: Samples) -> bool:
    """Return whether the columns are row numbers, as when pandas writes JSON in a form that has no rows."""
    if {"columns[0]", "data[0][0]"} <= samples.keys():
        return True
    return bool(samples) and all(column.rpartition(".")[-1].isdecimal() for column in samples)


def _is_python_notation(value: Json) -> bool:
    return isinstance(value, str) and value.startswith(("{'", "['", "[{'"))


def _column_lines(samples: Samples) -> list[str]:
    shown = list(samples)[:_MAX_COLUMNS]
    width = min(max(map(len, shown)), _MAX_NAME_WIDTH)
    lines = []
    for column in shown:
        sample = "(empty)"
        if samples[column]:
            sample = quote(samples[column][0])
        lines.append(f"  {one_line(column):<{width}}  {sample}")
    if len(samples) > len(shown):
        lines.append(f"  {and_more(len(samples) - len(shown))}")
    return lines

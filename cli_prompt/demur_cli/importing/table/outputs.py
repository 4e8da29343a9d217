"""Reads what the model said from a row's cells, and builds a decision's output from its rows."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict, assert_never

from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import INCLUDE, OMIT, Kind
from demur_cli.importing.cells import fold_value, text_of
from demur_cli.importing.column_mapping import ColumnMapping
from demur_cli.importing.columns import Cells
from demur_cli.importing.findings import LogFindings, quote_all
from demur_cli.importing.table.fields import FieldReader
from demur_cli.importing.table.numbers import DECIMALS, NumberColumn, is_percentage
from demur_cli.importing.vocabulary import Vocabulary


class VerdictDetails(TypedDict, total=False):
    """What the model gave beside a verdict."""

    confidence: float
    score: float
    reason: str


class LoggedOutput(NamedTuple):
    """What the model said of one item.

    `said` is its verdict, its fields by name, or its reply. It is the cell's own text if that is no verdict
    or holds no fields, and is empty if the model gave no answer.
    """

    said: Json
    details: VerdictDetails


class OutputColumns:
    """The columns of --verdict, --verdict-field, --confidence, --score and --reason."""

    def __init__(
        self,
        mapping: ColumnMapping,
        feature: FeatureDefinition,
        findings: LogFindings,
        fields: FieldReader,
        decimal_comma_expected: bool,
    ) -> None:
        self._mapping = mapping
        self._kind = feature.kind
        self._verdicts = feature.verdicts
        self._fields = fields
        self._findings = findings
        self._vocabulary = Vocabulary(feature.verdicts, _verdict_column_maps(mapping, feature.verdicts))
        self._any_usable = False
        self._number_columns: dict[str, NumberColumn] = {}
        for name in (mapping.confidence, mapping.score):
            if name:
                self._number_columns[name] = NumberColumn(name, decimal_comma_expected)

    def read(self, cells: Cells, line: int) -> LoggedOutput:
        """Return what the model said of a row's item."""
        said, is_usable = self._said(cells, line)
        if is_usable:
            self._any_usable = True
        elif said:
            self._findings.unknown_verdicts.add(text_of(said), line)
        return LoggedOutput(said, self._details(cells, line))

    def finish(self) -> None:
        """Report a verdict column that holds no verdict at all, and numbers that can be read in two ways."""
        unknown = self._findings.unknown_verdicts
        if unknown.total and not self._any_usable:
            values = list(unknown.counts)
            # One odd word may be the model's own mistake, but an object is surely the wrong column.
            if unknown.total > 1 or values[0].startswith("{"):
                self._findings.add_columns_error(self._why_wrong_column(values))
        for column in self._number_columns.values():
            column.finish(self._findings)

    def _said(self, cells: Cells, line: int) -> tuple[Json, bool]:
        """Return what the model said, and whether that has the form which the feature's kind needs."""
        mapping = self._mapping
        if self._kind == "fields":
            values = self._fields.model_values(cells, mapping.verdict, mapping.verdict_fields, line)
            text_of(values)  # refuses what JSON cannot hold
            return values, isinstance(values, dict)
        cell = cells[str(mapping.verdict)]
        text = text_of(cell)
        if self._kind != "text":
            verdict = self._vocabulary.verdict_for(text)
            return verdict or text, verdict is not None
        if text and isinstance(cell, str | dict | list):
            return cell, isinstance(cell, str)  # a reply is kept exactly, with its spaces
        return text, bool(text)

    def _why_wrong_column(self, values: list[str]) -> str:
        match self._kind:
            case "verdict" | "selection":
                needed = f"one of the verdicts {quote_all(self._verdicts)}"
                advice = _advice_on(values[0])
            case "fields":
                needed = "a JSON object of fields"
                advice = "For a column that holds one field, use --verdict-field NAME=COL."
            case "text":
                needed = "text"
                advice = "Name the reply inside it, as in --verdict output.content."
            case _:
                assert_never(self._kind)
        return (
            f"no value in {quote(self._mapping.verdict)} is {needed}. It holds {quote_all(values)}. {advice}"
        )

    def _details(self, cells: Cells, line: int) -> VerdictDetails:
        mapping = self._mapping
        details: VerdictDetails = {}
        confidence = self._number(mapping.confidence, cells, line)
        score = self._number(mapping.score, cells, line)
        if mapping.confidence and confidence is not None:
            details["confidence"] = self._as_share(confidence, cells[mapping.confidence])
        if score is not None:
            details["score"] = score
        if mapping.reason and text_of(cells[mapping.reason]):
            details["reason"] = text_of(cells[mapping.reason])
        return details

    def _number(self, column: str | None, cells: Cells, line: int) -> float | None:
        if not column:
            return None
        return self._number_columns[column].read(cells[column], line)

    def _as_share(self, confidence: float, cell: Json) -> float:
        """Put a confidence on the scale from 0 to 1. A percentage is there already."""
        top = 1
        if self._mapping.confidence_out_of and not is_percentage(cell):
            top = self._mapping.confidence_out_of
        if not 0 <= confidence <= top:
            raise InputError(
                f"the confidence {confidence} is not between 0 and {top}. Give the top of its scale, as in "
                "--confidence-out-of 100, or import a column that is no confidence with --score."
            )
        if top == 1:
            return confidence
        return round(confidence / top, DECIMALS)


def build_output(kind: Kind, by_item: dict[str, LoggedOutput]) -> JsonObject:
    """Build the output of one model call from what the log says of each item."""
    if not any(logged.said for logged in by_item.values()):
        return {"error": "The log has no verdict."}
    match kind:
        case "verdict":
            return _verdicts_output(by_item)
        case "selection":
            return _selection_output(by_item)
        case "fields":
            return _fields_output(by_item)
        case "text":
            [logged] = by_item.values()
            return {"prose": logged.said}
        case _:
            assert_never(kind)


def _verdicts_output(by_item: dict[str, LoggedOutput]) -> JsonObject:
    verdicts: JsonObject = {}
    for item, (verdict, details) in by_item.items():
        if verdict and details:
            verdicts[item] = {"verdict": verdict, **details}
        elif verdict:
            verdicts[item] = verdict
    return {"verdicts": verdicts}


def _fields_output(by_item: dict[str, LoggedOutput]) -> JsonObject:
    output: JsonObject = {"fields": {}}
    for item, (values, details) in by_item.items():
        if not values:
            continue
        output["fields"][item] = values
        if "confidence" in details:
            output.setdefault("confidences", {})[item] = details["confidence"]
        if "reason" in details:
            output.setdefault("reasons", {})[item] = details["reason"]
    return output


def _selection_output(by_item: dict[str, LoggedOutput]) -> JsonObject:
    unanswered = sum(not logged.said for logged in by_item.values())
    if unanswered:
        # Leaving such an item out of the selection would say that the model had omitted it.
        return {"error": f"The log has no verdict for {unanswered} of {len(by_item)} items."}
    selection: list[Json] = []
    scores = {}
    for item, logged in by_item.items():
        if logged.said == INCLUDE:
            selection.append(item)
        elif logged.said != OMIT:
            selection.append({"item": item, "verdict": logged.said})  # which makes the output invalid
        if logged.details:
            scores[item] = _selection_score(logged)
    if scores:
        return {"selection": selection, "scores": scores}
    return {"selection": selection}


def _selection_score(logged: LoggedOutput) -> float:
    """Return how much the model wanted an item. To be sure of omitting it is to want it little."""
    if "score" in logged.details:
        return logged.details["score"]
    if logged.said == INCLUDE:
        return logged.details["confidence"]
    return round(1 - logged.details["confidence"], DECIMALS)


def _verdict_column_maps(mapping: ColumnMapping, verdicts: Sequence[str]) -> list[tuple[str, str]]:
    """Return the maps of --map and --map-verdict. Where both name a value, --map-verdict wins."""
    overridden = {fold_value(value) for value, _ in mapping.verdict_maps}
    maps = [pair for pair in mapping.maps_to_verdicts(verdicts) if fold_value(pair[0]) not in overridden]
    return [*maps, *mapping.verdict_maps]


def _advice_on(unknown_value: str) -> str:
    if unknown_value.startswith(("{", "```")):
        return "Name the field inside it, as in --verdict output.label."
    return "Say what they stand for with --map VALUE=VERDICT, or name another column."

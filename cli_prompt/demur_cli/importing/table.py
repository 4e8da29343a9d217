"""Making decisions from the rows of a table."""

import hashlib
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.feature import FeatureDefinition
from demur.domain.inputs import id_error
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import INCLUDE, OMIT
from demur_cli.importing.cells import Numbers, Vocabulary, fold, is_empty, means_nothing, text_of
from demur_cli.importing.column_mapping import Layout
from demur_cli.importing.columns import ABSENT, Columns, Row, find, fold_name, listing, splits
from demur_cli.importing.findings import Findings, Sample
from demur_cli.importing.native import name_fault
from demur_cli.importing.staging import Entry, Staging


@dataclass
class _Part:
    """One row: an item, and what the model and the person said of it."""

    line: int
    id: str | None
    group: str | None
    item: JsonObject
    shared: JsonObject  # the context, domain and subject, on which the rows of a group must agree
    said: str  # a verdict; the cell as it came if it is none; empty if there was no answer
    details: JsonObject
    label: str | None


class Table:
    def __init__(
        self,
        layout: Layout,
        feature: FeatureDefinition,
        staging: Staging,
        findings: Findings,
        *,
        semicolons: bool,
    ) -> None:
        self._layout, self._feature, self._staging, self._findings = layout, feature, staging, findings
        own = {fold(value) for value, _ in layout.verdict_maps}
        shared = [pair for pair in layout.maps if fold(pair[0]) not in own]
        self._verdicts = Vocabulary(feature.verdicts, [*shared, *layout.verdict_maps])
        self._labels = Vocabulary(feature.verdicts, layout.maps)
        self._ambiguous = set(map(fold, layout.ambiguous))
        self._numbers = {
            name: Numbers(comma_expected=semicolons) for name in (layout.confidence, layout.score) if name
        }
        self._id = layout.id or next((name for name in layout.input if fold_name(name) == "id"), None)
        if "id" in layout.input and fold_name(self._id or "") != "id":
            raise InputError(
                'An item\'s "id" is taken by --id. Leave out --id, or leave "id" out of --input.'
            )
        self._unknown_labels = Sample()
        self._any_verdict = False
        self._columns = Columns(layout.columns)

    def add(self, row: Row) -> None:
        layout, cells = self._layout, self._columns.cells(row)
        if all(is_empty(cells[name]) for name in layout.input):
            self._findings.no_input += 1
            return
        part = _Part(
            row.line,
            _identifier(cells[self._id], self._id) if self._id else row.key,
            _group_id(text_of(cells[layout.group]), layout.group) if layout.group else None,
            self._item(row, cells),
            self._shared(row, cells),
            self._said(cells[layout.verdict], row.line),
            self._details(cells, row.line),
            self._label(cells[layout.label], row.line) if layout.label else None,
        )
        if part.group:
            self._staging.set_aside(part.group, part)
        else:
            self._stage([part])

    def _item(self, row: Row, cells: JsonObject) -> JsonObject:
        item = _frozen(row, cells, self._layout.input, 2)
        item.pop("id", None)
        title = text_of(cells[self._layout.title]) if self._layout.title else ""
        if title and text_of(item.setdefault("title", title)) != title:
            raise InputError('--title would replace the input column "title". Leave out --title.')
        return item

    def _shared(self, row: Row, cells: JsonObject) -> JsonObject:
        shared: JsonObject = {}
        if self._layout.context:
            shared["context"] = _frozen(row, cells, self._layout.context, 0)
        for field, name in (("domain", self._layout.domain), ("subject", self._layout.subject)):
            if name and (text := text_of(cells[name])):
                # A subject must match the product's own spelling of it. A domain only groups figures.
                shared[field] = unicodedata.normalize("NFC", text) if field == "domain" else text
                if fault := name_fault(shared[field]):
                    raise InputError(f"the {field} in {quote(name)} {fault}")
        return shared

    def _said(self, cell: Json, line: int) -> str:
        text = text_of(cell)
        verdict = self._verdicts.verdict(text)
        self._any_verdict |= verdict is not None
        if text and verdict is None:
            self._findings.unknown_verdicts.add(text, line)
        return verdict or text

    def _details(self, cells: JsonObject, line: int) -> JsonObject:
        layout, details = self._layout, JsonObject()
        for field, name in (("confidence", layout.confidence), ("score", layout.score)):
            try:
                if name and (number := self._numbers[name].read(cells[name], line)) is not None:
                    details[field] = number
            except InputError as error:
                raise InputError(f"in {quote(name)}, {error}") from None
        if layout.confidence and "confidence" in details:
            details["confidence"] = self._share(details["confidence"], cells[layout.confidence])
        if layout.reason and (reason := text_of(cells[layout.reason])):
            details["reason"] = reason
        return details

    def _share(self, confidence: float, cell: Json) -> float:
        """A confidence on the scale from 0 to 1, where a percentage already is."""
        top = self._layout.confidence_out_of or 1
        if top != 1 and text_of(cell).endswith(("%", "\N{FULLWIDTH PERCENT SIGN}")):
            top = 1
        if not 0 <= confidence <= top:
            raise InputError(
                f"the confidence {confidence} is not between 0 and {top}. Give the top of its scale, as in "
                "--confidence-out-of 100, or import a column that is no confidence with --score."
            )
        return confidence if top == 1 else round(confidence / top, 12)

    def _label(self, cell: Json, line: int) -> str | None:
        text = text_of(cell)
        if not text:
            self._findings.empty_labels += 1
        elif fold(text) in self._ambiguous:
            self._findings.ambiguous.add(fold(text), line)
        elif verdict := self._labels.verdict(text):
            return verdict
        else:
            self._unknown_labels.add(text, line)
        return None

    def _stage(self, parts: Iterable[_Part]) -> None:
        by_id, shared = _join(parts)
        first = next(iter(by_id.values()))
        input = {"context": shared.pop("context")} if "context" in shared else {}
        input["items"] = [{"id": id, **part.item} for id, part in by_id.items()]
        decision = {**shared, "input": input, "output": self._output(by_id)}
        entry = Entry(first.line, decision)
        for id, part in by_id.items():
            if part.label and self._layout.behaviour:
                entry.actions.append({"item": id, "did": part.label})
            elif part.label == part.said:
                entry.answers.append({"item": id, "answer": "agreed"})
            elif part.label:
                entry.answers.append({"item": id, "answer": "disagreed", "expected": part.label})
        # Two verdict columns are two runs of the model, even where they say the same.
        self._staging.add(entry, first.group or first.id, run=fold_name(self._layout.verdict))

    def _output(self, parts: dict[str, _Part]) -> JsonObject:
        answered = {id: part for id, part in parts.items() if part.said}
        if not answered:
            return {"error": "The log has no verdict."}
        if self._feature.kind == "verdict":
            return {
                "verdicts": {
                    id: {"verdict": part.said, **part.details} if part.details else part.said
                    for id, part in answered.items()
                }
            }
        if len(answered) < len(parts):
            # Leaving the item out of the selection would say that the model had omitted it.
            return {
                "error": f"The log has no verdict for {len(parts) - len(answered)} of {len(parts)} items."
            }
        selection = [
            id if part.said == INCLUDE else {"item": id, "verdict": part.said}
            for id, part in parts.items()
            if part.said != OMIT
        ]
        scores = {id: _score(part) for id, part in parts.items() if part.details}
        return {"selection": selection, "scores": scores} if scores else {"selection": selection}

    def finish(self) -> None:
        """Join the groups, and judge what only the whole file shows."""
        findings, verdicts = self._findings, listing(list(self._feature.verdicts))
        if lacking := self._columns.lacking():
            findings.faults.clear()  # they would all follow from this one
            findings.fault(None, lacking)
            return
        if self._layout.adds_title:
            findings.notes.append(
                f"{quote(self._layout.title)} is not among the --input columns, but is frozen as each item's "
                "title. If the model never saw it, leave out --title."
            )
        for parts in self._staging.groups():
            try:
                self._stage(parts)
            except InputError as error:
                findings.fault(None, str(error))
            if findings.enough:
                break
        for value, rows in self._unknown_labels.counts.items():
            fix = "If it is no answer, name it with --ambiguous."
            if not (self._layout.judgement and means_nothing(value)):
                fix = f"If it stands for one, say which with --map VALUE=VERDICT. {fix}"
            where = f"in {quote(self._layout.label)} ({rows:,} {'row' if rows == 1 else 'rows'})"
            message = f"the label {quote(value)} {where} is not one of the verdicts {verdicts}. {fix}"
            findings.fault(self._unknown_labels.first_lines[value], message)
        unknown = list(findings.unknown_verdicts.counts)
        if (
            not self._any_verdict
            and unknown
            and (findings.unknown_verdicts.total > 1 or unknown[0][0] == "{")
        ):
            findings.fault(
                None,
                f"no value in {quote(self._layout.verdict)} is one of the verdicts {verdicts}. "
                f"It holds {listing(unknown)}. {_advice_on(unknown[0])}",
            )
        for name, numbers in self._numbers.items():
            if doubt := numbers.doubt():
                message = (
                    f"in {quote(name)}, the mark in {quote(doubt[1])} may be decimal or may group thousands."
                )
                findings.fault(doubt[0], f"{message} Write the column with decimal points and no grouping.")


def _advice_on(said: str) -> str:
    if said.startswith('{"0":'):
        return 'If pandas wrote the file, write it again with orient="records".'
    if said.startswith("{"):
        return "Name the field inside it, as in --verdict output.label."
    return "Say what they stand for with --map VALUE=VERDICT, or name another column."


def _identifier(cell: Json, name: str) -> str:
    text = text_of(cell)
    fault = (
        "is a list or an object. Name a field inside it." if isinstance(cell, dict | list) else id_error(text)
    )
    if fault:
        raise InputError(f"the id in {quote(name)} {fault if text else 'is empty. Give every row one.'}")
    return text


@lru_cache(maxsize=1)  # a group's rows are mostly neighbours
def _group_id(text: str, name: str) -> str:
    text = unicodedata.normalize("NFC", text)
    if not text:
        raise InputError(f"{quote(name)} is empty, so the row belongs to no group. Fill it in.")
    # A group is often named by its whole question, which may be too long for an id.
    if len(text) > 100 or id_error(text):
        return "g_" + hashlib.sha256(jsontext.encode(text)).hexdigest()[:20]
    return text


def _frozen(row: Row, cells: JsonObject, names: Sequence[str], depth: int) -> JsonObject:
    """The cells as they came, each under the name that it was asked for by. A path gives its last step."""
    keys = [_last_step(row, name) if "." in name or "[" in name else name for name in names]
    frozen = {
        key if keys.count(key) == 1 and key != "id" else name: cells[name]
        for key, name in zip(keys, names, strict=True)
        if cells[name] is not ABSENT
    }
    if not all(isinstance(cell, str) for cell in frozen.values()):
        # Nested as in the decision, so that the limit on depth is the store's.
        errors = jsontext.find_errors([[[frozen]]] if depth else [frozen])
        if errors:
            raise InputError(f"{errors[0].field.partition('.')[2]}: {errors[0].message}")
    return frozen


def _last_step(row: Row, name: str) -> str:
    if len(splits(name)) == 1 or find(dict.fromkeys(row.fields), name) is not ABSENT:
        return name
    step = splits(name)[1][1] or name
    return name if step.isdecimal() else step


def _join(parts: Iterable[_Part]) -> tuple[dict[str, _Part], JsonObject]:
    by_id: dict[str, _Part] = {}
    shared: dict[str, tuple[int, Json]] = {}
    for place, part in enumerate(parts, 1):
        if place > limits.ITEMS:
            raise InputError(
                f"the group {quote(part.group)} has more than {limits.ITEMS:,} rows. Is it one call?"
            )
        other = by_id.setdefault(part.id or str(place), part)
        if other is not part:
            raise InputError(
                f"lines {other.line} and {part.line} are in one group and share the id {quote(part.id)}. "
                "Give each item its own."
            )
        for field, value in part.shared.items():
            line, earlier = shared.setdefault(field, (part.line, value))
            # A spreadsheet's merged cell fills only its first row.
            if earlier != value and not (field == "context" and all(map(is_empty, value.values()))):
                raise InputError(
                    f"lines {line} and {part.line} are in one group but differ in their {field}, "
                    f"of which a model call has one. Check --group and --{field}."
                )
    return by_id, {field: value for field, (_, value) in shared.items()}


def _score(part: _Part) -> float:
    """How much the model wanted the item. A confidence is in the verdict, so `omit` turns it round."""
    if "score" in part.details:
        return part.details["score"]  # type: ignore[no-any-return]
    confidence: float = part.details["confidence"]
    return confidence if part.said == INCLUDE else round(1 - confidence, 12)

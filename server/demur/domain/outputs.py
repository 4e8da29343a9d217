"""Parsing a model's output against its input (law 6).

A bad output is something to record, so it gets a status and a list of problems. Nothing here raises.
Exports copy this module, so it uses only the standard library.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Final, Literal, NamedTuple, get_args
from urllib.parse import unquote

from demur.domain.fields import FieldSpec, as_list
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import INCLUDE, KINDS, OMIT, OutputSpec

Status = Literal["ok", "failed", "invalid", "prose_only"]
STATUSES: Final[tuple[Status, ...]] = get_args(Status)

_MAX_PROBLEMS = 20
_RENAME_ADVICE = (
    "If those numbers are an enum's, give each verdict the name that it stood for then, with "
    "`demur feature FEATURE --rename NUMBER=NAME`, and export again. "
    "A field's choices cannot be renamed, so withdraw such a case and answer again."
)
# A Markdown link, [title](item:ID), or an HTML one, href="item:ID".
_ITEM_LINK = re.compile(r"""(?:\]\(\s{0,9}<?|href=["'])item:([^\s)>"']+)""")


class ItemOutput(NamedTuple):
    """What the model said about one item. The kinds `fields` and `text` have no verdict."""

    verdict: str | None = None
    confidence: float | None = None
    score: float | None = None
    reason: str | None = None
    fields: JsonObject | None = None


_UNJUDGED: Final = ItemOutput()


@dataclass
class ParsedOutput:
    """What an output says.

    `by_item` and `selection` are filled only when the status is ok. An item that is missing from
    `by_item` is unjudged.
    """

    status: Status
    problems: list[str] = field(default_factory=list)
    by_item: dict[str, ItemOutput] = field(default_factory=dict)
    selection: list[str] = field(default_factory=list)
    prose: str | None = None
    calls: list[JsonObject] | None = field(default_factory=list)  # None if `calls` holds something else
    stopped_at: str | None = None  # in a replay that failed, the tool that had no recorded result
    needs_rename: bool = False  # it is invalid because it has a name where the spec has numbers

    def value(self, item: str | None, named: FieldSpec) -> Json:
        """Return a named value of an item, or of the whole output. An unjudged item's are null."""
        match named.part:
            case "verdict":
                return self.verdict(str(item))
            case "field":
                return self.fields(str(item)).get(named.name)
            case "prose":
                return self.prose
            case "order":
                return self.selection
            case "calls":
                return self.calls

    def values(self, spec: OutputSpec) -> dict[str, JsonObject]:
        """Return the named values of each judged item. A selection's items come first, in their order."""
        items = dict.fromkeys([*self.selection, *self.by_item])
        return {item: {named.name: self.value(item, named) for named in spec.values} for item in items}

    def reason(self, item: str | None) -> str | None:
        """Return the reason that the model gave for what it said about an item."""
        return self.by_item.get(item or "", _UNJUDGED).reason

    def verdict(self, item: str) -> str | None:
        """Return the item's verdict, or None if it is unjudged or its kind has no verdicts."""
        return self.by_item.get(item, _UNJUDGED).verdict

    def with_verdicts_renamed(self, names: Mapping[str, str]) -> "ParsedOutput":
        """Return the output with each verdict that `names` has replaced by its new name."""
        by_item = dict(self.by_item)
        for item, item_output in self.by_item.items():
            if item_output.verdict is not None and item_output.verdict in names:
                by_item[item] = item_output._replace(verdict=names[item_output.verdict])
        return replace(self, by_item=by_item)

    def is_judged(self, item: str) -> bool:
        """Return whether the output says anything about the item."""
        return item in self.by_item

    def fields(self, item: str) -> JsonObject:
        """Return the values of the item's fields, by name. An unjudged item has none."""
        return self.by_item.get(item, _UNJUDGED).fields or {}


def parse_output(
    spec: OutputSpec, item_ids: Collection[str], output: Json, *, allow_new_fields: bool = False
) -> ParsedOutput:
    """Work out the status of an output, and what it says about each of the input's items.

    A field that the spec does not name makes the output invalid, unless `allow_new_fields` is set. A replay
    sets it, since a feature may have gained fields after a case was made.
    """
    facts = KINDS[spec.kind]
    if not isinstance(output, dict):
        return ParsedOutput("invalid", [f"The output is {quote(output)}, not {facts.output_form}."])
    calls = _read_calls(output.get("calls"))
    if is_failed_call(output):
        problem = f"The call failed: {quote(output['error'], 300)}"
        stopped_at = as_id(output.get("stopped_at")) if calls else None
        return ParsedOutput("failed", [problem], calls=calls, stopped_at=stopped_at)
    if spec.kind == "text" and calls and output.get("prose") is None:
        output = {**output, "prose": ""}  # an agent's turn may be only its calls
    if output.get(facts.output_key) is None:
        return _parse_without_decision(spec, output)

    parsed = ParsedOutput("ok", calls=calls)
    if calls is None and spec.tools:
        form = '{"tool": name, "arguments": {…}}'
        parsed.problems.append(f"The calls are {quote(output['calls'])}, not a list of {form}.")
    prose = output.get("prose")
    if prose is None or isinstance(prose, str):
        parsed.prose = prose
    else:
        parsed.problems.append(f"The prose is {quote(prose)}, not text.")
    match spec.kind:
        case "verdict":
            _parse_verdicts(parsed, set(item_ids), spec, output)
        case "selection":
            _parse_selection(parsed, item_ids, output)
        case "fields":
            _parse_fields(parsed, set(item_ids), spec, output, allow_new_fields)
        case "text":
            _parse_text(parsed, item_ids)
    if item_ids and not parsed.by_item and not parsed.problems:
        parsed.problems.append(f"The input has items, but the output has no {facts.output_key} at all.")
    if parsed.problems:
        problems = _shortened(parsed.problems)
        if parsed.needs_rename:
            problems.append(_RENAME_ADVICE)
        return ParsedOutput("invalid", problems, prose=parsed.prose, needs_rename=parsed.needs_rename)
    if spec.kind == "selection" and parsed.prose:
        # These are warnings: the selection itself is sound, so the status stays ok.
        parsed.problems = _shortened(_stray_link_problems(parsed.prose, set(parsed.selection)))
    return parsed


def is_failed_call(output: Json) -> bool:
    """Return whether an output says that the call itself failed."""
    return isinstance(output, dict) and output.get("error") is not None and output["error"] is not False


def _read_calls(entries: Json) -> list[JsonObject] | None:
    """Return each call's tool and arguments, or None if these are not calls of tools."""
    if entries is None:
        return []
    if not isinstance(entries, list | tuple):
        return None
    calls = []
    for entry in entries:
        if not isinstance(entry, dict) or not isinstance(entry.get("tool"), str):
            return None
        arguments = entry.get("arguments") or {}
        if not isinstance(arguments, dict):
            return None
        calls.append({"tool": entry["tool"], "arguments": arguments})
    return calls


def _parse_without_decision(spec: OutputSpec, output: JsonObject) -> ParsedOutput:
    """Parse an output that lacks the key which its kind needs."""
    if isinstance(output.get("invalid"), str):  # the caller has found a fault that no output could show
        return ParsedOutput("invalid", [output["invalid"]])
    facts = KINDS[spec.kind]
    prose = output.get("prose")
    has_a_decision = any(key in output for key in ("selection", "verdicts", facts.output_key))
    if isinstance(prose, str) and not has_a_decision:
        advice = f"Prose alone cannot be reviewed. Have the model return {facts.output_form} beside it."
        return ParsedOutput("prose_only", [advice], prose=prose)
    problem = f"The output has no {quote(facts.output_key)}. This feature needs {facts.output_form}."
    return ParsedOutput("invalid", [problem])


def _known_items(parsed: ParsedOutput, item_ids: set[str], key: str, ids: Iterable[Json]) -> list[str]:
    """Return the ids in one part of an output as text, and note each that is unknown or repeated."""
    items = []
    seen = set()
    for id in ids:
        item = as_id(id) or ""
        if item not in item_ids:
            parsed.problems.append(f"{quote(id)} is not the id of an item in the input.")
        elif item in seen:
            parsed.problems.append(f"Item {quote(item)} is in the {key} twice.")
        items.append(item)
        seen.add(item)
    return items


def _by_item(parsed: ParsedOutput, item_ids: set[str], output: JsonObject, key: str) -> JsonObject:
    """Read a part of the output that gives something for each item, such as `verdicts` or `scores`."""
    entries = output.get(key)
    if entries is None:
        return {}
    if not isinstance(entries, dict):
        parsed.problems.append(f"The {key} are {quote(entries)}, not an object with the items' ids as keys.")
        return {}
    if item_ids.issuperset(entries):
        return entries
    return dict(zip(_known_items(parsed, item_ids, key, entries), entries.values(), strict=True))


def _parse_verdicts(parsed: ParsedOutput, item_ids: set[str], spec: OutputSpec, output: JsonObject) -> None:
    for item, entry in _by_item(parsed, item_ids, output, "verdicts").items():
        if isinstance(entry, dict):
            verdict = spec.todays_name(entry.get("verdict"))
            said = ItemOutput(verdict, entry.get("confidence"), entry.get("score"), entry.get("reason"))
            _add_item(parsed, item, said)
        else:
            verdict = spec.todays_name(entry)
            parsed.by_item[item] = ItemOutput(verdict)
        if verdict not in spec.verdicts:
            known = quote(spec.verdicts, 200)
            parsed.problems.append(
                f"Item {quote(item)} has the verdict {quote(verdict)}, which is not one of {known}."
            )
            parsed.needs_rename |= _is_name_for_number(spec.verdict, verdict)


def _is_name_for_number(named: FieldSpec | None, value: Json) -> bool:
    """Return whether a value that is not among the choices looks like the name of one of their numbers."""
    has_name = any(str(element).isidentifier() for element in as_list(value))
    return has_name and named is not None and named.is_numbered


def _add_item(parsed: ParsedOutput, item: str, said: ItemOutput) -> None:
    """Note what the model said about an item, and what is wrong with its confidence, score or reason."""
    parsed.by_item[item] = said
    if said.confidence is not None and not (_is_number(said.confidence) and 0 <= said.confidence <= 1):
        wrong = f"confidence {quote(said.confidence)}, not a number from 0 to 1"
    elif said.score is not None and not _is_number(said.score):
        wrong = f"score {quote(said.score)}, not a number"
    elif said.reason is not None and not isinstance(said.reason, str):
        wrong = f"reason {quote(said.reason)}, not text"
    else:
        return
    parsed.problems.append(f"Item {quote(item)} has the {wrong}.")


def _parse_selection(parsed: ParsedOutput, item_ids: Collection[str], output: JsonObject) -> None:
    if not isinstance(output["selection"], list | tuple):
        parsed.problems.append(f"The selection is {quote(output['selection'])}, not a list of item ids.")
        return
    known = set(item_ids)
    parsed.selection = _known_items(parsed, known, "selection", output["selection"])
    selected = set(parsed.selection)
    scores = _by_item(parsed, known, output, "scores")
    for item in item_ids:
        _add_item(parsed, item, ItemOutput(INCLUDE if item in selected else OMIT, score=scores.get(item)))


def _parse_fields(
    parsed: ParsedOutput, item_ids: set[str], spec: OutputSpec, output: JsonObject, allow_new_fields: bool
) -> None:
    confidences = _by_item(parsed, item_ids, output, "confidences")
    reasons = _by_item(parsed, item_ids, output, "reasons")
    for item, values in _by_item(parsed, item_ids, output, "fields").items():
        if not isinstance(values, dict):
            parsed.problems.append(f"Item {quote(item)} has the fields {quote(values)}, not an object.")
            continue
        said = ItemOutput(confidence=confidences.get(item), reason=reasons.get(item), fields=values)
        _add_item(parsed, item, said)
        for name, value in values.items():
            declared = spec.field(name)
            if declared is None and not allow_new_fields:
                parsed.problems.append(f"The field {quote(name)} of item {quote(item)} is not declared.")
            elif declared and (message := declared.value_error(value)):
                parsed.problems.append(f"The field {quote(name)} of item {quote(item)} {message}")
                parsed.needs_rename |= _is_name_for_number(declared, value)


def _parse_text(parsed: ParsedOutput, item_ids: Collection[str]) -> None:
    if len(item_ids) != 1:
        parsed.problems.append(
            f"The input has {len(item_ids):,} items, and that of a text feature has one. "
            "Put the rest, such as the sources, in its context."
        )
    parsed.by_item = dict.fromkeys(item_ids, ItemOutput())


def _stray_link_problems(prose: str, selected: set[str]) -> list[str]:
    links = dict.fromkeys(unquote(link) for link in _ITEM_LINK.findall(prose) if link not in selected)
    stray = [item for item in links if item not in selected]
    return [f"The prose links to item {quote(item)}, which was not selected." for item in stray]


def _is_number(value: Json) -> bool:
    # The bound also rules out NaN, and integers too large to compare with a float.
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e308


def _shortened(problems: list[str]) -> list[str]:
    left_out = len(problems) - _MAX_PROBLEMS
    if left_out <= 0:
        return problems
    return [*problems[:_MAX_PROBLEMS], f"And {left_out:,} more."]

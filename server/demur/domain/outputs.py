"""Parsing a model's output against its input (law 6).

A bad output is something to record, so it gets a status and a list of problems. Nothing here raises.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple, assert_never, get_args
from urllib.parse import unquote

from demur.domain.errors import and_more
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject, quote
from demur.domain.kinds import INCLUDE, KINDS, OMIT, OutputSpec

Status = Literal["ok", "failed", "invalid", "prose_only"]
STATUSES: Final[tuple[Status, ...]] = get_args(Status)

_MAX_PROBLEMS = 20
# A Markdown link, [title](item:ID), or an HTML one, href="item:ID".
_ITEM_LINK = re.compile(r"""(?:\]\(\s{0,9}<?|href=["'])item:([^\s)>"']+)""")


class ItemVerdict(NamedTuple):
    """What the model said about one item."""

    verdict: str
    confidence: float | None = None
    score: float | None = None
    reason: str | None = None


@dataclass
class ParsedOutput:
    """What an output says.

    `item_verdicts` and `selection` are filled only when the status is ok. An item that is missing from
    `item_verdicts` is unjudged.
    """

    status: Status
    problems: list[str] = field(default_factory=list)
    item_verdicts: dict[str, ItemVerdict] = field(default_factory=dict)
    selection: list[str] = field(default_factory=list)
    prose: str | None = None

    def verdict(self, item: str) -> str | None:
        """Return the item's verdict, or None if it is unjudged."""
        if item not in self.item_verdicts:
            return None
        return self.item_verdicts[item].verdict


def parse_output(spec: OutputSpec, item_ids: Collection[str], output: Json) -> ParsedOutput:
    """Work out the status of an output, and what it says about each of the input's items."""
    facts = KINDS[spec.kind]
    if not isinstance(output, dict):
        return ParsedOutput("invalid", [f"The output is {quote(output)}, not {facts.output_form}."])
    error = output.get("error")
    if error is not None and error is not False:
        return ParsedOutput("failed", [f"The call failed: {quote(error, 300)}"])
    if facts.output_key not in output:
        return _parse_without_decision(spec, output)

    parsed = ParsedOutput("ok")
    _parse_prose(parsed, output.get("prose"))
    match spec.kind:
        case "verdict":
            _parse_verdicts(parsed, set(item_ids), spec, output["verdicts"])
        case "selection":
            _parse_selection(parsed, item_ids, output)
        case _:
            assert_never(spec.kind)
    if parsed.problems:
        return ParsedOutput("invalid", _shortened(parsed.problems), prose=parsed.prose)
    if spec.kind == "selection" and parsed.prose:
        # These are warnings: the selection itself is sound, so the status stays ok.
        parsed.problems = _shortened(_stray_link_problems(parsed.prose, set(parsed.selection)))
    return parsed


def _parse_without_decision(spec: OutputSpec, output: JsonObject) -> ParsedOutput:
    """Parse an output that lacks the key which its kind needs."""
    facts = KINDS[spec.kind]
    prose = output.get("prose")
    is_another_kind = "selection" in output or "verdicts" in output
    if isinstance(prose, str) and not is_another_kind:
        advice = f"Prose alone cannot be reviewed. Have the model return {facts.output_form} beside it."
        return ParsedOutput("prose_only", [advice], prose=prose)
    problem = f"The output has no {quote(facts.output_key)}. This feature needs {facts.output_form}."
    return ParsedOutput("invalid", [problem])


def _parse_prose(parsed: ParsedOutput, prose: Json) -> None:
    if isinstance(prose, str):
        parsed.prose = prose
    elif prose is not None:
        parsed.problems.append(f"The prose is {quote(prose)}, not text.")


def _parse_verdicts(parsed: ParsedOutput, item_ids: set[str], spec: OutputSpec, entries: Json) -> None:
    problems = parsed.problems
    if not isinstance(entries, dict):
        problems.append(f"The verdicts are {quote(entries)}, not an object from item id to verdict.")
        return
    if item_ids and not entries:
        problems.append("The input has items, but there is no verdict at all.")
    for key, entry in entries.items():
        item = as_id(key)
        if item is None or item not in item_ids:
            problems.append(f"{quote(key)} is not the id of an item in the input.")
            continue
        if item in parsed.item_verdicts:
            problems.append(f"Item {quote(item)} has two verdicts.")
        if isinstance(entry, dict):
            item_verdict = _detailed_verdict(entry)
            problems += _detail_problems(item, item_verdict)
        else:
            item_verdict = ItemVerdict(entry)
        if not isinstance(item_verdict.verdict, str) or item_verdict.verdict not in spec.verdicts:
            problems.append(
                f"Item {quote(item)} has the verdict {quote(item_verdict.verdict)}, "
                f"which is not one of {quote(list(spec.verdicts), 200)}."
            )
        parsed.item_verdicts[item] = item_verdict


def _detailed_verdict(entry: JsonObject) -> ItemVerdict:
    """Read a verdict that is given as an object. Its values have not been validated yet."""
    verdict: Json = entry.get("verdict")
    return ItemVerdict(verdict, entry.get("confidence"), entry.get("score"), entry.get("reason"))


def _detail_problems(item: str, item_verdict: ItemVerdict) -> list[str]:
    _, confidence, score, reason = item_verdict
    problems = []
    if confidence is not None and not (_is_number(confidence) and 0 <= confidence <= 1):
        problems.append(
            f"Item {quote(item)} has the confidence {quote(confidence)}, not a number from 0 to 1."
        )
    if score is not None and not _is_number(score):
        problems.append(f"Item {quote(item)} has the score {quote(score)}, not a number.")
    if reason is not None and not isinstance(reason, str):
        problems.append(f"Item {quote(item)} has the reason {quote(reason)}, not text.")
    return problems


def _parse_selection(parsed: ParsedOutput, item_ids: Collection[str], output: JsonObject) -> None:
    problems = parsed.problems
    if not isinstance(output["selection"], list | tuple):
        problems.append(f"The selection is {quote(output['selection'])}, not a list of item ids.")
        return
    known = set(item_ids)
    selected = set()
    for value in output["selection"]:
        item = as_id(value)
        if item is None or item not in known:
            problems.append(f"{quote(value)} is not the id of an item in the input.")
        elif item in selected:
            problems.append(f"Item {quote(item)} is selected twice.")
        else:
            selected.add(item)
            parsed.selection.append(item)

    scores = output.get("scores")
    if scores is None:
        scores = {}
    if not isinstance(scores, dict):
        problems.append(f"The scores are {quote(scores)}, not an object from item id to number.")
        return
    scores = {as_id(key): score for key, score in scores.items()}
    for key in scores:
        if key not in known:
            problems.append(f"The scores name {quote(key)}, which is not in the input.")

    for item in item_ids:
        verdict = INCLUDE if item in selected else OMIT
        parsed.item_verdicts[item] = ItemVerdict(verdict, score=scores.get(item))
        problems += _detail_problems(item, parsed.item_verdicts[item])


def _stray_link_problems(prose: str, selected: set[str]) -> list[str]:
    problems = []
    for link in dict.fromkeys(_ITEM_LINK.findall(prose)):
        if link not in selected and unquote(link) not in selected:
            problems.append(f"The prose links to item {quote(unquote(link))}, which was not selected.")
    return problems


def _is_number(value: Json) -> bool:
    # The bound also rules out NaN, and integers too large to compare with a float.
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e308


def _shortened(problems: list[str]) -> list[str]:
    left_out = len(problems) - _MAX_PROBLEMS
    if left_out <= 0:
        return problems
    return [*problems[:_MAX_PROBLEMS], f"{and_more(left_out).capitalize()}."]

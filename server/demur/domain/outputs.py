"""Reading a model's output against its input (law 6). A bad output is a status, never an exception."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote

from demur.domain.feature import INCLUDE, OMIT
from demur.domain.inputs import as_id
from demur.domain.jsontext import Json, JsonObject, quote

STATUSES = ("ok", "failed", "invalid", "prose_only")

_MOST_PROBLEMS = 20
_SHAPES = {"verdict": '{"verdicts": {item id: verdict}}', "selection": '{"selection": [item id, …]}'}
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
    """`judged` and `selection` are filled only when the status is ok. An item not in `judged` is unjudged."""

    status: str
    problems: list[str] = field(default_factory=list)
    item_verdicts: dict[str, ItemVerdict] = field(default_factory=dict)
    selection: list[str] = field(default_factory=list)
    prose: str | None = None

    def verdict(self, item: str) -> str | None:
        judged = self.item_verdicts.get(item)
        return judged.verdict if judged else None


def parse_output(kind: str, verdicts: Sequence[str], item_ids: Collection[str], output: Json) -> ParsedOutput:
    if not isinstance(output, dict):
        return ParsedOutput("invalid", [f"The output is {quote(output)}, not {_SHAPES[kind]}."])
    error = output.get("error")
    if error is not None and error is not False:
        return ParsedOutput("failed", [f"The call failed: {quote(error, 300)}"])

    key = "selection" if kind == "selection" else "verdicts"
    prose = output.get("prose")
    if key not in output:
        if isinstance(prose, str) and not {"selection", "verdicts"} & output.keys():
            advice = f"Prose alone cannot be reviewed. Have the model return {_SHAPES[kind]} beside it."
            return ParsedOutput("prose_only", [advice], prose=prose)
        return ParsedOutput(
            "invalid", [f"The output has no {quote(key)}. This feature needs {_SHAPES[kind]}."]
        )

    parsed = ParsedOutput("ok", prose=prose if isinstance(prose, str) else None)
    if prose is not None and not isinstance(prose, str):
        parsed.problems.append(f"The prose is {quote(prose)}, not text.")
    if kind == "selection":
        _read_selection(parsed, dict.fromkeys(item_ids), output)
    else:
        _read_verdicts(parsed, set(item_ids), verdicts, output["verdicts"])
    if parsed.problems:
        return ParsedOutput("invalid", _few(parsed.problems), prose=parsed.prose)
    if kind == "selection" and parsed.prose:
        parsed.problems = _few(_stray_links(parsed.prose, set(parsed.selection)))
    return parsed


def _read_verdicts(parsed: ParsedOutput, ids: set[str], verdicts: Sequence[str], entries: Json) -> None:
    problems = parsed.problems
    if not isinstance(entries, dict):
        problems.append(f"The verdicts are {quote(entries)}, not an object from item id to verdict.")
        return
    if ids and not entries:
        problems.append("The input has items, but there is no verdict at all.")
    for key, entry in entries.items():
        item = as_id(key)
        if item is None or item not in ids:
            problems.append(f"{quote(key)} is not the id of an item in the input.")
            continue
        if item in parsed.item_verdicts:
            problems.append(f"Item {quote(item)} has two verdicts.")
        if isinstance(entry, dict):
            judged = ItemVerdict(*(entry.get(name) for name in ItemVerdict._fields))  # type: ignore[arg-type]
            problems += _detail_problems(item, judged)
        else:
            judged = ItemVerdict(entry)
        if not isinstance(judged.verdict, str) or judged.verdict not in verdicts:
            problems.append(
                f"Item {quote(item)} has the verdict {quote(judged.verdict)}, "
                f"which is not one of {quote(list(verdicts), 200)}."
            )
        parsed.item_verdicts[item] = judged


def _detail_problems(item: str, judged: ItemVerdict) -> list[str]:
    _, confidence, score, reason = judged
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


def _read_selection(parsed: ParsedOutput, ids: dict[str, None], output: JsonObject) -> None:
    problems = parsed.problems
    if not isinstance(output["selection"], list | tuple):
        problems.append(f"The selection is {quote(output['selection'])}, not a list of item ids.")
        return
    selected: dict[str, None] = {}
    for value in output["selection"]:
        item = as_id(value)
        if item is None or item not in ids:
            problems.append(f"{quote(value)} is not the id of an item in the input.")
        elif item in selected:
            problems.append(f"Item {quote(item)} is selected twice.")
        else:
            selected[item] = None
    scores = {} if output.get("scores") is None else output["scores"]
    if not isinstance(scores, dict):
        problems.append(f"The scores are {quote(scores)}, not an object from item id to number.")
        return
    scores = {as_id(key): score for key, score in scores.items()}
    problems += [
        f"The scores name {quote(key)}, which is not in the input." for key in scores if key not in ids
    ]
    parsed.selection = list(selected)
    for item in ids:
        judged = parsed.item_verdicts[item] = ItemVerdict(
            INCLUDE if item in selected else OMIT, score=scores.get(item)
        )
        problems += _detail_problems(item, judged)


def _stray_links(prose: str, selected: set[str]) -> list[str]:
    links = dict.fromkeys(_ITEM_LINK.findall(prose))
    return [
        f"The prose links to item {quote(unquote(link))}, which was not selected."
        for link in links
        if link not in selected and unquote(link) not in selected
    ]


def _is_number(value: Json) -> bool:
    # The bound also rules out NaN, and integers too large to compare with a float.
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e308


def _few(problems: list[str]) -> list[str]:
    left = len(problems) - _MOST_PROBLEMS
    return [*problems[:_MOST_PROBLEMS], f"And {left:,} more."] if left > 0 else problems

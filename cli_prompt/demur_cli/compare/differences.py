"""Two outputs as text to read, with what differs marked. The judge's screen and the page both use it."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from demur.domain import jsontext
from demur.domain.inputs import title_of
from demur.domain.jsontext import Json, JsonObject
from demur.domain.kinds import INCLUDE, OMIT

Spans = list[tuple[bool, str]]  # one line, as (differs, text) pieces

# Chinese and Japanese have no spaces, so there each character is a word.
_TOKEN = re.compile(r"[^\W\u3040-\u30ff\u3400-\u9fff]+|\n|[^\S\n]+|.")
_READS_AS_JSON = re.compile(r"true|false|null|\[\]|\{\}|-?[0-9][0-9.eE+-]*")
_MOST_COMPARISONS = 4_000_000  # difflib is quadratic; past this a stretch is marked whole
_CONTEXT = 2
_HEADLINE = 80


class Block(NamedTuple):
    """Lines that belong side by side. `folded` counts identical lines that it stands in for."""

    a: list[Spans]
    b: list[Spans]
    folded: int = 0


def outline(value: Json) -> str:
    """Text as it is, and anything else as indented `key: value` lines."""
    return value if isinstance(value, str) else "\n".join(_outline(value))


def _outline(value: Json) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, child in value.items():
            lines = list(_outline(child))
            if len(lines) == 1 and not (isinstance(child, dict | list) and child):
                yield f"{key}: {lines[0]}"
            else:
                yield f"{key}:"
                yield from (f"  {line}" for line in lines)
    elif isinstance(value, list) and value:
        for child in value:
            yield from (("  " if place else "- ") + line for place, line in enumerate(_outline(child)))
    elif isinstance(value, str) and value.strip() and not _READS_AS_JSON.fullmatch(value):
        yield from value.split("\n")
    else:
        yield jsontext.dumps(value)


def blocks(a: Json, b: Json, *, fold: bool = True) -> list[Block]:
    texts = [outline(a), outline(b)]
    if texts[0].split() == texts[1].split():
        # They differ only in white space or in type, which JSON shows and an outline does not.
        texts = [json.dumps(value, indent=2, ensure_ascii=False) for value in (a, b)]
    left, right = (text.split("\n") for text in texts)
    found = []
    for same, ours, theirs in _stretches(left, right):
        if not same:
            found.append(Block(*_marked("\n".join(ours), "\n".join(theirs))))
            continue
        lines: list[Spans] = [[(False, line)] for line in ours]
        if fold and len(lines) > 2 * _CONTEXT + 2:
            head, tail = lines[:_CONTEXT], lines[-_CONTEXT:]
            found += [Block(head, head), Block([], [], len(lines) - 2 * _CONTEXT), Block(tail, tail)]
        else:
            found.append(Block(lines, lines))
    return found


def _stretches(a: Sequence[str], b: Sequence[str]) -> Iterator[tuple[bool, Sequence[str], Sequence[str]]]:
    """The two sequences cut into stretches that are the same and stretches that are not."""
    shorter = min(len(a), len(b))
    head = next((n for n in range(shorter) if a[n] != b[n]), shorter)
    tail = next((n for n in range(shorter - head) if a[-1 - n] != b[-1 - n]), shorter - head)
    left, right = a[head : len(a) - tail], b[head : len(b) - tail]
    if head:
        yield True, a[:head], b[:head]
    if len(left) * len(right) > _MOST_COMPARISONS:
        yield False, left, right
    else:
        for tag, i, j, k, m in SequenceMatcher(None, left, right).get_opcodes():
            yield tag == "equal", left[i:j], right[k:m]
    if tail:
        yield True, a[-tail:], b[-tail:]


def _marked(a: str, b: str) -> tuple[list[Spans], list[Spans]]:
    left: Spans = []
    right: Spans = []
    stretches = list(_stretches(_TOKEN.findall(a), _TOKEN.findall(b)))
    for place, (same, ours, theirs) in enumerate(stretches):
        # A space that two different phrases happen to share is no likeness.
        differs = not same or (0 < place < len(stretches) - 1 and "".join(ours).isspace())
        left.append((differs, "".join(ours)))
        right.append((differs, "".join(theirs)))
    return _lines(left) if a else [], _lines(right) if b else []


def _lines(spans: Spans) -> list[Spans]:
    lines: list[Spans] = [[]]
    for differs, group in groupby(spans, key=lambda span: span[0]):
        for place, text in enumerate("".join(text for _, text in group).split("\n")):
            if place:
                lines.append([])
            if text:
                lines[-1].append((differs, text))
    return lines


def headline(input: Json) -> str:
    """One short line that tells a reader which input this is."""
    if items := _items(input):
        return _short(title_of(items[0])) + (f" (and {len(items) - 1:,} more)" if items[1:] else "")
    turns = input.get("messages") if isinstance(input, dict) else input
    if turns and isinstance(turns, list) and isinstance(turns[-1], dict):
        # A chat opens with a system prompt that every fixture shares.
        input = turns[-1].get("content", input)
    return _short(outline(input))


def _short(text: str) -> str:
    text = " ".join(text[:1000].split())
    return text if len(text) <= _HEADLINE else text[: _HEADLINE - 1].rstrip() + "…"


def _items(input: Json) -> list[JsonObject]:
    items = input.get("items") if isinstance(input, dict) else None
    return (
        [item for item in items if isinstance(item, dict) and "id" in item] if isinstance(items, list) else []
    )


def differing_items(input: Json, a: Json, b: Json) -> list[tuple[JsonObject, str, str]]:
    """For two structured decisions: each item of the input that they judge differently, and how."""
    ours, theirs = _verdicts(a), _verdicts(b)
    if ours is None or theirs is None:
        return []
    said = [(item, ours[str(item["id"])], theirs[str(item["id"])]) for item in _items(input)]
    return [(item, one, other) for item, one, other in said if one != other]


def _verdicts(output: Json) -> defaultdict[str, str] | None:
    """Read loosely: a run from another harness declares no feature, and an invalid output is still judged."""
    if not isinstance(output, dict):
        return None
    if isinstance(output.get("selection"), list):
        return defaultdict(lambda: OMIT, dict.fromkeys(map(str, output["selection"]), INCLUDE))
    if not isinstance(output.get("verdicts"), dict):
        return None
    said = {
        item: outline(entry.get("verdict") if isinstance(entry, dict) else entry)
        for item, entry in output["verdicts"].items()
    }
    return defaultdict(lambda: "no verdict", said)

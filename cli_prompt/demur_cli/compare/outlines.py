"""Writing any input or output as text that is easy to read.

A run may come from any harness, so nothing here assumes Demur's own form of input.
"""

import re

from demur.domain import jsontext
from demur.domain.errors import and_more
from demur.domain.inputs import title_of
from demur.domain.jsontext import Json, JsonObject

# Text that would be mistaken for another type of value, if it were written without quotes.
_LOOKS_LIKE_JSON = re.compile(r"true|false|null|\[\]|\{\}|-?[0-9][0-9.eE+-]*")
_MAX_HEADLINE_CHARS = 80
_HEADLINE_SOURCE_CHARS = 1000  # so much of a long text is read for its headline


def outline(value: Json) -> str:
    """Write text as it is, and any other value as indented `key: value` lines."""
    if isinstance(value, str):
        return value
    return "\n".join(_outline_lines(value))


def _outline_lines(value: Json) -> list[str]:
    lines = []
    if isinstance(value, dict) and value:
        for key, child in value.items():
            child_lines = _outline_lines(child)
            has_children = isinstance(child, dict | list) and len(child) > 0
            if has_children or len(child_lines) > 1:
                lines.append(f"{key}:")
                lines += _indented(child_lines)
            else:
                lines.append(f"{key}: {child_lines[0]}")
    elif isinstance(value, list) and value:
        for child in value:
            first_line, *other_lines = _outline_lines(child)
            lines.append(f"- {first_line}")
            lines += _indented(other_lines)
    elif isinstance(value, str) and value.strip() and not _LOOKS_LIKE_JSON.fullmatch(value):
        lines = value.split("\n")
    else:
        lines = [jsontext.dumps(value)]
    return lines


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def headline(input: Json) -> str:
    """Write one short line that tells a reader which input this is."""
    items = items_of(input)
    if not items:
        return _shortened(outline(_last_message_or_whole(input)))
    text = _shortened(title_of(items[0]))
    if len(items) > 1:
        text += f" ({and_more(len(items) - 1)})"
    return text


def items_of(input: Json) -> list[JsonObject]:
    """List the items of an input that has Demur's form. Any other input has none."""
    if not isinstance(input, dict) or not isinstance(input.get("items"), list):
        return []
    return [item for item in input["items"] if isinstance(item, dict) and "id" in item]


def _last_message_or_whole(input: Json) -> Json:
    """Return the last message of a chat, since its first is often a system prompt that all inputs share."""
    messages = input
    if isinstance(input, dict):
        messages = input.get("messages")
    if isinstance(messages, list) and messages and isinstance(messages[-1], dict):
        return messages[-1].get("content", input)
    return input


def _shortened(text: str) -> str:
    line = " ".join(text[:_HEADLINE_SOURCE_CHARS].split())
    if len(line) <= _MAX_HEADLINE_CHARS:
        return line
    return line[: _MAX_HEADLINE_CHARS - 1].rstrip() + "…"

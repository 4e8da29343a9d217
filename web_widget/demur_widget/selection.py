"""Rendering a selection as HTML, with a button on each item.

This package imports nothing from `demur`, so it looks up the selected items itself.
"""

import html
import re
from collections.abc import Callable, Mapping
from typing import Any

# One item of the user's own input.
Item = Mapping[str, Any]

# NUL and half of an emoji. The second cannot be encoded, and would fail the whole page.
_UNUSABLE_CHARACTERS = re.compile("[\0\ud800-\udfff]")


class _SafeHtml(str):
    """HTML that Jinja and Django insert without escaping. A string derived from it is plain text again."""

    __slots__ = ()

    def __html__(self) -> str:
        return self


def render_selection(
    input: Mapping[str, Any],
    output: Mapping[str, Any],
    *,
    ticket: str | None,
    missing: bool = False,
    content: Callable[[Item], object] | None = None,
) -> str:
    """Render the selected items as an ordered list, each with its "Not right?" button.

    `missing` adds "Something missing?", for which the ticket needs `show_hidden`. `content` gives what to
    show for an item in place of its title; its result is escaped unless it is marked safe.
    With an empty ticket, which the client gives while Demur is down, the list has no buttons.
    Raises ValueError unless the output selects items of the input.
    """
    selected = _selected_items(input, output)
    lines = ['<div class="demur-selection">']
    if ticket:
        lines = [f'<div class="demur-selection" data-demur-ticket="{_escape(ticket)}">']
    if selected:
        lines.append("<ol>")
        for item in selected:
            lines.append(_render_item(item, content, has_button=bool(ticket)))
        lines.append("</ol>")
    if missing and ticket:
        lines.append("<demur-button></demur-button>")
    lines.append("</div>")
    return _SafeHtml("\n".join(lines))


def _render_item(item: Item, content: Callable[[Item], object] | None, *, has_button: bool) -> str:
    title = _escape(_title(item))
    body = title
    if content:
        body = _escape_unless_safe(content(item))
    if not has_button:
        return f"<li>{body}</li>"
    return f'<li>{body} <demur-button item="{_escape(item["id"])}" item-title="{title}"></demur-button></li>'


def _selected_items(input: Mapping[str, Any], output: Mapping[str, Any]) -> list[Item]:
    """Return the items that the output selects, in its order. Raises ValueError unless it is a selection."""
    if not isinstance(input, Mapping) or "items" not in input:
        raise ValueError('The input has no items. Give it as {"items": [{"id": …}, …]}.')
    if not isinstance(output, Mapping) or not isinstance(output.get("selection"), list | tuple):
        raise ValueError('The output has no selection: the call failed, or gave no {"selection": [id, …]}.')
    if output.get("error") not in (None, False):
        raise ValueError("The output records a failed call, so there is no selection to show.")
    unselected = {str(item["id"]): item for item in input["items"]}
    selected = []
    for value in output["selection"]:
        item = unselected.pop(_as_text(value) or "", None)
        if item is None:
            raise ValueError(f"The selection names {value!r} twice, or it is not the id of an item.")
        selected.append(item)
    return selected


def _as_text(value: object) -> str | None:
    """Return an id or a title as text, or None if it is neither a string nor an integer."""
    if isinstance(value, str | int) and not isinstance(value, bool):
        return str(value)
    return None


def _title(item: Item) -> str:
    """Return the item's title, or its id if it has none."""
    title = _as_text(item.get("title"))
    if title and title.strip():
        return title
    return str(item["id"])


def _escape_unless_safe(value: object) -> str:
    if hasattr(value, "__html__"):
        return str(value.__html__())
    return _escape(value)


def _escape(value: object) -> str:
    """Return a value as HTML text, which is also safe inside an attribute."""
    # str.__str__ sheds a subclass such as Markup, whose replace() would escape a second time.
    text = html.escape(str.__str__(str(value)))
    text = _UNUSABLE_CHARACTERS.sub("\ufffd", text)
    # An HTML parser turns a bare carriage return into a line feed, which would change an id.
    return text.replace("\r", "&#13;")

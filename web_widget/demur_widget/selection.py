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
    if not isinstance(ticket, str | None):
        raise ValueError("The ticket is not text. Pass the string that ticket() or seal() returned.")
    items = _items_by_id(input)
    _validate_output(output, items)
    selected = _selected_items(output["selection"], items)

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


def _items_by_id(input: Mapping[str, Any]) -> dict[str, Item]:
    """Return the input's items by their ids. Raises ValueError unless each has an id of its own."""
    if not isinstance(input, Mapping) or not isinstance(input.get("items"), list | tuple):
        raise ValueError('The input has no items. Give it as {"items": [{"id": …}, …]}.')
    items: dict[str, Item] = {}
    for index, item in enumerate(input["items"]):
        item_id = None
        if isinstance(item, Mapping):
            item_id = _as_text(item.get("id"))
        if not item_id or item_id in items:
            raise ValueError(f"input.items[{index}] needs an id of its own: a string or an integer.")
        items[item_id] = item
    return items


def _validate_output(output: Mapping[str, Any], items: dict[str, Item]) -> None:
    """Raise ValueError unless the output has the form of a selection."""
    if not isinstance(output, Mapping):
        raise ValueError('The output is not an object. Give it as {"selection": [item id, …]}.')
    error = output.get("error")
    if error is not None and error is not False:
        raise ValueError("The output records a failed call, so there is no selection to show.")
    if not isinstance(output.get("selection"), list | tuple):
        raise ValueError('The output has no selection. Give it as {"selection": [item id, …]}.')


def _selected_items(selection: list[object], items: dict[str, Item]) -> list[Item]:
    """Return the items that the selection names, in its order. Raises ValueError for a bad or repeated id."""
    selected: dict[str, Item] = {}
    for value in selection:
        item_id = _as_text(value)
        if item_id is None or item_id not in items:
            raise ValueError(f"The selection names {value!r}, which is not the id of an item in the input.")
        if item_id in selected:
            raise ValueError(f"The selection names {value!r} twice.")
        selected[item_id] = items[item_id]
    return list(selected.values())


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

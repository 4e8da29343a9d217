"""Rendering a selection as HTML, with a button on each item."""

import html
import re
from collections.abc import Callable, Mapping
from typing import Any

Item = Mapping[str, Any]


class _Html(str):
    """Jinja and Django leave a value with `__html__` as it is. What is derived from it is text again."""

    __slots__ = ()

    def __html__(self) -> str:
        return self


def render_selection(
    input: Mapping[str, Any],
    output: Mapping[str, Any],
    *,
    ticket: str,
    missing: bool = False,
    content: Callable[[Item], object] | None = None,
) -> str:
    """An ordered list of the selected items, each with its "Not right?" button.

    `missing` adds "Something missing?", for which the ticket needs `show_hidden`. `content` gives what to
    show for an item in place of its title; its result is escaped unless it is marked safe.
    Raises ValueError unless the output is a valid selection from the input.
    """
    if not isinstance(ticket, str) or not ticket:
        raise ValueError("The ticket is missing. Pass the string that ticket() or seal() returned.")
    rows = [
        f"<li>{_markup(content(item) if content else _title(item))} "
        f'<demur-button item="{_escape(item["id"])}" item-title="{_escape(_title(item))}">'
        "</demur-button></li>"
        for item in _selected(_items(input), output)
    ]
    lines = [f'<div class="demur-selection" data-demur-ticket="{_escape(ticket)}">']
    if rows:
        lines += ["<ol>", *rows, "</ol>"]
    if missing:
        lines.append("<demur-button></demur-button>")
    return _Html("\n".join([*lines, "</div>"]))


def _items(input: Mapping[str, Any]) -> dict[str, Item]:
    if not isinstance(input, Mapping) or not isinstance(input.get("items"), list | tuple):
        raise ValueError('The input has no items. Give it as {"items": [{"id": …}, …]}.')
    items: dict[str, Item] = {}
    for place, item in enumerate(input["items"]):
        name = _as_id(item.get("id")) if isinstance(item, Mapping) else None
        if not name or name in items:
            raise ValueError(f"input.items[{place}] needs an id of its own: a string or an integer.")
        items[name] = item
    return items


def _selected(items: dict[str, Item], output: Mapping[str, Any]) -> list[Item]:
    """Accepts what the server calls an ok selection, and nothing else. A test holds the two together."""
    if not isinstance(output, Mapping):
        raise ValueError('The output is not an object. Give it as {"selection": [item id, …]}.')
    if output.get("error") is not None and output["error"] is not False:
        raise ValueError("The output records a failed call, so there is no selection to show.")
    if not isinstance(output.get("selection"), list | tuple):
        raise ValueError('The output has no selection. Give it as {"selection": [item id, …]}.')
    if not isinstance(output.get("prose"), str | None):
        raise ValueError("The output's prose is not text.")
    scores = {} if output.get("scores") is None else output["scores"]
    if not isinstance(scores, Mapping) or not all(
        _as_id(name) in items and _is_score(score) for name, score in scores.items()
    ):
        raise ValueError("The output's scores are not an object from the input's item ids to numbers.")
    selected: dict[str, Item] = {}
    for value in output["selection"]:
        name = _as_id(value)
        if name is None or name not in items:
            raise ValueError(f"The selection names {value!r}, which is not the id of an item in the input.")
        if name in selected:
            raise ValueError(f"The selection names {value!r} twice.")
        selected[name] = items[name]
    return list(selected.values())


def _as_id(value: object) -> str | None:
    return str(value) if isinstance(value, str | int) and not isinstance(value, bool) else None


def _is_score(value: object) -> bool:
    number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e308
    return number or value is None


def _title(item: Item) -> str:
    title = _as_id(item.get("title"))
    return title if title and title.strip() else str(item["id"])


def _markup(value: Any) -> str:
    return str(value.__html__()) if hasattr(value, "__html__") else _escape(value)


def _escape(value: object) -> str:
    # str.__str__ sheds a subclass such as Markup, whose replace() would escape a second time.
    text = html.escape(str.__str__(str(value)))
    # A parser turns a bare carriage return into a line feed, which would change an id. Half an emoji
    # cannot be encoded, and would fail the whole page.
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text).replace("\r", "&#13;")

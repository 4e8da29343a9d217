"""All that is known about one item, apart from the rule."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from demur.domain import jsontext
from demur.domain.jsontext import Json, JsonObject
from demur_cli.output import count, one_line
from demur_cli.review_ui import messages
from demur_cli.review_ui.entry import Entry, answer_of
from demur_cli.terminal.style import ACCENT, DIFFERS, PLAIN, QUIET, STRONG
from demur_cli.terminal.text import Line, cells, fit, labelled, paragraph, wrap

_LABEL = 10
_TITLE_LINES = 2
_MEASURE = 110  # longer lines are hard to read, however wide the terminal


def origin(entry: Entry) -> str:
    return " · ".join(filter(None, [entry.decision["domain"], (entry.decision["at"] or "")[:10]]))


def heading(entry: Entry, width: int) -> list[Line]:
    """The title and the verdict, which stay in place while the rest scrolls."""
    lines = _title_lines(entry, width)
    if len(lines) > _TITLE_LINES:
        lines[_TITLE_LINES - 1 :] = [fit(" ".join(lines[_TITLE_LINES - 1 :]), width)]
    row, remarks = entry.row, []
    if row["item"] in entry.selection:
        remarks.append(f"number {len(entry.ahead) + 1} of {len(entry.selection)}")
    elif entry.verdict is None:
        remarks.append("it gave no verdict for this item")
    elif entry.verdict in entry.decision["hidden"]:
        remarks.append("hidden")
    remarks += [f"{name} {row[name]:.3g}" for name in ("confidence", "score") if row[name] is not None]
    verdict: Line = [
        (QUIET, f"{'Model':<{_LABEL}}"),
        (f"{STRONG} {ACCENT}", entry.verdict_name),
        (QUIET, "".join(f" · {remark}" for remark in remarks)),
    ]
    return [*([(STRONG, line)] for line in lines), verdict]


def _title_lines(entry: Entry, width: int) -> list[str]:
    return list(islice(wrap(one_line(entry.title[:2_000]), width), _TITLE_LINES + 1))


def body(entry: Entry, width: int) -> Iterator[Line]:
    fields = dict(entry.row["fields"])
    del fields["id"]
    if str(fields.get("title")) == entry.title and len(_title_lines(entry, width)) <= _TITLE_LINES:
        del fields["title"]
    width = min(width, _MEASURE)
    reason = (entry.row["reason"] or "").strip()
    # A long reason would push the item itself out of view, so it comes after it.
    brief = len(list(islice(wrap(reason, width - _LABEL), 3))) < 3
    if reason and brief:
        yield from _said("Reason", reason, width)
    yield from _people(entry, width)
    sections = [
        _object(fields, width),
        _said("Reason", reason, width) if not brief else (),
        _selection(entry, width),
        _object({"Context": entry.decision["context"]}, width)
        if entry.decision["context"] is not None
        else (),
        _said("Id", f"{entry.row['item']} in decision {entry.row['decision']}", width, QUIET),
    ]
    for section in map(iter, sections):
        if (first := next(section, None)) is not None:
            yield from chain([[], first], section)


def _said(label: str, text: str, width: int, style: str = PLAIN) -> Iterator[Line]:
    return _under(label, paragraph(text, width - _LABEL, style))


def _under(label: str, lines: Iterable[Line]) -> Iterator[Line]:
    return labelled([(QUIET, fit(label, _LABEL - 1, pad=True) + " ")], lines)


def _people(entry: Entry, width: int) -> Iterator[Line]:
    """What people did with the item and said about it."""
    if (did := entry.row["did"]) is not None and did != entry.verdict:
        model = "gave no verdict" if entry.verdict is None else f"said {entry.verdict}"
        yield from _said("Action", f"Treated as {did}, where the model {model}.", width, DIFFERS)
    for report in entry.reports:
        who = count(report["count"], "viewer says", "viewers say")
        claim = messages.claim(entry, answer_of(report))
        yield from _said("Reported", f"{who} {claim}.", width, DIFFERS)
        for note in report["notes"]:
            yield from _said("", f"“{note.strip()}”", width)
    for other in entry.row["others"]:
        answer = answer_of(other)
        yield from _said(
            "Reviewer", f"{other['reviewer']}: {messages.described(entry, answer)}", width, DIFFERS
        )
        if answer.note:
            yield from _said("", f"“{answer.note}”", width)
    if entry.standing.answer:
        yield from _said("You", messages.described(entry, entry.standing.answer), width)
    if entry.note:
        yield from _said("Note", entry.note, width)
    if entry.standing.pin:
        yield from _said("Pinned", entry.standing.pin, width)


def _selection(entry: Entry, width: int) -> Iterator[Line]:
    lines: Iterator[Line] = (
        [(STRONG if item == entry.row["item"] else PLAIN, fit(f"{number}. {title}", width - _LABEL))]
        for number, (item, title) in enumerate(entry.selection.items(), 1)
    )
    return _under("Selected", lines)


def _object(fields: JsonObject, width: int) -> Iterator[Line]:
    """Names beside their values. A long name, or a value with names of its own, gets a line to itself."""
    for name, value in fields.items():
        if _is_nested(value) and width > 3 * _LABEL:
            yield [(QUIET, one_line(name))]
            inner = value if isinstance(value, dict) else {f"{n}.": part for n, part in enumerate(value, 1)}
            yield from labelled([(PLAIN, "  ")], _object(inner, width - 2))
        elif cells(name) >= _LABEL:
            text, label = _text(value), f"{one_line(name)}  "
            if "\n" not in text and cells(label + text[:width]) <= width:
                yield [(QUIET, label), (PLAIN, text)]
            else:
                yield [(QUIET, label)]
                yield from _said("", text, width)
        else:
            yield from _said(name, _text(value), width)


def _is_nested(value: Json) -> bool:
    if isinstance(value, list):
        return any(isinstance(part, dict | list) or len(str(part)) > 40 or "," in str(part) for part in value)
    return isinstance(value, dict) and bool(value)


def _text(value: Json) -> str:
    if isinstance(value, str) and value.strip():
        return value.strip("\r\n")
    if isinstance(value, list) and value and not _is_nested(value):
        return ", ".join(map(_text, value))
    return jsontext.dumps(value)

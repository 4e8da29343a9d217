"""The list of items. A title comes last in its row, since terminals disagree on how wide some emoji are."""

from demur.domain.answers import AGREED, DEFERRED, DISAGREED
from demur_cli.review_ui import messages
from demur_cli.review_ui.entry import Entry
from demur_cli.review_ui.session import Sitting
from demur_cli.terminal.style import ACCENT, ALERT, DIFFERS, GOOD, PLAIN, QUIET, STRONG
from demur_cli.terminal.text import Line, cells, fit, spread

MARKS = {AGREED: (GOOD, "✓"), DEFERRED: (QUIET, "–"), DISAGREED: (DIFFERS, "✗")}

_WHY_CELLS = 15
_VERDICT_CELLS = 14


def listing(sitting: Sitting, width: int, height: int) -> list[Line]:
    """A heading, and the rows around the current one."""
    entries, room = sitting.entries, max(height - 1, 1)
    column = min(max(map(cells, {"model", *(entry.verdict_name for entry in entries)})), _VERDICT_CELLS)
    top = max(min(sitting.place - (room - 1) // 2, len(entries) - room), 0)
    below = len(entries) - top - room
    out_of_view = " ".join([f"↑{top}"] * (top > 0) + [f"↓{below}"] * (below > 0))
    heading = f"    {'model':<{column}}  {'why · answer':<{_WHY_CELLS}}  item"
    lines = [spread([(QUIET, heading)], [(QUIET, out_of_view)], width)]
    for place, entry in enumerate(entries[top : top + room], top):
        lines.append(_row(entry, place == sitting.place, column, width))
    return lines


def _row(entry: Entry, current: bool, column: int, width: int) -> Line:
    style, mark, state = _state(entry)
    text = STRONG if current else QUIET if entry.handled else PLAIN
    return [
        (ACCENT, "▌ " if current else "  "),
        (style, f"{mark} "),
        (text, fit(entry.verdict_name, column, pad=True) + "  "),
        (style, fit(state, _WHY_CELLS, pad=True) + "  "),
        (text, fit(entry.title[:500], width - column - _WHY_CELLS - 8)),
    ]


def _state(entry: Entry) -> tuple[str, str, str]:
    """A style, a mark and a few words: why the item is asked about or, once it has one, its answer."""
    answer = entry.standing.answer
    if entry.gone:
        return ALERT, "!", "deleted"
    if not (answer and (entry.handled or entry.standing.explicit)):
        return (DIFFERS if entry.why in ("reported", "acted_otherwise") else QUIET), " ", messages.why(entry)
    style, mark = MARKS[answer.answer]
    if entry.unsaved:
        style, mark = QUIET, "…"
    if entry.contested and entry.standing.explicit:
        return style, mark, "contested"
    if answer.answer == DISAGREED:
        return style, mark, f"→ {'earlier' if answer.expected is None else answer.expected}"
    return style, mark, "pinned" if entry.standing.pin and answer.answer == AGREED else answer.answer

"""The screen on which a person judges blind pairs: its state, what each key does, and how it is drawn."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice, zip_longest
from pathlib import Path

from demur.domain.errors import InputError
from demur.domain.inputs import title_of
from demur_cli.compare import judgements
from demur_cli.compare.differences import Span, headline, items_of, outline, readable, side_by_side
from demur_cli.compare.judgements import SIDES, Better, Judgement, Judgements, Pair, Pairs, Side
from demur_cli.output import one_line
from demur_cli.review_ui.reading import draw_object
from demur_cli.terminal import text
from demur_cli.terminal.screen import Screen
from demur_cli.terminal.text import ALERT, KEY, MARKED, PLAIN, QUIET, STRONG, Line, divider, paragraph
from demur_cli.terminal.widgets import Field, Pane

_MIN_WIDTH = 46
_MIN_HEIGHT = 14
_MAX_STATUS_LINES = 3
_SHRUNKEN_OUTPUT_LINES = 3  # what remains of the outputs while the input is enlarged
_NOTE_LABEL = "Note: "
_WEIGHTS = {"1": "material", "2": "minor"}
_GUTTER = " │ "
_BLANK_LINE = [(PLAIN, "")]  # An empty list would be taken for the padding of a pane.

_HELP = """\
The sides are shuffled for each pair. Highlighted words differ.

e          The two are equivalent: neither serves the input better.
a  b       That side is better. Then say how much:
1          Material: a user would notice, and be worse off.
2          Minor: a matter of taste or wording.
d  Enter   Defer. The pair comes back in the next sitting.
n          Write a note, to be saved with this pair's answer.
u          Undo the last answer.
↑ ↓  j k   Scroll. Space, Page Up and Page Down move further.
Tab        Enlarge and scroll the input; again for the outputs.
f          Show or fold identical lines.
q  Ctrl-C  Leave. Every answer is already saved."""


class JudgeScreen(Screen):
    """Goes once through the open pairs. To prefer a side takes two keys: the side, and then its weight.

    Each judgement is on disk before the screen moves on, so leaving at any moment loses nothing.
    """

    def __init__(self, folder: Path, pairs: Pairs, earlier: Judgements) -> None:
        self._folder = folder
        self._earlier = earlier
        self._total = len(pairs)
        self._to_judge = judgements.open_pairs(pairs, earlier)  # The first of them is on the screen.
        self._judged: list[tuple[Pair, Judgement]] = []  # in this sitting
        self._input_pane = Pane()
        self._output_pane = Pane()
        self._help_pane: Pane | None = None  # open while the help is shown
        self._note_field: Field | None = None  # open while a note is being typed
        self._status = (PLAIN, "")  # a style, and what became of the last key
        self._too_small = False
        self._start_pair()

    def _start_pair(self) -> None:
        """Forget what belonged to the previous pair. A pair that was deferred brings back its note."""
        self._better_side: Side | None = None  # set while the screen asks by how much
        self._input_enlarged = False
        self._fold = True
        self._deferral = self._earlier.get(self._to_judge[0].pair) if self._to_judge else None
        self._note = self._deferral.note if self._deferral else None

    @property
    def typing(self) -> bool:
        """Whether a note is being typed."""
        return self._note_field is not None

    def is_chord(self, keys: Sequence[str]) -> bool:
        """Return whether the keys are a side and its weight, which a quick hand types at once."""
        return not self.typing and len(keys) == 2 and keys[0] in SIDES and keys[1] in _WEIGHTS

    def paste(self, text: str) -> None:
        """Put pasted text into the note. Anywhere else it is ignored, so that it cannot judge."""
        if self._note_field:
            self._note_field.insert(text)
        else:
            self._status = (ALERT, "Pasted text was ignored.")

    def press(self, key: str) -> None:
        """Act on a key. If a judgement cannot be saved, say so and stay on the pair."""
        self._status = (PLAIN, "")
        try:
            self._dispatch(key)
        except (OSError, InputError) as error:
            self._status = (ALERT, f"Not saved. Put this right, and press the key again: {error}")

    def _dispatch(self, key: str) -> None:
        if key == "c-c" or (key == "q" and not self.typing):
            self.done = True
        elif self._too_small:
            return  # The pair is not visible, so it must not be judged.
        elif self._note_field:
            self._note_field.press(key)
            if key == "enter":
                self._note = self._note_field.text.strip() or None
            if key in ("enter", "escape"):
                self._note_field = None
        elif self._help_pane:
            if not self._help_pane.press(key):  # Any key that does not scroll the help closes it.
                self._help_pane = None
        elif key in ("u", "escape") and self._better_side:
            self._better_side = None
        elif key == "u":
            self._undo()
        elif self._to_judge:
            self._press_on_pair(key)
        else:
            self.done = key in ("enter", "escape")

    def _press_on_pair(self, key: str) -> None:
        if key in ("d", "enter"):
            self._judge("deferred")
        elif key == "e":
            self._judge("equivalent")
        elif key in SIDES:
            self._better_side = key
        elif key in _WEIGHTS and self._better_side:
            self._judge(self._better_side, material=_WEIGHTS[key] == "material")
        elif key == "n":
            self._note_field = Field(self._note or "", placeholder="What differs, and why it matters")
        elif key == "?":
            self._help_pane = Pane()
        elif key == "tab":
            self._input_enlarged = not self._input_enlarged
        elif key == "f":
            self._fold = not self._fold
        elif self._input_enlarged:
            self._input_pane.press(key)
        else:
            self._output_pane.press(key)

    def _judge(self, better: Better, *, material: bool = False) -> None:
        judgement = Judgement(better, material, self._note, by="person")
        judgements.append(self._folder, self._to_judge[0].pair, judgement)
        self._judged.append((self._to_judge.pop(0), judgement))
        self._start_pair()
        self._status = (text.GOOD, f"Saved: {_describe(judgement)}.")

    def _undo(self) -> None:
        if not self._judged:
            self._status = (QUIET, "Nothing to undo in this sitting.")
            return
        pair, undone = self._judged[-1]
        judgements.append(self._folder, pair.pair, self._earlier.get(pair.pair))
        self._judged.pop()
        self._to_judge.insert(0, pair)
        self._start_pair()
        self._note = undone.note
        self._status = (PLAIN, f"Undone: {_describe(undone)}.")

    def draw(self, width: int, height: int) -> list[Line]:
        """Draw a title line, then the pair or the help, and then the question and the keys."""
        self._too_small = width < _MIN_WIDTH or height < _MIN_HEIGHT
        if self._too_small:
            return list(paragraph("Judging needs a larger window. Enlarge it, or press q to leave.", width))
        done = self._total - len(self._to_judge)
        title = text.title_bar(self._folder.resolve().name, "blind comparison", done, self._total, width)
        style, status = self._status
        question, keys = self._question(width)
        footer = [divider(width), *islice(paragraph(status, width, style), _MAX_STATUS_LINES)]
        footer += [*question, *text.key_bar(keys.items(), width)]

        room = height - 1 - len(footer)
        if self._help_pane:
            body = self._help_pane.view(width, lambda: paragraph(_HELP, width), room)
        elif self._to_judge:
            body = self._draw_pair(self._to_judge[0], width, room)
        else:
            body = []
        return [title, *body, *footer]

    def _question(self, width: int) -> tuple[list[Line], dict[str, str]]:
        """Draw what the next key answers, and list the keys to offer with their meanings."""
        if self._note_field:
            line = [(STRONG, _NOTE_LABEL), *self._note_field.line(width - len(_NOTE_LABEL))]
            return [line], {"Enter": "keep the note", "Esc": "cancel"}
        if self._help_pane:
            return [], {"Esc": "back", "q": "leave"}
        if not self._to_judge:
            return [[(STRONG, "That was the last pair.")]], {"Enter": "finish", "u": "undo"}
        lines = [[(STRONG, _NOTE_LABEL), (PLAIN, self._note)]] if self._note else []
        if self._better_side:
            lines.append([(KEY, self._better_side.upper()), (STRONG, " is better. By how much?")])
            return lines, _WEIGHTS | {"Enter": "defer", "Esc": "back", "n": "note"}
        remark = "  This one was deferred before." if self._deferral else ""
        lines.append([(STRONG, "Which is better?"), (QUIET, remark)])
        answers = {"a": "A better", "b": "B better", "e": "equivalent", "Enter": "defer"}
        return lines, answers | {"n": "note", "u": "undo", "?": "help"}

    def _draw_pair(self, pair: Pair, width: int, height: int) -> list[Line]:
        """Draw the input above the outputs. It may use a third of the height, and any that they leave."""
        room = max(height - 2, 0)  # Each pane has a heading.
        column = (width - len(_GUTTER)) // 2

        def view_outputs(lines: int) -> list[Line]:
            showing = (pair.pair, width, self._fold)
            return self._output_pane.view(showing, lambda: _output_lines(pair, column, self._fold), lines)

        output_room = _SHRUNKEN_OUTPUT_LINES if self._input_enlarged else room - room // 3
        input_room = room - sum(map(bool, view_outputs(output_room)))
        padded = self._input_pane.view((pair.pair, width), lambda: input_lines(pair, width), input_room)
        input_part = [line for line in padded if line]
        output_part = view_outputs(room - len(input_part))

        input_hint = _scroll_hint(self._input_pane, has_focus=self._input_enlarged)
        output_hint = _scroll_hint(self._output_pane, has_focus=not self._input_enlarged)
        heading_a = divider(column + 1, [(KEY, "A")])
        heading_b = divider(width - column - 2, [(KEY, "B")], output_hint)
        input_heading = text.heading_line("Input", width, input_hint)
        return [input_heading, *input_part, [*heading_a, (QUIET, "┬"), *heading_b], *output_part]


def _describe(judgement: Judgement) -> str:
    if judgement.better not in SIDES:
        return judgement.better
    weight = "material" if judgement.material else "minor"
    return f"{judgement.better.upper()} better, {weight}"


def _scroll_hint(pane: Pane, *, has_focus: bool) -> str:
    """Say how to see the rest of a pane. The hint is empty if nothing is below."""
    if not pane.more_below:
        return ""
    return "Space ↓ more" if has_focus else "Tab for more"


def input_lines(pair: Pair, width: int) -> Iterator[Line]:
    """Draw what the outputs say differently of each item, and then the pair's input."""
    input = readable(pair.input)
    items = items_of(input)
    # The panes of the outputs show best how prose differs.
    changes = [change for change in pair.changes(first="a") if change.field.form != "text"]
    for item_id, item_changes in groupby(changes, key=lambda change: change.item):
        item = items[item_id] if item_id and len(items) > 1 else {}
        if item:
            yield from paragraph(one_line(title_of(item)), width, STRONG)
        for change in item_changes:
            side_a = [(KEY, "A "), (MARKED, one_line(change.old_text))]
            side_b = [(KEY, "B "), (MARKED, one_line(change.new_text))]
            yield from text.flow([side_a, side_b], width, gap=3)
        yield from draw_object({name: value for name, value in item.items() if name != "title"}, width)
        yield _BLANK_LINE
    if isinstance(input, dict):
        if not changes:  # The question of a chat would otherwise be far below.
            yield from paragraph(headline(input), width, STRONG)
        yield from draw_object(input, width)
    else:
        yield from paragraph(outline(input), width)


def _output_lines(pair: Pair, column: int, fold: bool) -> Iterator[Line]:
    """Draw the two outputs in columns of this width, with their differences marked."""
    for row in side_by_side(pair.a, pair.b, fold=fold):
        if row.folded:
            yield [(QUIET, f"⋯ {row.folded:,} identical lines (f shows)")]
            continue
        for left, right in zip_longest(_wrap(row.a, column), _wrap(row.b, column), fillvalue=Line()):
            padding = " " * (column - text.line_cells(left))
            yield [*left, (PLAIN, padding), (QUIET, _GUTTER), *right]


def _wrap(spans: list[Span], width: int) -> Iterator[Line]:
    """Wrap marked text. Wrapping drops only spaces, so the other characters take their styles in order."""

    def styles() -> Iterator[str]:
        for span in spans:
            drawn = "".join(text.wrap(span.text, width))
            yield from (MARKED if span.differs else PLAIN for character in drawn if character != " ")

    unused = styles()
    for line in text.wrap("".join(span.text for span in spans), width):
        yield [(PLAIN if character == " " else next(unused, PLAIN), character) for character in line]

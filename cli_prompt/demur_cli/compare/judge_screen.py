"""The screen on which a person judges blind pairs: its state, what each key does, and how it is drawn."""

import sys
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, zip_longest
from pathlib import Path

from demur.domain.errors import InputError
from demur.domain.inputs import title_of
from demur.domain.values import Difference
from demur_cli.compare import judgements
from demur_cli.compare.differences import Block, MarkedLine, items_of, outline, readable, side_by_side
from demur_cli.compare.judgements import PERSON, SIDES, Better, Judgement, Judgements, Pair, Side
from demur_cli.formatting import count
from demur_cli.output import one_line
from demur_cli.terminal.screen import Screen
from demur_cli.terminal.text import (
    ACCENT,
    ALERT,
    DIFFERS,
    GOOD,
    KEY,
    PLAIN,
    QUIET,
    STRONG,
    Line,
    clip,
    divider,
    flow,
    key_bar,
    labelled,
    line_cells,
    paragraph,
    progress,
    spread,
    wrap,
)
from demur_cli.terminal.widgets import Field, Pane

_MIN_WIDTH = 38
_MIN_HEIGHT = 14
_MAX_PROGRESS_WIDTH = 30
_MAX_ALERT_LINES = 3
_SHRUNKEN_OUTPUT_LINES = 3  # what remains of the outputs while the input is enlarged
_NOTE_LABEL = "Note: "

_MATERIAL_KEY = "1"
_MINOR_KEY = "2"

_MIN_WIDTH_FOR_COLUMNS = 72  # On a narrower screen, the outputs are stacked.
_MARKED = f"{DIFFERS} {STRONG}"  # The bold is what remains under NO_COLOR.
_GUTTER = " │ "
_BLANK_LINE = [(PLAIN, "")]  # An empty list would be taken for the padding of a pane.

_HELP_KEY_WIDTH = 11
_HELP = (
    ("e", "The two are equivalent: neither serves the input better."),
    ("a  b", "That side is better. Then say how much:"),
    ("1", "Material: a user would notice, and be worse off."),
    ("2", "Minor: a matter of taste or wording."),
    ("d  Enter", "Defer. The pair comes back in the next sitting."),
    ("n", "Write a note, to be saved with this pair's answer."),
    ("u", "Undo the last answer."),
    ("↑ ↓  j k", "Scroll. Space, Page Up and Page Down move further."),
    ("Tab", "Enlarge and scroll the input; again for the outputs."),
    ("f", "Show or fold identical lines."),
    ("q  Ctrl-C", "Leave. Every answer is already saved."),
)


class JudgeSession:
    """Goes once through the open pairs.

    Each judgement is on disk before the session moves on, so leaving at any moment loses nothing.
    """

    def __init__(self, folder: Path, pairs: list[Pair], earlier: Judgements) -> None:
        self._folder = folder
        self._earlier = earlier
        self._open_pairs = judgements.open_pairs(pairs, earlier)
        self.name = folder.resolve().name
        self.total = len(pairs)
        self.judgements: list[Judgement] = []  # those made in this session, in order

    @property
    def pair(self) -> Pair | None:
        """The pair to judge now, or None after the last one."""
        index = len(self.judgements)
        if index == len(self._open_pairs):
            return None
        return self._open_pairs[index]

    @property
    def done(self) -> int:
        """How many pairs were settled before this session, or have come up in it."""
        return self.total - len(self._open_pairs) + len(self.judgements)

    @property
    def earlier_deferral(self) -> Judgement | None:
        """The judgement with which an earlier session deferred the current pair, if one did."""
        if self.pair is None:
            return None
        return self._earlier.get(self.pair.pair)

    def judge(self, better: Better, *, material: bool = False, note: str = "") -> Judgement:
        """Save a judgement of the current pair, and move to the next."""
        assert self.pair is not None
        judgement = Judgement(better, material, note or None, by=PERSON)
        judgements.append(self._folder, self.pair.pair, judgement)
        self.judgements.append(judgement)
        return judgement

    def undo(self) -> Judgement | None:
        """Take back the last judgement and return it. Return None if this session has made none."""
        if not self.judgements:
            return None
        previous = self._open_pairs[len(self.judgements) - 1]
        judgements.append(self._folder, previous.pair, self._earlier.get(previous.pair))
        return self.judgements.pop()


class JudgeScreen(Screen):
    """Shows one pair at a time. To prefer a side takes two keys: the side, and then material or minor."""

    def __init__(self, session: JudgeSession) -> None:
        self._session = session
        self._input_pane = Pane()
        self._output_pane = Pane()
        self._text_pane = Pane()  # for the help, and for the closing words
        self._showing_help = False
        self._note_field: Field | None = None  # open while a note is being typed
        self._status = (PLAIN, "")  # a style, and what became of the last key
        self._too_small = False
        self._reset_for_pair()

    def _reset_for_pair(self) -> None:
        """Forget what belonged to the previous pair. A pair that was deferred brings back its note."""
        self._better_side: Side | None = None  # set while the screen asks by how much
        self._input_enlarged = False
        self._fold = True
        self._note = ""
        deferral = self._session.earlier_deferral
        if deferral and deferral.note:
            self._note = deferral.note

    @property
    def typing(self) -> bool:
        """Whether a note is being typed."""
        return self._note_field is not None

    def is_chord(self, keys: Sequence[str]) -> bool:
        """Return whether the keys are a side and its weight, which a quick hand types at once."""
        if self.typing or len(keys) != 2:
            return False
        side, weight = keys
        return side in SIDES and weight in (_MATERIAL_KEY, _MINOR_KEY)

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
        except OSError as error:
            self._report_unsaved(f"{error.strerror}.")
        except InputError as error:
            self._report_unsaved(str(error))

    def _report_unsaved(self, reason: str) -> None:
        self._status = (ALERT, f"Not saved: {reason} Put that right, and press the key again.")

    def _dispatch(self, key: str) -> None:
        if key == "c-c" or (key == "q" and not self.typing):
            self.done = True
        elif self._too_small:
            return  # The pair is not visible, so it must not be judged.
        elif self._note_field:
            self._press_in_note(self._note_field, key)
        elif self._showing_help:
            # Any key that does not scroll the help closes it.
            self._showing_help = self._text_pane.press(key)
        elif key == "?":
            self._showing_help = True
        elif key == "u":
            self._undo()
        elif self._session.pair is None:
            self.done = key in ("enter", "escape")
        else:
            self._press_on_pair(key)

    def _press_in_note(self, field: Field, key: str) -> None:
        if key == "enter":
            self._note = field.text.strip()
            self._note_field = None
        elif key == "escape":
            self._note_field = None
        else:
            field.press(key)

    def _press_on_pair(self, key: str) -> None:
        if key in ("d", "enter"):
            self._judge("deferred")
        elif key == "e":
            self._judge("equivalent")
        elif key == "a":
            self._better_side = "a"
        elif key == "b":
            self._better_side = "b"
        elif key == "escape":
            self._better_side = None
        elif key in (_MATERIAL_KEY, _MINOR_KEY) and self._better_side:
            self._judge(self._better_side, material=key == _MATERIAL_KEY)
        elif key == "n":
            self._note_field = Field(self._note, placeholder="What differs, and why it matters")
        elif key == "tab":
            self._input_enlarged = not self._input_enlarged
        elif key == "f":
            self._fold = not self._fold
        elif self._input_enlarged:
            self._input_pane.press(key)
        else:
            self._output_pane.press(key)

    def _judge(self, better: Better, *, material: bool = False) -> None:
        judgement = self._session.judge(better, material=material, note=self._note)
        self._reset_for_pair()
        style = QUIET if better == "deferred" else GOOD
        self._status = (style, f"Saved: {_describe(judgement)}.")

    def _undo(self) -> None:
        """Take back a side that is waiting for its weight, or else the last judgement."""
        if self._better_side:
            self._better_side = None
            return
        undone = self._session.undo()
        if undone is None:
            self._status = (QUIET, "Nothing to undo in this sitting.")
            return
        self._reset_for_pair()
        self._note = undone.note or ""
        self._status = (PLAIN, f"Undone: {_describe(undone)}.")

    def draw(self, width: int, height: int) -> list[Line]:
        """Draw a title line, then the pair or the help, and then the question and the keys."""
        self._too_small = width < _MIN_WIDTH or height < _MIN_HEIGHT
        if self._too_small:
            return list(paragraph("Judging needs a larger window. Enlarge it, or press q to leave.", width))
        header = [self._title_line(width)]
        footer = self._status_lines(width) + self._question_lines(width) + key_bar(self._keys(), width)
        body_height = height - len(header) - len(footer)
        pair = self._session.pair
        if pair is None or self._showing_help:
            return header + self._text_body(width, body_height) + footer
        return header + self._pair_body(pair, width, body_height) + footer

    def _title_line(self, width: int) -> Line:
        session = self._session
        name = [(f"{STRONG} {ACCENT}", session.name), (QUIET, " · blind comparison")]
        bar = progress(session.done, session.total, min(width // 5, _MAX_PROGRESS_WIDTH))
        return spread(name, [*bar, (PLAIN, f" {session.done:,} of {session.total:,}")], width)

    def _pair_body(self, pair: Pair, width: int, height: int) -> list[Line]:
        """Draw the input above the outputs. It may use a third of the height, and any that they leave."""

        def view_input(lines: int) -> list[Line]:
            return self._input_pane.view((pair.pair, width), lambda: input_lines(pair, width), lines)

        def view_outputs(lines: int) -> list[Line]:
            showing = (pair.pair, width, self._fold)
            return self._output_pane.view(showing, lambda: _output_lines(pair, width, fold=self._fold), lines)

        room = max(height - 2, 0)  # Each pane has a heading.
        if self._input_enlarged:
            output_height = _SHRUNKEN_OUTPUT_LINES
        else:
            output_height = _used_height(view_outputs(room - room // 3))
        input_height = _used_height(view_input(room - output_height))
        input_part = view_input(input_height)
        output_part = view_outputs(room - input_height)

        input_hint = _scroll_hint(self._input_pane, has_focus=self._input_enlarged)
        output_hint = _scroll_hint(self._output_pane, has_focus=not self._input_enlarged)
        return [
            divider(width, [(STRONG, "Input")], input_hint),
            *input_part,
            _output_heading(width, output_hint),
            *output_part,
        ]

    def _text_body(self, width: int, height: int) -> list[Line]:
        """Draw the help, or the closing words after the last pair."""
        if self._showing_help:
            lines = list(_help_lines(width))
        else:
            deferred = sum(judgement.better == "deferred" for judgement in self._session.judgements)
            judged = len(self._session.judgements) - deferred
            text = f"That was the last pair. You judged {judged:,} and deferred {deferred:,}."
            lines = [[], *paragraph(text, width)]
        showing = (self._showing_help, width, self._session.done)
        return [divider(width), *self._text_pane.view(showing, lambda: lines, height - 1)]

    def _status_lines(self, width: int) -> list[Line]:
        """Draw the rule under the body. A short status goes in it, and an alert below it."""
        style, text = self._status
        if not text:
            return [divider(width)]
        if style == ALERT:
            return [divider(width), *islice(paragraph(text, width, ALERT), _MAX_ALERT_LINES)]
        return [divider(width, [(style, text)])]

    def _question_lines(self, width: int) -> list[Line]:
        """Draw the note, and the question that the next key answers."""
        if self._note_field:
            return [[(STRONG, _NOTE_LABEL), *self._note_field.line(width - len(_NOTE_LABEL))]]
        if self._showing_help or self._session.pair is None:
            return []
        lines = []
        if self._note:
            lines.append([(STRONG, _NOTE_LABEL), (PLAIN, self._note)])
        if self._better_side:
            lines.append([(KEY, self._better_side.upper()), (STRONG, " is better. By how much?")])
        elif self._session.earlier_deferral:
            lines.append([(STRONG, "Which is better?"), (QUIET, "  This one was deferred before.")])
        else:
            lines.append([(STRONG, "Which is better?")])
        return lines

    def _keys(self) -> list[tuple[str, str]]:
        """List the keys to offer now, each with its meaning."""
        if self._note_field:
            return [("Enter", "keep the note"), ("Esc", "cancel")]
        if self._showing_help:
            return [("Esc", "back"), ("q", "leave")]
        if self._session.pair is None:
            return [("Enter", "finish"), ("u", "undo")]
        if self._better_side:
            weights = [(_MATERIAL_KEY, "material"), (_MINOR_KEY, "minor")]
            return [*weights, ("Enter", "defer"), ("Esc", "back"), ("n", "note")]
        answers = [("a", "A better"), ("b", "B better"), ("e", "equivalent"), ("Enter", "defer")]
        return [*answers, ("n", "note"), ("u", "undo"), ("?", "help")]


def _describe(judgement: Judgement) -> str:
    if judgement.better not in SIDES:
        return judgement.better
    weight = "material" if judgement.material else "minor"
    return f"{judgement.better.upper()} better, {weight}"


def _used_height(lines: list[Line]) -> int:
    """Count a pane's lines, leaving out the padding at its end."""
    height = len(lines)
    while height > 0 and not lines[height - 1]:
        height -= 1
    return height


def _scroll_hint(pane: Pane, *, has_focus: bool) -> str:
    """Say how to see the rest of a pane. The hint is empty if all of it is visible."""
    if not pane.more_below and pane.top == 0:
        return ""
    if not has_focus:
        return "Tab for more"
    if pane.more_below:
        return "Space ↓ more"
    return "↑ back up"


def _help_lines(width: int) -> Iterator[Line]:
    """Draw the help, which explains each key."""
    yield from paragraph("The sides are shuffled for each pair. Highlighted words differ.", width)
    yield []
    for keys, meaning in _HELP:
        yield from labelled([(KEY, keys.ljust(_HELP_KEY_WIDTH))], paragraph(meaning, width - _HELP_KEY_WIDTH))


def input_lines(pair: Pair, width: int) -> Iterator[Line]:
    """Draw what the outputs say differently of each item, and then the pair's input."""
    input = readable(pair.input)
    items = items_of(input)
    # The panes of the outputs show best how prose differs.
    changes = [change for change in pair.changes(pair.a, pair.b) if change.field.form != "text"]
    for item_id, item_changes in groupby(changes, key=lambda change: change.item):
        item = items[item_id] if item_id and len(items) > 1 else None
        if item:
            yield from paragraph(one_line(title_of(item)), width, STRONG)
        for change in item_changes:
            yield from _change_lines(change, width)
        if item:
            other_fields = {name: value for name, value in item.items() if name != "title"}
            yield from _wrap_outline(outline(other_fields), width)
        yield _BLANK_LINE
    if changes and len(items) > 1:
        yield [(QUIET, "The whole input:")]
    yield from _wrap_outline(outline(input), width)


def _change_lines(change: Difference, width: int) -> list[Line]:
    """Draw what each side says: on one line if that fits, and otherwise on a line each."""
    side_a = [(KEY, "A "), (_MARKED, one_line(change.old_text))]
    side_b = [(KEY, "B "), (_MARKED, one_line(change.new_text))]
    if change.rise:
        higher = side_b if change.rise > 0 else side_a
        higher.append((PLAIN, " (higher)"))
    return flow([clip(side_a, width), clip(side_b, width)], width, gap=3)


def _wrap_outline(text: str, width: int) -> Iterator[Line]:
    """Wrap each line under its own indentation, so that the outline keeps its shape."""
    for line in text.split("\n"):
        content = line.lstrip(" -")
        indent = 0
        if content:
            indent = min(len(line) - len(content), width // 3)
        rows = paragraph(line[indent:].removesuffix("\r"), width - indent)
        yield from labelled([(PLAIN, line[:indent])], rows)


def _output_heading(width: int, hint: str) -> Line:
    """Draw the rule above the outputs, with a hint about scrolling at its end."""
    if width < _MIN_WIDTH_FOR_COLUMNS:
        return divider(width, [(STRONG, "Outputs")], hint)
    left_width = _column_width(width) + 1
    left = divider(left_width, [(KEY, "A")])
    right = divider(width - left_width - 1, [(KEY, "B")], hint)
    return [*left, (QUIET, "┬"), *right]


def _output_lines(pair: Pair, width: int, *, fold: bool) -> Iterator[Line]:
    """Draw the two outputs with their differences marked: in two columns, or stacked on a narrow screen."""
    blocks = side_by_side(pair.a, pair.b, fold=fold)
    if width < _MIN_WIDTH_FOR_COLUMNS:
        return _stacked(blocks, width)
    return _in_columns(blocks, _column_width(width))


def _column_width(width: int) -> int:
    return (width - len(_GUTTER)) // 2


def _stacked(blocks: list[Block], width: int) -> Iterator[Line]:
    for side in SIDES:
        yield divider(width, [(KEY, side.upper())])
        for block in blocks:
            yield from _block_lines(block, side, width)


def _in_columns(blocks: list[Block], column_width: int) -> Iterator[Line]:
    for block in blocks:
        left_lines = _block_lines(block, "a", column_width)
        right_lines = _block_lines(block, "b", column_width)
        for left, right in zip_longest(left_lines, right_lines, fillvalue=Line()):
            padding = " " * (column_width - line_cells(left))
            yield [*left, (PLAIN, padding), (QUIET, _GUTTER), *right]


def _block_lines(block: Block, side: Side, width: int) -> Iterator[Line]:
    """Draw one side of a block."""
    if block.folded:
        yield [(QUIET, f"⋯ {count(block.folded, 'identical line')} (f shows)")]
        return
    lines = block.a if side == "a" else block.b
    for line in lines:
        yield from _wrap_marked(line, width)


def _wrap_marked(line: MarkedLine, width: int) -> Iterator[Line]:
    """Wrap a line at its spaces, while each character keeps its style."""
    styled: Line = []
    for span in line:
        style = _MARKED if span.differs else PLAIN
        # A carriage return at the end is only part of a Windows line break, and should not be spelled out.
        styled.append((style, span.text.removesuffix("\r")))
    # Clipping to no limit only makes the text safe to draw, in the same way as `wrap` will.
    characters: Line = []
    for style, text in clip(styled, sys.maxsize):
        for character in text:
            characters.append((style, character))

    unused = iter(characters)
    for row in wrap("".join(character for _, character in characters), width):
        drawn = [(_take_style(character, unused), character) for character in row]
        yield drawn or _BLANK_LINE


def _take_style(character: str, unused: Iterator[tuple[str, str]]) -> str:
    """Return the style of the next such character, skipping the spaces that wrapping dropped before it."""
    for style, candidate in unused:
        if candidate == character:
            return style
    return PLAIN

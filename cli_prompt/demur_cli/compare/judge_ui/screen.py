"""The judge's screen: what each key does, and how the screen is laid out."""

from collections.abc import Sequence
from itertools import islice

from demur.domain.errors import InputError
from demur_cli.compare.judge_ui import panels
from demur_cli.compare.judge_ui.session import JudgeSession
from demur_cli.compare.judgements import SIDES, Better, Judgement, Pair, Side
from demur_cli.terminal.screen import Screen
from demur_cli.terminal.text import (
    ACCENT,
    ALERT,
    GOOD,
    KEY,
    PLAIN,
    QUIET,
    STRONG,
    Line,
    divider,
    key_bar,
    paragraph,
    progress,
    spread,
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
            return self._input_pane.view((pair.pair, width), lambda: panels.input_lines(pair, width), lines)

        def view_outputs(lines: int) -> list[Line]:
            showing = (pair.pair, width, self._fold)
            return self._output_pane.view(
                showing, lambda: panels.output_lines(pair, width, fold=self._fold), lines
            )

        room = max(height - 2, 0)  # Each pane has a heading.
        if self._input_enlarged:
            output_height = _SHRUNKEN_OUTPUT_LINES
        else:
            output_height = _used_height(view_outputs(room - room // 3))
        input_height = _used_height(view_input(room - output_height))
        input_lines = view_input(input_height)
        output_lines = view_outputs(room - input_height)

        input_hint = _scroll_hint(self._input_pane, has_focus=self._input_enlarged)
        output_hint = _scroll_hint(self._output_pane, has_focus=not self._input_enlarged)
        return [
            divider(width, [(STRONG, "Input")], input_hint),
            *input_lines,
            panels.output_heading(width, output_hint),
            *output_lines,
        ]

    def _text_body(self, width: int, height: int) -> list[Line]:
        """Draw the help, or the closing words after the last pair."""
        if self._showing_help:
            lines = list(panels.help_lines(width))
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

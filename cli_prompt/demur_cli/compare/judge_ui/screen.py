"""The judge's screen: what it draws, and what each key does."""

from collections.abc import Sequence
from itertools import islice

from demur.domain.errors import InputError
from demur_cli.compare.judge_ui import panels
from demur_cli.compare.judge_ui.session import Sitting
from demur_cli.compare.judgements import DEFERRED, EQUIVALENT, SIDES, Judgement, Pair
from demur_cli.terminal.bars import divider, key_bar, progress
from demur_cli.terminal.field import Field
from demur_cli.terminal.pane import Pane
from demur_cli.terminal.screen import Screen
from demur_cli.terminal.style import ACCENT, ALERT, GOOD, KEY, PLAIN, QUIET, STRONG
from demur_cli.terminal.text import Line, labelled, paragraph, spread

_SMALLEST = 38, 14
_WEIGHTS = {"1": True, "2": False}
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


def _in_words(judgement: Judgement) -> str:
    if judgement.better not in SIDES:
        return judgement.better
    return f"{judgement.better.upper()} better, {'material' if judgement.material else 'minor'}"


class JudgeScreen(Screen):
    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting
        self._input, self._outputs, self._help = Pane(), Pane(), Pane()
        self._helping = False
        self._field: Field | None = None
        self._status = PLAIN, ""
        self._too_small = False
        self._show_pair()

    def _show_pair(self) -> None:
        earlier = self._sitting.earlier
        self._note = (earlier and earlier.note) or ""
        self._side: str | None = None  # the better one, while the screen asks by how much
        self._on_input = False
        self._fold = True

    @property
    def typing(self) -> bool:
        return self._field is not None

    def is_chord(self, keys: Sequence[str]) -> bool:
        return not self.typing and len(keys) == 2 and keys[0] in SIDES and keys[1] in _WEIGHTS

    def paste(self, text: str) -> None:
        if self._field:
            self._field.insert(text)
        else:
            self._status = ALERT, "Pasted text was ignored."

    def press(self, key: str) -> None:
        self._status = PLAIN, ""
        try:
            if key == "c-c" or (key == "q" and not self._field):
                self.done = True
            elif self._too_small:
                return  # nobody can judge what they cannot see
            elif self._field:
                self._edit(self._field, key)
            elif self._helping:
                self._helping = self._help.press(key)
            elif key == "?":
                self._helping = True
            elif key == "u":
                self._undo()
            elif self._sitting.pair is None:
                self.done = key in ("enter", "escape")
            else:
                self._on_pair(key)
        except (OSError, InputError) as error:
            reason = f"{error.strerror}." if isinstance(error, OSError) else error
            self._status = ALERT, f"Not saved: {reason} Put that right, and press the key again."

    def _edit(self, field: Field, key: str) -> None:
        if key in ("enter", "escape"):
            self._note = field.text.strip() if key == "enter" else self._note
            self._field = None
        else:
            field.press(key)

    def _on_pair(self, key: str) -> None:
        if key in ("d", "enter"):
            self._judge(DEFERRED)
        elif key == "e":
            self._judge(EQUIVALENT)
        elif key in (*SIDES, "escape"):
            self._side = key if key in SIDES else None
        elif key in _WEIGHTS and self._side:
            self._judge(self._side, material=_WEIGHTS[key])
        elif key == "n":
            self._field = Field(self._note, placeholder="What differs, and why it matters")
        elif key == "tab":
            self._on_input = not self._on_input
        elif key == "f":
            self._fold = not self._fold
        else:
            (self._input if self._on_input else self._outputs).press(key)

    def _judge(self, better: str, *, material: bool = False) -> None:
        judgement = self._sitting.judge(better, material=material, note=self._note)
        self._show_pair()
        self._status = QUIET if better == DEFERRED else GOOD, f"Saved: {_in_words(judgement)}."

    def _undo(self) -> None:
        if self._side:
            self._side = None
        elif undone := self._sitting.undo():
            self._show_pair()
            self._note = undone.note or ""
            self._status = PLAIN, f"Undone: {_in_words(undone)}."
        else:
            self._status = QUIET, "Nothing to undo in this sitting."

    def draw(self, width: int, height: int) -> list[Line]:
        self._too_small = width < _SMALLEST[0] or height < _SMALLEST[1]
        if self._too_small:
            return list(paragraph("Judging needs a larger window. Enlarge it, or press q to leave.", width))
        sitting, pair = self._sitting, self._sitting.pair
        bar = progress(sitting.done, sitting.total, min(width // 5, 30))
        name = [(f"{STRONG} {ACCENT}", sitting.name), (QUIET, " · blind comparison")]
        head = [spread(name, [*bar, (PLAIN, f" {sitting.done:,} of {sitting.total:,}")], width)]
        foot = [*self._prompt(width), *key_bar(self._keys(), width)]
        room = height - len(head) - len(foot)
        if pair and not self._helping:
            return [*head, *self._pair(pair, width, room), *foot]
        lines = _help(width) if self._helping else self._ending(width)
        return [
            *head,
            divider(width),
            *self._help.view((self._helping, width, sitting.done), lambda: lines, room - 1),
            *foot,
        ]

    def _pair(self, pair: Pair, width: int, room: int) -> list[Line]:
        room = max(room - 2, 0)
        inputs = (pair.pair, width), lambda: panels.input_lines(pair, width)
        outputs = (pair.pair, width, self._fold), lambda: panels.output_lines(pair, width, fold=self._fold)
        # The input has a third of the room, and whatever the outputs leave of the rest.
        below = 3 if self._on_input else _filled(self._outputs.view(*outputs, room - room // 3))
        above = _filled(self._input.view(*inputs, room - below))
        input, output = self._input.view(*inputs, above), self._outputs.view(*outputs, room - above)
        return [
            divider(width, [(STRONG, "Input")], _hint(self._input, active=self._on_input)),
            *input,
            panels.output_heading(width, _hint(self._outputs, active=not self._on_input)),
            *output,
        ]

    def _ending(self, width: int) -> list[Line]:
        deferred = sum(judgement.better == DEFERRED for judgement in self._sitting.given)
        judged = len(self._sitting.given) - deferred
        text = f"That was the last pair. You judged {judged:,} and deferred {deferred:,}."
        return [[], *paragraph(text, width)]

    def _prompt(self, width: int) -> list[Line]:
        """Above the keys: what became of the last one, the note, and the question."""
        style, status = self._status
        if style == ALERT:
            lines = [divider(width), *islice(paragraph(status, width, ALERT), 3)]
        else:
            lines = [divider(width, [(style, status)] if status else None)]
        label: Line = [(STRONG, "Note: ")]
        if self._field:
            return [*lines, [*label, *self._field.line(width - 6)]]
        if self._helping or self._sitting.pair is None:
            return lines
        lines += [[*label, (PLAIN, self._note)]] if self._note else []
        if self._side:
            return [*lines, [(KEY, self._side.upper()), (STRONG, " is better. By how much?")]]
        again = [(QUIET, "  This one was deferred before.")] if self._sitting.earlier else []
        return [*lines, [(STRONG, "Which is better?"), *again]]

    def _keys(self) -> list[tuple[str, str]]:
        if self._field:
            return [("Enter", "keep the note"), ("Esc", "cancel")]
        if self._helping:
            return [("Esc", "back"), ("q", "leave")]
        if self._sitting.pair is None:
            return [("Enter", "finish"), ("u", "undo")]
        if self._side:
            return [("1", "material"), ("2", "minor"), ("Enter", "defer"), ("Esc", "back"), ("n", "note")]
        answers = [("a", "A better"), ("b", "B better"), ("e", "equivalent"), ("Enter", "defer")]
        return [*answers, ("n", "note"), ("u", "undo"), ("?", "help")]


def _filled(lines: list[Line]) -> int:
    """How many of a pane's lines are not padding."""
    return max((number for number, line in enumerate(lines, 1) if line), default=0)


def _hint(pane: Pane, *, active: bool) -> str:
    if not active:
        return "Tab for more" if pane.more_below or pane.top else ""
    return "Space ↓ more" if pane.more_below else "↑ back up" if pane.top else ""


def _help(width: int) -> list[Line]:
    lines = [*paragraph("The sides are shuffled for each pair. Highlighted words differ.", width), []]
    for keys, meaning in _HELP:
        lines += labelled([(KEY, f"{keys:<11}")], paragraph(meaning, width - 11))
    return lines

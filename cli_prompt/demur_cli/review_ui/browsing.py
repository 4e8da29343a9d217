"""The mode that a review starts in: moving through the list, and the keys that work there."""

import operator
from functools import partial

from demur.domain import limits
from demur.domain.answers import AGREED, Answer
from demur.domain.checks import pin_checks, read_checks
from demur.domain.errors import InputError
from demur.domain.fields import PROSE
from demur_cli.formatting import count
from demur_cli.review_ui import attachments, detail, wording
from demur_cli.review_ui.item import Pin, ReviewItem
from demur_cli.review_ui.prompts import Choosing, Key, Mode, Reading, ask_for_note, ask_for_phrases
from demur_cli.review_ui.question import Question, choice_line
from demur_cli.review_ui.reading import is_markdown, word_value
from demur_cli.review_ui.session import ReviewSession
from demur_cli.shapes import SHAPES
from demur_cli.terminal.text import Line, heading_line
from demur_cli.terminal.widgets import LINE_KEYS, PAGE_KEYS, Pane, Picker, PickerOption

_MOVES = {**LINE_KEYS, "home": -limits.QUEUE_ITEMS, "end": limits.QUEUE_ITEMS}
_UNNAMED_SHAPE = "agreed"
_EARLIER_LINES_IN_VIEW = 7  # How much of the earlier turns shows above the question, once they are unfolded.
_HELP = """\
On an item
a         Agree that the model followed the rule, or reject a report.
x         Disagree, which shows the rule and asks about it.
- + e     Forbid a tool call, ask for another, or correct an argument.
d Enter   Defer, which asserts nothing. D defers the rest and finishes.
u         Undo. Backspace takes back this item's answer, however old.
n p       Write a note. Pin a right answer as a case, or remove its pin.
r h m     Show the rule, all that is folded, or a reply's Markdown.
o         Open the item's file or link.
c         Confirm a viewer's report, which adds it to your answer.
g G       Narrow the list to a group of reports, or defer the group.
y w       If the rule has changed, keep the answer or take it back.
f         If reviewers differ, make your answer the final one (admins).
↑ ↓ k j   Move in the list. Space, ← →, PgUp and PgDn scroll the item.
! q       List the failed decisions, or leave. Your answers are saved.

After x
0…9 /     Choose a verdict, a field or words for a text. / searches.
=         Make a score exact, before you choose it or just after.
s         Save your changes to fields, text or calls. Nothing else does.
a r       Agree after all, or say that the rule itself is wrong.
d Enter   Defer, as Esc does. u goes back, and ↑ ↓ scroll the rule."""


class Browsing(Mode):
    """The reviewer is on an item or at the end of the list, with no question open."""

    def __init__(self, session: ReviewSession, item_pane: Pane) -> None:
        self.session = session
        self._item_pane = item_pane

    def list_keys(self) -> list[Key]:
        session = self.session
        keys = self._keys_at_end() if session.at_end else self._keys_on_item(session.current)
        last = session.last_changed
        if last and len(last.state.checks) == 1 and last.made_exact(last.state.checks) != last.state.checks:
            exact = last.condition(last.state.checks[0]).operand
            keys.append(Key("=", f"exactly {exact}", partial(self._make_exact, last)))
        return [
            *keys,
            Key("u", "undo", session.undo),
            Key("p", "pin", self._ask_for_pin),
            Key("g", "", self._ask_for_group),
            Key("G", "", self._defer_group),
            Key("↑↓", "move"),
            *self._shared_keys(self),
        ]

    def _keys_at_end(self) -> list[Key]:
        finish = self.session.defer_the_rest
        keys = [Key("Enter", "finish", finish), Key("D", "", finish)]
        if self.session.is_narrowed:
            keys = [Key("Enter", "back to the first list", self.session.widen), Key("D", "finish", finish)]
        if self._direction:
            keys.append(Key("G", "defer the rest of the group"))
        return keys

    def _keys_on_item(self, item: ReviewItem) -> list[Key]:
        session = self.session
        keys = [key._replace(meaning="") for key in self._offers(item)]
        keys += [
            Key("a", "" if item.reports else "agree", session.agree),
            Key("x", "disagree", self._open_question),
            Key("d/Enter", "defer", session.defer),
            Key("D", "defer the rest", session.defer_the_rest),
            Key("Backspace/delete", "", session.take_back),
            Key("r", "rule", lambda: Reading(self, "The rule", item.rule)),
        ]
        if item.has_tools:
            keys.append(Key("-/+/e", "correct the calls"))
        return keys

    def _offers(self, item: ReviewItem) -> list[Key]:
        """List the choices about a report or a changed rule. "Agree" alone could mean with the viewer."""
        session, answer = self.session, item.standing_answer
        if item.reports:
            confirming = "by saying what a right output must have…"
            if checks := item.reports[0]["checks"]:
                confirming = f"as a case: {wording.word_checks(item, checks)}"
            rejecting = f"agree with the model: {wording.describe(item, Answer(AGREED))}"
            if item.state.is_explicit or item.is_answered_by_another:
                rejecting = "leave the answer as it is"
            return [
                Key("c", f"Confirm the report, {confirming}", self._confirm_report),
                Key("a", f"Reject the report, and {rejecting}", session.reject_report),
            ]
        if item.rule_change and answer:
            holds = Key("y", f"It still holds: {wording.describe(item, answer)}", session.reaffirm)
            return [holds, Key("w", "Take back the answer, and its case", session.withdraw)]
        return []

    def press_other(self, key: str) -> Mode | None:
        session = self.session
        if key in _MOVES:
            session.go_to(session.position + _MOVES[key])
        elif key in ("-", "+", "e") and not session.at_end and session.current.has_tools:
            return self._open_question().press(key)
        return None

    def _shared_keys(self, mode: Mode) -> list[Key]:
        """List the keys that mean the same in the list and in the question."""
        session = self.session
        keys = [Key(key, "", partial(self._scroll, key)) for key in PAGE_KEYS]
        keys.append(Key("n", "note", partial(ask_for_note, mode)))
        if not session.at_end:
            item = session.current
            keys.append(Key("o", "open" if item.attachments else "", partial(self._ask_what_to_open, mode)))
            keys.append(Key("h", "fold" if item.view.unfolded else "", self._toggle_folding))
            if any(map(is_markdown, item.texts.values())):
                keys.append(Key("m", "laid out" if item.view.source else "source", self._toggle_source))
            if item.contested:
                meaning = "final answer: on" if session.next_is_ruling else "final answer (admin)"
                keys.append(Key("f", meaning, self._toggle_ruling))
        if session.unreviewable["latest"]:
            keys.append(Key("!", "", partial(self._list_failures, mode)))
        help_key = Key("?", "help", lambda: Reading(mode, "Help", _HELP))
        return [*keys, help_key, Key("q", "leave", session.leave_early)]

    # Answering

    def _open_question(self) -> Question:
        question = Question(self, self._shared_keys)
        if question.fields and not question.item.reports and not self._item_pane.top:
            self._item_pane.scroll_to(detail.END_OF_OUTPUT)  # The question lists the fields itself.
        return question

    def _confirm_report(self) -> Mode | None:
        """Disagree as most viewers did. A report that is only a note needs the reviewer to give its check."""
        item = self.session.current
        if item.reports[0]["checks"]:
            self.session.confirm_report()
            return None
        question = self._open_question()
        if PROSE in item.texts:
            question.turn_to_text()
        return question

    def _make_exact(self, item: ReviewItem) -> None:
        answer = item.state.answer
        assert answer is not None
        self.session.go_to_item(item)
        self.session.next_is_ruling = answer.ruling
        self.session.disagree(item.made_exact(item.state.checks), answer.fault or "model")

    def _toggle_ruling(self) -> None:
        self.session.next_is_ruling = not self.session.next_is_ruling

    # Pins

    def _ask_for_pin(self) -> Mode:
        self.session.step_back_from_end()
        state = self.session.current.state
        if state.checks:
            raise InputError("A disagreement is a case already. A pin keeps what the model got right.")
        if not self.session.current.is_judged:
            raise InputError("The model gave this item no verdict, so there is nothing to pin.")

        options = [PickerOption(None, _UNNAMED_SHAPE, "no name", "just pin it")]
        for number, (shape, meaning) in enumerate(SHAPES.items(), start=1):
            options.append(PickerOption(number, shape, shape, meaning))
        if state.pin:
            options.append(PickerOption(0, None, "remove the pin", f"it is pinned as {state.pin.shape}"))
        picker = Picker(options, "type your own, or press a digit", allow_new=True)
        if not state.pin:
            picker.cursor = 0  # so that Enter pins it
        return Choosing(self, "Agree, and pin it as a case. Name what it shows?", picker, self._pin)

    def _pin(self, shape: str | None) -> Mode | None:
        item = self.session.current
        if shape is None:
            self.session.unpin()
        elif PROSE in item.spec.values and PROSE in item.texts:
            title = "Which words must it go on saying? With none, any wording passes."
            return ask_for_phrases(self, title, item.texts[PROSE], partial(self._pin_with_words, shape))
        else:
            self.session.pin(Pin(shape))
        return None

    def _pin_with_words(self, shape: str, phrases: list[str]) -> None:
        """Pin a reply. Raise InputError if it lacks the words, since a pin keeps what was right."""
        item = self.session.current
        checks = []
        if phrases:
            usual = pin_checks(item.id, item.output, item.spec)  # those on its calls
            checks = read_checks([*usual, {"op": "must", "any": phrases}], item.id, item.output, item.spec)
        if not all(map(item.meets, checks)):
            lacking = wording.word_phrases(phrases)
            raise InputError(f"It does not say {lacking}. Give whole words from it: Tab picks them.")
        self.session.pin(Pin(shape, tuple(checks)))

    # Groups of reports

    @property
    def _direction(self) -> str | None:
        """The group that `G` defers: the one that is listed, or else the current item's."""
        listed = self.session.query.get("direction")
        if listed or self.session.at_end:
            return listed
        return self.session.current.direction

    def _defer_group(self) -> None:
        if not self._direction:
            raise InputError("G defers a group of reports, and this item is in none.")
        self.session.defer_group(self._direction)

    def _ask_for_group(self) -> Mode:
        """List each group of reports with its count, and then the domains that the review has met."""
        session = self.session
        options = []
        if session.is_narrowed:
            options.append(PickerOption(0, session.widen, "everything", "back to the first list"))
        for number, group in enumerate(session.read_waiting()["directions"], start=1):
            remark = count(group["count"], "item") + (", deferred" if group["deferred"] else "")
            narrow = partial(session.narrow, group["direction"], session.query.get("domain"))
            options.append(PickerOption(number, narrow, group["direction"], remark))
        for domain in sorted({item.decision["domain"] or "" for item in session.listed_items} - {""}):
            narrow = partial(session.narrow, session.query.get("direction"), domain)
            options.append(PickerOption(None, narrow, domain, "a domain"))
        if not options:
            raise InputError("No report is waiting, and there is no domain to narrow to.")
        prompt = Choosing(self, "Narrow the list to a group or a domain", Picker(options), operator.call)
        prompt.fills_screen = True
        return prompt

    # Reading

    def _scroll(self, key: str) -> None:
        self._item_pane.press(key)

    def _toggle_folding(self) -> None:
        item = self.session.current
        item.view = item.view._replace(unfolded=not item.view.unfolded)
        if item.transcript and item.transcript["question"]:
            self._item_pane.scroll_to(detail.END_OF_EARLIER_TURNS, _EARLIER_LINES_IN_VIEW)
        if not item.view.unfolded:
            self._item_pane.press("home")

    def _toggle_source(self) -> None:
        item = self.session.current
        item.view = item.view._replace(source=not item.view.source)

    def _ask_what_to_open(self, mode: Mode) -> Mode | None:
        options = []
        for number, (name, target) in enumerate(self.session.current.attachments, start=1):
            options.append(PickerOption(number, target, name, word_value(target)))
        if not options:
            raise InputError("This item has no file, and no http or https link.")
        if len(options) == 1:
            return self._open(mode, options[0].value)
        return Choosing(mode, "Open which?", Picker(options), partial(self._open, mode))

    def _open(self, mode: Mode, target: str) -> Mode | None:
        if attachments.is_web_address(target):
            attachments.open_address(target)
        else:
            decision = self.session.current.queued["decision"]
            content = attachments.read_file(target, self.session.feature, decision)
            if attachments.is_text_file(target):
                return Reading(mode, word_value(target), content.decode(errors="replace"))
            attachments.open_file(content)
        self.session.hint(f"Opening {word_value(target)}")
        return None

    def _list_failures(self, mode: Mode) -> Mode:
        text = ""
        for failure in self.session.unreviewable["latest"]:
            status = failure["status"].replace("_", " ")
            text += f"{failure['decision']} ({status})\n  {' '.join(failure['problems'])}\n\n"
        text += "To keep a failed or invalid one as a case that requires a valid output:\n"
        text += f"  demur pin {self.session.feature.name} DECISION"
        return Reading(mode, "Decisions that failed", text)

    def panel(self, width: int, height: int) -> list[Line]:
        if self.session.at_end or not (offers := self._offers(self.session.current)):
            return []
        item = self.session.current
        title = "By the rule, who is right?" if item.reports else "By today's rule, does it still hold?"
        lines = [heading_line(title, width), *(choice_line(key.names, key.meaning) for key in offers)]
        if item.reports and not item.state.settled:  # The item's group is that of its first report.
            deferring = choice_line("G", f"Defer all of {self._direction}")
            lines.append([*choice_line("g", "List the groups"), *deferring])
        return lines

"""The question about a reply, or a selection's prose: what must it say, and what must it not?"""

from functools import partial

from demur.domain.check_ops import Check, Op
from demur.domain.errors import InputError
from demur.domain.words import has_words
from demur_cli.review_ui import answer_text
from demur_cli.review_ui.modes.base import Mode
from demur_cli.review_ui.modes.words import WordsPrompt
from demur_cli.review_ui.questions.base import choice_line
from demur_cli.review_ui.questions.draft import DraftQuestion
from demur_cli.terminal.text import DIFFERS, STRONG, Line

_MAX_CHECKS_DRAWN = 4


class ProseQuestion(DraftQuestion):
    """Collects phrases that the prose lacks, and phrases that it should not have."""

    subject = "what must the text say, or not say?"

    def press_choice(self, key: str) -> Mode | None:
        if key == "1":
            return WordsPrompt(self, "It must say…", partial(self._add, "must"))
        if key == "2":
            return WordsPrompt(self, "It must not say…", partial(self._add, "must_not"))
        return None

    def _add(self, op: Op, phrases: list[str]) -> Mode:
        """Add a check to the draft. Raise InputError if the prose meets it, since that is no disagreement."""
        if not phrases:
            return self
        said = [phrase for phrase in phrases if has_words(self.item.prose or "", phrase)]
        if op == "must" and said:
            raise InputError(
                f"It says {answer_text.word_phrases(said[:1])} already. Give words that it lacks."
            )
        if op == "must_not" and not said:
            wording = answer_text.word_phrases(phrases)
            raise InputError(f"It does not say {wording} as it is. Give whole words from it: Tab picks them.")
        check: Check = {"op": op, "item": self.item.id, "any": phrases}
        if check not in self.checks:
            self.set_checks([*self.checks, check])
        return self

    def draw_choices(self, width: int) -> list[Line]:
        lines = [[*choice_line("1", "it must say…"), *choice_line("2", "it must not say…")]]
        earlier = len(self.checks) - _MAX_CHECKS_DRAWN
        if earlier > 0:
            lines.append([(DIFFERS, f"  ✗ {earlier:,} more, and:")])
        for check in self.checks[-_MAX_CHECKS_DRAWN:]:
            lines.append([(f"{STRONG} {DIFFERS}", f"  ✗ {answer_text.word_check(self.item, check).claim}")])
        return lines

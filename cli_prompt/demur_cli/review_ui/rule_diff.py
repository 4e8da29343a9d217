"""Draws what changed between two versions of a rule, sentence by sentence."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from demur_cli.terminal.text import DIFFERS, GOOD, QUIET, Line, labelled, paragraph

# A prompt is often one long line, which a comparison of lines would only repeat.
_BETWEEN_SENTENCES = re.compile(r"\n|(?<=\D[.!?])\s|(?<=[。！？])")


def draw_rule_diff(old: str, new: str, width: int) -> Iterator[Line]:
    """Draw the sentences that went, marked "−", and those that came, marked "+"."""
    old_sentences, new_sentences = _sentences(old), _sentences(new)
    if old_sentences == new_sentences:
        yield from paragraph("Its words are the same.", width, QUIET)
    matcher = SequenceMatcher(a=old_sentences, b=new_sentences)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            yield from _draw_marked("−", old_sentences[old_start:old_end], DIFFERS, width)
            yield from _draw_marked("+", new_sentences[new_start:new_end], GOOD, width)


def _sentences(rule: str) -> list[str]:
    return [" ".join(part.split()) for part in _BETWEEN_SENTENCES.split(rule) if part.strip()]


def _draw_marked(mark: str, sentences: list[str], style: str, width: int) -> Iterator[Line]:
    label = f"{mark} "
    for sentence in sentences:
        yield from labelled([(style, label)], paragraph(sentence, width - len(label), style))

"""Finding whole words in prose, for the checks `must` and `must_not`."""

import re
import unicodedata

# Curly quotes and long dashes become plain ones. Soft hyphens and spaces of no width are dropped.
_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐‑–−", "''\"\"----", "\xad\u200b")
# Chinese, Japanese and Thai put no spaces between words, and Korean joins its particles to them.
UNSPACED_LETTERS = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_SCRIPT = re.compile(f"[{UNSPACED_LETTERS}]")
# The punctuation that is part of a word: that of a number like 1,200.50, and the apostrophe of "can't".
_INNER_PUNCTUATION = re.compile(r"(?<=\d)[.,](?=\d)|(?<=n)'(?=t\b)")


def split_words(text: str) -> list[str]:
    """Split text into lower-case words and single marks of punctuation, dropping the spaces.

    In a script without spaces, each character counts as a word.
    """
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION).casefold()
    inner = {match.start() for match in _INNER_PUNCTUATION.finditer(text)}
    words: list[str] = []
    in_word = False
    for index, character in enumerate(text):
        is_letter = index in inner or _is_letter(character)
        if is_letter and in_word:
            words[-1] += character
        elif not character.isspace():
            words.append(character)
        in_word = is_letter
    return words


def has_words(text: str, phrase: str) -> bool:
    """Return whether the text has the phrase's words, whole and in order, ignoring case and spacing.

    So "Within 5\\nDAYS." has "5 days", but "15 days" and "2.5 days" do not.
    """
    return _spaced(phrase) in _spaced(text)


def _spaced(text: str) -> str:
    """Write the words with one space on each side of each, so that a plain search finds only whole ones."""
    return f" {' '.join(split_words(text))} "


def _is_letter(character: str) -> bool:
    if _UNSPACED_SCRIPT.match(character):
        return False
    # A combining mark, such as a vowel sign in Devanagari, is no letter to `isalnum`.
    return character.isalnum() or unicodedata.category(character).startswith("M")

"""Finding whole words in prose, for the checks `must` and `must_not`.

Exports copy this module, so it uses only the standard library.
"""

import re
import unicodedata

# Curly quotes and long dashes become plain ones. Soft hyphens and spaces of no width are dropped.
_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐‑–−", "''\"\"----", "\xad\u200b")
# Chinese, Japanese and Thai put no spaces between words, and Korean joins its particles to them.
UNSPACED_LETTERS = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_UNSPACED_SCRIPT = re.compile(f"[{UNSPACED_LETTERS}]")
# The punctuation that is part of a word: that of a number like 1,200.50, and the apostrophe of "can't".
_INNER_PUNCTUATION = re.compile(r"(?<=\d)[.,](?=\d)|(?<=n)'(?=t\b)")

_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*(?:\([^()]*\)[^()]*)?\)")
# A table's ruled line, the mark of a heading or a list's entry, that of a quotation, and a table's bars.
_BLOCK_MARK = re.compile(r"^[ \t|:-]+$|^[ \t>]*(?:#+|[-+*]|\d+[.)])[ \t]|^[ \t>]+|\|", re.MULTILINE)
# Emphasis and code. A single mark inside a word is none: 5*3, snake_case.
_INLINE_MARK = re.compile(r"[*_~`]{2,}|(?<![^\W_])[*_~`]|[*_~`](?![^\W_])")
_ESCAPE = re.compile(r"\\(?=[!-/:-@\[-`{-~])")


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

    So "Within 5\\nDAYS." has "5 days", but "15 days" and "2.5 days" do not. Markdown's marks do not
    part words that a reader sees in a row.
    """
    words = _spaced(phrase)
    if words in _spaced(text):
        return True
    as_read = without_markdown(text)
    return as_read != text and words in _spaced(as_read)


def without_markdown(text: str) -> str:
    """Return the words that a reader sees when a text is rendered as Markdown."""
    text = _LINK.sub(r"\1", text)
    text = _BLOCK_MARK.sub(" ", text)
    text = _INLINE_MARK.sub("", text)
    return _ESCAPE.sub("", text)


def _spaced(text: str) -> str:
    """Write the words with one space on each side of each, so that a plain search finds only whole ones."""
    return f" {' '.join(split_words(text))} "


def _is_letter(character: str) -> bool:
    if _UNSPACED_SCRIPT.match(character):
        return False
    # A combining mark, such as a vowel sign in Devanagari, is no letter to `isalnum`.
    return character.isalnum() or unicodedata.category(character).startswith("M")

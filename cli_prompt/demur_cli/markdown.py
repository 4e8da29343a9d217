"""Writing users' text into Markdown so that it stays text.

It goes into code spans and code blocks. Backslashes would not do: GitHub still makes a link of an address, a
mention of `@name` and a reference of `#12`.
"""

import re

from demur_cli.output import clean, one_line


def code_span(text: str) -> str:
    """Write text on one line, as a code span."""
    text = one_line(text) or " "
    fence = "`" * (_most_backticks(text) + 1)
    if "`" in text:
        return f"{fence} {text} {fence}"
    return f"{fence}{text}{fence}"


def code_block(text: str) -> str:
    """Write text as a fenced block, which keeps its line breaks."""
    fence = "`" * max(_most_backticks(text) + 1, 3)
    return f"{fence}text\n{clean(text).rstrip()}\n{fence}"


def _most_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)

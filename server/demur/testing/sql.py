"""Reading SQL just far enough to find a limit on rows that have no order.

This is not a parser, and is not meant to grow into one.
"""

import re
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""
      --[^\n]* | /\*.*?\*/                      # comments
    | \b[Ee]'(?:[^'\\]|\\.|'')*' | '[^']*'      # strings
    | \$(?P<tag>[A-Za-z_]*)\$.*?\$(?P=tag)\$
    | "[^"]*" | `[^`]*` | \[\w+\]               # quoted names
    | %\(\w+\)s | [:@.]\w+                      # parameters and columns, which may be called limit
    | (?P<word>\w+|[();])
    """,
    re.VERBOSE | re.DOTALL,
)
# Pairs of words that limit the rows, as LIMIT does by itself.
_LIMITING_PAIRS = {("FETCH", "FIRST"), ("FETCH", "NEXT"), ("SELECT", "TOP"), ("DISTINCT", "TOP")}
_NUMBER_OR_PARAMETER = re.compile(r"\s*[\d(?:@%_]")


@dataclass
class _Query:
    """A statement, or what stands between one pair of brackets. Only its own ORDER BY counts for it."""

    in_exists: bool = False  # EXISTS gives the same answer whichever row it finds
    limited: bool = False
    ordered: bool = False


def limits_without_order(sql: str) -> bool:
    """Return whether any query or subquery in `sql` limits its rows without ordering them."""
    queries = [_Query()]
    open_queries = [queries[0]]  # innermost last
    previous = ""
    for match in _TOKEN.finditer(sql):
        if not match["word"]:
            continue
        word = match["word"].upper()
        if word == "(":
            queries.append(_Query(in_exists=previous == "EXISTS"))
            open_queries.append(queries[-1])
        elif word == ")" and len(open_queries) > 1:
            open_queries.pop()
        elif word == ";":
            queries.append(_Query())
            open_queries = [queries[-1]]
        elif _is_limit(previous, word, sql, match.end()):
            open_queries[-1].limited = True
        elif (previous, word) == ("ORDER", "BY"):
            open_queries[-1].ordered = True
        previous = word
    return any(query.limited and not query.ordered and not query.in_exists for query in queries)


def _is_limit(previous: str, word: str, sql: str, word_end: int) -> bool:
    # Only SQL Server reserves TOP, and there a number or a parameter follows it. Elsewhere it is a column.
    if word == "TOP" and not _NUMBER_OR_PARAMETER.match(sql, word_end):
        return False
    return word == "LIMIT" or (previous, word) in _LIMITING_PAIRS

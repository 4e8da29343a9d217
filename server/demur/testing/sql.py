"""Reading SQL just far enough to find a limit on rows that have no order."""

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
_LIMITS = {("FETCH", "FIRST"), ("FETCH", "NEXT"), ("SELECT", "TOP"), ("DISTINCT", "TOP")}


@dataclass
class _Query:
    """What stands between one pair of brackets. An inner or outer query's order does not count for it."""

    harmless: bool = False  # EXISTS gives the same answer whichever row it finds
    limited: bool = False
    ordered: bool = False


def limits_without_order(sql: str) -> bool:
    queries = [_Query()]
    nesting = queries[:]
    last = ""
    for match in _TOKEN.finditer(sql):
        word = (match["word"] or "").upper()
        if word == "(":
            queries.append(_Query(harmless=last == "EXISTS"))
            nesting.append(queries[-1])
        elif word == ")" and len(nesting) > 1:
            nesting.pop()
        elif word == ";":
            queries.append(_Query())
            nesting = queries[-1:]
        elif word == "LIMIT" or ((last, word) in _LIMITS and not _is_column(word, sql, match.end())):
            nesting[-1].limited = True
        elif (last, word) == ("ORDER", "BY"):
            nesting[-1].ordered = True
        last = word or last
    return any(query.limited and not (query.ordered or query.harmless) for query in queries)


def _is_column(word: str, sql: str, end: int) -> bool:
    """Only SQL Server reserves TOP, and there a number or a parameter follows it."""
    return word == "TOP" and not re.match(r"\s*[\d(?:@%_]", sql[end : end + 20])

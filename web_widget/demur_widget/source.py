"""Building /widget.js from the modules in js/, so that installing Demur needs no Node.

The modules are joined into one function, without their comments, imports and indentation. This works on lines
and does not parse JavaScript, which asks four things of them:

- An `import` takes one line and renames nothing. An `export` stands before its declaration.
- No two modules have the same name at their top level.
- A `//` comment has its line to itself.
- No string holds `/*`, and no line of a string begins with `//`.

A test checks that what is served is the same program as the source.
"""

import re
from functools import cache
from importlib.resources import files

# Each module comes after those that it imports.
MODULES = (
    "strings.js",
    "styles.js",
    "dom.js",
    "settings.js",
    "api.js",
    "ticket.js",
    "outbox.js",
    "screens.js",
    "conversation.js",
    "keyboard.js",
    "element.js",
    "main.js",
)

_COMMENT = re.compile(r"^ *//[^\n]*|/\*.*?\*/ ?", re.MULTILINE | re.DOTALL)


@cache
def script() -> bytes:
    """Return the bytes of /widget.js."""
    lines = ["(() => {", '"use strict";']
    for name in MODULES:
        source = files("demur_widget").joinpath("js", name).read_text(encoding="utf-8")
        lines += _code_lines(source)
    lines.append("})();\n")
    return "\n".join(lines).encode()


def _code_lines(source: str) -> list[str]:
    """Return a module's lines without comments, indentation, imports or the word `export`."""
    lines = []
    for line in _COMMENT.sub("", source).splitlines():
        code = line.strip().removeprefix("export ")
        if code and not code.startswith("import "):
            lines.append(code)
    return lines

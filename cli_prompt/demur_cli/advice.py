"""Helps to suggest a next command that works when it is pasted into the user's shell."""

import os
import re
import shlex
import sys

from demur.client import Feature, store_url

# A password stands before the "@" of a URL, or in a query parameter such as "password" or "sslpassword".
_PASSWORD = re.compile(r":(?!//).*(?=@)|(?<=[?&])\w*password=[^&]*&?")
_PLAIN_IN_CMD = re.compile(r"[\w@+:./\\-]+")


def shell_quote(argument: str | os.PathLike[str]) -> str:
    """Quote one argument of a suggested command: for cmd.exe on Windows, and for a POSIX shell elsewhere."""
    text = os.fspath(argument)
    if sys.platform == "win32":
        return _quote_for_cmd(text)
    return shlex.quote(text)


def _quote_for_cmd(text: str) -> str:
    """Quote an argument for cmd.exe, to which single quotes are ordinary characters."""
    if _PLAIN_IN_CMD.fullmatch(text):
        return text
    # cmd.exe expands %NAME% even between quotes, so each percent sign is escaped outside them.
    pieces = [_double_quote(piece) for piece in text.split("%")]
    return "^%".join(pieces)


def _double_quote(text: str) -> str:
    # Windows programs read a backslash before a quote as an escape, so those backslashes are doubled.
    text = re.sub(r'(\\+)(?="|\Z)', r"\1\1", text)
    return '"' + text.replace('"', '""') + '"'


def store_flags(feature: Feature) -> str:
    """Return the flags that a later command needs to reach this feature's store, without any password.

    The text starts with a space. It is empty if the command would use that store anyway.
    """
    url = feature.client.url
    if url == store_url():
        return ""
    without_password = _PASSWORD.sub("", url).rstrip("?&")
    return f" --url {shell_quote(without_password)}"

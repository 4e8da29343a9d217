"""The files and links in an item: naming them, and opening them safely. Opening asserts nothing (law 2)."""

import atexit
import base64
import os
import re
import subprocess
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path

from demur import Feature
from demur.domain.errors import InputError
from demur.domain.jsontext import Json

_LEFT_OUT = re.compile(r"[^,]*;demur-file=(?P<number>\d+);")  # The queue gives a large file only a number.
_TEXT_FILE = re.compile(r"data:(text/|[^;,]*(json|[/+]xml);)")
_WEB_ADDRESS = re.compile(r"https?://[^\s/]\S*", re.IGNORECASE)
# How each sort of file that may be opened begins. Its stated type is not trusted, since desktops go by the
# content too, and would run a script that called itself a picture.
_SIGNATURES = {
    ".pdf": rb"%PDF-",
    ".png": rb"\x89PNG\r\n",
    ".jpg": rb"\xff\xd8\xff",
    ".gif": rb"GIF8[79]a",
    ".tiff": rb"II\*\x00|MM\x00\*",
    ".webp": rb"RIFF....WEBP",
    ".wav": rb"RIFF....WAVE",
    ".mp3": rb"ID3[\x02-\x04]",
}
# A process of its own, without a terminal, so that no browser can draw over the review or take its keys.
_OPEN = "import sys, webbrowser; webbrowser.open_new_tab(sys.argv[1])"


def is_text_file(file: str) -> bool:
    """Return whether the review shows a file as plain text itself. A browser would run a page's scripts."""
    return _TEXT_FILE.match(file) is not None


def read_file(file: str, feature: Feature, decision: str) -> bytes:
    """Return a file's content, from the store if the queue left that out."""
    if left_out := _LEFT_OUT.match(file):
        file = feature.file(decision, int(left_out["number"]))
    try:
        return base64.b64decode(file.partition(",")[2])
    except ValueError:
        raise InputError("That file was not recorded whole, so it cannot be opened.") from None


def is_web_address(value: Json) -> bool:
    """Return whether a value is an http or https address."""
    return isinstance(value, str) and bool(_WEB_ADDRESS.fullmatch(value)) and value.isprintable()


def open_file(content: bytes) -> None:
    """Open a temporary copy of a PDF, picture or sound. For any other, raise InputError with its path."""
    suffixes = [suffix for suffix, start in _SIGNATURES.items() if re.match(start, content, re.DOTALL)]
    suffix = suffixes[0] if suffixes else ".bin"
    try:
        with tempfile.NamedTemporaryFile(prefix="demur-", suffix=suffix, delete=False) as copy:
            atexit.register(Path(copy.name).unlink, missing_ok=True)
            copy.write(content)
    except OSError as error:
        raise InputError(f"The file could not be copied to be opened: {error}") from None
    if not suffixes:
        raise InputError(f"Only a PDF, picture or sound is opened. Until you leave, this is at {copy.name}")
    open_address(Path(copy.name).as_uri())


def open_address(address: str) -> None:
    """Hand an address to the person's browser, without waiting. Raise InputError if there is no browser."""
    try:
        webbrowser.get()
    except webbrowser.Error:
        raise InputError(f"No browser was found. Set BROWSER, or open it yourself: {address}") from None
    threading.Thread(target=_run_browser, args=(address,), name="demur-browser", daemon=True).start()


def _run_browser(address: str) -> None:
    subprocess.run(
        [sys.executable, "-I", "-c", _OPEN, address],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "TERM": ""},  # This keeps `webbrowser` from choosing a text browser.
        start_new_session=True,
        check=False,
    )

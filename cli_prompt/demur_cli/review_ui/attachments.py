"""The files and links in an item: naming them, and opening them safely. Opening asserts nothing (law 2)."""

import base64
import os
import re
import subprocess
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from demur import Feature
from demur.domain.errors import InputError
from demur.domain.jsontext import Json

# The queue leaves a large file's content out, and gives its number and size instead.
_FILE = re.compile(r"data:([\w.+/-]*)(?:;demur-file=(\d+);bytes=(\d+))?;base64,([A-Za-z0-9+/]*)=*")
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


class File(NamedTuple):
    """A file that was frozen in an input. It has either its content in base64, or a number to fetch it by."""

    media_type: str
    size: int
    encoded: str
    number: int | None

    @property
    def label(self) -> str:
        """Its type and size, as in "PDF, 3.2 MB" or "PNG image, 41 kB"."""
        family, _, subtype = self.media_type.partition("/")
        name = self.media_type or "file"
        if subtype == "pdf":
            name = "PDF"
        elif family in ("image", "audio", "video"):
            name = f"{subtype.upper()} {family}"
        if self.size >= 999_500:
            return f"{name}, {self.size / 1_000_000:.1f} MB"
        if self.size >= 1_000:
            return f"{name}, {self.size / 1_000:.0f} kB"
        return f"{name}, {self.size} bytes"

    @property
    def is_text(self) -> bool:
        """Whether the review shows it as plain text itself. A browser would run a page's scripts."""
        return self.media_type.startswith("text/") or self.media_type.endswith(("json", "xml"))

    def read(self, feature: Feature, decision: str) -> bytes:
        """Return its content, from the store if the queue left that out."""
        encoded = self.encoded
        if self.number is not None:
            _, _, encoded = feature.file(decision, self.number).partition(",")
        try:
            return base64.b64decode(encoded + "==")
        except ValueError:
            raise InputError("That file was not recorded whole, so it cannot be opened.") from None


def as_file(value: Json) -> File | None:
    """Return the file that a value is, or None if it is no file."""
    match = _FILE.fullmatch(value) if isinstance(value, str) else None
    if match is None:
        return None
    media_type, number, size, encoded = match.groups()
    if number is None:
        return File(media_type, len(encoded) * 3 // 4, encoded, number=None)
    return File(media_type, int(size), encoded, int(number))


def files_in(value: Json, name: str = "") -> Iterator[tuple[str, File]]:
    """Yield each file in a value, at any depth, with the name that it stands under."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from files_in(part, key)
    elif isinstance(value, list):
        for part in value:
            yield from files_in(part, name)
    elif file := as_file(value):
        yield name, file


def is_web_address(value: Json) -> bool:
    """Return whether a value is an http or https address."""
    return isinstance(value, str) and bool(_WEB_ADDRESS.fullmatch(value)) and value.isprintable()


def open_file(content: bytes) -> None:
    """Open a temporary copy of a PDF, picture or sound. For any other, raise InputError with its path."""
    suffixes = [suffix for suffix, start in _SIGNATURES.items() if re.match(start, content, re.DOTALL)]
    suffix = suffixes[0] if suffixes else ".bin"
    try:
        with tempfile.NamedTemporaryFile(suffix=suffix, dir=_copies_folder().name, delete=False) as copy:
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


@cache
def _copies_folder() -> tempfile.TemporaryDirectory[str]:
    """Make the private folder for copies of files. It is deleted when the process ends."""
    return tempfile.TemporaryDirectory(prefix="demur-files-", ignore_cleanup_errors=True)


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

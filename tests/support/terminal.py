"""Drives a program in a real pseudo-terminal, and reads its screen as a person would see it.

with Terminal("review", "threads") as terminal:
    terminal.wait_for("0 of 3")
    terminal.press("a", until="1 of 3")
    terminal.press("q")
    assert terminal.wait_for_exit() == 0

Screens ignore keys that come in a burst, so wait for each key's effect before pressing the next.
"""

import codecs
import os
import re
import select
import time
from pathlib import Path

import pyte

from support.pty_process import PtyProcess

KEYS = {
    "enter": "\r",
    "escape": "\x1b",
    "tab": "\t",
    "backspace": "\x7f",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
    "home": "\x1b[H",
    "end": "\x1b[F",
    "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~",
    "c-c": "\x03",
    "c-u": "\x15",
}
PATIENCE = 60  # seconds; reached only by a test that is failing

_QUIET_SECONDS = 0.01
_NOT_INHERITED = ("NO_COLOR", "COLUMNS", "LINES")
_HIDE_CURSOR = "\x1b[?25l"
_LEAVE_SCREEN = "\x1b[?1049l"
_FRAME_END = re.compile(r"\x1b\[(0m|\?\d+[hl])\Z")


class _Screen(pyte.Screen):
    def set_mode(self, *modes, **options):
        self._switch(modes)
        super().set_mode(*modes, **options)

    def reset_mode(self, *modes, **options):
        self._switch(modes)
        super().reset_mode(*modes, **options)

    def _switch(self, modes):
        # pyte has no alternate screen, so entering or leaving it gives a clear one.
        if 1049 in modes:
            self.erase_in_display(2)
            self.cursor_position()

    def select_graphic_rendition(self, *attributes, **options):
        # pyte has no faint text either. It is kept as `blink`, which no screen uses.
        if 38 not in attributes and 48 not in attributes:
            attributes = [5 if attribute == 2 else attribute for attribute in attributes]
        super().select_graphic_rendition(*attributes)


class Terminal:
    """Runs `demur` with these arguments, or another `program`. `raw` holds all that it has written.

    `demur` is forked with its imports done. Give `program=DEMUR` where a fresh interpreter is the point.
    """

    def __init__(self, *arguments, program=None, size=(80, 24), env=None, cwd=".", typed_ahead=""):
        self.screen = _Screen(*size)
        self.raw = ""
        self._stream = pyte.Stream(self.screen)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._ended = False
        self._lines = {}  # The text of each row, until pyte marks the row as changed.
        inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
        self.child = PtyProcess(
            program and str(program),
            [str(argument) for argument in arguments],
            size=size,
            env={**inherited, "TERM": "xterm-256color", "PYTHONUTF8": "1", **(env or {})},
            cwd=Path(cwd).absolute(),
            typed_ahead=typed_ahead,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close()

    @property
    def lines(self):
        for y in self.screen.dirty:
            row = self.screen.buffer[y]
            self._lines[y] = "".join(row[x].data for x in range(self.screen.columns)).rstrip()
        self.screen.dirty.clear()
        return [self._lines[y] for y in range(self.screen.lines)]

    @property
    def text(self):
        return "\n".join(self.lines)

    def _read(self, seconds):
        """Wait for output, draw it on the screen, and return whether there was any."""
        poll = select.poll()
        poll.register(self.child.fd, select.POLLIN)
        if not poll.poll(seconds * 1000):
            return False
        try:
            data = os.read(self.child.fd, 65536)
        except OSError:  # Linux reports the program's end as an error, and other systems as no data.
            data = b""
        self._ended = not data
        text = self._decoder.decode(data)
        self.raw += text
        self._stream.feed(text)
        return bool(data)

    def _mid_frame(self):
        """Whether a frame has arrived only in part. Each ends with a reset or a change of mode."""
        start = self.raw.rfind(_HIDE_CURSOR)
        on_screen = start != -1 and _LEAVE_SCREEN not in self.raw[start:]
        return on_screen and not _FRAME_END.search(self.raw[-12:])

    def wait_for(self, expected):
        """Wait until the screen shows a text or a compiled pattern, or a function of its text is true."""
        deadline = time.monotonic() + PATIENCE
        while True:
            found = _find(expected, self.text)
            if found and (self._ended or not self._mid_frame()):
                # A line ends with a reset, as a frame does, so more of the frame may still be coming.
                while self._read(_QUIET_SECONDS):
                    pass
                return found
            assert not self._ended, f"The program ended before the screen showed {expected!r}:\n{self.text}"
            assert time.monotonic() < deadline, f"The screen never showed {expected!r}:\n{self.text}"
            self._read(0.1)

    def send(self, text):
        """Write characters all at once, as a terminal without bracketed paste sends a paste."""
        os.write(self.child.fd, text.encode())

    def paste(self, text):
        self.send(f"\x1b[200~{text}\x1b[201~")

    def press(self, key, until=None):
        """Press one key, named as in KEYS, and wait for `until` as `wait_for` does."""
        self.send(KEYS.get(key, key))
        if until is None:
            return None
        return self.wait_for(until)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.child.resize(columns, rows)

    def wait_for_exit(self):
        """Return the exit code, once the program has ended without a traceback."""
        self.wait_for(lambda _: self._ended)
        code = self.child.wait()
        assert "Traceback (most recent call last)" not in self.raw, self.raw[-3000:]
        return code


def _find(expected, text):
    if isinstance(expected, str):
        return expected in text
    if isinstance(expected, re.Pattern):
        return expected.search(text)
    return expected(text)

"""Driving a program in a real pseudo-terminal, and reading its screen as a person would see it.

with Terminal("review", "threads") as terminal:
    terminal.wait_for("0 of 3")
    terminal.press("a", until="1 of 3")
    terminal.press("q")
    assert terminal.wait_for_exit() == 0

Screens ignore keys that come in a burst, so wait for each key's effect before pressing the next.
"""

import os
import re
import time

import pexpect
import pyte

from support.command import DEMUR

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
PATIENCE = 90  # seconds; reached only by a test that is failing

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
    """Runs `demur` with these arguments, or another `program`. `raw` holds all that it has written."""

    def __init__(self, *arguments, program=DEMUR, size=(80, 24), env=None, cwd=None):
        self.screen = _Screen(*size)
        self.raw = ""
        self._stream = pyte.Stream(self.screen)
        self._ended = False
        inherited = {k: v for k, v in os.environ.items() if k not in ("NO_COLOR", "COLUMNS", "LINES")}
        self.child = pexpect.spawn(
            str(program),
            [str(argument) for argument in arguments],
            dimensions=size[::-1],
            env={**inherited, "TERM": "xterm-256color", "PYTHONUTF8": "1", **(env or {})},
            cwd=cwd,
            encoding="utf-8",
            codec_errors="replace",
            use_poll=True,
        )
        self.child.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.child.close(force=True)

    @property
    def lines(self):
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return ["".join(row[x].data for x in range(self.screen.columns)).rstrip() for row in rows]

    @property
    def text(self):
        return "\n".join(self.lines)

    def _read(self, seconds):
        try:
            data = self.child.read_nonblocking(65536, seconds)
        except pexpect.TIMEOUT:
            return
        except pexpect.EOF:
            self._ended = True
            return
        self.raw += data
        self._stream.feed(data)

    def _mid_frame(self):
        # A frame can arrive in pieces. prompt_toolkit ends each with a style reset or a change of mode.
        start = self.raw.rfind("\x1b[?25l")
        return start > self.raw.rfind("\x1b[?1049l") and not _FRAME_END.search(self.raw[-12:])

    def wait_for(self, wanted):
        """Wait until the screen shows a text or a compiled pattern, or a function of its text is true."""
        deadline = time.monotonic() + PATIENCE
        while True:
            text = self.text
            if isinstance(wanted, str):
                found = wanted in text
            else:
                found = wanted.search(text) if isinstance(wanted, re.Pattern) else wanted(text)
            if found and (self._ended or not self._mid_frame()):
                return found
            if self._ended or time.monotonic() > deadline:
                state = "The program ended" if self._ended else "Time ran out"
                raise AssertionError(f"{state} before the screen showed {wanted!r}:\n{text}")
            self._read(0.1)

    def send(self, text):
        """Write characters all at once, as a terminal without bracketed paste sends a paste."""
        self.child.send(text)

    def paste(self, text):
        self.send(f"\x1b[200~{text}\x1b[201~")

    def press(self, key, until=None):
        """Press one key, named as in KEYS, and wait for `until` as `wait_for` does."""
        self.send(KEYS.get(key, key))
        return None if until is None else self.wait_for(until)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self.child.setwinsize(rows, columns)

    def wait_for_exit(self):
        """The exit code, once the program has ended without a traceback."""
        self.wait_for(lambda _: self._ended)
        self.child.wait()
        assert "Traceback (most recent call last)" not in self.raw, self.raw[-3000:]
        return self.child.exitstatus

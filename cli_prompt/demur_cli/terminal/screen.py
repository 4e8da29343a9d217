"""Shows a screen with prompt_toolkit.

There is one key binding, for any key, because every key has to pass the paste guard before it means anything.
"""

import asyncio
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TextIO

from prompt_toolkit.application import Application
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import FormattedTextControl, Layout, Window
from prompt_toolkit.output import create_output

from demur.client.workers import running_loop
from demur.domain.errors import InputError
from demur_cli.terminal import paste_guard, signals
from demur_cli.terminal.text import PLAIN, Line, clip

_MARGIN = " "
_ESCAPE_WAIT_SECONDS = 0.04  # prompt_toolkit's own half second makes Escape feel broken.
_KEY_NAMES = {"c-m": "enter", "c-j": "enter", "c-i": "tab", "c-h": "backspace", Keys.SIGINT.value: "c-c"}


class Screen(ABC):
    """What a full-screen command draws, and what it does with keys.

    A key is a character or a name, such as enter, escape, tab, backspace, up, pagedown or c-c (Ctrl-C).
    """

    done = False  # Set this to close the screen.
    refresh: Callable[[], None] = staticmethod(lambda: None)  # Draws again. Any thread may call it.

    @abstractmethod
    def draw(self, width: int, height: int) -> list[Line]:
        """Return the lines to show. They are cleaned and cut to size afterwards."""

    @abstractmethod
    def press(self, key: str) -> None:
        """Act on a key that a person pressed."""

    @abstractmethod
    def paste(self, text: str) -> None:
        """Take pasted text into the open field, or say that it was ignored. It must never answer."""

    @property
    def typing(self) -> bool:
        """Whether a text field is open."""
        return False

    def is_chord(self, keys: Sequence[str]) -> bool:
        """Return whether these keys, which came all at once, are a sequence that a quick hand would type."""
        return False


def has_terminal() -> bool:
    """Return whether keys come from a terminal, and a screen can be drawn on one."""
    if os.environ.get("TERM") in ("dumb", "unknown"):
        return False
    # With stdout redirected, as for --json, the screen is drawn on stderr.
    can_draw = _is_terminal(sys.stdout) or _is_terminal(sys.stderr)
    return can_draw and _is_terminal(sys.stdin)


def require_terminal(what: str, advice: str = "Run it in one.") -> None:
    """Raise InputError unless there is a terminal. `what` starts the message, as in "The review"."""
    if not has_terminal():
        raise InputError(f"{what} needs a terminal, and never takes answers from a pipe. {advice}")


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and not stream.closed and stream.isatty()


def run(screen: Screen) -> None:
    """Show a screen until it is done or the terminal closes."""
    host = _ScreenHost(screen)
    screen.refresh = host.refresh
    with signals.postponed(host.close), suppress(EOFError):
        # An event loop cannot run inside another, as in an async script, so it then gets a thread.
        host.app.run(in_thread=running_loop() is not None, set_exception_handler=False)


class _ScreenHost:
    """The prompt_toolkit application that shows one screen."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._held_keys: list[str] = []
        self._release_timer: asyncio.TimerHandle | None = None
        self._has_drawn = False
        self._closing = False

        bindings = KeyBindings()
        bindings.add(Keys.Any, eager=True)(self._on_key)
        window = Window(
            FormattedTextControl(self._draw, focusable=True),
            always_hide_cursor=Condition(lambda: not screen.typing),
        )
        self.app: Application[None] = Application(
            Layout(window),
            key_bindings=bindings,
            full_screen=True,
            include_default_pygments_style=False,
            max_render_postpone_time=None,
            output=create_output(always_prefer_tty=True),
            after_render=self._exit_if_done,
        )
        self.app.ttimeoutlen = _ESCAPE_WAIT_SECONDS

    def _draw(self) -> StyleAndTextTuples:
        size = self.app.output.get_size()
        width = max(size.columns - 2 * len(_MARGIN), 1)
        fragments: StyleAndTextTuples = []
        for line in self._screen.draw(width, size.rows)[: size.rows]:
            if fragments:
                fragments.append((PLAIN, "\n"))
            fragments += [(PLAIN, _MARGIN), *clip(line, width)]
        if not self._has_drawn:
            self._has_drawn = True
            # What was typed before the first screen cannot be an answer to it.
            while self.app.input.read_keys() or self.app.input.flush_keys():
                pass
        return fragments

    def _on_key(self, event: KeyPressEvent) -> object:
        """Hold a key for the paste guard, or act at once on one that cannot answer.

        Returning NotImplemented tells prompt_toolkit that there is nothing new to draw.
        """
        if not self._has_drawn:
            return NotImplemented  # The key is left over from an earlier prompt_toolkit application.
        if self._release_timer:
            self._release_timer.cancel()
        pressed = event.key_sequence[0].key
        key = pressed.value if isinstance(pressed, Keys) else pressed
        key = _KEY_NAMES.get(key, key)
        if key == Keys.BracketedPaste.value:
            self._release_held_keys()
            self._screen.paste(event.data)
        elif key == "c-c":
            self._release_held_keys()
            self._screen.press(key)
        elif key == "c-l" and not self._held_keys:
            self.app.renderer.clear()
        elif key == "c-z" and not self._held_keys:
            self.app.suspend_to_background()
        else:
            self._held_keys.append(key)
            wait = paste_guard.seconds_to_wait(self._held_keys, typing=self._screen.typing)
            self._release_timer = asyncio.get_running_loop().call_later(wait, self._release_held_keys)
            return NotImplemented
        return None

    def _release_held_keys(self) -> None:
        """Hand the held keys to the screen, as key presses or as a paste."""
        screen = self._screen
        keys = self._held_keys
        self._held_keys = []
        if paste_guard.can_be_pressed(keys, typing=screen.typing) or screen.is_chord(keys):
            for key in keys:
                if not screen.done:
                    screen.press(key)
        else:
            screen.paste(paste_guard.as_text(keys))
        self.app.invalidate()

    def close(self) -> None:
        """End the screen from a signal handler, which may interrupt the event loop anywhere."""
        self._closing = True
        self._call_in_loop(lambda: self._exit_if_done(self.app))

    def refresh(self) -> None:
        """Draw again, from any thread. There, `invalidate` itself raises if the screen ends meanwhile."""
        self._call_in_loop(self.app.invalidate)

    def _call_in_loop(self, function: Callable[[], None]) -> None:
        loop = self.app.loop
        if loop:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(function)

    def _exit_if_done(self, app: Application[None]) -> None:
        should_exit = self._screen.done or self._closing
        if should_exit and app.is_running and not app.is_done:
            app.exit()

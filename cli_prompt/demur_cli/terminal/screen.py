"""Showing a screen with prompt_toolkit."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress

from prompt_toolkit.application import Application
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import FormattedTextControl, Layout, Window
from prompt_toolkit.output import create_output

from demur_cli.terminal import paste_guard, signals
from demur_cli.terminal.text import Line, clip

_MARGIN = " "
_ESCAPE_WAIT = 0.04  # prompt_toolkit's own half second makes Escape feel broken
_NAMES = {"c-m": "enter", "c-j": "enter", "c-i": "tab", "c-h": "backspace", Keys.SIGINT.value: "c-c"}


class Screen(ABC):
    """A key is a character, or a name: enter, escape, tab, backspace, up, pagedown, c-c (Ctrl-C)…"""

    done = False  # set it to close the screen
    refresh: Callable[[], None] = staticmethod(lambda: None)  # draws again; any thread may call it

    @abstractmethod
    def draw(self, width: int, height: int) -> list[Line]:
        """The lines to show. They are cleaned and cut to size afterwards."""

    @abstractmethod
    def press(self, key: str) -> None: ...

    @abstractmethod
    def paste(self, text: str) -> None:
        """Take pasted text into the open field, or say that it was ignored. It must never answer."""

    @property
    def typing(self) -> bool:
        """Whether a text field is open."""
        return False

    def is_chord(self, keys: Sequence[str]) -> bool:
        """Whether these keys, which came all at once, are a sequence that a quick hand would type."""
        return False


class _Runner:
    def __init__(self, screen: Screen, tick: float | None) -> None:
        self._screen = screen
        self._held: list[str] = []
        self._timer: asyncio.TimerHandle | None = None
        self._drawn = False
        self._closing = False
        bindings = KeyBindings()
        bindings.add(Keys.Any, eager=True)(self._receive)
        hide_cursor = Condition(lambda: not screen.typing)
        self.app: Application[None] = Application(
            Layout(Window(FormattedTextControl(self._draw, focusable=True), always_hide_cursor=hide_cursor)),
            key_bindings=bindings,
            full_screen=True,
            include_default_pygments_style=False,
            refresh_interval=tick,
            max_render_postpone_time=None,
            output=create_output(always_prefer_tty=True),
            after_render=self._close_if_done,
        )
        self.app.ttimeoutlen = _ESCAPE_WAIT

    def _draw(self) -> StyleAndTextTuples:
        size = self.app.output.get_size()
        width = max(size.columns - 2 * len(_MARGIN), 1)
        fragments: StyleAndTextTuples = []
        for line in self._screen.draw(width, size.rows)[: size.rows]:
            fragments += [("", _MARGIN), *clip(line, width), ("", "\n")]
        if not self._drawn:
            # Whatever was typed before the first screen was not an answer to it.
            self._drawn = True
            while self.app.input.read_keys() or self.app.input.flush_keys():
                pass
        return fragments[:-1]

    def _receive(self, event: KeyPressEvent) -> None:
        if not self._drawn:
            return  # left over from an earlier prompt_toolkit application
        pressed = event.key_sequence[0].key
        key = pressed.value if isinstance(pressed, Keys) else pressed
        key = _NAMES.get(key, key)
        if self._timer:
            self._timer.cancel()
        if pressed == Keys.BracketedPaste:
            self._judge()
            self._screen.paste(event.data)
        elif key == "c-c":
            self._judge()
            self._screen.press(key)
        elif key == "c-l" and not self._held:
            self.app.renderer.clear()
        elif key == "c-z" and not self._held:
            self.app.suspend_to_background()
        else:
            self._held.append(key)
            wait = paste_guard.hold_for(self._held[-3:], typing=self._screen.typing)
            self._timer = asyncio.get_running_loop().call_later(wait, self._judge)

    def _judge(self) -> None:
        keys, self._held, screen = self._held, [], self._screen
        typed = screen.typing and paste_guard.only_edits(keys)
        if len(keys) < 2 or typed or paste_guard.only_moves(keys) or screen.is_chord(keys):
            for key in keys:
                if not screen.done:
                    screen.press(key)
        else:
            screen.paste(paste_guard.as_text(keys))
        self.app.invalidate()

    def close(self) -> None:
        """End the screen from a signal handler, which may interrupt the event loop anywhere."""
        self._closing = True
        if (loop := self.app.loop) and not loop.is_closed():
            loop.call_soon_threadsafe(self._close_if_done, self.app)

    def _close_if_done(self, app: Application[None]) -> None:
        if (self._screen.done or self._closing) and app.is_running and not app.is_done:
            app.exit()


def run(screen: Screen, *, tick: float | None = None) -> None:
    """Show `screen` until it is done or the terminal closes. With `tick`, also draw every so many seconds."""
    runner = _Runner(screen, tick)
    screen.refresh = runner.app.invalidate
    with signals.postponed(runner.close), suppress(EOFError):
        runner.app.run(in_thread=_inside_event_loop(), set_exception_handler=False)


def _inside_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True

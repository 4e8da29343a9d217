"""Progress on stderr: one line that is redrawn in a terminal, and an occasional line in a log."""

import sys
import time
from typing import Self

_BAR = 20


class Progress:
    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._pause = 0.1 if self._live else 10.0
        self._started = self._shown = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            print("\x1b[K", end="", file=sys.stderr, flush=True)

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        if now - self._shown < self._pause and (done or not self._live):
            return
        self._shown = now
        text = f"{done:,}/{total:,} calls"
        if 0 < done < total:
            left = (now - self._started) / done * (total - done)
            text += f", about {left / 60:.0f} min left" if left > 120 else f", about {left + 0.5:.0f} s left"
        if self._live:
            # The cursor rests at the start of the line, so that what the feature prints replaces the bar.
            text = f"\x1b[K[{'#' * (_BAR * done // total):.<{_BAR}}] {text}"
        print(text, end="\r" if self._live else "\n", file=sys.stderr, flush=True)

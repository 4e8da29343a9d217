"""A rate limit, kept in one process's memory."""

import itertools
import time
from collections import defaultdict
from collections.abc import Hashable, Iterator

from demur.domain.errors import RateLimitedError

_WINDOW_SECONDS = 60


class Throttle:
    """Counts each sender's requests for a minute, and then forgets them all, which bounds what it holds.

    It has no lock, which a forked child could inherit held. At worst, a request or two at the turn of a
    minute go uncounted.
    """

    def __init__(self, requests_per_minute: int, sender_noun: str) -> None:
        self._requests_per_minute = requests_per_minute
        self._sender_noun = sender_noun
        self._start_window()

    def admit(self, sender: Hashable) -> None:
        """Count a request, and raise RateLimitedError if the sender has made too many."""
        now = time.monotonic()
        if now >= self._window_end:
            self._start_window()
        earlier_requests = next(self._counters[sender])
        if earlier_requests >= self._requests_per_minute:
            error = RateLimitedError(
                f"One {self._sender_noun} may make {self._requests_per_minute:,} requests a minute. Wait."
            )
            error.retry_after = int(self._window_end - now) + 1
            raise error

    def _start_window(self) -> None:
        self._counters: dict[Hashable, Iterator[int]] = defaultdict(itertools.count)
        self._window_end = time.monotonic() + _WINDOW_SECONDS

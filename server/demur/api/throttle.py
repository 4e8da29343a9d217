"""A rate limit, kept in one process's memory."""

import threading
import time
from collections import Counter
from collections.abc import Hashable

from demur.domain.errors import RateLimitedError


class Throttle:
    """Counts requests for a minute and then forgets them all, which bounds what it holds."""

    def __init__(self, rate: int, what: str) -> None:
        self._rate, self._what = rate, what
        self._lock = threading.Lock()
        self._counts: Counter[Hashable] = Counter()
        self._until = 0.0

    def admit(self, who: Hashable) -> None:
        with self._lock:
            now = time.monotonic()
            if now >= self._until:
                self._counts, self._until = Counter(), now + 60
            self._counts[who] += 1
            if self._counts[who] > self._rate:
                error = RateLimitedError(f"One {self._what} may make {self._rate:,} requests a minute. Wait.")
                error.retry_after = int(self._until - now) + 1
                raise error

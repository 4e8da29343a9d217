"""Sends the review's writes to the store from a thread, in order, retrying for as long as it takes.

The screen therefore never waits for the store. A write is on disk before it is sent, so that it outlives the
process, and its file is deleted once the store has taken it or refused it.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, assert_never

from demur import Feature
from demur.domain.errors import InputError, NotFoundError, UnauthorizedError
from demur.domain.payloads import AnswerResult, Refusal
from demur_cli.review_ui.pending_writes import PendingWrites
from demur_cli.review_ui.writes import Write

_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 5.0
# A revoked key, or an error page from a proxy, says nothing against the write itself.
_RETRIED_CODES = (UnauthorizedError.code, "not_demur")


class WriteResult(NamedTuple):
    """What the store made of one write."""

    write: Write
    reply: AnswerResult | None = None  # Only an answer that was taken has one.
    refusal: InputError | None = None


@dataclass
class _WriteGroup:
    """The writes of one key press that are still to be sent."""

    writes: list[Write]
    path: Path | None  # None if their file could not be written.


class Outbox:
    """The writes that are on their way to the store, and the results of those that have arrived."""

    def __init__(self, feature: Feature, files: PendingWrites) -> None:
        self.files = files
        self.error: str | None = None  # Why the oldest write failed, while it is being retried.
        self.on_change: Callable[[], None] = lambda: None  # Called from the sending thread.
        self._feature = feature
        self._groups: deque[_WriteGroup] = deque()
        self._results: deque[WriteResult] = deque()
        self._failure_count = 0
        self._closed = False
        self._changed = threading.Condition()
        threading.Thread(target=self._send_until_closed, name="demur-outbox", daemon=True).start()

    def put(self, writes: list[Write], path: Path | None = None) -> None:
        """Queue writes. `path` is the file that holds them already, if an earlier review left them."""
        if not writes:
            return
        group = _WriteGroup(list(writes), path or self.files.add(writes))
        with self._changed:
            self._groups.append(group)
            self._changed.notify_all()

    def take_results(self) -> Iterator[WriteResult]:
        """Yield each result that has not been taken yet, in the order in which the writes were put."""
        while self._results:
            yield self._results.popleft()

    def unsaved(self, *, only_in_memory: bool = False) -> list[Write]:
        """List the writes that the store has not acknowledged, or only those that no file holds."""
        writes = []
        with self._changed:
            for group in self._groups:
                if group.path is None or not only_in_memory:
                    writes += group.writes
        return writes

    def flush(self, timeout: float) -> bool:
        """Wait until all is saved, and return whether it is.

        It gives up at the next failure, or when `timeout` seconds pass without any progress.
        """
        with self._changed:
            failures_before = self._failure_count
            self._changed.notify_all()  # This cuts short the pause before a retry.
            while self._groups and self._failure_count == failures_before:
                if not self._changed.wait(timeout):
                    break
            return not self._groups

    def close(self) -> None:
        """Stop sending. What is unsaved stays in its files."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    # The rest runs in the sending thread.

    def _send_until_closed(self) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._groups or self._closed)
                if self._closed:
                    return
                group = self._groups[0]
            try:
                results = self._send(group.writes)
            except Exception as error:  # Whatever went wrong, the answer must not be lost.
                self._pause_after_failure(error, pause)
                pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
            else:
                self._record_results(group, results)
                pause = _FIRST_PAUSE_SECONDS

    def _pause_after_failure(self, error: Exception, seconds: float) -> None:
        with self._changed:
            self.error = str(error) or type(error).__name__
            self._failure_count += 1
            self._changed.notify_all()
            self.on_change()
            if not self._closed:
                self._changed.wait(seconds)

    def _record_results(self, group: _WriteGroup, results: list[WriteResult]) -> None:
        """Replace the group's first writes with their results, and drop the group if that was all of it."""
        remaining = group.writes[len(results) :]
        if group.path and not remaining:
            self.files.remove(group.path)
        with self._changed:
            self.error = None
            self._results.extend(results)
            group.writes = remaining
            if not remaining:
                self._groups.popleft()
            self._changed.notify_all()
        self.on_change()

    def _send(self, writes: list[Write]) -> list[WriteResult]:
        """Send the first write, or all of them if they are answers, which can go as one batch."""
        try:
            if len(writes) > 1 and all(write.call == "answer" for write in writes):
                return self._send_answers(writes)
            return [self._send_one(writes[0])]
        except InputError as refusal:
            if refusal.code in _RETRIED_CODES:
                raise
            return [WriteResult(writes[0], refusal=refusal)]

    def _send_one(self, write: Write) -> WriteResult:
        reply = None
        match write.call:
            case "answer":
                reply = self._feature.answer(**write.arguments)
            case "retract":
                self._feature.retract(**write.arguments)
            case "pin":
                self._feature.pin(**write.arguments)
            case "unpin":
                self._feature.unpin(**write.arguments)
            case _:
                assert_never(write.call)
        return WriteResult(write, reply)

    def _send_answers(self, writes: list[Write]) -> list[WriteResult]:
        replies = self._feature.answer_many([write.arguments for write in writes])
        results = []
        for write, reply in zip(writes, replies, strict=True):
            if "error" in reply:
                results.append(WriteResult(write, refusal=_as_error(reply)))
            else:
                results.append(WriteResult(write, reply))
        return results


def _as_error(refusal: Refusal) -> InputError:
    problem = refusal["error"]
    if problem["code"] == NotFoundError.code:
        return NotFoundError(problem["detail"])
    return InputError(problem["detail"])

"""Saving answers in order, behind the screen, for as long as it takes.

A write is a call on the feature with its arguments: {"call": "answer", "decision": …, "item": …, …}. It is
on disk before it is sent, and every one is safe to send twice.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from demur import Feature
from demur.domain.errors import InputError, NotFoundError, UnauthorizedError
from demur.domain.jsontext import Json, JsonObject
from demur_cli.review_ui.pending_writes import Kept

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 5.0


class Outcome(NamedTuple):
    """What the store made of one write. They come in the order in which the writes were put."""

    write: JsonObject
    reply: Json = None
    refusal: InputError | None = None


@dataclass
class _Parcel:
    writes: list[JsonObject]
    path: Path | None


class Outbox:
    def __init__(self, feature: Feature, kept: Kept) -> None:
        self.kept = kept
        self.trouble: str | None = None  # why the oldest write has not been saved, while it is being retried
        self.on_change: Callable[[], None] = lambda: None
        self._feature = feature
        self._parcels: deque[_Parcel] = deque()
        self._outcomes: deque[Outcome] = deque()
        self._changed = threading.Condition()
        self._failures = 0
        self._closed = False
        threading.Thread(target=self._work, name="demur-outbox", daemon=True).start()

    def put(self, writes: list[JsonObject], path: Path | None = None) -> None:
        """`path` is the file that already holds these writes, if they are left over from another day."""
        parcel = _Parcel(list(writes), path or self.kept.add(writes))
        with self._changed:
            self._parcels.append(parcel)
            self._changed.notify_all()

    def outcomes(self) -> Iterator[Outcome]:
        while self._outcomes:
            yield self._outcomes.popleft()

    def waiting(self, *, only_in_memory: bool = False) -> list[JsonObject]:
        with self._changed:
            return [w for p in self._parcels if not (only_in_memory and p.path) for w in p.writes]

    def flush(self, patience: float) -> bool:
        """Whether all is saved. It gives up at the next failure, or after `patience` seconds of silence."""
        with self._changed:
            failures = self._failures
            self._changed.notify_all()  # cuts short the pause before a retry
            while self._parcels and self._failures == failures and self._changed.wait(patience):
                pass
            return not self._parcels

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def _work(self) -> None:
        pause = _FIRST_PAUSE
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._parcels or self._closed)
                if self._closed:
                    return
                parcel = self._parcels[0]
            try:
                outcomes = self._send(parcel.writes)
            except Exception as error:  # whatever went wrong, the answer must outlive it
                with self._changed:
                    self.trouble = str(error) or type(error).__name__
                    self._failures += 1
                    self._changed.notify_all()
                    self.on_change()
                    self._changed.wait(0 if self._closed else pause)
                pause = min(pause * 2, _LONGEST_PAUSE)
                continue
            with self._changed:
                self.trouble, pause = None, _FIRST_PAUSE
                self._outcomes += outcomes
                del parcel.writes[: len(outcomes)]
                if not parcel.writes:
                    self.kept.remove(self._parcels.popleft().path)
                self._changed.notify_all()
            self.on_change()

    def _send(self, writes: list[JsonObject]) -> list[Outcome]:
        """Send the first write, or all of them if they can go as one batch."""
        try:
            if len(writes) > 1 and all(write["call"] == "answer" for write in writes):
                results = self._feature.answer_many([_arguments(write) for write in writes])
                return [_batched(write, result) for write, result in zip(writes, results, strict=True)]
            return [Outcome(writes[0], getattr(self._feature, writes[0]["call"])(**_arguments(writes[0])))]
        except InputError as refusal:
            # A revoked key, or a proxy's own 404, says nothing against the answer.
            if refusal.code in (UnauthorizedError.code, "not_demur"):
                raise
            return [Outcome(writes[0], refusal=refusal)]


def _arguments(write: JsonObject) -> JsonObject:
    return {name: value for name, value in write.items() if name != "call"}


def _batched(write: JsonObject, result: JsonObject) -> Outcome:
    if problem := result.get("error"):
        kind = NotFoundError if problem.get("code") == NotFoundError.code else InputError
        return Outcome(write, refusal=kind(problem["detail"]))
    return Outcome(write, result)

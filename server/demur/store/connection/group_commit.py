"""Group commit: small writes that wait for SQLite at the same time share one transaction and one sync."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, TypeVar

from sqlalchemy import Connection

from demur.domain.errors import InputError, UnavailableError

T = TypeVar("T")

_MOST = 32


@dataclass
class _Job:
    write: Callable[[Connection], Any]
    result: Any = None
    error: BaseException | None = None
    done: bool = False


class Group:
    """Whichever thread finds the writer free runs everyone's jobs. Nobody returns before the commit."""

    def __init__(self) -> None:
        self._waiting: deque[_Job] = deque()
        self._changed = threading.Condition()
        self._busy = False

    def run(
        self, begin: Callable[[], AbstractContextManager[Connection]], write: Callable[[Connection], T]
    ) -> T:
        job = _Job(write)
        self._waiting.append(job)
        while self._lead(job):
            try:
                self._commit(begin)
            finally:
                with self._changed:
                    self._busy = False
                    self._changed.notify_all()
        if job.error:
            raise job.error
        result: T = job.result
        return result

    def _lead(self, job: _Job) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: job.done or not self._busy)
            self._busy = self._busy or not job.done
            return not job.done

    def _commit(self, begin: Callable[[], AbstractContextManager[Connection]]) -> None:
        jobs: list[_Job] = []
        try:
            with begin() as connection:
                while self._waiting and len(jobs) < _MOST:
                    jobs.append(job := self._waiting.popleft())
                    _attempt(job, connection)
        except BaseException as error:
            # Where no transaction began, all who wait would only wait as long again to hear the same.
            jobs = jobs or [self._waiting.popleft() for _ in range(len(self._waiting))]
            shared = (
                error if isinstance(error, UnavailableError) else "A write beside this one failed. Try again."
            )
            for job in jobs:
                job.error = UnavailableError(str(shared))
            if not isinstance(error, Exception):
                raise
            jobs[-1].error = error
        finally:
            for job in jobs:
                job.done = True


def _attempt(job: _Job, connection: Connection) -> None:
    """A refusal that changed nothing leaves the others' work standing. Any other error undoes it all."""
    driver: Any = connection.connection.dbapi_connection
    before = driver.total_changes
    try:
        job.result = job.write(connection)
    except InputError as error:
        if driver.total_changes != before:
            raise
        job.error = error

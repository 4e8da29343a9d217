"""A read transaction that stays open while its caller takes lines from it."""

import os
import tempfile
import weakref
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, suppress
from typing import Self

from sqlalchemy import Connection

from demur import forks
from demur.domain.errors import DemurError, UnavailableError
from demur.store.connection.backend import DRIVER_ERRORS, Backend

_CHUNK_BYTES = 256 * 1024

# Given a connection, returns how many lines there are and the lines themselves.
LineReader = Callable[[Connection], tuple[int, Iterator[bytes]]]


class LineStream:
    """An iterator over chunks of lines, all from one moment of the database. Close it when done.

    The caller may fork between two chunks. No SQLite connection may be open then, so the rest of the lines
    are first moved to a temporary file, from which parent and child can each read on. On PostgreSQL, the
    transaction stays with the parent, and only the parent can read on.
    """

    def __init__(self, backend: Backend, read_lines: LineReader) -> None:
        self._backend = backend
        self._was_cut_by_fork = False
        with backend.stream_step(), ExitStack() as resources:
            connection = resources.enter_context(backend.read_for_stream())
            self.count, self._source = read_lines(connection)
            if isinstance(self._source, Generator):
                resources.callback(self._source.close)
            self._resources = resources.pop_all()
            self._holds_transaction = True
            # It runs when the stream is closed, or else when it is collected.
            self._finalizer = weakref.finalize(self, _release, backend, self._resources)
            self._finalizer.atexit = False
            forks.register(self)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> bytes:
        forks.notice_unannounced_fork()
        with self._backend.stream_step():
            if self._was_cut_by_fork:
                raise UnavailableError("A fork cut this stream short. Read it again.")
            chunk = self._read_chunk()
            if not chunk:
                self.close()
                raise StopIteration
            return chunk

    def close(self) -> None:
        """End the transaction, or delete the temporary file."""
        forks.notice_unannounced_fork()
        with self._backend.stream_step():
            self._finalizer()
            self._holds_transaction = False
            self._source = iter(())

    def before_fork(self) -> None:
        """Move the rest of the lines to a temporary file, and end the transaction."""
        if not (self._holds_transaction and self._backend.must_close_before_fork):
            return
        self._was_cut_by_fork = True  # until the copy is whole
        with suppress(DemurError, OSError), ExitStack() as resources:
            try:
                file = resources.enter_context(tempfile.TemporaryFile())
                for chunk in iter(self._read_chunk, b""):
                    file.write(chunk)
                file.flush()
            finally:
                self._holds_transaction = False
                self._resources.close()
            self._source = _read_from_start(file.fileno())
            self._resources.push(resources.pop_all())
            self._was_cut_by_fork = False

    def after_fork_in_child(self, *, interrupted: bool) -> None:
        """Leave a transaction that is still open to the parent."""
        if self._holds_transaction or interrupted:
            self._was_cut_by_fork = True
            self._finalizer.detach()
            forks.keep_forever((self._resources, self._source))

    def _read_chunk(self) -> bytes:
        """Return the next lines, joined, or nothing at the end."""
        chunk = bytearray()
        try:
            for piece in self._source:
                chunk += piece
                if len(chunk) >= _CHUNK_BYTES:
                    break
        except DRIVER_ERRORS as error:
            raise self._backend.outage(error) from None
        return bytes(chunk)


def _release(backend: Backend, resources: ExitStack) -> None:
    forks.notice_unannounced_fork()
    # Nothing was written, so nothing is lost if the database has failed meanwhile.
    with backend.stream_step(), suppress(UnavailableError):
        resources.close()


def _read_from_start(descriptor: int) -> Iterator[bytes]:
    """Yield whole lines of a file without moving its position, which parent and child share."""
    offset = 0
    partial_line = b""
    while True:
        data = os.pread(descriptor, _CHUNK_BYTES, offset)
        if not data:
            return
        offset += len(data)
        lines, newline, partial_line = (partial_line + data).rpartition(b"\n")
        yield lines + newline

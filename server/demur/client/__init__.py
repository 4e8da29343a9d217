"""The Python client. It behaves the same on a database URL and on a server's.

`Client` and `Feature` are the public classes, and make their requests through a `Transport`. A decorated call
goes to the `sender` instead, which delivers it to the store or else to the `spool`.
"""

import atexit
import getpass
import os
import sys
import threading
import traceback
import weakref
from collections.abc import Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack

from demur import forks
from demur.client.decision import Decision
from demur.client.encoding import Verdicts, build_declaration, encode
from demur.client.feature import Feature
from demur.client.sender import ProductSender, drain, sender_for
from demur.client.spool import Spool
from demur.client.transport import LocalTransport, Transport
from demur.client.workers import run_in_thread
from demur.domain.errors import InputError
from demur.domain.payloads import EraseResult, FeatureInfo, FeatureList

if TYPE_CHECKING:
    from wsgiref.types import WSGIApplication

__all__ = ["Client", "Decision", "Feature", "store_url"]

_PYTEST_VARIABLES = ("PYTEST_VERSION", "PYTEST_CURRENT_TEST")
_UNITTEST_MODULES = ("unittest.main", "unittest.loader", "unittest.suite")


class FeatureOptions(TypedDict, total=False):
    """What declares a feature."""

    verdicts: Verdicts | None
    hidden: Verdicts | None
    rule: str | None
    public_rule: str | None
    keep_days: int | None
    report_days: int | None
    kind: str | None
    ordered: bool | None
    fields: Mapping[str, Mapping[str, Any]] | None
    tools: Mapping[str, Iterable[str]] | None


def store_url(url: str | None = None) -> str:
    """Return the URL to use: the one passed, or DEMUR_URL, or a SQLite file in the current folder."""
    return url or os.environ.get("DEMUR_URL") or "sqlite:///demur.db"


class Client:
    """A client of one store. Threads can share it, it survives a fork, and it opens nothing until needed.

    The arguments default to DEMUR_URL, DEMUR_KEY and, for a database URL, DEMUR_REVIEWER. With
    `create=False`, a SQLite file that does not exist is a NotFoundError, and is not made. `timeout` is how
    many seconds a call may take in all; long jobs, such as `erase`, are not bound by it.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        reviewer: str | None = None,
        *,
        create: bool = True,
        timeout: float = 10.0,
    ) -> None:
        if not (url or os.environ.get("DEMUR_URL")) and _is_test_run():
            url = _temporary_store_url()
        self.url = store_url(url)
        self.is_closed = False
        # The reviewer to name in requests. On a database URL the caller already is the reviewer.
        self.named_reviewer: str | None = None
        self.transport: Transport
        if self.url.lower().startswith(("http://", "https://")):
            with forks.postponed():
                from demur.client.http import HttpTransport  # slow to import

            key = key or os.environ.get("DEMUR_KEY")
            self.transport = HttpTransport(self.url, key, timeout)
            self.named_reviewer = reviewer
            url = self.url
        else:
            reviewer = reviewer or os.environ.get("DEMUR_REVIEWER") or _login_name()
            self.transport = LocalTransport(self.url, reviewer, create, timeout)
            url = self.transport.url
        self.store_id = self.transport.store_id
        self.spool = Spool(self.store_id)
        self._make_again = partial(Client, url, key, reviewer, create=create, timeout=timeout)
        weakref.finalize(self, self.transport.close)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the client as its settings, so that a worker process opens connections of its own."""
        return self._make_again, ()

    @property
    def sender(self) -> ProductSender:
        """The sender of this process's decorated calls to the store."""
        return sender_for(self.spool)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close idle connections, and stop retrying the spool. A later client sends what it holds."""
        self.is_closed = True
        self.transport.close()

    def feature(self, name: str, **options: Unpack[FeatureOptions]) -> Feature:
        """Declare a feature or, with only `name`, name one that exists.

        Declaring it again unchanged does nothing. If Demur is down, it is declared with the next request.
        """
        return Feature(self, name, build_declaration(**options) or None)

    def features(self) -> list[FeatureInfo]:
        """List the store's features."""
        reply: FeatureList = self.transport.call(partial(self.transport.request, "GET", "/api/v1/features"))
        return reply["features"]

    def erase(self, subject: str | int, *, compact: bool = True) -> EraseResult:
        """Remove one person's data from the store and from this machine's spool.

        Return how many decisions, answers and cases went from the store. `without_subject` counts the
        decisions that name nobody, and so were not searched. This is a long job.
        """
        body = encode({"subject": subject, "compact": compact})
        erase = partial(self.transport.request, "POST", "/api/v1/erase", body)
        result: EraseResult = self.transport.write(erase, long=True)
        if not result:  # as in a replay
            return {"decisions": 0, "answers": 0, "cases": 0, "without_subject": 0}
        # A decision that is still queued would otherwise reach the spool after it has been cleaned.
        self.sender.wait_for_queued()
        self.spool.erase(str(subject), result.get("features"))
        return result

    async def aerase(self, subject: str | int, *, compact: bool = True) -> EraseResult:
        """Do what `erase` does, without blocking the event loop."""
        return await run_in_thread(self.erase, subject, compact=compact)

    def wsgi_app(self) -> "WSGIApplication":
        """Return the server, to mount in a product's own WSGI app. Its routes need keys, as ever."""
        if not isinstance(self.transport, LocalTransport):
            raise InputError("Only a client on a database URL has an app to mount. Use the server's own URL.")
        self.transport.open()
        app: WSGIApplication = self.transport.app
        return app


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # a container's user often has no name
        return "local"


def _is_test_run() -> bool:
    """Return whether pytest or unittest is running. Django's and other runners are built on unittest."""
    if any(name in os.environ for name in _PYTEST_VARIABLES):
        return True
    main_frame = sys._current_frames().get(threading.main_thread().ident or 0)
    frames = traceback.walk_stack(main_frame)
    return any(frame.f_globals.get("__name__") in _UNITTEST_MODULES for frame, _ in frames)


@cache
def _temporary_store_url() -> str:
    """Return the URL of a store that ends with this process, so that mocked calls reach no real one."""
    import shutil  # both are slow to import
    import tempfile

    path = Path(tempfile.mkdtemp(prefix="demur-test-"), "demur.db")
    maker = os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == maker:
            drain()
            shutil.rmtree(path.parent, ignore_errors=True)

    return f"sqlite:///{path}"

"""The Python client. It behaves the same on a database URL and on a server's.

`Client` and `Feature` are the public classes. A call goes from `Feature` through `StoreConnection`, which
keeps its time limit, and `FeatureApi` to a `Transport`. A decorated call goes through `FrozenCall` to the
`Sender`, which delivers it to the store or else to the `Spool`.
"""

import getpass
import os
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from demur import forks
from demur.client.connection import DEFAULT_TIMEOUT, StoreConnection
from demur.client.decision import Decision
from demur.client.declaration import ABSENT, Verdicts, build_declaration
from demur.client.encoding import encode
from demur.client.feature import Feature
from demur.client.local import LocalTransport
from demur.client.sender import get_sender
from demur.client.transport import LONG_JOB_SECONDS, Transport
from demur.domain.errors import InputError
from demur.domain.payloads import EraseResult, FeatureInfo, FeatureList
from demur.replay_mode import is_replaying

if TYPE_CHECKING:
    from wsgiref.types import WSGIApplication

__all__ = ["Client", "Decision", "Feature", "store_url"]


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
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        self.url = store_url(url)
        # The reviewer to name in requests. On a database URL the caller already is the reviewer.
        self.named_reviewer: str | None = None
        transport: Transport
        if self.url.lower().startswith(("http://", "https://")):
            with forks.postponed():
                from demur.client.http import HttpTransport  # slow to import

            transport = HttpTransport(self.url, key or os.environ.get("DEMUR_KEY"))
            self.named_reviewer = reviewer
        else:
            reviewer = reviewer or os.environ.get("DEMUR_REVIEWER") or _login_name()
            transport = LocalTransport(self.url, reviewer, create)
        self.connection = StoreConnection(transport, timeout)

    @property
    def store_id(self) -> str:
        """Text that is the same for every client of one store, wherever it runs from. It has no password."""
        return self.connection.transport.store_id

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close idle connections, and stop retrying the spool. A later client sends what it holds."""
        self.connection.close()

    def feature(
        self,
        name: str,
        *,
        verdicts: Verdicts | None = None,
        hidden: Verdicts | None = None,
        rule: str | None = None,
        public_rule: str | None = None,
        keep_days: int | None = ABSENT,
        report_days: int | None = ABSENT,
        kind: str | None = None,
        ordered: bool | None = None,
        fields: Mapping[str, Mapping[str, Any]] | None = None,
    ) -> Feature:
        """Declare a feature or, with only `name`, name one that exists.

        Declaring it again unchanged does nothing. If Demur is down, it is declared with the next request.
        """
        declaration = build_declaration(
            kind=kind,
            ordered=ordered,
            fields=fields,
            verdicts=verdicts,
            hidden=hidden,
            rule=rule,
            public_rule=public_rule,
            keep_days=keep_days,
            report_days=report_days,
        )
        return Feature(self, name, declaration or None)

    def features(self) -> list[FeatureInfo]:
        """List the store's features."""
        request = partial(self.connection.transport.request, "GET", "/api/v1/features")
        reply: FeatureList = self.connection.call(request)
        return reply["features"]

    def erase(self, subject: str | int, *, compact: bool = True) -> EraseResult:
        """Remove one person's data from the store and from this machine's spool.

        Return how many decisions, answers and cases went from the store. This is a long job.
        """
        if is_replaying():
            return {"decisions": 0, "answers": 0, "cases": 0}
        body = encode({"subject": subject, "compact": compact})
        result: EraseResult = self.connection.transport.request("POST", "/api/v1/erase", body)
        # A decision that is still queued would otherwise reach the spool after it has been cleaned.
        get_sender().settle(self.connection)
        self.connection.spool.erase(str(subject), result.get("features"))
        return result

    async def aerase(self, subject: str | int, *, compact: bool = True) -> EraseResult:
        """Do what `erase` does, without blocking the event loop."""
        return await self.connection.acall(partial(self.erase, subject, compact=compact), LONG_JOB_SECONDS)

    def wsgi_app(self) -> "WSGIApplication":
        """Return the server, to mount in a product's own WSGI app. Its routes need keys, as ever."""
        transport = self.connection.transport
        if not isinstance(transport, LocalTransport):
            raise InputError("Only a client on a database URL has an app to mount. Use the server's own URL.")
        return transport.app()


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # a container's user often has no name
        return "local"

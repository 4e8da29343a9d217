"""The Python client. It behaves the same on a database URL and on a server's."""

import getpass
import os
import threading
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, cast

from demur.client.decision import Decision
from demur.client.feature import Feature
from demur.client.local import Mounted
from demur.client.transport import Transport, encode
from demur.domain.errors import InputError
from demur.domain.jsontext import JsonObject
from demur.domain.payloads import EraseResult, FeatureInfo
from demur.replay_mode import is_replaying

if TYPE_CHECKING:
    from wsgiref.types import WSGIApplication

__all__ = ["Client", "Decision", "Feature", "store_url"]

_ABSENT: Any = object()


def store_url(url: str | None = None) -> str:
    return url or os.environ.get("DEMUR_URL") or "sqlite:///demur.db"


def _login() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # a container's user often has no name
        return "local"


class Client:
    """The arguments default to DEMUR_URL, DEMUR_KEY and, for a database URL, DEMUR_REVIEWER.

    Nothing is opened until it is needed. One client can be shared by threads, and survives a fork.
    With `create=False`, a SQLite file that does not exist is a NotFoundError, and is not made.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        reviewer: str | None = None,
        *,
        create: bool = True,
    ) -> None:
        self.url = store_url(url)
        self._transport: Transport
        self._reviewer = None  # named in requests; a database URL's caller is the reviewer already
        self._closed = threading.Event()
        if self.url.lower().startswith(("http://", "https://")):
            from demur.client.http import Remote

            self._transport = Remote(self.url, key or os.environ.get("DEMUR_KEY"))
            self._reviewer = reviewer
        else:
            reviewer = reviewer or os.environ.get("DEMUR_REVIEWER") or _login()
            self._transport = Mounted(self.url, reviewer, create)
        weakref.finalize(self, self._transport.close)

    @property
    def store_id(self) -> str:
        """Text that is the same for every client of one store, wherever it runs from. It has no password."""
        return self._transport.identity

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close idle connections, and stop sending the spool. What it holds is sent by a later client."""
        self._closed.set()
        self._transport.close()

    def feature(
        self,
        name: str,
        *,
        verdicts: Sequence[str] | None = None,
        hidden: Sequence[str] | None = None,
        rule: str | None = None,
        public_rule: str | None = None,
        keep_days: int | None = _ABSENT,
        kind: str | None = None,
    ) -> Feature:
        """Declare a feature or, with only `name`, name one that exists.

        Declaring it again unchanged does nothing. If Demur is down, it is declared with the next request.
        """
        given = {
            "kind": kind,
            "verdicts": verdicts,
            "hidden": hidden,
            "rule": rule,
            "public_rule": public_rule,
        }
        fields: JsonObject = {name: value for name, value in given.items() if value is not None}
        if keep_days is not _ABSENT:
            fields["keep_days"] = keep_days
        return Feature(self, name, fields or None)

    def features(self) -> list[FeatureInfo]:
        found: list[FeatureInfo] = self._transport.request("GET", "/api/v1/features")["features"]
        return found

    def erase(self, subject: str | int, *, compact: bool = True) -> EraseResult:
        """Remove one person's data, and count the decisions, answers and cases that went."""
        if is_replaying():
            return {"decisions": 0, "answers": 0, "cases": 0}
        body = encode({"subject": subject, "compact": compact})
        return cast(EraseResult, self._transport.request("POST", "/api/v1/erase", body))

    def wsgi_app(self) -> "WSGIApplication":
        """The server, to mount in a product's own WSGI app. Its keyed routes need keys, as ever."""
        if not isinstance(self._transport, Mounted):
            raise InputError("Only a client on a database URL has an app to mount. Use the server's own URL.")
        return self._transport.app()

"""A feature that finds its store when it is first used, and not when a function is decorated."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from demur.client import Client, Feature
from demur.client.feature_api import FeatureApi
from demur.domain.errors import DemurError
from demur.domain.jsontext import JsonObject
from demur.replay_mode import is_replaying

_SETTINGS = ("DEMUR_URL", "DEMUR_KEY", "DEMUR_REVIEWER", "DEMUR_SPOOL")
_LOCKED_STORE_SECONDS = 0.3  # the first call's wait for a SQLite file that another process is writing

Settings = tuple[str | None, ...]

_default_clients: WeakValueDictionary[tuple[Settings, Path], Client] = WeakValueDictionary()


class LazyFeature(Feature):
    """The feature of a watched function. Without a client of its own, it follows DEMUR_URL and DEMUR_KEY.

    Programs often load their settings after their imports, and so after the function has been decorated.
    """

    def __init__(self, name: str, declaration: JsonObject, client: Client | None) -> None:
        self.name = name
        self._declaration = declaration
        self._own_client = client
        self._features: dict[Settings, Feature] = {}
        self._prepared: FeatureApi | None = None

    def __getattr__(self, name: str) -> Any:
        if name not in ("client", "_connection", "_api"):  # what `Feature.__init__` would have set
            raise AttributeError(f"A feature has no attribute {name!r}.")
        return getattr(self._feature(), name)

    @property
    def api(self) -> FeatureApi:
        """The feature's requests, for the sender."""
        return self._api

    def needs_preparing(self, api: FeatureApi) -> bool:
        """Return whether `prepare` has yet to run. A replay needs no store."""
        return self._prepared is not api and not is_replaying()

    def prepare(self, api: FeatureApi) -> None:
        """Import the server and open a SQLite file, which would otherwise use up the first call's wait."""
        connection = api.connection
        with suppress(DemurError):  # the sender meets the same error, and reports it
            connection.transport.load()
            if not connection.transport.uses_network:
                connection.call(lambda: None, _LOCKED_STORE_SECONDS)
        self._prepared = api

    def _feature(self) -> Feature:
        settings: Settings = ()
        if self._own_client is None:
            settings = tuple(map(os.environ.get, _SETTINGS))
        if settings not in self._features:
            client = self._own_client or _default_client(settings)
            self._features[settings] = Feature(client, self.name, self._declaration, declare_now=False)
        return self._features[settings]


def _default_client(settings: Settings) -> Client:
    """Return the client that all watched functions share, so that they share its connections too."""
    return _default_clients.setdefault((settings, Path.cwd()), Client())

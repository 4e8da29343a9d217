"""A feature that finds its store when it is first used, and not when a function is decorated."""

import os
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from demur.client import Client, Feature
from demur.domain.jsontext import JsonObject

_SETTINGS = ("DEMUR_URL", "DEMUR_KEY", "DEMUR_REVIEWER", "DEMUR_SPOOL")
_LOCKED_STORE_SECONDS = 0.3  # the first call's wait for a SQLite file that another process is writing

Settings = tuple[str | None, ...]

_default_clients: WeakValueDictionary[tuple[Settings, Path], Client] = WeakValueDictionary()


class LazyFeature:
    """The feature of a watched function. Without a client of its own, it follows DEMUR_URL and DEMUR_KEY.

    Programs often load their settings after their imports, and so after the function has been decorated.
    """

    def __init__(self, name: str, declaration: JsonObject, client: Client | None) -> None:
        self.name = name
        self._declaration = declaration
        self._own_client = client
        self._features: dict[Settings, Feature] = {}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._feature(), name)

    @property
    def api(self) -> Feature:
        """The feature on the store that the settings now name."""
        return self._feature()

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

"""Running the app in Granian, a production WSGI server."""

import logging
import multiprocessing
import os
import random
import signal
import socket
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from demur.api import proxying
from demur.api.app import create_app
from demur.api.request_log import logged
from demur.api.settings import Settings
from demur.domain.errors import DemurError, InputError
from demur.store import migrate, retention
from demur.store.connection.database import Database

log = logging.getLogger("demur.server")

_GRACE_SECONDS = 30
_THREADS = 8
_LOGGING = {
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "loggers": {
        "_granian": {"handlers": ["stderr"], "level": "WARNING", "propagate": False},
        "demur": {"handlers": ["stderr"], "level": "INFO", "propagate": False},
    },
}


@dataclass(frozen=True)
class Server:
    url: str
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    settings: Settings = field(default_factory=Settings)
    prefix: str = ""
    proxies: int = 0
    prune_seconds: float = 3_600
    log_requests: bool = True

    def run(self) -> None:
        """Serve until a signal, and then finish the requests in hand."""
        from granian.constants import HTTPModes, Interfaces
        from granian.log import LogLevels
        from granian.server import Server as Granian

        # Whatever is wrong with the set-up is said here, once, and not by each worker.
        address, port = self._free_address()
        with Database(self.url) as database:
            create_app(database, self.settings)
            if not migrate.is_current(database):
                from concurrent.futures import ProcessPoolExecutor

                # Apart, or every worker would carry Alembic for as long as it runs.
                with ProcessPoolExecutor(1) as apart:
                    apart.submit(_upgrade, self.url).result()
        server = Granian(
            "demur",
            address=address,
            port=port,
            interface=Interfaces.WSGI,
            http=HTTPModes.http1,
            websockets=False,
            workers=self.workers,
            blocking_threads=_THREADS,
            backpressure=1_024,  # counts idle keep-alive connections too
            respawn_failed_workers=True,
            workers_kill_timeout=_GRACE_SECONDS,
            log_level=LogLevels.error,
            log_dictconfig=_LOGGING,
        )
        host = f"[{address}]" if ":" in address else address
        log.info("Serving %s at http://%s:%d%s", database.name, host, port, self.prefix)
        server.serve(target_loader=self._load, wrap_loader=False)

    def _free_address(self) -> tuple[str, int]:
        """Granian's workers share a port, so it would also share one with a server that is already there."""
        try:
            found = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
            family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
            with socket.create_server((str(address[0]), self.port), family=family) as probe:
                return str(address[0]), probe.getsockname()[1]
        except (OSError, UnicodeError) as error:
            cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
            raise InputError(
                f"Cannot listen on {self.host}, port {self.port}: {cause}. Use another --host or --port."
            ) from None

    def _load(self) -> Any:
        """Runs in each worker."""
        database = Database(self.url)
        _watch_for_stop()
        if self.prune_seconds:
            threading.Thread(target=self._prune, args=(database,), daemon=True).start()
        app = create_app(database, self.settings)
        return proxying.behind(logged(app) if self.log_requests else app, self.prefix, self.proxies)

    def _prune(self, database: Database) -> None:
        """Every worker does, at its own moments: a prune that finds nothing costs one query."""
        pause = min(self.prune_seconds, 60)  # a server that is often restarted must still prune
        while True:
            time.sleep(pause * random.uniform(0.75, 1.25))
            pause = self.prune_seconds
            try:
                if deleted := retention.prune_all(database):
                    log.info("Pruned %d decisions", deleted)
            except DemurError as error:
                log.error("Pruning failed. %s", error)


def _upgrade(url: str) -> None:
    migrate.open_database(url).close()


def _watch_for_stop() -> None:
    """Pass Granian exactly one signal to stop this worker. Call it before any thread has started.

    Python can miss a signal that comes just as the main thread goes to sleep. And a second one drops the
    requests in hand, though Ctrl-C and systemd signal the workers as well as their parent.
    """
    parent = multiprocessing.parent_process()
    if parent is None or not hasattr(signal, "sigwait"):
        return
    stops, inherited = {signal.SIGTERM, signal.SIGINT}, signal.getsignal(signal.SIGTERM)
    signal.pthread_sigmask(signal.SIG_BLOCK, stops)

    def relay() -> None:
        signal.sigwait(stops)
        while (handler := signal.getsignal(signal.SIGTERM)) is inherited or not callable(handler):
            time.sleep(0.05)  # Granian has not started yet
        handler(signal.SIGTERM, None)

    def follow_parent() -> None:
        """An orphan would hold the port for ever."""
        while os.getppid() == parent.pid:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    for watch in (relay, follow_parent):
        threading.Thread(target=watch, daemon=True).start()

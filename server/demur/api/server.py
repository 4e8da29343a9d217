"""Running the app in Granian, a production WSGI server."""

import importlib.util
import logging
import multiprocessing
import os
import random
import signal
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from wsgiref.types import WSGIApplication

from demur.api.app import behind_proxies, create_app, logged, under_prefix
from demur.api.context import Settings
from demur.domain.errors import DemurError, InputError
from demur.store import migrate, retention
from demur.store.connection.database import Database

log = logging.getLogger("demur.server")

_GRACE_SECONDS = 30  # for the requests in hand, after a signal to stop
_THREADS_PER_WORKER = 8
_CONNECTIONS_PER_WORKER = 1_024  # idle keep-alive connections count too
_FIRST_PRUNE_SECONDS = 60  # a server that is often restarted must still prune
_STOP_SIGNALS = {signal.SIGTERM, signal.SIGINT}
_HANDLER_POLL_SECONDS = 0.05
_PARENT_POLL_SECONDS = 0.5
_LOGGING = {
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "loggers": {
        "_granian": {"handlers": ["stderr"], "level": "WARNING", "propagate": False},
        "demur": {"handlers": ["stderr"], "level": "INFO", "propagate": False},
    },
}
_NEEDS_GRANIAN = (
    "demur serve needs Granian, which has no build for Python on Windows on ARM. Run it in WSL, or in an x64 "
    "Python after: pip install granian. Or serve Client().wsgi_app() with another WSGI server, like Waitress."
)


@dataclass(frozen=True, kw_only=True)
class Server:
    """What `demur serve` runs: a parent process, and workers that share one port."""

    database_url: str
    settings: Settings
    host: str
    port: int  # 0 means any free one
    workers: int
    prefix: str
    proxies: int  # how many set the X-Forwarded headers
    prune_every: float  # in seconds; 0 means never
    quiet: bool

    def run(self) -> None:
        """Serve until a signal comes, and then finish the requests in hand."""
        if importlib.util.find_spec("granian") is None:
            raise InputError(_NEEDS_GRANIAN)
        from granian.constants import HTTPModes, Interfaces
        from granian.log import LogLevels
        from granian.server import Server as Granian

        # Whatever is wrong with the set-up is reported here, once, and not by each worker.
        address, port = self._free_address()
        with Database(self.database_url) as database:
            create_app(database, self.settings)
            if not migrate.is_current(database):
                _upgrade_in_subprocess(self.database_url)
        granian = Granian(
            "demur",
            address=address,
            port=port,
            interface=Interfaces.WSGI,
            http=HTTPModes.http1,
            websockets=False,
            workers=self.workers,
            blocking_threads=_THREADS_PER_WORKER,
            backpressure=_CONNECTIONS_PER_WORKER,
            respawn_failed_workers=True,
            workers_kill_timeout=_GRACE_SECONDS,
            log_level=LogLevels.error,
            log_dictconfig=_LOGGING,
        )
        if ":" in address:
            address = f"[{address}]"  # as a URL writes IPv6
        log.info("Serving %s at http://%s:%d%s", database.name, address, port, self.prefix)
        granian.serve(target_loader=self._start_worker, wrap_loader=False)

    def _free_address(self) -> tuple[str, int]:
        """Return the address and the port to listen on, or raise InputError if they cannot be had.

        Granian's workers share a port, so it would also share one with a server that is already there.
        """
        try:
            candidates = socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
            ipv4_candidates = [entry for entry in candidates if entry[0] == socket.AF_INET]
            family, _, _, _, socket_address = (ipv4_candidates or candidates)[0]
            address = str(socket_address[0])
            with socket.create_server((address, self.port), family=family) as probe:
                _, port, *_ = probe.getsockname()
        except (OSError, UnicodeError) as error:
            message = str(getattr(error, "strerror", error))
            cause, _, _ = message.partition(" (while")  # the rest only repeats the address
            raise InputError(
                f"Cannot listen on {self.host}, port {self.port}: {cause}. Use another --host or --port."
            ) from None
        return address, port

    def _start_worker(self) -> WSGIApplication:
        """Start a worker's background threads, and return its app. Granian calls this in each worker."""
        database = Database(self.database_url)
        watch_for_stop()
        if self.prune_every:
            _start_thread(_prune_forever, database, self.prune_every)
        app: WSGIApplication = create_app(database, self.settings)
        if not self.quiet:
            app = logged(app)
        if self.prefix:
            app = under_prefix(app, self.prefix)
        if self.proxies:  # without a proxy, anyone could forge its headers
            app = behind_proxies(app, self.proxies)
        return app


def _upgrade_in_subprocess(database_url: str) -> None:
    """Migrate in a subprocess, so that the forked workers do not keep Alembic in memory."""
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(max_workers=1) as executor:
        executor.submit(_upgrade, database_url).result()


def _upgrade(database_url: str) -> None:
    migrate.open_database(database_url).close()


def _prune_forever(database: Database, interval_seconds: float) -> None:
    """Prune on a schedule. Every worker does, at its own moments: a prune that finds nothing is one query."""
    pause = min(interval_seconds, _FIRST_PRUNE_SECONDS)
    while True:
        time.sleep(pause * random.uniform(0.75, 1.25))
        pause = interval_seconds
        try:
            deleted = retention.prune_all(database)
        except DemurError as error:
            log.error("Pruning failed. %s", error)
            continue
        if deleted:
            log.info("Pruned %d decisions", deleted)


def watch_for_stop() -> None:
    """Stop this worker on a signal, or when its parent has gone. Call it before any thread starts."""
    parent = multiprocessing.parent_process()
    if parent is None:
        return
    if hasattr(signal, "sigwait"):  # Windows has none
        signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
        _start_thread(_relay_one_signal, signal.getsignal(signal.SIGTERM))
    _start_thread(_stop_when_orphaned, parent, os.getppid())


def _start_thread(function: Callable[..., None], *arguments: object) -> None:
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _relay_one_signal(inherited_handler: object) -> None:
    """Wait for a signal to stop, and pass Granian exactly one.

    Left to itself, Python can miss a signal that comes just as the main thread goes to sleep. And on a second
    one Granian drops the requests in hand, although Ctrl-C and systemd signal both a worker and its parent.
    """
    signal.sigwait(_STOP_SIGNALS)
    while True:
        handler = signal.getsignal(signal.SIGTERM)
        if callable(handler) and handler is not inherited_handler:
            handler(signal.SIGTERM, None)
            return
        time.sleep(_HANDLER_POLL_SECONDS)  # Granian has not set its own yet


def _stop_when_orphaned(parent: BaseProcess, parent_id: int) -> None:
    """Stop this worker once its parent has ended, because an orphan would hold the port for ever.

    Windows keeps reporting the id of a parent that has ended, so there only `is_alive` notices. Elsewhere the
    id changes first, because `is_alive` watches a pipe that the later workers also hold open.
    """
    while parent.is_alive() and os.getppid() == parent_id:
        time.sleep(_PARENT_POLL_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)

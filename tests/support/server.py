"""A real `demur serve` on loopback."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import urllib3

from demur.store import keys
from demur.store.migrate import open_database
from support.command import DEMUR


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=90):
    until = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < until, f"gave up waiting for {what}"
        time.sleep(0.02)
    return found


class Served:
    """`database` is the store's URL, ./demur.db by default; `url` is the server's."""

    def __init__(self, url=None, *flags, env=None, **popen):
        self.database = url or f"sqlite:///{Path('demur.db').absolute()}"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._flags = [*([] if "--workers" in flags else ["--workers", "1"]), *map(str, flags)]
        self._env, self._popen = env or {}, popen
        self._keys = {}
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115
        self.process = None

    def __enter__(self):
        try:
            return self.launch().wait()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *_):
        self.kill()
        self._log.close()

    def launch(self):
        self.process = subprocess.Popen(
            [DEMUR, "serve", "--url", self.database, "--port", str(self.port), *self._flags],
            env={**os.environ, **self._env},
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
            **self._popen,
        )
        return self

    def wait(self):
        def healthy():
            assert self.process.poll() is None, self.log
            return self.health() == 200

        wait_for(healthy, "the server")
        return self

    def health(self):
        with suppress(urllib3.exceptions.HTTPError), urllib3.PoolManager(retries=False, timeout=30) as pool:
            return pool.request("GET", f"{self.url}/health").status

    def kill(self):
        """kill -9, of the workers too."""
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None
            wait_for(self._port_is_closed, "the workers to end")

    def _port_is_closed(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) != 0

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read().decode()

    def key(self, role="admin", name=None):
        name = name or role
        if name not in self._keys:
            with open_database(self.database) as database:
                self._keys[name] = keys.create(database, name, role)
        return self._keys[name]

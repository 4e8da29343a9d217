"""Starting, measuring and stopping a server that is not Demur: the floor's, or a peer's."""

import http.client
import ipaddress
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
from driving import RefusedError, send

_START_SECONDS = 600
_POLL_SECONDS = 0.05
_IDLE_WINDOW_SECONDS = 3
_IDLE_CPU_SHARE = 0.1
_MAX_IDLE_WINDOWS = 20


def free_port():
    """Return a port on loopback that nothing listens on."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def query(database, sql, *parameters):
    """Return the rows of one query on a SQLite file."""
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return connection.execute(sql, parameters).fetchall()


def count_rows(database, table):
    """Count the rows of a table in a SQLite file."""
    [(count,)] = query(database, f"SELECT count(*) FROM {table}")
    return count


def megabytes(folder):
    """Return the size of an installation without its compiled files, which only some installers make."""
    size = 0
    for path in folder.rglob("*"):
        if path.suffix != ".pyc" and not path.is_symlink():
            size += path.stat().st_size
    return size / 2**20


class ServerProcess:
    """A server and the processes that it starts. Leaving a `with` block stops them all."""

    def __init__(self, command, *, env, folder, port, health_path):
        self._command = [str(part) for part in command]
        self._env = env
        self._folder = folder
        self._port = port
        self._health_path = health_path
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        """Start the server, and wait until it is healthy. End the benchmark if it never is."""
        log_path = self._folder / "server.log"
        with log_path.open("ab") as log:
            self._process = psutil.Popen(
                self._command,
                env=self._env,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            # The port is tried only once it is this server's, so that no request reaches another program.
            if self._port in self._listening_ports() and self._is_healthy():
                return
            time.sleep(_POLL_SECONDS)
        sys.exit(f"{self._command[0]} did not start.\n{log_path.read_text(errors='replace')[-3000:]}")

    def stop(self):
        """Kill the server and its descendants, and wait until they have gone."""
        if self._process is None:
            return
        processes = self._tree()
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()
        psutil.wait_procs(processes, timeout=5)
        self._process = None

    def idle_megabytes(self):
        """Wait until the server is quiet, for a minute at most. Return the sum of its resident sets."""
        for _ in range(_MAX_IDLE_WINDOWS):
            before = self._cpu_seconds()
            time.sleep(_IDLE_WINDOW_SECONDS)
            if self._cpu_seconds() - before < _IDLE_CPU_SHARE * _IDLE_WINDOW_SECONDS:
                break
        size = 0
        for process in self._tree():
            with suppress(psutil.NoSuchProcess):
                size += process.memory_info().rss
        return size / 2**20

    def _tree(self):
        try:
            return [self._process, *self._process.children(recursive=True)]
        except psutil.NoSuchProcess:
            return []

    def _cpu_seconds(self):
        seconds = 0
        for process in self._tree():
            with suppress(psutil.NoSuchProcess):
                times = process.cpu_times()
                seconds += times.user + times.system
        return seconds

    def _listening_ports(self):
        """Return the ports that the server listens on. End the benchmark if one is open to the network."""
        connections = []
        for process in self._tree():
            with suppress(psutil.NoSuchProcess, psutil.AccessDenied):  # as a process that is ending raises
                connections += process.net_connections("tcp")
        ports = set()
        for connection in connections:
            if connection.status != psutil.CONN_LISTEN:
                continue
            host, port = connection.laddr
            if not ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback:
                sys.exit(f"{self._command[0]} listens on {host}, port {port}. It must stay on loopback.")
            ports.add(port)
        return ports

    def _is_healthy(self):
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=60)) as connection:
            try:
                send(connection, "GET", self._health_path)
            except (RefusedError, OSError, http.client.HTTPException):
                return False
        return True

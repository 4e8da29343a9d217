"""A throwaway PostgreSQL, and PgBouncer in front of it, both on loopback."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import psycopg

from support.server import free_port, wait_for
from support.shared import missing

# Neither program runs as root.
_AS_USER = {"user": "nobody", "group": "nogroup", "extra_groups": []} if os.geteuid() == 0 else {}
_numbers = itertools.count()


def _program(name, what):
    places = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), "/usr/sbin"]
    found = shutil.which(name, path=os.pathsep.join([*places, os.environ["PATH"]]))
    return found or missing(f"{what}, which `make test-system` installs where it can")


class _Daemon:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="demur-test-"))
        if _AS_USER:
            shutil.chown(self.folder, _AS_USER["user"])
        self.port = free_port()
        self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, name="postgres"):
        return f"postgresql://demur@127.0.0.1:{self.port}/{name}"

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, cwd=self.folder, **_AS_USER)
        wait_for(self._answers, self.command[0])

    def stop(self):
        """As a crash would: no checkpoint, and no word to the clients."""
        if self.process:
            self.process.send_signal(self.stop_signal)
            self.process.wait()
            self.process = None

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            psycopg.connect(self.url(), connect_timeout=10).close()
        except psycopg.OperationalError:
            return False
        return True


class Postgres(_Daemon):
    """`durable=False` skips syncing, which only a power cut could tell."""

    stop_signal = signal.SIGQUIT

    def __init__(self, durable=False):
        initdb = Path(_program("initdb", "PostgreSQL"))
        super().__init__()
        data = self.folder / "data"
        setup = [initdb, "-D", data, "-U", "demur", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"]
        subprocess.run(setup, check=True, capture_output=True, cwd=self.folder, **_AS_USER)
        self.command = [
            initdb.with_name("postgres"),
            "-D",
            data,
            "-h",
            "127.0.0.1",
            "-p",
            str(self.port),
            "-k",
            "",
        ]
        self.command += [] if durable else ["-F"]

    def new_database(self):
        name = f"demur_{next(_numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Bouncer(_Daemon):
    """Transaction mode, with so few connections that clients must share them."""

    stop_signal = signal.SIGKILL

    def __init__(self, postgres):
        program = _program("pgbouncer", "PgBouncer")
        super().__init__()
        (self.folder / "users").write_text('"demur" ""\n')
        (self.folder / "bouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = trust\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 3\nserver_round_robin = 1\n"
        )
        for file in self.folder.iterdir():
            file.chmod(0o644)  # for another user, whatever the umask
        self.command = [program, "bouncer.ini"]

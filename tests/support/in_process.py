"""Runs a command inside the test's process, and then undoes what the end of a real process would undo."""

import logging
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path
from unittest import mock

from demur import Client
from demur_cli import dispatch
from support.shared import ROOT

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LASTING_FOLDERS = (ROOT, sys.prefix, sys.base_prefix)


def run_in_process(arguments, *, input, env, cwd):
    """Run a command line, and return what `subprocess.run` would."""
    with tempfile.TemporaryDirectory() as folder:
        stdin, stdout, stderr = Path(folder, "stdin"), Path(folder, "stdout"), Path(folder, "stderr")
        stdin.write_text(input, "utf-8")
        with (
            _redirected("stdin", 0, stdin, "r"),
            _redirected("stdout", 1, stdout, "a"),
            _redirected("stderr", 2, stderr, "a"),
            chdir(cwd),
            mock.patch.dict(os.environ, {name: str(value) for name, value in env.items()}),
            _own_imports(),
            _own_signal_handlers(),
            _own_logging(),
            _closing_clients(),
        ):
            try:
                code = dispatch.run(arguments)
            except SystemExit as exit:
                code = exit.code or 0
        return subprocess.CompletedProcess(
            arguments, code, stdout.read_text("utf-8"), stderr.read_text("utf-8")
        )


@contextmanager
def _redirected(name, descriptor, path, mode):
    """Point a standard stream at a file. Its descriptor moves too, for child processes."""
    with path.open(mode, buffering=1, encoding="utf-8") as file, mock.patch.object(sys, name, file):
        original = os.dup(descriptor)
        os.dup2(file.fileno(), descriptor)
        try:
            yield
        finally:
            os.dup2(original, descriptor)
            os.close(original)


@contextmanager
def _own_imports():
    """Restore sys.path, and forget the user's modules, so that the next command reads its own app.py."""
    before = set(sys.modules)
    try:
        with mock.patch.object(sys, "path", list(sys.path)):
            yield
    finally:
        for name in [name for name in set(sys.modules) - before if _is_users(sys.modules[name])]:
            del sys.modules[name]
        sys.path_importer_cache.pop(str(Path.cwd()), None)


def _is_users(module):
    spec = getattr(module, "__spec__", None)
    if spec is None:
        return False
    locations = list(spec.submodule_search_locations or [])
    if spec.has_location:
        locations.append(spec.origin)
    return any(not any(map(Path(path).is_relative_to, LASTING_FOLDERS)) for path in locations)


@contextmanager
def _own_signal_handlers():
    with ExitStack() as stack:
        for number in SIGNALS:
            stack.callback(signal.signal, number, signal.getsignal(number))
        yield


@contextmanager
def _own_logging():
    """Set pytest's log handlers aside, so that warnings reach stderr as they do for a user."""
    root = logging.getLogger()
    level = root.level
    try:
        with mock.patch.object(root, "handlers", []):
            yield
    finally:
        root.setLevel(level)


@contextmanager
def _closing_clients():
    """Close every client that is made inside the block."""
    initialize = Client.__init__
    with ExitStack() as stack:

        def initialize_and_track(client, *arguments, **options):
            initialize(client, *arguments, **options)
            stack.callback(client.close)

        with mock.patch.object(Client, "__init__", initialize_and_track):
            yield

"""Starts programs on pseudo-terminals.

Importing Demur takes longer than most tests of a screen. So `demur` is forked from a server process that has
done the imports once. It is still a process of its own, with real signals and a real exit code.
"""

import multiprocessing
import os
import signal
import sys
import termios
from contextlib import suppress
from multiprocessing.connection import Connection

PRELOADED = [
    "pytest",  # Each child imports the parent's main script again.
    "demur_cli.main",
    "demur_cli.commands.review",
    "demur.api.app",
    "demur.store.migrate",
    "sqlalchemy.dialects.sqlite",
    "prompt_toolkit.input.vt100",
]
HANGUP_SECONDS = 0.2  # How long a program gets to end by itself when its terminal closes.

_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(PRELOADED)


class PtyProcess:
    """A program, or `demur` if that is None. Its screen is read from `fd`, and keys are written there."""

    def __init__(self, program, arguments, *, size, env, cwd, typed_ahead):
        self.fd, program_fd = os.openpty()
        self.resize(*size)
        os.write(self.fd, typed_ahead.encode())
        # A Connection is how multiprocessing hands a descriptor to its child.
        with Connection(program_fd) as terminal:
            self._process = _processes.Process(target=_run, args=(terminal, program, arguments, env, cwd))
            self._process.start()

    def resize(self, columns, rows):
        termios.tcsetwinsize(self.fd, (rows, columns))

    def kill(self, number):
        os.kill(self._process.pid, number)

    def wait(self):
        """Return the exit code, which is minus the signal's number if one killed the program."""
        self._process.join()
        return self._process.exitcode

    def close(self):
        """Close the terminal, and kill the program and its children if that does not end it."""
        os.close(self.fd)
        self._process.join(HANGUP_SECONDS)
        if self._process.is_alive():
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.join()
        self._process.close()


def _run(terminal, program, arguments, env, cwd):
    """Make the terminal this process's own, and become the program."""
    os.login_tty(os.dup(terminal.fileno()))
    terminal.close()
    os.chdir(cwd)
    if program is not None:
        os.execvpe(program, [program, *arguments], env)

    from demur_cli.main import main

    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["demur", *arguments]
    sys.stdin = sys.__stdin__ = os.fdopen(0, encoding="utf-8", closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", encoding="utf-8", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", encoding="utf-8", closefd=False)
    main()

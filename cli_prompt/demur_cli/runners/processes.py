"""Ending the processes that runners start."""

import os
import signal
import subprocess
import sys
from contextlib import suppress


def kill_tree(process: subprocess.Popen[bytes]) -> None:
    """End a process and all that it started. It must have been started with `start_new_session=True`."""
    if sys.platform == "win32":
        # Windows has no sessions, and `kill` alone would end only the shell that runs a command.
        with suppress(OSError):
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        process.kill()
    else:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def describe_exit(code: int) -> str:
    """Say how a process ended, to follow its name in a sentence."""
    if code < 0:
        return f"was ended by signal {-code}"
    return f"exited with code {code}"

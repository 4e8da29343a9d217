"""The entry point of the `demur` command."""

import atexit
import gc
import sys

from demur_cli.dispatch import run

ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def main() -> None:
    """Run the command that the process was started with, and exit with its code."""
    # By default the garbage collector walks Flask and SQLAlchemy many times as they load, and again at exit.
    # It finds almost nothing, and takes a fifth of a short command's time.
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)

    sys.exit(run(sys.argv[1:]))

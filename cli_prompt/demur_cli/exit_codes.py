"""The exit codes that all commands share."""

OK = 0
BAD_INPUT = 2
UNAVAILABLE = 3  # The store, the disk or the memory failed. The same command may work later.
INTERRUPTED = 130


def for_signal(number: int) -> int:
    """Return the code that a shell reports for a process that this signal ended."""
    return 128 + number

"""The lines that `Database.stream` has read."""

from collections.abc import Iterator


class LineStream:
    """How many lines there are, and their bytes."""

    def __init__(self, count: int, chunks: Iterator[bytes]) -> None:
        self.count = count
        self.chunks = chunks

    def __iter__(self) -> Iterator[bytes]:
        return self.chunks

    def close(self) -> None:
        """Do nothing."""

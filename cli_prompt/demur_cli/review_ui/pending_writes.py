"""The files that hold a reviewer's writes until the store has acknowledged them."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from demur.domain import jsontext
from demur.domain.errors import MalformedError
from demur.domain.jsontext import JsonObject
from demur.files.atomic import replacing
from demur_cli.output import print_err


class Kept:
    """One file for each key press, so that two reviews at once never write to the same one."""

    def __init__(self, spool: Path, store: str, feature: str, reviewer: str) -> None:
        self.folder = spool / "answers"
        self._owner = hashlib.sha256(jsontext.encode([store, feature, reviewer])).hexdigest()[:16]
        self._latest = 0

    def add(self, writes: list[JsonObject]) -> Path | None:
        """None if the disk refuses. The review goes on, since the store may well be working."""
        self._latest = max(self._latest + 1, time.time_ns())  # in order, even if the clock is set back
        path = self.folder / f"{self._owner}-{self._latest:020}-{os.getpid()}.json"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(jsontext.line(writes))
        except OSError:
            return None
        return path

    def remove(self, path: Path | None) -> None:
        if path:
            with suppress(OSError):
                path.unlink()

    def left_over(self) -> Iterator[tuple[Path, list[JsonObject]]]:
        """What earlier reviews could not save, oldest first."""
        try:
            paths = sorted(self.folder.glob(f"{self._owner}-*.json"))
        except OSError:
            return
        for path in paths:
            try:
                writes = jsontext.loads(path.read_bytes())
            except FileNotFoundError:
                continue  # another review has just saved it
            except (OSError, MalformedError):
                writes = None
            if isinstance(writes, list) and all(map(_is_write, writes)):
                yield path, writes
            else:
                print_err(
                    f"Warning: {path} should hold an unsaved answer, but cannot be read. Mend or delete it."
                )


def _is_write(write: object) -> bool:
    return (
        isinstance(write, dict)
        and write.get("call") in ("answer", "retract", "pin", "unpin")
        and all(isinstance(write.get(name), str) for name in ("decision", "item"))
    )

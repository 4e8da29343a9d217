"""The files that hold a reviewer's writes until the store has acknowledged them."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from demur.domain import jsontext
from demur.domain.errors import MalformedError
from demur.files.atomic import replacing, sweep_drafts, sync_folder
from demur_cli.output import print_err
from demur_cli.review_ui.writes import Write


class PendingWrites:
    """The unsaved writes of one reviewer for one feature of one store.

    Each key press gets a file, so that two reviews at once never write to the same one. It is named
    OWNER-TIME-PROCESS.json and holds a JSON list of writes. Later releases must go on reading both.
    """

    def __init__(self, spool: Path, store_id: str, feature: str, reviewer: str) -> None:
        self.folder = spool / "answers"
        self._owner = hashlib.sha256(jsontext.encode([store_id, feature, reviewer])).hexdigest()[:16]
        self._latest_time = 0

    def add(self, writes: list[Write]) -> Path | None:
        """Put writes in a new file, durably, and return its path.

        Return None if the disk refuses. The review goes on, since the store may well be working.
        """
        # The names must sort in order of writing, even if the clock is set back.
        self._latest_time = max(self._latest_time + 1, time.time_ns())
        path = self.folder / f"{self._owner}-{self._latest_time:020}-{os.getpid()}.json"
        try:
            self._make_folder()
            with replacing(path) as file:
                file.write(jsontext.line([write.to_json() for write in writes]))
        except OSError:
            return None
        return path

    def remove(self, path: Path) -> None:
        """Delete a file, durably. If it came back after a power cut, it would replace a later answer."""
        with suppress(OSError):
            path.unlink()
        sync_folder(self.folder)

    def left_over(self) -> Iterator[tuple[Path, list[Write]]]:
        """Yield each file that an earlier review could not save, with its writes, oldest first."""
        try:
            self._sweep_drafts()
            paths = sorted(self.folder.glob(f"{self._owner}-*.json"))
        except OSError:
            return
        for path in paths:
            try:
                writes = _read_writes(path)
            except FileNotFoundError:
                continue  # Another review has just saved it.
            except (OSError, MalformedError):
                print_err(
                    f"Warning: {path} should hold an unsaved answer, but cannot be read. Mend or delete it."
                )
                continue
            yield path, writes

    def _make_folder(self) -> None:
        """Make the folder if it is absent, durably: a synced file is lost if its folder is."""
        if self.folder.is_dir():
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for parent in self.folder.absolute().parents:
            sync_folder(parent)

    def _sweep_drafts(self) -> None:
        """Remove the half-written files of killed reviews. No name is used twice, so nothing else would."""
        for draft in list(self.folder.glob(f".{self._owner}-*.json.*")):
            stem, extension, _ = draft.name.partition(".json.")
            sweep_drafts(self.folder, stem + extension)


def _read_writes(path: Path) -> list[Write]:
    data = jsontext.loads(path.read_bytes())
    if not data or not isinstance(data, list):
        raise MalformedError("This is not a list of writes.")
    return [Write.from_json(entry) for entry in data]

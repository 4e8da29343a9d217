"""Showing each disagreement as it reaches the store."""

import threading

from demur import Feature
from demur.domain.kinds import INCLUDE
from demur_cli.output import one_line, print_out


class Arrivals:
    """Reads the reviewer's queue, so what it prints is what was really stored."""

    def __init__(self, feature: Feature) -> None:
        self._feature = feature
        self._lock = threading.Lock()
        self.standing: dict[str, list[str]] = {}  # each disagreement, in words, and its notes

    def show_new(self) -> None:
        with self._lock:
            now = self._read()
            for sentence in self.standing:
                if sentence not in now:
                    print_out(f"  Undone     {sentence}")
            for sentence, notes in now.items():
                if sentence not in self.standing:
                    print_out(f"  Disagreed  {sentence}")
                for note in notes:
                    if note not in self.standing.get(sentence, []):
                        print_out(f"  Note       {one_line(note)}")
            self.standing = now

    def _read(self) -> dict[str, list[str]]:
        queue = self._feature.queue(limit=100)
        found = {}
        for item in queue["items"]:
            titles = {row["item"]: row["title"] for row in queue["decisions"][item["decision"]]["selection"]}
            for report in item["reports"]:
                if report["before"]:
                    claim = f"should come before “{titles[report['before']]}”"
                else:
                    claim = "should be there" if report["expected"] == INCLUDE else "should not be there"
                found[f"“{item['title']}” {claim}"] = report["notes"]
        return found

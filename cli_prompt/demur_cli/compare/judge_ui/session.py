"""One sitting of a judge: which pair is up, what has been said, and what can be undone."""

from pathlib import Path

from demur_cli.compare import judgements
from demur_cli.compare.judgements import PERSON, Judgement, Pair


class Sitting:
    """Each judgement is on disk before the sitting moves on, so leaving at any moment loses nothing."""

    def __init__(self, folder: Path, pairs: list[Pair], standing: dict[str, Judgement]) -> None:
        self._folder = folder
        self._before = standing
        self._open = judgements.still_open(pairs, standing)
        self.name = folder.resolve().name
        self.total = len(pairs)
        self.given: list[Judgement] = []

    @property
    def pair(self) -> Pair | None:
        """None once every pair has come up."""
        return self._open[len(self.given)] if len(self.given) < len(self._open) else None

    @property
    def done(self) -> int:
        return self.total - len(self._open) + len(self.given)

    @property
    def earlier(self) -> Judgement | None:
        """The deferral, from another sitting, of the pair that is up."""
        return self._before.get(self.pair.pair) if self.pair else None

    def judge(self, better: str, *, material: bool = False, note: str = "") -> Judgement:
        assert self.pair is not None
        judgement = Judgement(better, material, note or None, PERSON)
        judgements.append(self._folder, self.pair.pair, judgement)
        self.given.append(judgement)
        return judgement

    def undo(self) -> Judgement | None:
        """Go back one pair, and give what had been said of it."""
        if not self.given:
            return None
        pair = self._open[len(self.given) - 1].pair
        judgements.append(self._folder, pair, self._before.get(pair))
        return self.given.pop()

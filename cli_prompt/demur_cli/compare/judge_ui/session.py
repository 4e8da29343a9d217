"""The state of one session of judging: which pair is shown, what has been judged, and what can be undone."""

from pathlib import Path

from demur_cli.compare import judgements
from demur_cli.compare.judgements import PERSON, Better, Judgement, Judgements, Pair


class JudgeSession:
    """Goes once through the open pairs.

    Each judgement is on disk before the session moves on, so leaving at any moment loses nothing.
    """

    def __init__(self, folder: Path, pairs: list[Pair], earlier: Judgements) -> None:
        self._folder = folder
        self._earlier = earlier
        self._open_pairs = judgements.open_pairs(pairs, earlier)
        self.name = folder.resolve().name
        self.total = len(pairs)
        self.judgements: list[Judgement] = []  # those made in this session, in order

    @property
    def pair(self) -> Pair | None:
        """The pair to judge now, or None after the last one."""
        index = len(self.judgements)
        if index == len(self._open_pairs):
            return None
        return self._open_pairs[index]

    @property
    def done(self) -> int:
        """How many pairs were settled before this session, or have come up in it."""
        return self.total - len(self._open_pairs) + len(self.judgements)

    @property
    def earlier_deferral(self) -> Judgement | None:
        """The judgement with which an earlier session deferred the current pair, if one did."""
        if self.pair is None:
            return None
        return self._earlier.get(self.pair.pair)

    def judge(self, better: Better, *, material: bool = False, note: str = "") -> Judgement:
        """Save a judgement of the current pair, and move to the next."""
        assert self.pair is not None
        judgement = Judgement(better, material, note or None, by=PERSON)
        judgements.append(self._folder, self.pair.pair, judgement)
        self.judgements.append(judgement)
        return judgement

    def undo(self) -> Judgement | None:
        """Take back the last judgement and return it. Return None if this session has made none."""
        if not self.judgements:
            return None
        previous = self._open_pairs[len(self.judgements) - 1]
        judgements.append(self._folder, previous.pair, self._earlier.get(previous.pair))
        return self.judgements.pop()

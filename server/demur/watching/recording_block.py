"""`demur.recording`: details for the watched calls in a block, and the decisions that they make."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Unpack

from demur.client.decision import Decision, Details


@dataclass(frozen=True)
class Recording:
    """What the `recording` blocks around a call say: its details, and the lists that get its decision."""

    details: Details = field(default_factory=Details)
    lists: tuple[list[Decision], ...] = ()


_current: ContextVar[Recording] = ContextVar("demur_recording")


def current_recording() -> Recording:
    """Return what the blocks that are open in this thread or task say."""
    return _current.get(Recording())


@contextmanager
def recording(**details: Unpack[Details]) -> Iterator[list[Decision]]:
    """Give the watched calls in a block a `subject`, a `domain` or another of a decision's optional fields.

    Each call's decision is appended to the list when the call ends. A block inside another adds to its
    details. Tasks inherit the block, and threads do if they copy the context, as `asyncio.to_thread` does.
    """
    unknown_names = details.keys() - Details.__annotations__.keys()
    if unknown_names:
        raise TypeError(f"recording() got an unexpected keyword argument {min(unknown_names)!r}")
    outer = current_recording()
    outer_meta = outer.details.get("meta")
    if outer_meta and details.get("meta"):
        details["meta"] = outer_meta | (details["meta"] or {})
    decisions: list[Decision] = []
    _current.set(Recording(outer.details | details, (*outer.lists, decisions)))
    try:
        yield decisions
    finally:
        # `reset` would raise if a block in a generator ends in another context than it began in.
        _current.set(outer)

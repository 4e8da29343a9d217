"""The former home of `demur.watching.wrapper.recorded`."""

from demur.watching.wrapper import AsyncRecorded, Recorded
from demur.watching.wrapper import recorded as wrap

__all__ = ["AsyncRecorded", "Recorded", "wrap"]

"""What every runner shares."""

from typing import Protocol

from demur.domain import jsontext, limits
from demur.domain.errors import InputError
from demur.domain.jsontext import Json, quote
from demur.replay.user_function import FailedCall, failed_call, frozen_output

MAX_OUTPUT_BYTES = limits.BATCH_BYTES
MAX_OUTPUT_MIB = MAX_OUTPUT_BYTES // limits.MIB


class Runner(Protocol):
    """A way to call a feature."""

    def call(self, input: Json, /) -> Json:
        """Call the feature and return its output. Several threads may call at once."""

    def close(self) -> None:
        """End whatever is still running."""


def timed_out(seconds: float) -> FailedCall:
    """Build the output of a call that took too long."""
    return failed_call(f"Timed out after {seconds:g} s. If the call needs longer, raise --timeout.")


def parse_json_output(data: bytes, source: str) -> Json:
    """Parse what a command or a URL gave back. `source` names it in the message of a failed call."""
    if len(data) > MAX_OUTPUT_BYTES:
        return failed_call(f"{source} is larger than {MAX_OUTPUT_MIB} MiB.")
    try:
        return frozen_output(jsontext.loads(data))
    except InputError:
        return failed_call(f"{source} is not one JSON value: {quote(data.decode(errors='replace'), 120)}")

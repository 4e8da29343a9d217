"""Building responses: one JSON value, or a stream of JSON Lines."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack

from flask import Response

from demur.api.context import RequestContext
from demur.domain import jsontext
from demur.domain.errors import DemurError, UnavailableError
from demur.domain.jsontext import Json
from demur.store.transaction import FeatureTransaction, read_transaction

JSON_LINES = "application/x-ndjson"

_CHUNK_BYTES = 256 * 1024

# Given a transaction, returns how many lines there are and the lines themselves.
LineReader = Callable[[FeatureTransaction], tuple[int, Iterator[bytes]]]


def json_response(value: Json, status: int = 200) -> Response:
    """Build a JSON response. Flask's own would sort the keys, and so reorder a frozen input."""
    return Response(jsontext.encode(value), status, content_type="application/json")


def lines_response(context: RequestContext, read_lines: LineReader) -> Response:
    """Stream JSON Lines that all come from one moment of the store.

    The header `Demur-Lines` says how many there are, so that a reader can notice a stream that was cut.
    """
    with ExitStack() as stack:
        tx = stack.enter_context(read_transaction(context.database, context.feature))
        count, lines = read_lines(tx)
        # From here on, the response closes the transaction.
        open_transaction = stack.pop_all()
    chunks = _in_chunks(lines, open_transaction)
    response = Response(chunks, content_type=JSON_LINES, headers={"Demur-Lines": str(count)})
    response.call_on_close(open_transaction.close)  # for a response that is never read
    return response


def _in_chunks(lines: Iterator[bytes], open_transaction: ExitStack) -> Iterator[bytes]:
    """Join lines into larger chunks, and close the transaction after the last line."""
    chunk = bytearray()
    try:
        with open_transaction:
            for line in lines:
                chunk += line
                if len(chunk) > _CHUNK_BYTES:
                    yield bytes(chunk)
                    chunk.clear()
    except DemurError:
        # The status has been sent, so the error goes in a last line that no reader takes for a case.
        error = UnavailableError("The database failed part-way. Try again.")
        chunk += jsontext.line({"error": error.problem()})
    yield bytes(chunk)

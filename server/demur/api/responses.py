"""Building responses: one JSON value, or a stream of JSON Lines."""

from collections.abc import Callable, Iterator

from flask import Response

from demur.api.context import RequestContext
from demur.domain import jsontext
from demur.domain.errors import DemurError, UnavailableError
from demur.domain.jsontext import Json
from demur.store.connection.line_stream import LineStream
from demur.store.transaction import FeatureTransaction

JSON_LINES = "application/x-ndjson"


def json_response(value: Json, status: int = 200) -> Response:
    """Build a JSON response. Flask's own would sort the keys, and so reorder a frozen input."""
    return Response(jsontext.encode(value), status, content_type="application/json")


def lines_response(
    context: RequestContext, read_lines: Callable[[FeatureTransaction], tuple[int, Iterator[bytes]]]
) -> Response:
    """Stream JSON Lines that all come from one moment of the store.

    `read_lines` returns how many lines there are, and the lines. The number goes in the header `Demur-Lines`,
    so that a reader can notice a stream that was cut short.
    """
    stream = context.database.stream(
        lambda connection: read_lines(FeatureTransaction(connection, context.feature))
    )
    headers = {"Demur-Lines": str(stream.count)}
    response = Response(_ending_in_any_error(stream), content_type=JSON_LINES, headers=headers)
    response.call_on_close(stream.close)
    return response


def _ending_in_any_error(stream: LineStream) -> Iterator[bytes]:
    """Yield the stream's chunks. The status has been sent, so a failure can only be told in a last line."""
    try:
        yield from stream
    except DemurError:
        stream.close()
        error = UnavailableError("The database failed part-way. Try again.")
        yield jsontext.line({"error": error.problem()})

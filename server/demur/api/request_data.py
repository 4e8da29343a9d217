"""Reading a request's query string and JSON body, within the stated limits."""

from flask import request
from werkzeug.exceptions import ClientDisconnected, RequestEntityTooLarge

from demur.domain import jsontext, limits
from demur.domain.errors import InputError, MalformedError, TooLargeError
from demur.domain.jsontext import Json

_QUOTED_NAME_CHARS = 100
# Where bodies may be large, one list or object is allowed for this many bytes of the limit.
_BYTES_PER_CONTAINER = 8


def read_query() -> dict[str, str]:
    """Return the parameters of the query string, and refuse one that is given twice."""
    for name, values in request.args.lists():
        if len(values) > 1:
            raise InputError.at(name[:_QUOTED_NAME_CHARS], "is given twice. Give it once.")
    return request.args.to_dict()


def read_body(max_bytes: int) -> Json:
    """Parse the body as JSON. An empty body is an empty object.

    Flask's own parser would accept NaN and drop a repeated key, so a frozen input would not be exact.
    """
    data = _read_bytes(max_bytes)
    if not data:
        return {}
    max_containers = max(limits.CONTAINERS, max_bytes // _BYTES_PER_CONTAINER)
    if len(data) > max_containers and data.count(b"{") + data.count(b"[") > max_containers:
        raise TooLargeError(
            f"The body has more than {max_containers:,} lists and objects. Send less at a time."
        )
    return jsontext.loads(data)


def _read_bytes(max_bytes: int) -> bytes:
    # Flask cuts a chunked body at its limit without an error. One byte more shows that there was too much.
    request.max_content_length = max_bytes + 1
    try:
        data = request.get_data(cache=False)
    except RequestEntityTooLarge:
        raise _too_large(max_bytes) from None
    except ClientDisconnected:
        raise _ended_early() from None
    if len(data) > max_bytes:
        raise _too_large(max_bytes)
    if len(data) < (request.content_length or 0):
        raise _ended_early()
    return data


def _too_large(max_bytes: int) -> TooLargeError:
    return TooLargeError(
        f"The body is larger than {max_bytes:,} bytes. Nothing is cut to fit: send less at a time. "
        f"For larger decisions, raise {limits.DECISION_SETTING} where Demur runs."
    )


def _ended_early() -> MalformedError:
    return MalformedError("The body ended before its Content-Length. Send it again.")

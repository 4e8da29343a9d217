"""Keeping one copy of each distinct JSON value.

Every case repeats the whole input of its decision, and every sample in a run does too. Without sharing, 200
cases on one large input would take 200 times its memory.
"""

import hashlib

from demur.domain import jsontext
from demur.domain.jsontext import Json


class SharedValues:
    """A pool of JSON values. Nobody may change a value that came from it, as others hold it too."""

    def __init__(self) -> None:
        self._by_digest: dict[bytes, Json] = {}

    def share(self, value: Json) -> Json:
        """Return the first value seen that is exactly like this one, which must be valid JSON.

        Values are compared as JSON text, because `==` ignores the order of keys and takes 1 for 1.0.
        """
        digest = hashlib.sha256(jsontext.encode(value)).digest()
        return self._by_digest.setdefault(digest, value)

"""Suggesting a next command that works when it is pasted."""

import re
import shlex
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from demur import Feature

_PASSWORD = re.compile(r":(?!//).*(?=@)|(?<=[?&])\w*password=[^&]*&?")


def store_flags(feature: "Feature") -> str:
    """What a later command needs in order to reach this feature's store. It never holds a password."""
    from demur.client import store_url

    url = feature.client.url
    if url == store_url():
        return ""
    return " --url " + shlex.quote(_PASSWORD.sub("", url).rstrip("?&"))

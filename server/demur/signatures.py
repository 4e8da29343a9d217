"""Reading the signature of a user's function."""

import inspect
import sys
from collections.abc import Callable
from typing import Any


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Return a function's signature, even if an annotation names a type that is not defined.

    From Python 3.14 on, such a function needs no quotes, and `inspect.signature` alone raises NameError.
    """
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        return inspect.signature(function, annotation_format=Format.FORWARDREF)
    return inspect.signature(function)

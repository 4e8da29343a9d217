"""Describing a failure in the user's code on one line."""

import traceback
from pathlib import Path

_MAX_MESSAGE_CHARS = 1000
_DEMUR_FOLDER = Path(__file__).parents[1]
_STANDARD_LIBRARY = Path(traceback.__file__).parent


def describe_error(error: BaseException) -> str:
    """Describe an exception as `Type: message (file, line N)`."""
    message = " ".join(str(error).split())
    location = user_location(traceback.extract_tb(error.__traceback__))
    if isinstance(error, SyntaxError):
        message = error.msg
        if error.filename:
            location = f" ({short_path(error.filename)}, line {error.lineno})"
    name = type(error).__name__
    if not message:
        return f"{name}{location}"
    return f"{name}: {message[:_MAX_MESSAGE_CHARS]}{location}"


def user_location(stack: traceback.StackSummary) -> str:
    """Return ` (file, line N)` for the innermost frame of the user's own code, or "" if there is none."""
    for frame in reversed(stack):
        if _is_user_code(frame.filename):
            return f" ({short_path(frame.filename)}, line {frame.lineno})"
    return ""


def short_path(filename: str) -> str:
    """Write a path relative to the current folder, if it is inside it."""
    path = Path(filename)
    if path.is_relative_to(Path.cwd()):
        return str(path.relative_to(Path.cwd()))
    return str(path)


def _is_user_code(filename: str) -> bool:
    path = Path(filename)
    if filename.startswith("<") or "site-packages" in path.parts:
        return False
    return not path.is_relative_to(_DEMUR_FOLDER) and not path.is_relative_to(_STANDARD_LIBRARY)

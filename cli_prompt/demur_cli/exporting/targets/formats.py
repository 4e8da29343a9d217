"""The other tools' formats. A new tool needs a name here, a row in `rows` and a template in `adapters`."""

from typing import Final, Literal, get_args

ToolFormat = Literal["promptfoo", "inspect", "pydantic-evals", "digline"]  # these come with an adapter
TargetFormat = Literal[ToolFormat, "csv"]

FORMATS: Final[tuple[TargetFormat, ...]] = get_args(TargetFormat)

# The suffix of the data file, when the user names only a folder.
DEFAULT_SUFFIXES: Final[dict[TargetFormat, str]] = {
    "promptfoo": ".jsonl",
    "inspect": ".jsonl",
    "pydantic-evals": ".json",
    "digline": ".json",
    "csv": ".csv",
}

"""The `demur` command and the morning review."""

# This module loads before `demur --help`, so it imports nothing until `review` is asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from demur_cli.review_ui import review

__all__ = ["review"]


def __getattr__(name: str) -> object:
    if name == "review":
        from demur_cli.review_ui import review

        return review
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

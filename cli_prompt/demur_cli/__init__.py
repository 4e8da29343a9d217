"""The `demur` command and the morning review."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from demur_cli.review_ui.run import review

__all__ = ["review"]


def __getattr__(name: str) -> object:
    """Import `review` on first use. Every command loads this package, and few need prompt_toolkit."""
    if name == "review":
        from demur_cli.review_ui.run import review

        return review
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""The morning review.

`sitting` holds its state and `outbox` saves it; neither knows of a terminal. `modes` gives the keys their
meanings, `screen` lays everything out, and `run` goes from the queue to the closing summary.
"""

from demur_cli.review_ui.run import review
from demur_cli.review_ui.summary import Summary

__all__ = ["Summary", "review"]

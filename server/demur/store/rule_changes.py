"""TEMPORARY, until `case_content` imports this from the domain."""

from demur.domain.resolution import latest_reaffirmed

__all__ = ["latest_reaffirmed"]

"""TEMPORARY: use `ranking.refresh_open_ranks`."""

from demur.store.ranking import refresh_open_ranks as refresh

__all__ = ["refresh"]

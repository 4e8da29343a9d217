"""TEMPORARY: import these from `demur.api.app`."""

from demur.api.app import behind_proxies, under_prefix

__all__ = ["behind_proxies", "under_prefix"]

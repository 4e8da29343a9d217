"""Asking whether a green case file means anything."""
